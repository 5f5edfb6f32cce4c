/*
 * A plan as `objgrind apply` hands it to the allocator: one flat file, which every process of the
 * run maps shared. They count into it too, so the counts survive however a process ends.
 */
#pragma once

#include <stdbool.h>

#include "objgrind/base/index_map.h"

#define TABLE_VARIABLE "OBJGRIND_APPLY_TABLE"
#define TABLE_FILE_NAME "objgrind-plan"

enum {
    PAGE_BYTES = 4096,
    MAX_NODES = 64,
    MAX_RANKS = 16,
    MAX_SITES = 0xffff,
    MAX_BUILD_ID_BYTES = 64,
    MAX_NAME_BYTES = 256,
    ROOT_CONTEXT = 0,
};

typedef uint64_t node_set;

struct table_module {
    char build_id[2 * MAX_BUILD_ID_BYTES + 1]; /* If empty, the name alone identifies it */
    char name[MAX_NAME_BYTES];                 /* Without its folder */
    bool needed; /* So that a process with another build of it must not run */
    bool loaded, other_build_loaded;
};

/* The contexts form a tree, from the allocator's caller outwards. */
struct table_context {
    /* For small and for large blocks: that of the longest context up to here, or NO_INDEX. */
    uint32_t objects[2];
    bool goes_on;
};

/* A block's bytes from `offset` up to the next stay's. */
struct table_stay {
    uint64_t offset;
    node_set nodes; /* Empty if they are not to be bound */
    uint32_t rank;  /* Of the memory, fastest first */
};

/* Where all of an object's bytes are to lie: adjacent stays, the first at offset 0. */
struct table_layout {
    uint32_t first, count;
};

struct table_move {
    uint32_t object;
    struct table_layout layout;
};

struct table_phase {
    char name[MAX_NAME_BYTES];
    uint32_t first_move, move_count;
    uint64_t entries;
};

struct table_object {
    struct table_layout layout; /* At the start */
    bool is_split;
    /* Unless `period` is 0, blocks begin at these offsets past a multiple of it, each in turn. */
    uint64_t period;
    uint32_t first_offset, offset_count;
    uint32_t module; /* A static's; else NO_INDEX */
    uint64_t address;
    uint64_t planned_bytes; /* In one rank */

    uint64_t blocks, bytes;
    uint64_t blocks_turned_away; /* Left to the system's allocator, for want of address space */
    uint64_t moves;
    uint64_t pages_astray, pages_on[MAX_NODES]; /* As the kernel told them */
    int bind_error;
};

enum table_part {
    PART_MODULES,
    PART_SITE_SLOTS, /* An index_map from site_key to a site */
    PART_CONTEXTS,
    PART_EDGE_SLOTS, /* An index_map from key_pair(context, site) to a context */
    PART_OBJECTS,
    PART_STAYS,
    PART_OFFSETS,
    PART_MOVES,
    PART_PHASES,
    PART_COUNT,
};

struct table_header {
    struct {
        uint64_t offset, count;
    } parts[PART_COUNT];
    uint64_t large_bytes; /* From which a block is large */
    uint64_t processes;
};

/* The parts, at their addresses in one process. */
struct plan_table {
    struct table_header *header;
    struct table_module *modules;
    const struct table_context *contexts;
    struct index_map site_by_key, edges;
    struct table_object *objects;
    const struct table_stay *stays;
    const uint64_t *offsets;
    const struct table_move *moves;
    struct table_phase *phases;
};

static inline uint64_t site_key(uint32_t module, uint64_t return_address)
{
    return (uint64_t)module << 47 ^ return_address;
}

static inline size_t table_count(const struct plan_table *table, enum table_part part)
{
    return table->header ? table->header->parts[part].count : 0;
}

static inline void *table_part(struct table_header *header, enum table_part part)
{
    return header->parts[part].count ? (char *)header + header->parts[part].offset : NULL;
}

static inline struct index_map table_map(struct table_header *header, enum table_part part)
{
    return (struct index_map){table_part(header, part), .capacity = header->parts[part].count};
}

static inline struct plan_table table_view(struct table_header *header)
{
    return (struct plan_table){header,
                               table_part(header, PART_MODULES),
                               table_part(header, PART_CONTEXTS),
                               table_map(header, PART_SITE_SLOTS),
                               table_map(header, PART_EDGE_SLOTS),
                               table_part(header, PART_OBJECTS),
                               table_part(header, PART_STAYS),
                               table_part(header, PART_OFFSETS),
                               table_part(header, PART_MOVES),
                               table_part(header, PART_PHASES)};
}
