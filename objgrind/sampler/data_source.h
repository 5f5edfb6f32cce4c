/* What the hardware said of a sampled access. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    UNKNOWN_LEVEL = -1
};

struct data_source {
    int levels_missed; /* From 0 to EVENT_LEVELS. UNKNOWN_LEVEL for a store too */
    bool is_load, is_store;
    bool was_modified_elsewhere; /* HITM: the line came from another core that had written it */
};

/* `bits` are a union perf_mem_data_src, or 0. */
struct data_source data_source_read(uint64_t bits);
