#include "analyzers/diff/diff.h"

#include <inttypes.h>
#include <math.h>

#include "analyzers/diff/gaps.h"
#include "analyzers/diff/measure.h"
#include "objgrind/profile/spread.h"

enum {
    USUAL_ROWS = 8,
    NEGLIGIBLE_RATIO = 100, /* To the greatest change */
    LONGEST_COMMAND = 200,
    MAX_SHOWN = EVENT_LEVELS + 1,
};

static const struct listing {
    const char *heading, *key, *column, *name_key, *old_name_key;
} listings[SUBJECT_COUNT] = {
    [SUBJECT_OBJECTS] = {"Objects", "objects", "Object", "name", "old_name"},
    [SUBJECT_LOOPS] = {"Loops", "loops", "Loop", "site", "old_site"},
    [SUBJECT_FUNCTIONS] = {"Functions", "functions", "Function", "name", "old_name"},
};

/* The measures that people see in one list. */
struct view {
    event_set events;
    struct measure shown[MAX_SHOWN];
    const char *labels[MAX_SHOWN];
    unsigned count;
    unsigned leading; /* Its counts stay where there is room for only the others' ratios */
};

static double difference(const struct measure *measure, const struct costs *old,
                         const struct costs *new)
{
    return fabs((double)measure_of(measure, new) - (double)measure_of(measure, old));
}

static void show(struct view *view, const char *name, const char *label)
{
    view->shown[view->count] = measure_named(name, view->events);
    view->labels[view->count] = label;
    view->count += view->shown[view->count].events != 0;
}

/* The level whose change costs most leads. */
static struct view choose_view(const struct comparison *comparison, enum subject subject)
{
    struct view view = {.events = comparison->events};
    if (subject == SUBJECT_OBJECTS)
        view.events &= ~fetch_events();
    double most = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        unsigned slot = view.count;
        show(&view, misses_measure(level), level_name(level));
        double cost =
            profile_miss_weight(comparison->profiles[NEW], level) *
            difference(&view.shown[slot], &comparison->totals[OLD], &comparison->totals[NEW]);
        view.leading = cost > most ? slot : view.leading;
        most = max(most, cost);
    }
    show(&view, "Ir", "Ir");
    /* A profile of samples has none of these. */
    if (!view.count && view.events) {
        const char *name = event_name(__builtin_ctzll(view.events));
        show(&view, name, name);
    }
    return view;
}

/* Roughly in cycles: each level's misses at their cost, and 1 for any other event. */
static double size_of_change(const struct pair *pair, const struct measure *cost, event_set events)
{
    const struct costs *old = pair_costs(pair, OLD), *new = pair_costs(pair, NEW);
    double sum = 0;
    event_set_for_each (event, events) {
        uint64_t gap = max(old->of[event], new->of[event]) - min(old->of[event], new->of[event]);
        sum += (double)gap * (cost->weights[event] ?: 1);
    }
    return sum;
}

static int by_change(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    return compare_values(b->change, a->change)
               ?: strverscmp(pair_latest(a)->name, pair_latest(b)->name)
                      ?: compare_values(pair_latest(a), pair_latest(b));
}

/* Returns how many differ; they come first. */
static size_t rank_pairs(const struct comparison *comparison, enum subject subject, pairs *ranked)
{
    struct measure cost = miss_cost(comparison->events);
    size_t changed = 0;
    list_pairs(comparison, subject, ranked);
    vector_for_each (pair, ranked) {
        pair->change = size_of_change(pair, &cost, comparison->events);
        changed += pair->change > 0;
    }
    vector_sort(ranked, by_change);
    return changed;
}

static size_t rows_to_list(const struct document *document, const pairs *ranked, size_t changed)
{
    if (!document_is_for_people(document))
        return document_limit(document, ranked->count, USUAL_ROWS);
    size_t rows = document_limit(document, changed, USUAL_ROWS);
    while (rows && !document->view.top && document->view.format != FORMAT_HTML &&
           ranked->items[rows - 1].change < ranked->items[0].change / NEGLIGIBLE_RATIO)
        rows--;
    return rows;
}

static struct table *add_list_table(struct document *document, enum subject subject,
                                    const struct view *view)
{
    const struct listing *listing = &listings[subject];
    struct table *table = document_table(document, listing->key, {listing->column, NULL},
                                         {NULL, listing->name_key}, {NULL, listing->old_name_key});
    if (subject == SUBJECT_LOOPS)
        table_add_column(table, "Function", "function");
    table_add_column(table, NULL, "old");
    table_add_column(table, NULL, "new");
    for (unsigned i = 0; i < view->count; i++) {
        for (enum side side = OLD; side < SIDES; side++) {
            AUTO_FREE char *heading =
                xformat("%s %s", view->labels[i], side == OLD ? "old" : "new");
            if (i == view->leading)
                table_add_column(table, heading, NULL);
            else
                table_add_spare_column(table, heading);
        }
        AUTO_FREE char *heading = xformat("%s ratio", view->labels[i]);
        table_add_column(table, heading, NULL);
    }
    return table;
}

