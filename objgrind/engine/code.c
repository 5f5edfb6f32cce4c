#include "objgrind/engine/code.h"

static size_t watch_bytes(size_t segments)
{
    return site_watch(site_of(segments, 0)) * sizeof(struct access_watch);
}

void code_init(struct code *code, const struct segment_store *segments, struct modules *modules,
               const pattern_list *toggle_functions)
{
    *code = (struct code){segments, modules, toggle_functions, .state_capacity = 1 << 15};
    code->states = sparse_alloc(code->state_capacity * sizeof(*code->states));
    sparse_use_huge_pages(code->states, code->state_capacity * sizeof(*code->states));
    code->watches = sparse_alloc(watch_bytes(code->state_capacity));
}

void code_deinit(struct code *code)
{
    sparse_free(code->watches, watch_bytes(code->state_capacity));
    sparse_free(code->states, code->state_capacity * sizeof(*code->states));
    vector_free(&code->details);
}

static unsigned function_roles(const struct code *code, const struct segment_details *details,
                               const struct segment *segment)
{
    const struct binary_function *extent = code->modules->functions.items[details->function].extent;
    if (!extent)
        return ROLE_ENTERS | ROLE_LOOSE;
    unsigned roles = extent->is_stub ? ROLE_STUB : 0;
    if (details->address != extent->address || segment->continued || extent->is_fragment)
        return roles;
    if (!extent->is_stub && code->toggle_functions->count &&
        patterns_match(code->toggle_functions,
                       modules_function_name(code->modules, details->function), extent->symbol))
        roles |= ROLE_TOGGLES;
    uint32_t module = code->modules->functions.items[details->function].module;
    if (binary_large_locals(modules_binary(code->modules, module), extent))
        roles |= ROLE_HAS_LOCALS | ROLE_MAY_HAVE_LOCALS;
    return roles | ROLE_ENTERS;
}

static uint64_t weight_of(const struct segment *segment)
{
    uint64_t weight = (1ULL + segment->access_count) << WEIGHT_WORDS;
    for (unsigned i = 0; i < segment->access_count; i++)
        weight +=
            1ULL << (segment->accesses[i].flags & ACCESS_READS ? WEIGHT_READS : WEIGHT_WRITES);
    return weight +
           ((uint64_t)(segment->instruction_count - segment->continued) << WEIGHT_INSTRUCTIONS);
}

void code_describe_next(struct code *code)
{
    size_t index = code->details.count;
    if (index == code->state_capacity) {
        size_t bytes = index * sizeof(*code->states);
        code->states = sparse_grow(code->states, bytes, 2 * bytes);
        code->watches = sparse_grow(code->watches, watch_bytes(index), watch_bytes(2 * index));
        code->state_capacity *= 2;
    }
    const struct segment *segment = segment_at(code->segments, index);
    struct code_place place = modules_place(code->modules, segment->address);
    vector_push(&code->details,
                {.address = place.address, .function = modules_function_at(code->modules, place)});
    unsigned roles = function_roles(code, vector_last(&code->details), segment) |
                     (segment->ending == ENDS_IN_CALL ? ROLE_CALLS : 0) |
                     (segment->ending == ENDS_IN_RETURN ? ROLE_RETURNS : 0);
    code->states[index] = (struct segment_state){
        .weight = weight_of(segment), .roles = roles | ((1U << segment->access_count) - 1)};
    for (uint32_t site = site_of(index, 0); site < site_of(index + 1, 0); site++)
        code->watches[site_watch(site)] = (struct access_watch){.object = NO_INDEX, .site = site};
}

struct code_place code_place_of(const struct code *code, uint32_t index, unsigned instruction)
{
    const struct segment_details *details = &code->details.items[index];
    const struct segment *segment = segment_at(code->segments, index);
    uint64_t offset = segment_instruction_address(segment, instruction) - segment->address;
    return (struct code_place){code->modules->functions.items[details->function].module,
                               details->address + offset};
}

struct code_place code_place_of_site(const struct code *code, uint32_t site)
{
    uint32_t index = site / SEGMENT_MAX_ACCESSES, access = site % SEGMENT_MAX_ACCESSES;
    return code_place_of(code, index,
                         segment_at(code->segments, index)->accesses[access].instruction);
}

struct code_place code_end_of(const struct code *code, uint32_t segment)
{
    return code_place_of(code, segment, segment_at(code->segments, segment)->instruction_count);
}
