#include "analyzers/diff/gate.h"

#include <math.h>

#include "analyzers/diff/measure.h"
#include "objgrind/profile/spread.h"

enum {
    MILLION = 1000000
};

struct error *gate_add_limit(struct gate *gate, const char *text)
{
    struct limit limit = {0};
    double percent;
    int length = 0;
    sscanf(text, " %31[^: ] : %lf %% %n", limit.measure, &percent, &length);
    if (!length || text[length] || !(percent >= -100 && percent <= MILLION))
        return error_new("'%s' is not an event and a percentage, as in D1mr:2%%", text);
    if (!events_of_measure(limit.measure)) {
        CLEANUP(arena_deinit) struct arena arena = {0};
        const char *known = "D1m, D2m, DLm";
        for (enum event event = 0; event < EVENT_COUNT; event++)
            known = arena_format(&arena, "%s, %s", known, event_name(event));
        return error_new("'%s' is not one of %s", limit.measure, known);
    }
    limit.millionths = llround(percent * MILLION / 100);
    vector_push(&gate->limits, limit);
    return NULL;
}

struct error *gate_check_profiles(const struct gate *gate, const struct comparison *comparison)
{
    vector_for_each (limit, &gate->limits) {
        for (enum side side = OLD; side < SIDES; side++) {
            const struct profile *profile = comparison->profiles[side];
            const char *which = side == OLD ? "old" : "new";
            if (!profile->complete)
                return error_new("the %s profile is incomplete: its program was killed", which);
            if (!measure_named(limit->measure, profile->events).events)
                return error_new("the %s profile did not measure %s", which, limit->measure);
        }
    }
    return NULL;
}

static bool is_broken(const struct comparison *comparison, const struct limit *limit)
{
    struct measure measure = measure_named(limit->measure, comparison->events);
    __int128 old = measure_of(&measure, &comparison->totals[OLD]);
    __int128 new = measure_of(&measure, &comparison->totals[NEW]);
    return (new - old) * MILLION > old * limit->millionths;
}

/* The name of what grew most, or none if nothing grew. */
static struct cell find_culprit(const struct comparison *comparison, enum subject subject,
                                const struct measure *measure)
{
    AUTO_FREE pairs all = {0};
    list_pairs(comparison, subject, &all);
    const char *name = NULL;
    uint64_t most = 0;
    vector_for_each (pair, &all) {
        uint64_t old = measure_of(measure, pair_costs(pair, OLD));
        uint64_t new = measure_of(measure, pair_costs(pair, NEW));
        if (new > old &&new - old > most) {
            most = new - old;
            name = pair->of[NEW]->name;
        }
    }
    return cell_text(name);
}

static void add_limit(struct table *table, const struct comparison *comparison,
                      const struct limit *limit)
{
    struct arena *arena = &table->document->arena;
    struct measure measure = measure_named(limit->measure, comparison->events);
    uint64_t old = measure_of(&measure, &comparison->totals[OLD]);
    uint64_t new = measure_of(&measure, &comparison->totals[NEW]);
    bool fails = is_broken(comparison, limit);
    table_row(table, cell_text(limit->measure), cell_count(old), cell_count(new),
              cell_text(change_text(arena, old, new)),
              cell_text(arena_format(arena, "%+g%%", limit->millionths * 100.0 / MILLION)),
              cell_percent(limit->millionths, MILLION), cell_flag(!fails),
              cell_text(arena_format(arena, "%s%s", fails ? "FAILED" : "passed",
                                     measure.is_estimate ? " (estimated)" : "")));
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        table_row(table, fails ? find_culprit(comparison, subject, &measure) : cell_none());
}

void add_gate(struct document *document, const struct comparison *comparison, struct gate *gate)
{
    if (!gate->limits.count)
        return;
    vector_for_each (limit, &gate->limits)
        gate->failures += is_broken(comparison, limit);
    if (gate->failures)
        document_heading(document, "Failed: %u of %zu limits", gate->failures, gate->limits.count);
    else
        document_heading(document, "Passed: within every limit");
    document_value(document, "passed", cell_flag(!gate->failures));
    struct table *table = document_table(
        document, "limits", {"Event", "event"}, {"Old", "old"}, {"New", "new"}, {"Change", NULL},
        {"Limit", NULL}, {NULL, "limit"}, {NULL, "passed"}, {"Result", NULL},
        {"Most in object", "object"}, {"In loop", "loop"}, {"In function", "function"});
    vector_for_each (limit, &gate->limits)
        add_limit(table, comparison, limit);
}
