/* A function's graph, with its shortest ways in and out. */
#pragma once

#include "objgrind/binary/flow.h"
#include "objgrind/binary/operation.h"

struct function_code {
    const struct binary_function *function;
    struct flow_graph graph;
    uint32_t *previous;      /* For each block, the one before it on a way from the entry */
    uint32_t *exit_distance; /* In blocks; NO_INDEX where it cannot return */
    bool is_recursive;
    const struct operation **operations; /* For each instruction; NULL until it is needed */
    struct arena arena;
};

struct function_code *function_code_new(struct binary *binary,
                                        const struct binary_function *function);
void function_code_free(struct function_code *code);

static inline const struct flow_instruction *last_instruction(const struct flow_graph *graph,
                                                              const struct flow_block *block)
{
    return block->count ? &graph->instructions.items[block->first + block->count - 1] : NULL;
}

static inline bool is_exit(const struct flow_graph *graph, const struct flow_block *block)
{
    const struct flow_instruction *last = last_instruction(graph, block);
    return last && (last->kind == FLOW_RETURN || (last->kind == FLOW_JUMP && !block->edge_count));
}
