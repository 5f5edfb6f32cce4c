/*
 * Joins the profiles of ranks or runs, by the rules of the columns in schema.c. Merging is
 * associative, and takes memory for the distinct rows only.
 */
#pragma once

#include "objgrind/profile/schema.h"

/* A zeroed merger is empty. */
struct merger {
    struct profile merged;
    struct index_map rows_by_key[TABLE_COUNT];
};

/* Gives `profile` the spreads of one rank if it has none. After an error `merged` is of no use. */
MUST_CHECK struct error *merger_add(struct merger *merger, struct profile *profile);
/* Tells apart the objects that different ranks named alike, and returns the merged profile. */
const struct profile *merger_finish(struct merger *merger);
void merger_deinit(struct merger *merger);
