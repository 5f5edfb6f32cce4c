#include "callgrind-compat/callgrind.h"
#include "callgrind-compat/writer.h"

struct code_writer {
    struct writer writer;
    VECTOR(struct node) functions;
    struct grouping instructions_by_function, costs_by_instruction, calls_by_instruction;
    struct grouping jumps_by_instruction;

    /* Adjacent instructions of one line are written together. */
    struct source_position pending_position;
    struct costs pending;
};

static void flush_line(struct code_writer *code)
{
    if (costs_nonzero(&code->pending))
        writer_self_cost(&code->writer, code->pending_position, &code->pending);
    costs_clear(&code->pending);
}

/* A jump to another function is in the call graph already. */
static void write_jump(struct code_writer *code, const struct profile_jump *jump)
{
    const struct profile *profile = code->writer.profile;
    const struct profile_instruction *from = &profile->instructions.items[jump->instruction];
    const struct profile_instruction *to = &profile->instructions.items[jump->target];
    struct costs costs = {0};
    grouping_for_each (row, &code->costs_by_instruction, jump->instruction)
        profile_add_counts(profile, profile->costs.items[*row].counts, &costs);
    if (from->function == to->function)
        writer_jump(&code->writer, from->source, to->source, jump->count, costs.of[EVENT_BC]);
}

static void write_instruction(struct code_writer *code, uint32_t instruction)
{
    const struct profile *profile = code->writer.profile;
    struct source_position at = profile->instructions.items[instruction].source;
    if (at.line != code->pending_position.line || at.file != code->pending_position.file)
        flush_line(code);
    code->pending_position = at;
    grouping_for_each (row, &code->costs_by_instruction, instruction)
        profile_add_counts(profile, profile->costs.items[*row].counts, &code->pending);
    grouping_for_each (row, &code->jumps_by_instruction, instruction)
        write_jump(code, &profile->jumps.items[*row]);
    grouping_for_each (row, &code->calls_by_instruction, instruction) {
        const struct profile_call *call = &profile->calls.items[*row];
        struct costs inclusive = {0};
        profile_add_counts(profile, call->counts, &inclusive);
        writer_call(&code->writer, at, &code->functions.items[call->callee], call->calls,
                    &inclusive);
    }
}

static void write_function(struct code_writer *code, uint32_t function)
{
    writer_enter(&code->writer, &code->functions.items[function]);
    grouping_for_each (instruction, &code->instructions_by_function, function)
        write_instruction(code, *instruction);
    flush_line(code);
}

void callgrind_write_code(const struct profile *profile, FILE *stream)
{
    struct code_writer code = {0};
    grouping_by_member(&code.instructions_by_function, &profile->instructions, function,
                       profile->functions.count);
    grouping_by_member(&code.costs_by_instruction, &profile->costs, instruction,
                       profile->instructions.count);
    grouping_by_member(&code.calls_by_instruction, &profile->calls, instruction,
                       profile->instructions.count);
    grouping_by_member(&code.jumps_by_instruction, &profile->jumps, instruction,
                       profile->instructions.count);
    /* Viewers would take an event that calls lack for zero, and show false inclusive costs. */
    writer_begin(&code.writer, profile, stream, profile->events & ~self_only_events(), false);
    for (uint32_t function = 0; function < profile->functions.count; function++)
        vector_push(&code.functions, writer_function_node(&code.writer, function));
    for (uint32_t function = 0; function < profile->functions.count; function++)
        write_function(&code, function);
    writer_end(&code.writer);
    vector_free(&code.functions);
    grouping_deinit(&code.instructions_by_function);
    grouping_deinit(&code.costs_by_instruction);
    grouping_deinit(&code.calls_by_instruction);
    grouping_deinit(&code.jumps_by_instruction);
}
