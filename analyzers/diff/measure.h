/* What is compared: an event, or a weighted sum of events. */
#pragma once

#include "analyzers/diff/match.h"
#include "analyzers/report/cell.h"

struct measure {
    event_set events; /* None if it was not measured */
    uint16_t weights[EVENT_COUNT];
    bool is_estimate;
};

/* The measure, as far as `available` holds it. Without the event, "Stall" is the miss cost. */
struct measure measure_named(const char *name, event_set available);
/* The miss cost, over the levels that are available. */
struct measure miss_cost(event_set available);
uint64_t measure_of(const struct measure *measure, const struct costs *costs);

/* New over old; 1 if both are zero, and none if only the old is. */
struct cell cell_ratio(double old, double new);
/* "+2.5%", or "from 0". */
const char *change_text(struct arena *arena, double old, double new);
