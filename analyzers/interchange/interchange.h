/* Loop interchange, for inner loops that go across the lines of what they touch. */
#pragma once

#include "objgrind/replay/candidate.h"

/* A candidate_proposer. */
void propose_interchanges(const struct survey *survey, candidate_list *candidates);
