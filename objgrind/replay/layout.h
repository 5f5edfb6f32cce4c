/*
 * A stage that gives objects another layout.
 *
 * A block that grows pushes the blocks above it along, as a linker or an allocator would. Blocks
 * that move go to a part of the address space that no program has, and keep their low bits.
 */
#pragma once

#include "objgrind/replay/survey.h"

/* Any other layout of a block. */
struct block_mover {
    /* Gives a number, such as a new address, by which `move` knows the block. */
    uint64_t (*place)(const struct block_mover *mover, const struct survey_block *block);
    /* The new address of a byte of the block. */
    uint64_t (*move)(const struct block_mover *mover, uint64_t placed, uint64_t offset);
};

/* Movers have the addresses from here up to twice this, all of them fast to simulate. */
#define MOVERS_ADDRESSES (1ULL << 34)

struct layout_change {
    uint32_t object;
    uint64_t address;                /* Of the one block that it is for; 0 for them all */
    uint64_t row_bytes, pad_bytes;   /* Each row gains the padding */
    uint64_t shift_bytes;            /* The block begins this much later */
    const struct block_mover *mover; /* In place of those, for all blocks */
};

typedef VECTOR(struct layout_change) layout_changes;

/* What becomes of a block of the survey. */
struct block_plan {
    uint64_t address, bytes; /* The address is before the move to the unused part */
    uint64_t row_bytes, pad_bytes;
    uint64_t extra_bytes; /* With its shift */
};

/* One for each block of the survey. Free it. */
struct block_plan *layout_plan(const struct survey *survey, const layout_changes *changes);
/* How much more memory the changed objects take at their peaks. Movers are not asked. */
uint64_t layout_extra_bytes(const struct survey *survey, const layout_changes *changes);

/*
 * It changes chunks in place, needs no fetch words, and moves the records of heap blocks along with
 * them. An engine that follows it needs the other two calls, before and after the replay.
 */
struct stage *layout_stage_new(const struct survey *survey, const layout_changes *changes,
                               struct stage *next);
void layout_announce(struct stage *layout, struct engine *engine);
void layout_describe(struct stage *layout, struct profile *profile);
