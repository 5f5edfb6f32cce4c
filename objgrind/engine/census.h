/* Counts the runs of a stretch, and lists its strays and transfers. */
#pragma once

#include "objgrind/engine/paths.h"

struct census {
    struct code *code;
    struct paths *paths;
    bool use_avx2;         /* Without it there are no paths. Either way the results are the same */
    int64_t resting_words; /* Paths are not used for so long, since they did not pay */
    int64_t trial_words, gain; /* Since they were last judged */
    size_t wanted_count;
    struct window wanted[MAX_WINDOWS]; /* Those that should have a path */
};

/* Takes in about `limit` words of a stretch whose place is set. */
void census_take(struct census *census, struct stretch *stretch, size_t limit);
/* Takes back all that, and keeps only the runs in the first `kept` words. */
void census_retract(struct census *census, struct stretch *stretch, size_t kept);

/* Part of both: adds the runs up to the word `end`, one by one. */
void census_count_runs(const struct census *census, struct stretch *stretch, size_t end);
