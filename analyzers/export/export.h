/* A profile in other tools' formats. A failed write is left in the stream's error flag. */
#pragma once

#include "objgrind/profile/profile.h"

/* For cg_annotate, cg_diff and cg_merge. With `by_object`, objects stand for functions. */
void export_cachegrind(const struct profile *profile, bool by_object, FILE *stream);

/* What stands for DHAT's bytes: the sum of some events. */
struct dhat_measure {
    event_set events;
    const char *name;
};

/* `name` is an event of objects, a level's misses such as "D1m", or NULL for the usual one. */
MUST_CHECK struct error *dhat_measure_named(const struct profile *profile, const char *name,
                                            struct dhat_measure *measure);
/* For dh_view.html: a tree of objects, and the loops that use each. */
void export_dhat(const struct profile *profile, const struct dhat_measure *measure, FILE *stream);
