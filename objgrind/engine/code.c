#include "objgrind/engine/code.h"

static unsigned function_roles(const struct code *code, const struct segment_state *state,
                               const struct segment *segment)
{
    const struct binary_function *extent = code->modules->functions.items[state->function].extent;
    if (!extent)
        return ROLE_ENTERS | ROLE_LOOSE;
    unsigned roles = extent->is_stub ? ROLE_STUB : 0;
    if (state->address != extent->address || segment->continued || extent->is_fragment)
        return roles;
    if (!extent->is_stub && code->toggle_functions->count &&
        patterns_match(code->toggle_functions,
                       modules_function_name(code->modules, state->function), extent->symbol))
        roles |= ROLE_TOGGLES;
    return roles | ROLE_ENTERS;
}

void code_describe(struct code *code, uint32_t count)
{
    while (code->states.count < count) {
        const struct segment *segment = segment_at(code->segments, code->states.count);
        struct code_place place = modules_place(code->modules, segment->address);
        struct segment_state state = {.function = modules_function_at(code->modules, place),
                                      .address = place.address};
        for (unsigned i = 0; i < segment->access_count; i++)
            state.write_mask |= !(segment->accesses[i].flags & ACCESS_READS) << i;
        state.weight = (segment->instruction_count - segment->continued) |
                       __builtin_popcount(state.write_mask) << WEIGHT_WRITE_SHIFT;
        state.roles = function_roles(code, &state, segment) |
                      (segment->ending == ENDS_IN_CALL ? ROLE_CALLS : 0) |
                      (segment->ending == ENDS_IN_RETURN ? ROLE_RETURNS : 0);
        vector_push(&code->states, state);
    }
}

struct code_place code_place_of(const struct code *code, uint32_t index, unsigned instruction)
{
    const struct segment_state *state = &code->states.items[index];
    const struct segment *segment = segment_at(code->segments, index);
    uint64_t offset = segment_instruction_address(segment, instruction) - segment->address;
    return (struct code_place){code->modules->functions.items[state->function].module,
                               state->address + offset};
}

struct code_place code_end_of(const struct code *code, uint32_t segment)
{
    return code_place_of(code, segment, segment_at(code->segments, segment)->instruction_count);
}

void code_deinit(struct code *code)
{
    vector_free(&code->states);
}
