#include "analyzers/diff/gaps.h"

#include <math.h>

#include "analyzers/diff/measure.h"

/* A count within 1% is the same, and so is a share within one point. */
static const double tolerance = 0.01;

enum {
    MAX_GAUGES = 4
};

struct gauge {
    const char *label;
    const char *name;
    const char *addend; /* Counted too, where it is measured */
    const char *whole;  /* Makes it a share, of which more is better */
};

static const struct gap {
    const char *name;
    struct gauge gauges[MAX_GAUGES];
} gaps[] = {
    {"locality",
     {{.label = "L1 misses", .name = "D1m"},
      {.label = "L2 misses", .name = "D2m"},
      {.label = "LL misses", .name = "DLm"},
      {.label = "TLB misses", .name = "TLBm"}}},
    {"branches",
     {{.label = "Branches", .name = "Bc", .addend = "Bi"},
      {.label = "Mispredictions", .name = "Bcm", .addend = "Bim"}}},
    {"instructions", {{.label = "Instructions", .name = "Ir"}}},
    {"stalls", {{.label = "Stall cycles", .name = "Stall"}}},
    {"vectorisation", {{.label = "Vector share", .name = "Vec", .whole = "Ir"}}},
};

/* Bits, so that a gap's verdict is the union of its gauges'. */
enum verdict {
    MEASURED = 1,
    BETTER = 2,
    WORSE = 4,
};

static const char *verdict_name(enum verdict verdict)
{
    if (verdict & BETTER)
        return verdict & WORSE ? "mixed" : "better";
    return verdict & WORSE ? "worse" : verdict ? "same" : "not measured";
}

struct reading {
    enum verdict verdict;
    bool is_estimate;
    double values[SIDES];
    struct cell cells[SIDES];
};

static struct reading read_gauge(const struct comparison *comparison, const struct gauge *gauge)
{
    struct measure measure = measure_named(gauge->name, comparison->events);
    struct measure addend = measure_named(gauge->addend ?: "", comparison->events);
    struct measure whole = measure_named(gauge->whole ?: "", comparison->events);
    if (!measure.events || (gauge->whole && !whole.events))
        return (struct reading){0};
    struct reading reading = {.verdict = MEASURED, .is_estimate = measure.is_estimate};
    for (enum side side = OLD; side < SIDES; side++) {
        const struct costs *totals = &comparison->totals[side];
        uint64_t count = measure_of(&measure, totals) + measure_of(&addend, totals);
        uint64_t divisor = measure_of(&whole, totals) ?: 1;
        reading.values[side] = (double)count / divisor;
        reading.cells[side] = gauge->whole ? cell_percent(count, divisor) : cell_count(count);
    }
    double growth = reading.values[NEW] - reading.values[OLD];
    if (fabs(growth) > tolerance * (gauge->whole ? 1 : reading.values[OLD]))
        reading.verdict |= (growth > 0) == (gauge->whole != NULL) ? BETTER : WORSE;
    return reading;
}

static struct reading judge(const struct comparison *comparison, const struct gap *gap)
{
    struct reading all = {0};
    for (unsigned i = 0; i < MAX_GAUGES && gap->gauges[i].name; i++) {
        struct reading reading = read_gauge(comparison, &gap->gauges[i]);
        all.verdict |= reading.verdict;
        all.is_estimate |= reading.is_estimate;
    }
    return all;
}

static const char *verdict_text(struct arena *arena, struct reading reading)
{
    return arena_format(arena, "%s%s", verdict_name(reading.verdict),
                        reading.is_estimate ? " (estimated)" : "");
}

static void add_verdicts(struct document *document, const struct comparison *comparison)
{
    const char *text = "";
    for (const struct gap *gap = gaps; gap < gaps + ARRAY_SIZE(gaps); gap++)
        text = arena_format(&document->arena, "%s%s%s %s", text, *text ? ", " : "", gap->name,
                            verdict_text(&document->arena, judge(comparison, gap)));
    document_paragraph(document, "The new version: %s.", text);
}

static void add_gauge(struct table *shown, struct table *exact, const char *gap,
                      const struct gauge *gauge, struct reading reading)
{
    struct cell ratio =
        reading.verdict ? cell_ratio(reading.values[OLD], reading.values[NEW]) : cell_none();
    table_row(shown, cell_text(gap), cell_text(gauge->label), reading.cells[OLD],
              reading.cells[NEW], ratio, cell_text(verdict_text(&shown->document->arena, reading)));
    table_row(exact, cell_text(gauge->name), reading.cells[OLD], reading.cells[NEW], ratio,
              cell_text(verdict_name(reading.verdict)));
}

void add_gaps(struct document *document, const struct comparison *comparison)
{
    add_verdicts(document, comparison);
    struct table *shown =
        document_table(document, NULL, {"Gap", NULL}, {"Measure", NULL}, {"Old", NULL},
                       {"New", NULL}, {"Ratio", NULL}, {"Verdict", NULL});
    struct table *exact =
        document_table(document, "gaps", {NULL, "gap"}, {NULL, "verdict"}, {NULL, "estimated"});
    struct table *measures = table_nest(exact, "measures", {NULL, "measure"}, {NULL, "old"},
                                        {NULL, "new"}, {NULL, "ratio"}, {NULL, "result"});
    for (const struct gap *gap = gaps; gap < gaps + ARRAY_SIZE(gaps); gap++) {
        struct reading all = judge(comparison, gap);
        table_row(exact, cell_text(gap->name), cell_text(verdict_name(all.verdict)),
                  cell_flag(all.is_estimate));
        for (unsigned i = 0; i < MAX_GAUGES && gap->gauges[i].name; i++)
            add_gauge(shown, measures, i ? NULL : gap->name, &gap->gauges[i],
                      read_gauge(comparison, &gap->gauges[i]));
    }
}
