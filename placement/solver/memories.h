/* The memories of one node. A zeroed set is empty. */
#pragma once

#include <libxml/tree.h>
#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/arena.h"
#include "objgrind/base/error.h"

enum {
    MAX_MEMORIES = 15,
    USUAL_PAGE = 4096
};

struct memory {
    const char *name;
    uint64_t bytes;
    uint64_t load_latency, store_latency; /* In cycles */
    const char *nodes;                    /* NUMA nodes, as in "1" or "4-7"; NULL if not given */
    const char *allocator;                /* FlexMalloc's name for it; NULL if not given */
    bool is_default;
    bool is_uncached; /* A scratchpad, which serves every access itself */
};

struct memories {
    uint64_t page;
    struct memory list[MAX_MEMORIES]; /* Fastest first */
    unsigned count;
    unsigned default_memory; /* Where everything lies without a plan */
    bool latencies_assumed;  /* Neither the user nor the machine gave them */
    struct arena arena;
};

/* `source` is "host", a preset, or a file of our XML or hwloc's, whose nanoseconds need a clock. */
MUST_CHECK struct error *memories_load(struct memories *memories, const char *source,
                                       uint64_t clock_mhz);
/* From a <memories> element. */
MUST_CHECK struct error *memories_from_xml(struct memories *memories, xmlNode *element);
/* Finds a memory by its name, in any letter case. */
MUST_CHECK struct error *memories_find(const struct memories *memories, const char *name,
                                       unsigned *index);
void memories_deinit(struct memories *memories);

static inline uint64_t memory_pages(const struct memories *memories, unsigned index)
{
    return memories->list[index].bytes / memories->page;
}