static char *describe_pair(const struct pair *pair)
{
    const struct entity *old = pair->of[OLD], *new = pair->of[NEW];
    if (!old || !new)
        return xformat("%s (%s)", pair_latest(pair)->name, old ? "gone" : "new");
    if (strcmp(old->name, new->name) == 0)
        return xstrdup(new->name);
    /* "a.c:10 -> 12" */
    const char *colon = strrchr(new->name, ':');
    bool only_line_differs =
        old->function && colon && strncmp(old->name, new->name, colon + 1 - new->name) == 0;
    return xformat("%s -> %s", old->name, only_line_differs ? colon + 1 : new->name);
}

static void add_pair(struct table *table, const struct pair *pair, const struct view *view)
{
    AUTO_FREE char *description =
        document_is_for_people(table->document) ? describe_pair(pair) : NULL;
    const struct entity *latest = pair_latest(pair);
    table_row(table, cell_text(description), cell_text(latest->name),
              cell_text(pair->of[OLD] ? pair->of[OLD]->name : NULL));
    if (latest->function)
        table_row(table, cell_text(latest->function));
    for (enum side side = OLD; side < SIDES; side++)
        table_row(table,
                  pair->of[side] ? cell_events(&pair->of[side]->costs, view->events) : cell_none());
    for (unsigned i = 0; i < view->count; i++) {
        uint64_t old = measure_of(&view->shown[i], pair_costs(pair, OLD));
        uint64_t new = measure_of(&view->shown[i], pair_costs(pair, NEW));
        table_row(table, pair->of[OLD] ? cell_count(old) : cell_none(),
                  pair->of[NEW] ? cell_count(new) : cell_none(),
                  pair->of[OLD] && pair->of[NEW] && (old || new) ? cell_ratio(old, new)
                                                                 : cell_none());
    }
}

/* Returns how many differ. */
static size_t add_list(struct document *document, const struct comparison *comparison,
                       enum subject subject)
{
    AUTO_FREE pairs ranked = {0};
    size_t changed = rank_pairs(comparison, subject, &ranked);
    size_t rows = rows_to_list(document, &ranked, changed);
    struct view view = choose_view(comparison, subject);
    if (!document_is_for_people(document))
        view.count = 0;
    if (changed)
        document_heading(document, "%s", listings[subject].heading);
    struct table *table = add_list_table(document, subject, &view);
    for (size_t row = 0; row < rows; row++)
        add_pair(table, &ranked.items[row], &view);
    if (changed > rows)
        document_paragraph(document, "%zu more changed less; --top=%zu lists them.", changed - rows,
                           changed);
    return changed;
}

static void add_runs(struct document *document, const struct profile *old,
                     const struct profile *new)
{
    document->title = "objgrind diff";
    document_paragraph(document, "Old: %.*s. New: %.*s. Each ratio is new over old.",
                       LONGEST_COMMAND, old->command ?: "unknown", LONGEST_COMMAND,
                       new->command ?: "unknown");
    document_value(document, "same_caches", cell_flag(!cache_that_differs(old, new)));
    document_value(document, "complete", cell_flag(old->complete && new->complete));
    if (cache_that_differs(old, new))
        document_paragraph(document, "The two were made with different caches, which changes the "
                                     "misses too. --I1, --D1, --L2 and --LL fix the caches.");
    if (max(old->ranks, 1U) != max(new->ranks, 1U))
        document_paragraph(document,
                           "They sum different numbers of ranks: %" PRIu64 " and %" PRIu64 ".",
                           max(old->ranks, 1U), max(new->ranks, 1U));
    if (!old->complete || !new->complete)
        document_paragraph(document, "The %s profile is incomplete: its program was killed.",
                           old->complete ? "new" : "old");
}

static void add_totals(struct document *document, const struct comparison *comparison)
{
    document_heading(document, "Totals");
    struct table *table = document_table(document, "totals", {"Event", "event"}, {"Counts", NULL},
                                         {"Old", "old"}, {"New", "new"}, {"Ratio", "ratio"});
    event_set_for_each (event, comparison->events) {
        uint64_t old = comparison->totals[OLD].of[event], new = comparison->totals[NEW].of[event];
        if (old != new || !document_is_for_people(document))
            table_row(table, cell_text(event_name(event)), cell_text(event_description(event)),
                      cell_count(old), cell_count(new), cell_ratio(old, new));
    }
    if (!table->row_count)
        document_paragraph(document, "No total changed.");
}

struct error *diff_report(const struct profile *old, const struct profile *new, struct gate *gate,
                          struct document *document)
{
    if (!(old->events & new->events))
        return error_new("the two profiles have no event in common");
    CLEANUP(comparison_deinit) struct comparison comparison;
    comparison_init(&comparison, old, new);
    TRY(error_wrap(gate_check_profiles(gate, &comparison), "--fail-above"));
    add_gate(document, &comparison, gate);
    add_runs(document, old, new);
    add_gaps(document, &comparison);
    size_t changed = 0;
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        changed += add_list(document, &comparison, subject);
    document_value(document, "identical", cell_flag(!changed));
    if (!changed)
        document_paragraph(document, "The profiles differ by nothing.");
    if (changed || !document_is_for_people(document))
        add_totals(document, &comparison);
    return NULL;
}
