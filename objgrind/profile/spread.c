#include "objgrind/profile/spread.h"

#include "objgrind/profile/rollup.h"

const char *misses_measure(unsigned level)
{
    static const char *const names[EVENT_LEVELS] = {"D1m", "D2m", "DLm"};
    return names[level];
}

event_set events_of_measure(const char *name)
{
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        if (strcmp(name, misses_measure(level)) == 0)
            return event_bit(event_at_level(EVENT_D1MR, level)) |
                   event_bit(event_at_level(EVENT_D1MW, level));
    }
    return event_by_name(name) == EVENT_COUNT ? 0 : event_bit(event_by_name(name));
}

static void add_spread(struct profile *profile, uint32_t object, const char *measure,
                       uint64_t value)
{
    if (value)
        vector_push(&profile->spreads,
                    (struct profile_spread){object, measure, 1, value, value, value});
}

static void give_identity(struct profile *profile, struct profile_object *object)
{
    if (!object->identity)
        object->identity =
            arena_format(&profile->strings.arena, "%s %s %s", object_kind_name(object->kind),
                         source_site(object->site).text, object->name);
}

void profile_become_rank(struct profile *profile)
{
    AUTO_FREE struct costs *costs = profile_costs_by_object(profile);
    profile->ranks = 1;
    for (uint32_t object = 0; object < profile->objects.count; object++) {
        give_identity(profile, &profile->objects.items[object]);
        add_spread(profile, object, SIZE_MEASURE, profile->objects.items[object].bytes);
        for (unsigned level = 0; level < EVENT_LEVELS; level++)
            add_spread(profile, object, misses_measure(level),
                       costs_data_misses(&costs[object], level));
        event_set_for_each (event, profile->events)
            add_spread(profile, object, event_name(event), costs[object].of[event]);
    }
}
