#include "analyzers/diff/measure.h"

#include "objgrind/profile/spread.h"

static void add_events(struct measure *measure, const char *name, unsigned weight,
                       event_set available)
{
    event_set_for_each (event, weight ? events_of_measure(name) & available : 0) {
        measure->events |= event_bit(event);
        measure->weights[event] = weight;
    }
}

struct measure miss_cost(event_set available)
{
    struct measure measure = {.is_estimate = true};
    const struct profile both = {.events = available};
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        add_events(&measure, misses_measure(level), profile_miss_weight(&both, level), available);
    return measure;
}

struct measure measure_named(const char *name, event_set available)
{
    struct measure measure = {.is_estimate = event_by_name(name) == EVENT_STALL};
    add_events(&measure, name, 1, available);
    return measure.is_estimate && !measure.events ? miss_cost(available) : measure;
}

uint64_t measure_of(const struct measure *measure, const struct costs *costs)
{
    uint64_t sum = 0;
    event_set_for_each (event, measure->events)
        sum += measure->weights[event] * costs->of[event];
    return sum;
}

struct cell cell_ratio(double old, double new)
{
    double ratio = old == new ? 1 : new / old;
    return cell_real(ratio, ratio < 100 ? 2 : 0);
}

const char *change_text(struct arena *arena, double old, double new)
{
    if (old == new)
        return "0%";
    return old ? arena_format(arena, "%+.2f%%", 100 * (new - old) / old) : "from 0";
}
