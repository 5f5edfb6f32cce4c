/* CCProf's test: with samples there are no miss classes, and re-conflict distances decide. */
#include <math.h>

#include "analyzers/conflicts/conflicts.h"
#include "objgrind/profile/sampling.h"

enum {
    USUAL_LOOPS = 8,
    USUAL_OBJECTS = 3,
    FEWEST_SAMPLES = 20,
    NEGLIGIBLE_RATIO = 100,
    /* Time also gathers on the first lines of pages, where TLBs miss and prefetchers stop. */
    LEAST_CONTRIBUTION_OF_TIME = 50,
};

/* 1 - (63/64)^8, in percent: the factor of misses that fall on the sets at random. */
#define RANDOM_CONTRIBUTION 11.84

struct sampled_use {
    uint32_t use;
    double misses;
};

struct sampled_loop {
    uint32_t region;
    struct miss_pattern pattern;
    VECTOR(struct sampled_use) uses;
    enum {
        CONFLICTS,
        TOO_FEW_SAMPLES,
        NO_CONFLICT
    } verdict;
};

typedef VECTOR(struct sampled_loop) loop_list;

static int most_missed_first(const void *left, const void *right)
{
    const struct sampled_use *a = left, *b = right;
    return compare_values(b->misses, a->misses) ?: compare_values(a->use, b->use);
}

static int worst_loop_first(const void *left, const void *right)
{
    const struct sampled_loop *a = left, *b = right;
    return compare_values(a->verdict != CONFLICTS, b->verdict != CONFLICTS)
               ?: compare_values(b->pattern.misses, a->pattern.misses)
                      ?: compare_values(a->region, b->region);
}

/* Chance alone must not explain the factor: it has to lie three deviations above random. */
static void judge(struct sampled_loop *loop, const struct profile *profile, double all_misses)
{
    double factor = contribution_factor(&loop->pattern), misses = loop->pattern.misses;
    double deviation = sqrt(RANDOM_CONTRIBUTION * (100 - RANDOM_CONTRIBUTION) / misses);
    bool is_likely =
        ccprof_probability(profile, factor) > 0.5 &&
        (profile_sample_source(profile) != SOURCE_TIMER || factor > LEAST_CONTRIBUTION_OF_TIME);
    loop->verdict = is_likely ? CONFLICTS : NO_CONFLICT;
    if (misses < FEWEST_SAMPLES || (is_likely && factor < RANDOM_CONTRIBUTION + 3 * deviation))
        loop->verdict = TOO_FEW_SAMPLES;
    if (100 * misses < MATTERS_PERCENT * all_misses)
        loop->verdict = NO_CONFLICT;
}

static loop_list gather_loops(const struct conflicts *conflicts)
{
    const struct profile *profile = conflicts->profile;
    CLEANUP(index_map_deinit) struct index_map numbers = {0};
    loop_list loops = {0};
    double all_misses = 0;
    for (uint32_t use = 0; use < profile->uses.count; use++) {
        double misses = use_sampled_misses(conflicts, use);
        if (!misses)
            continue;
        uint32_t region = use_region(profile, &profile->uses.items[use]);
        uint32_t number = index_map_intern(&numbers, region, loops.count);
        if (number == loops.count)
            vector_push(&loops, {.region = region, .pattern = miss_pattern_new(conflicts)});
        miss_pattern_add(&loops.items[number].pattern, conflicts, use);
        vector_push(&loops.items[number].uses, {use, misses});
        all_misses += misses;
    }
    vector_for_each (loop, &loops) {
        judge(loop, profile, all_misses);
        vector_sort(&loop->uses, most_missed_first);
    }
    vector_sort(&loops, worst_loop_first);
    return loops;
}

struct tables {
    struct table *loops, *objects;
    struct table *shown, *shown_objects; /* For people */
};

static struct tables add_tables(struct document *document, const char *unit)
{
    struct tables tables;
    tables.loops = document_table(document, "loops", {NULL, "site"}, {NULL, "function"},
                                  {NULL, "conflict"}, {NULL, "ccprof_probability"},
                                  {NULL, "samples"}, {NULL, "contribution"}, {NULL, "busy_sets"},
                                  {NULL, "distances"}, {NULL, "sets"}, {NULL, "evictions"});
    tables.objects = table_nest(tables.loops, "objects", {NULL, "name"}, {NULL, "samples"},
                                {NULL, "contribution"}, {NULL, "busy_sets"});
    tables.shown =
        document_table(document, NULL, {"Loop, objects", NULL}, {"Function", NULL},
                       {"Conflict", NULL}, {unit, NULL}, {"CF", NULL}, {"Busy sets", NULL});
    tables.shown_objects = table_nest(tables.shown, NULL, {"Object", NULL}, {unit, NULL},
                                      {"CF", NULL}, {"Busy sets", NULL});
    return tables;
}

