/* A profile's objects and loops, worst first, with the cause of their misses. */
#pragma once

#include "objgrind/profile/rollup.h"

/* An object or a region. */
struct ranked {
    uint32_t index;
    uint64_t score; /* From profile_rank_score */
    const struct costs *costs;
    uint64_t accesses; /* Set by ranking_sort, so that ties need no look at `costs` */
};

typedef VECTOR(struct ranked) ranking;

struct summary {
    const struct profile *profile;
    struct costs totals;
    uint64_t total_score;
    ranking objects; /* All of them */
    ranking regions; /* Those that cost anything */
    bool is_for_people;
    uint32_t *worst_regions; /* For people, by object; NO_INDEX for one that never misses */

    struct costs *object_costs, *region_costs;
    struct region_breakdown breakdown;
};

void summary_init(struct summary *summary, const struct profile *profile, bool is_for_people);
void summary_deinit(struct summary *summary);

/* For looking at one region after another. Several threads may each have one. */
struct region_view {
    const struct summary *summary;
    struct region_breakdown breakdown;
    ranking objects;
};

struct region_view summary_view(const struct summary *summary);
void region_view_deinit(struct region_view *view);
/* The objects that a region touches. Valid until the next call. */
const ranking *region_view_objects(struct region_view *view, uint32_t region);

/* Worst first. */
void ranking_sort(ranking *items);
/* How many, from the start, miss at all. */
size_t ranking_count_missing(const ranking *items);
