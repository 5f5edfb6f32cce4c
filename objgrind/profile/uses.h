/* Joins the finer measurements of each loop and object with their exact costs. */
#pragma once

#include "objgrind/profile/rollup.h"

struct use_index {
    const struct profile *profile;
    struct index_map by_region_and_object;
    struct costs *costs; /* By use */
};

void use_index_init(struct use_index *index, const struct profile *profile);
void use_index_deinit(struct use_index *index);

static inline uint32_t use_region(const struct profile *profile, const struct profile_use *use)
{
    return use->loop != NO_INDEX ? use->loop : profile->loops.count + use->function;
}

/* NO_INDEX if no burst saw it. */
static inline uint32_t use_index_find(const struct use_index *index, uint32_t region,
                                      uint32_t object)
{
    return index_map_get(&index->by_region_and_object, key_pair(region, object));
}

/* What a part of a use's seen counts comes to over the whole run. Samples stay as they are. */
struct seen_counts use_scale(const struct use_index *index, uint32_t use,
                             const struct seen_counts *part);

/* Bytes of the lines that were fetched into L1. */
struct line_use {
    double used, fetched;
};

/* Adds a use's, scaled to the whole run. */
void use_add_line_use(const struct use_index *index, uint32_t use, struct line_use *sum);

void seen_counts_add(struct seen_counts *sum, const struct seen_counts *more);
