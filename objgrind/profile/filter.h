/* Narrows a profile to some objects, functions or files, before an analysis sees it. */
#pragma once

#include "objgrind/profile/profile.h"

typedef VECTOR(const char *) name_patterns;

/* Names, or a shell's patterns. A row must match one of each list that is not empty. */
struct profile_filter {
    name_patterns objects; /* A name, or a site such as "adi.c:138" */
    name_patterns
        functions;       /* With or without the parameters; inlined ones count for their loops */
    name_patterns files; /* The end of the path of a loop's or function's source */
};

static inline bool filter_is_empty(const struct profile_filter *filter)
{
    return !filter->objects.count && !filter->functions.count && !filter->files.count;
}

void filter_deinit(struct profile_filter *filter);

/* Fails if a pattern matches nothing, which is most likely a slip. */
MUST_CHECK struct error *filter_check(const struct profile_filter *filter,
                                      const struct profile *profile);

struct selection {
    bool *regions; /* See rollup.h */
    bool *objects; /* Those that match, and that the selected code touches */
};

void selection_init(struct selection *selection, const struct profile *profile,
                    const struct profile_filter *filter);
void selection_deinit(struct selection *selection);

/* Drops the measurements of all else, and hides its objects. Threads' totals stay whole. */
void profile_narrow(struct profile *profile, const struct profile_filter *filter);
