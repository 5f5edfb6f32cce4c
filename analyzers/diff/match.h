/* The objects, loops and functions of two profiles, paired across a rebuild. */
#pragma once

#include "objgrind/profile/rollup.h"

enum side {
    OLD,
    NEW,
    SIDES
};

enum subject {
    SUBJECT_OBJECTS,
    SUBJECT_LOOPS,
    SUBJECT_FUNCTIONS,
    SUBJECT_COUNT
};

enum {
    MATCH_PASSES = 7
};

/* An object, a function, or all the copies of one loop of the source. */
struct entity {
    const char *name;     /* A loop's is its site */
    const char *function; /* A loop's owner; NULL for the others */
    struct costs costs;
    uint32_t partner; /* On the other side, or NO_INDEX */

    /* What it must share with its partner in each pass; 0 sits the pass out. */
    uint64_t keys[MATCH_PASSES];
    uint64_t place; /* Its line, or else its address */
};

typedef VECTOR(struct entity) entities;

struct comparison {
    const struct profile *profiles[SIDES];
    event_set events; /* Those that both measured */
    struct costs totals[SIDES];
    entities of[SUBJECT_COUNT][SIDES];
    struct string_table strings;
};

void comparison_init(struct comparison *comparison, const struct profile *old,
                     const struct profile *new);
void comparison_deinit(struct comparison *comparison);

/*
 * In each pass, the unpaired entities that share a key are paired in the order of their places, if
 * the two sides have as many of them.
 */
void pair_entities(entities sides[SIDES]);

/* NULL on the side that lacks it. */
struct pair {
    const struct entity *of[SIDES];
    double change; /* For ranking */
};

typedef VECTOR(struct pair) pairs;

/* Every entity once, unranked. */
void list_pairs(const struct comparison *comparison, enum subject subject, pairs *result);

/* Zeros on the side that lacks it. */
const struct costs *pair_costs(const struct pair *pair, enum side side);

static inline const struct entity *pair_latest(const struct pair *pair)
{
    return pair->of[NEW] ?: pair->of[OLD];
}
