/* The structs of a profile: what each field cost in each loop, and which belong together. */
#pragma once

#include "objgrind/profile/uses.h"

typedef VECTOR(uint32_t) index_list;

struct field {
    const char *name, *declaration;
    uint64_t offset, bytes, alignment;
    struct seen_counts counts; /* With its share of the accesses that span several fields */
    double cost;               /* Of the accesses that are evidence of affinity */
    uint32_t group;
};

/* What one loop did with one field. */
struct field_in_loop {
    uint32_t region, field;
    struct seen_counts counts;
    double cost, accesses; /* Of the evidence */
};

struct affinity {
    uint32_t first, second; /* Fields */
    double share;
};

struct field_group {
    index_list fields; /* In their old order */
    double cost;
};

/* All the objects of one type; or one object, if only strides tell of its elements. */
struct struct_profile {
    const char *name; /* NULL without debug information */
    uint64_t bytes, alignment;
    index_list objects;
    uint64_t element_count; /* At the objects' peaks */
    struct costs costs;
    uint64_t score;
    struct line_use line_use;
    double cost, copied_cost; /* Of all accesses, and of those that copy or clear whole elements */

    VECTOR(struct field) fields;
    VECTOR(struct field_in_loop) loops; /* Sorted by region, then field */
    VECTOR(struct affinity) affinities; /* Strongest first */
    VECTOR(struct field_group) groups;  /* Hottest first; last, those never used on their own */
};

struct struct_list {
    VECTOR(struct struct_profile) all; /* Worst first */
    struct use_index uses;
    struct arena arena;
};

void struct_list_init(struct struct_list *list, const struct profile *profile);
void struct_list_deinit(struct struct_list *list);

/* Roughly the cycles that they take, as a sampler of latencies would weigh them. */
double access_cost(const struct profile *profile, const struct seen_counts *counts);

/* evidence.c: fills `loops` and the fields' counts from these rows of `field_uses`. */
void weigh_fields(struct struct_profile *record, const struct use_index *uses,
                  const index_list *rows);
/* affinity.c: fills `affinities` and `groups` from `loops`. */
void group_fields(struct struct_profile *record);
