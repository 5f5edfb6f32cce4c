/*
 * Split first-level caches over unified lower ones. A miss looks up the whole access in the next
 * level; no level is inclusive of another, and nothing is written back.
 */
#pragma once

#include "objgrind/sim/cache.h"

enum {
    HIERARCHY_LEVELS = 3,
    OUTCOME_LEVEL_BITS = 3
};

/* An enum miss_class for each level, L1 lowest. 0 is a hit in L1. */
typedef uint16_t outcome_t;
enum {
    OUTCOME_COUNT = 1 << HIERARCHY_LEVELS * OUTCOME_LEVEL_BITS
};

static inline enum miss_class outcome_class(outcome_t outcome, unsigned level)
{
    return outcome >> level * OUTCOME_LEVEL_BITS & ((1 << OUTCOME_LEVEL_BITS) - 1);
}

/* An instruction that missed I1, on its way down. */
struct fetch_miss {
    uint64_t address;
    uint16_t next_access; /* The first data access that comes after it */
    uint8_t last_byte;
    outcome_t outcome;
};

struct hierarchy {
    struct cache caches[CACHE_NAME_COUNT];
    struct descent *descent;
};

void hierarchy_init(struct hierarchy *hierarchy, const struct machine *machine);
void hierarchy_deinit(struct hierarchy *hierarchy);

/*
 * Runs `data` through D1, then its misses and `fetches`, in program order, through the levels
 * below. Writes the data misses, each with its whole outcome as its class, and gives their number.
 * Both lists together hold at most CACHE_MAX_LIST.
 */
size_t hierarchy_run(struct hierarchy *hierarchy, struct access_list data, struct miss *misses,
                     struct fetch_miss *fetches, size_t fetch_count);