static void add_pattern(struct table *table, const struct conflicts *conflicts,
                        const struct miss_pattern *pattern)
{
    table_row(table, cell_count(llround(pattern->misses)),
              cell_real(contribution_factor(pattern), 1),
              cell_count(busy_sets(conflicts, pattern)));
}

static void add_object(const struct tables *tables, const struct conflicts *conflicts, uint32_t use)
{
    const struct profile *profile = conflicts->profile;
    CLEANUP(miss_pattern_deinit) struct miss_pattern pattern = miss_pattern_new(conflicts);
    miss_pattern_add(&pattern, conflicts, use);
    struct table *both[] = {tables->objects, tables->shown_objects};
    for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
        table_row(both[i], cell_text(profile->objects.items[profile->uses.items[use].object].name));
        add_pattern(both[i], conflicts, &pattern);
    }
}

static void add_loop(const struct tables *tables, const struct conflicts *conflicts,
                     const struct sampled_loop *loop)
{
    static const char *const words[] = {"yes", "too few samples", "no"};
    const struct profile *profile = conflicts->profile;
    struct site_text site = region_site(profile, loop->region);
    struct cell function = cell_text(region_owner(profile, loop->region));
    table_row(tables->loops, cell_text(site.text), function,
              loop->verdict == TOO_FEW_SAMPLES ? cell_none()
                                               : cell_flag(loop->verdict == CONFLICTS),
              cell_real(ccprof_probability(profile, contribution_factor(&loop->pattern)), 3));
    add_pattern(tables->loops, conflicts, &loop->pattern);
    add_counts_cell(tables->loops, loop->pattern.distances, DISTANCE_BARS, true);
    add_counts_cell(tables->loops, loop->pattern.sets, conflicts->sets, true);
    add_counts_cell(tables->loops, NULL, 0, true); /* No sample shows an evictor */
    table_row(tables->shown, cell_text(site.text), function, cell_text(words[loop->verdict]));
    add_pattern(tables->shown, conflicts, &loop->pattern);
}

static void add_verdict(struct document *document, const loop_list *loops, const char *meaning)
{
    size_t count = 0;
    vector_for_each (loop, loops)
        count += loop->verdict == CONFLICTS;
    if (count)
        document_paragraph(document, "By CCProf's test, %zu %s on a few of L1's sets. %s", count,
                           count == 1 ? "loop dwells" : "loops dwell", meaning);
    else
        document_paragraph(document, "CCProf's test finds no conflict in these samples. %s",
                           meaning);
}

struct error *sampled_conflicts_report(const struct profile *profile, struct document *document)
{
    enum sample_source source = profile_sample_source(profile);
    if (source == SOURCE_PAGE_FAULTS)
        return error_new("page faults say nothing of a cache's sets; sample with another --source");
    CLEANUP(conflicts_deinit) struct conflicts conflicts;
    conflicts_init(&conflicts, profile);
    AUTO_FREE loop_list loops = gather_loops(&conflicts);
    if (!loops.count)
        return error_new("no sample here has the address of a miss; sample a longer run, or with "
                         "a shorter --period");
    document->title = "Conflict misses";
    document_value(document, "estimated", cell_flag(true));
    document_value(document, "meaning", cell_text(sample_meaning(source)));
    add_verdict(document, &loops, sample_meaning(source));
    struct tables tables =
        add_tables(document, profile_has_sampled_levels(profile) ? "Sampled misses" : "Samples");
    double least = document->view.format == FORMAT_TEXT && !document->view.top
                       ? loops.items->pattern.misses / NEGLIGIBLE_RATIO
                       : 0;
    vector_for_each (loop, &loops) {
        if (tables.loops->row_count < document_limit(document, loops.count, USUAL_LOOPS) &&
            loop->pattern.misses >= least) {
            add_loop(&tables, &conflicts, loop);
            if (loop->verdict == CONFLICTS || document->view.plot.kind)
                add_pattern_charts(document, &conflicts, loop->region, &loop->pattern);
            for (size_t i = 0; i < document_limit(document, loop->uses.count, USUAL_OBJECTS); i++)
                add_object(&tables, &conflicts, loop->uses.items[i].use);
        }
        miss_pattern_deinit(&loop->pattern);
        vector_free(&loop->uses);
    }
    document_paragraph(document,
                       "CF is the percentage of samples that closely follow another in their set; "
                       "random traffic scores 12. Busy sets, of %d, take nine in ten. A conflict "
                       "that moves on between two samples is missed, so try a shorter --period%s. "
                       "`objgrind run` gives miss classes and evictors.",
                       SAMPLED_SETS, source == SOURCE_TIMER ? ", such as 20000" : "");
    return NULL;
}
