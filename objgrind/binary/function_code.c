#include "objgrind/binary/function_code.h"

#include "objgrind/binary/allocation.h"

static uint32_t *block_table(const struct flow_graph *graph)
{
    uint32_t *table = xcalloc(graph->blocks.count + 1, sizeof(*table));
    return memset(table, 0xff, graph->blocks.count * sizeof(*table));
}

/* Breadth first. Gives the blocks in the order reached. */
static void find_ways_in(struct function_code *code, uint32_t *order, size_t *count)
{
    const struct flow_graph *graph = &code->graph;
    order[(*count)++] = code->previous[graph->entry] = graph->entry;
    for (size_t i = 0; i < *count; i++) {
        const struct flow_block *block = &graph->blocks.items[order[i]];
        for (uint32_t edge = 0; edge < block->edge_count; edge++) {
            uint32_t next = graph->successors.items[block->first_edge + edge];
            if (code->previous[next] == NO_INDEX)
                code->previous[order[(*count)++] = next] = order[i];
        }
    }
}

/* Against the order of the ways in, a few passes settle it. */
static void find_ways_out(struct function_code *code, const uint32_t *order, size_t count)
{
    const struct flow_graph *graph = &code->graph;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = count; i-- > 0;) {
            const struct flow_block *block = &graph->blocks.items[order[i]];
            uint64_t distance = is_exit(graph, block) ? 0 : NO_INDEX;
            for (uint32_t edge = 0; edge < block->edge_count; edge++) {
                uint32_t next = graph->successors.items[block->first_edge + edge];
                distance = min(distance, code->exit_distance[next] + 1ULL);
            }
            changed |= distance != code->exit_distance[order[i]];
            code->exit_distance[order[i]] = distance;
        }
    }
}

struct function_code *function_code_new(struct binary *binary,
                                        const struct binary_function *function)
{
    struct function_code *code = xcalloc(1, sizeof(*code));
    code->function = function;
    flow_graph_init(&code->graph, binary, function);
    code->previous = block_table(&code->graph);
    code->exit_distance = block_table(&code->graph);
    code->operations = xcalloc(code->graph.instructions.count + 1, sizeof(*code->operations));
    AUTO_FREE uint32_t *order = block_table(&code->graph);
    size_t count = 0;
    if (code->graph.entry < code->graph.blocks.count)
        find_ways_in(code, order, &count);
    find_ways_out(code, order, count);
    vector_for_each (step, &code->graph.instructions)
        code->is_recursive |= step->kind == FLOW_CALL && step->target == function->address;
    return code;
}

void function_code_free(struct function_code *code)
{
    flow_graph_deinit(&code->graph);
    free(code->previous);
    free(code->exit_distance);
    free(code->operations);
    arena_deinit(&code->arena);
    free(code);
}

/* The target of the direct call that ends at this address. */
static uint64_t target_before(struct binary *binary, uint64_t address)
{
    enum {
        DIRECT_CALL_BYTES = 5
    };
    struct flow_instruction call = decode_flow(binary, address - DIRECT_CALL_BYTES, address);
    return call.kind == FLOW_CALL && call.bytes == DIRECT_CALL_BYTES ? call.target : 0;
}

uint64_t find_tail_call(struct binary *binary, uint64_t return_address,
                        const struct binary_function *callee)
{
    const struct binary_function *called =
        binary_function_at(binary, target_before(binary, return_address));
    if (!called || called == callee || called->is_stub)
        return 0;
    uint64_t end = called->address + called->bytes;
    struct flow_instruction step;
    for (uint64_t address = called->address; address < end; address += step.bytes) {
        step = decode_flow(binary, address, end);
        if ((step.kind != FLOW_JUMP && step.kind != FLOW_BRANCH) ||
            function_covers(called, step.target))
            continue;
        const char *symbol = target_symbol(binary, step.target);
        if (binary_function_at(binary, step.target) == callee ||
            (symbol && callee->symbol && strcmp(symbol, callee->symbol) == 0))
            return address + step.bytes;
    }
    return 0;
}
