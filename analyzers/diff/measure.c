#include "analyzers/diff/measure.h"

#include "objgrind/profile/spread.h"

static const char stall_name[] = "Stall";

static void add_event(struct measure *measure, enum event event, unsigned weight,
                      event_set available)
{
    if (event == EVENT_COUNT || !weight || !event_set_has(available, event))
        return;
    measure->events |= event_bit(event);
    measure->weights[event] = weight;
}

static void add_misses(struct measure *measure, unsigned level, unsigned weight,
                       event_set available)
{
    add_event(measure, event_at_level(EVENT_D1MR, level), weight, available);
    add_event(measure, event_at_level(EVENT_D1MW, level), weight, available);
}

struct measure miss_cost(event_set available)
{
    struct measure measure = {.is_estimate = true};
    const struct profile both = {.events = available};
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        add_misses(&measure, level, profile_miss_weight(&both, level), available);
    return measure;
}

struct measure measure_named(const char *name, event_set available)
{
    struct measure measure = {.is_estimate = strcmp(name, stall_name) == 0};
    add_event(&measure, event_by_name(name), 1, available);
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        if (strcmp(name, misses_measure(level)) == 0)
            add_misses(&measure, level, 1, available);
    }
    return measure.is_estimate && !measure.events ? miss_cost(available) : measure;
}

bool is_measure_name(const char *name)
{
    return measure_named(name, ~(event_set)0).events;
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
