/* The misses of a whole run, from the caches alone: much cheaper than an engine. */
#pragma once

#include "objgrind/replay/survey.h"

/* The last stage of a chain. Its words need not form runs. */
struct stage *counter_stage_new(const struct survey *survey);
/* The survey's totals, with these misses in place of its own. */
struct costs counter_totals(struct stage *counter);

/*
 * Goes first in a chain that ends in a counter, and tells it what the survey's engine counted,
 * which may depend on calls that a counter does not follow. Gives `next` if that was all.
 */
struct stage *counting_gate_new(const struct survey *survey, struct stage *next);
