/* Cures for conflict misses that only add space. Each is a candidate_proposer. */
#pragma once

#include "objgrind/replay/candidate.h"

/* For arrays whose columns keep to few sets: one candidate for each size of row. */
void propose_row_padding(const struct survey *survey, candidate_list *candidates);
/* For arrays that are walked side by side, in the same sets: one candidate for them all. */
void propose_shifts(const struct survey *survey, candidate_list *candidates);
