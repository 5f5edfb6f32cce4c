/* Gathers the analyses' candidates, simulates them, and keeps those that gain. */
#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/filter.h"
#include "objgrind/replay/candidate.h"

struct advice {
    struct survey survey;
    candidate_list candidates; /* All that were simulated */
    candidate_list gains;      /* Some of those, best first */
    struct trial combination;  /* It has no members unless it beats each change alone */
};

/* Fills a zeroed one, with changes to what the filter selects. Their effects are the run's. */
MUST_CHECK struct error *advice_find(struct advice *advice, const struct replay *replay,
                                     const struct profile_filter *filter);
void advice_deinit(struct advice *advice);

void advice_report(const struct advice *advice, struct document *document);
