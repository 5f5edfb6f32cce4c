/* Memories from hwloc: the NUMA nodes of one kind and latency make one memory. */
#pragma once

#include "placement/solver/memories.h"

/* Cycles, where nothing better is known. */
enum {
    LATENCY_HBM = 135,
    LATENCY_DRAM = 200,
    LATENCY_CXL = 500,
    LATENCY_NVM = 800,
};

/* Of this host if `document` is NULL. The memories are left unsorted. */
MUST_CHECK struct error *memories_from_topology(struct memories *memories, xmlDoc *document,
                                                uint64_t clock_mhz);
/* "1" or "0,4-7". */
bool is_node_list(const char *text);
