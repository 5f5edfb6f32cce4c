/* New layouts are many, dear to simulate, and often useless, which a sample of the run shows. */
#pragma once

#include "objgrind/replay/candidate.h"

enum {
    LEAST_GAIN_PERCENT = 3 /* Of the whole run, for a change to be listed */
};

/*
 * Whether one of the trials of a sample deserves the whole run. Each has one member, but for the
 * last, which is the program as it stands.
 */
bool passes_screening(const struct survey *survey, const trial_list *sampled,
                      const struct trial *trial);
