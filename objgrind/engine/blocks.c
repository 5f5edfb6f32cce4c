/* Basic blocks come from decoding, so those that never ran are listed too. */
#include "objgrind/binary/instructions.h"
#include "objgrind/engine/branches.h"

/* By the profile's instruction. A string instruction's repeats do not count. Free it. */
static uint64_t *count_arrivals(const struct profile *profile)
{
    uint64_t *arrivals = xcalloc(profile->instructions.count + 1, sizeof(*arrivals));
    vector_for_each (row, &profile->costs) {
        struct costs costs = {0};
        profile_add_counts(profile, row->counts, &costs);
        arrivals[row->instruction] += costs.of[EVENT_IR];
    }
    vector_for_each (jump, &profile->jumps) {
        if (jump->instruction == jump->target)
            arrivals[jump->target] -= min(jump->count, arrivals[jump->target]);
    }
    return arrivals;
}

static void add_to_blocks(struct profile *profile, struct profile_block next, bool starts_block)
{
    struct profile_block *last = profile->blocks.count ? vector_last(&profile->blocks) : NULL;
    /* Counts change where an exception lands, or a call does not come back. */
    if (!starts_block && last && last->function == next.function && last->runs == next.runs &&
        last->address + last->bytes == next.address) {
        if (last->source.file == next.source.file && last->source.line == next.source.line) {
            last->bytes += next.bytes;
            return;
        }
        next.continues = true;
    }
    vector_push(&profile->blocks, next);
}

static void add_function(struct catalogue *catalogue, const uint64_t *arrivals, uint32_t module,
                         const struct binary_function *extent)
{
    struct modules *modules = &catalogue->space->modules;
    struct binary *binary = modules_binary(modules, module);
    uint32_t function = catalogue_function(
        catalogue, modules_function_at(modules, (struct code_place){module, extent->address}));
    AUTO_FREE instruction_list list = {0};
    binary_list_instructions(binary, extent, &list);
    vector_for_each (instruction, &list) {
        uint32_t index = catalogue_find_instruction(catalogue, module, instruction->address);
        struct profile_block block = {.function = function,
                                      .address = instruction->address,
                                      .bytes = instruction->bytes,
                                      .runs = index == NO_INDEX ? 0 : arrivals[index]};
        if (instruction->is_padding && !block.runs)
            continue;
        block.source = catalogue_position(catalogue, binary_line_at(binary, block.address));
        add_to_blocks(catalogue->profile, block, instruction->starts_block);
    }
}

void export_blocks(struct catalogue *catalogue)
{
    const struct modules *modules = &catalogue->space->modules;
    AUTO_FREE uint64_t *arrivals = count_arrivals(catalogue->profile);
    for (uint32_t module = NO_FILE_MODULE + 1; module < modules->all.count; module++) {
        const struct binary *binary = modules_binary(modules, module);
        if (!module_is_users_own(&modules->all.items[module]))
            continue;
        const struct binary_function *extent;
        for (size_t i = 0; (extent = binary_nth_function(binary, i)); i++) {
            if (!extent->is_stub)
                add_function(catalogue, arrivals, module, extent);
        }
    }
}
