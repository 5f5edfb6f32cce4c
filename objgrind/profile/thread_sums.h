/* The tables of thread_rows.h, summed as reports, advice and plots want them. */
#pragma once

#include "objgrind/profile/rollup.h"

/* The misses in a row of `sharings`, or its samples. */
uint64_t sharing_weight(const struct profile *profile, const struct costs *costs);

/* All of one object's sharing of one kind. */
struct shared_object {
    uint32_t object;
    enum sharing_kind kind;
    struct costs costs;
    uint64_t weight;
    uint64_t weight_by_scope[SHARING_SCOPE_COUNT];
    /* The same threads take the lines from each other again and again, in the program's own code.
     */
    bool matters;
    VECTOR(uint32_t) rows; /* Of `sharings` */
};

typedef VECTOR(struct shared_object) shared_objects;

/* The heaviest first. */
shared_objects shared_objects_of(const struct profile *profile);
void shared_objects_deinit(shared_objects *objects);
enum sharing_scope shared_object_scope(const struct shared_object *shared);

enum range_pattern {
    RANGES_DISJOINT,    /* Or nearly, as with a stencil's halo */
    RANGES_OVERLAPPING, /* The threads go to the same data, or to interleaved parts of it */
};

/* Where all threads went in one object, in one region. */
struct range_group {
    uint32_t region, object;
    uint64_t origin;    /* The start of the lowest block */
    uint64_t low, high; /* Over all threads */
    uint64_t score;     /* Of the object in the region */
    enum range_pattern pattern;
    VECTOR(struct profile_thread_range) ranges; /* By address */
};

typedef VECTOR(struct range_group) range_groups;

/* Those with two threads or more, the costliest first. */
range_groups range_groups_of(const struct profile *profile);
void range_groups_deinit(range_groups *groups);
