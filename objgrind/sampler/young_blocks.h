/*
 * Most blocks are freed before the next sample, and entering them in the object map would take
 * longer than the program does to allocate them. So they wait here, counted but not yet mapped.
 */
#pragma once

#include "objgrind/engine/address_space.h"

enum {
    YOUNG_BLOCKS = 1 << 13
};

/* A zeroed one is empty. */
struct young_blocks {
    struct young_block {
        uint64_t address; /* 0 in an empty slot */
        uint64_t bytes;
        uint32_t object;
        bool is_listed;
    } * slots;
    VECTOR(uint32_t) used_slots;
};

void young_blocks_add(struct young_blocks *young, struct address_space *space, uint64_t address,
                      uint64_t bytes, uint32_t object);
/* Stands in for address_space_free. */
void young_blocks_free(struct young_blocks *young, struct address_space *space, uint64_t address);
/* Enters them all in the map. Call before anything else uses it. */
void young_blocks_settle(struct young_blocks *young, struct address_space *space);
void young_blocks_settle_one(struct young_blocks *young, struct address_space *space,
                             uint64_t address);
void young_blocks_deinit(struct young_blocks *young);
