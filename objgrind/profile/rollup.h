/* The sums that every analysis takes from a profile. */
#pragma once

#include "objgrind/profile/grouping.h"
#include "objgrind/profile/regions.h"
#include "objgrind/profile/scores.h"

struct costs profile_totals(const struct profile *profile);

/* Each returns self costs by index, with one more item for the rows that have none. Free it. */
struct costs *profile_costs_by_object(const struct profile *profile);
struct costs *profile_costs_by_function(const struct profile *profile);
struct costs *profile_costs_by_region(const struct profile *profile);

struct object_costs {
    uint32_t object;
    struct costs costs;
};

/* Costs by region and object, summed for one region at a time: all the pairs would be too many. */
struct region_breakdown {
    const struct profile *profile;
    VECTOR(struct object_costs) objects; /* Of the selected region; the caller may sort them */
    struct grouping rows;
    bool borrows_rows;
    VECTOR(uint32_t) slots; /* A hash table of `objects`, small enough for the first cache */
};

void region_breakdown_init(struct region_breakdown *breakdown, const struct profile *profile);
/* The same for any other groups of the cost rows, which then stand for the regions. */
void region_breakdown_init_groups(struct region_breakdown *breakdown, const struct profile *profile,
                                  const uint32_t *group_of_row, size_t groups);
/* One with a selection of its own, for another thread. It must not outlive `original`. */
struct region_breakdown region_breakdown_share(const struct region_breakdown *original);
/* Fills `objects`. Rows with no object are left out. */
void region_breakdown_select(struct region_breakdown *breakdown, uint32_t region);
void region_breakdown_deinit(struct region_breakdown *breakdown);
