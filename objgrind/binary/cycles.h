/* The cycles in a function's code, and where in the source each stands. */
#pragma once

#include "objgrind/binary/debug_info.h"
#include "objgrind/binary/flow.h"
#include "objgrind/binary/source.h"

struct cycle {
    uint32_t header, parent, depth;
    VECTOR(uint32_t) blocks;   /* Without those of inner cycles */
    VECTOR(uint64_t) branches; /* That leave it or repeat it */
    const struct scope *scope;
    uint32_t stale_line;           /* Of an inner loop, which its own latch bears too; or 0 */
    struct binary_position source; /* Its first line, which may be in the body */
};

struct cycle_finder {
    struct binary *binary;
    const struct binary_function *function;
    struct flow_graph graph;
    VECTOR(struct cycle) cycles;
    uint32_t *cycle_of; /* For each block */
    bool has_scopes;    /* The binary's scope map is this function's */
};

void cycle_finder_init(struct cycle_finder *finder, struct binary *binary,
                       const struct binary_function *function);
void cycle_finder_deinit(struct cycle_finder *finder);

/* Code outside the function's own entry, if any, has no scope. */
const struct scope *scope_within(const struct cycle_finder *finder, uint64_t address);
/* An instruction's line, or that of the call in `owner` by which it was inlined. */
struct binary_position position_in(const struct cycle_finder *finder, const struct scope *owner,
                                   uint64_t address);
/* The innermost loop statement around a position that is part of the scope's own function. */
const struct loop_statement *scope_statement_at(struct binary *binary, const struct scope *scope,
                                                struct binary_position position);

static inline const struct flow_instruction *block_start(const struct cycle_finder *finder,
                                                         uint32_t block)
{
    return &finder->graph.instructions.items[finder->graph.blocks.items[block].first];
}

static inline const struct flow_instruction *block_end(const struct cycle_finder *finder,
                                                       uint32_t block)
{
    return block_start(finder, block) + finder->graph.blocks.items[block].count - 1;
}

/* Declares `step` as each instruction that is the cycle's own. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `step` is a declarator */
#define for_each_step(step, finder, cycle)                                                         \
    vector_for_each (block_, &(cycle)->blocks)                                                     \
        for (const struct flow_instruction *step = block_start(finder, *block_);                   \
             step <= block_end(finder, *block_); step++)
/* NOLINTEND(bugprone-macro-parentheses) */
