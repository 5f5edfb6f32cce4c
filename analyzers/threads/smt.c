/*
 * SMTAnalyzer. L is a loop's mean latency for an access while it has a sibling on its core, and F
 * is that over its latency with the core to itself.
 */
#include "analyzers/threads/threads.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/thread_sums.h"
#include "objgrind/profile/uses.h"

#define HIT_CYCLES 4.0
#define HIGH_LATENCY 4.4
#define HIGH_FACTOR 1.03
#define POOR_LINE_USE 0.5

enum {
    USUAL_LOOPS = 8,
    USUAL_FINDINGS = 3,
    NEGLIGIBLE_RATIO = 50, /* To the whole run's latency */
};

struct smt_loop {
    uint32_t region;
    const struct costs *alone, *together;
    double cycles, latency, factor;
    double line_use;                 /* NaN if no burst saw it */
    const struct range_group *group; /* Of its costliest object */
};

typedef VECTOR(struct smt_loop) smt_loops;

static struct error *simulate_with(const struct replay *replay, unsigned siblings,
                                   struct profile *profile)
{
    struct engine_options options = replay->options;
    options.layout.threads_per_core = siblings;
    struct stage *engine = engine_stage_new(&options);
    struct error *error = replay_run(replay, engine);
    if (!error)
        replay_profile(replay, engine, profile);
    stages_free(engine);
    return error;
}

struct error *smt_simulate(const struct replay *replay, struct profile *alone,
                           struct profile *together, unsigned *siblings)
{
    *siblings = max(replay->options.layout.threads_per_core, 2);
    TRY(simulate_with(replay, 1, alone));
    return alone->threads.count > 1 ? simulate_with(replay, *siblings, together) : NULL;
}

static double cycles_of(const struct profile *profile, const struct costs *costs)
{
    return HIT_CYCLES * (double)costs_accesses(costs) + (double)profile_miss_score(profile, costs);
}

static int slowest_first(const void *left, const void *right)
{
    const struct smt_loop *a = left, *b = right;
    return compare_values(b->cycles, a->cycles) ?: compare_values(a->region, b->region);
}

static struct line_use *line_use_by_region(const struct profile *profile)
{
    CLEANUP(use_index_deinit) struct use_index uses;
    use_index_init(&uses, profile);
    struct line_use *sums = xcalloc(profile_region_count(profile), sizeof(*sums));
    for (uint32_t use = 0; use < profile->uses.count; use++)
        use_add_line_use(&uses, use, &sums[use_region(profile, &profile->uses.items[use])]);
    return sums;
}

/* Both profiles ran the same code, and so number their regions alike. */
static smt_loops list_loops(const struct profile *profile, const range_groups *groups,
                            const struct costs *alone, const struct costs *together)
{
    AUTO_FREE struct line_use *line_uses = line_use_by_region(profile);
    AUTO_FREE bool *is_listed = xcalloc(profile_region_count(profile), sizeof(*is_listed));
    struct costs totals = profile_totals(profile);
    smt_loops loops = {0};
    vector_for_each (group, groups) {
        uint32_t region = group->region;
        double cycles = cycles_of(profile, &together[region]);
        if (is_listed[region] || cycles * NEGLIGIBLE_RATIO < cycles_of(profile, &totals))
            continue;
        is_listed[region] = true;
        vector_push(&loops, {region, &alone[region], &together[region], cycles,
                             cycles / (double)costs_accesses(&together[region]),
                             cycles / cycles_of(profile, &alone[region]),
                             line_uses[region].used / line_uses[region].fetched, group});
    }
    vector_sort(&loops, slowest_first);
    return loops;
}

static const char *quadrant_of(const struct smt_loop *loop)
{
    static const char *const names[2][2] = {{"low L, low F", "low L, high F"},
                                            {"high L, low F", "high L, high F"}};
    return names[loop->latency >= HIGH_LATENCY][loop->factor >= HIGH_FACTOR];
}

static bool is_intra_thread(const struct smt_loop *loop)
{
    return loop->latency >= HIGH_LATENCY && loop->line_use < POOR_LINE_USE;
}

static const char *diagnosis_of(const struct smt_loop *loop)
{
    if (is_intra_thread(loop))
        return "intra-thread";
    return loop->latency >= HIGH_LATENCY && loop->factor >= HIGH_FACTOR ? "inter-thread" : NULL;
}

static const char *advice_for(const struct profile *profile, const struct smt_loop *loop,
                              struct arena *arena)
{
    if (!diagnosis_of(loop))
        return NULL;
    if (is_intra_thread(loop))
        return arena_format(arena,
                            "Each thread uses %.0f%% of the lines that it fetches. Interchange the "
                            "loops, or split the struct; `objgrind advise` tries both.",
                            100 * loop->line_use);
    const char *object = profile->objects.items[loop->group->object].name;
    if (loop->group->pattern != RANGES_DISJOINT)
        return arena_format(arena,
                            "Siblings go through the same range of %s, but not through the same "
                            "lines at the same time. Tile the loop for their share of the cache.",
                            object);
    uint32_t outermost = loop->region;
    while (region_loop(profile, outermost) && region_loop(profile, outermost)->parent != NO_INDEX)
        outermost = region_loop(profile, outermost)->parent;
    return arena_format(
        arena,
        "Siblings keep to separate parts of %s, so each has half a cache. If neighbouring "
        "iterations share data, give them to siblings: schedule(static,1) on the parallel loop "
        "around %s, with OMP_PLACES=threads OMP_PROC_BIND=close.",
        object, region_site(profile, outermost).text);
}

static void tell(const struct profile *profile, const struct smt_loop *loop,
                 struct document *document)
{
    document_finding(document, "The loop at %s in %s has an %s problem.",
                     region_site(profile, loop->region).text, region_owner(profile, loop->region),
                     diagnosis_of(loop));
    document_detail(document, "With siblings: L1 misses %s -> %s, L2 %s -> %s.",
                    format_count(costs_data_misses(loop->alone, 0)).text,
                    format_count(costs_data_misses(loop->together, 0)).text,
                    format_count(costs_data_misses(loop->alone, 1)).text,
                    format_count(costs_data_misses(loop->together, 1)).text);
    document_detail(document, "%s", advice_for(profile, loop, &document->arena));
}

void smt_report(const struct profile *alone, const struct profile *together, unsigned siblings,
                struct document *document)
{
    CLEANUP(range_groups_deinit) range_groups groups = range_groups_of(together);
    AUTO_FREE struct costs *before = profile_costs_by_region(alone);
    AUTO_FREE struct costs *after = profile_costs_by_region(together);
    AUTO_FREE smt_loops loops = list_loops(together, &groups, before, after);
    if (loops.count)
        document_heading(document, "With %u threads on each core", siblings);
    struct table *table = document_table(
        document, "smt", {"Loop", "site"}, {"Function", "function"}, {"L", "latency"},
        {"F", "factor"}, {"Quadrant", "quadrant"}, {"Line use", "line_use"},
        {"Problem", "diagnosis"}, {NULL, "advice"}, {NULL, "alone"}, {NULL, "together"});
    unsigned findings = 0;
    for (size_t i = 0; i < document_limit(document, loops.count, USUAL_LOOPS); i++) {
        const struct smt_loop *loop = &loops.items[i];
        table_row(
            table, cell_text(region_site(together, loop->region).text),
            cell_text(region_owner(together, loop->region)), cell_real(loop->latency, 1),
            cell_real(loop->factor, 2), cell_text(quadrant_of(loop)),
            cell_percent(loop->line_use, __builtin_isfinite(loop->line_use)),
            cell_text(diagnosis_of(loop)), cell_text(advice_for(together, loop, &document->arena)),
            cell_events(loop->alone, alone->events), cell_events(loop->together, together->events));
        if (diagnosis_of(loop) && findings++ < USUAL_FINDINGS)
            tell(together, loop, document);
    }
    if (loops.count)
        document_paragraph(document,
                           "L is the mean cycles for an access, and F how many times longer that "
                           "is than with a core for each thread. Work on loops where both are "
                           "high. Where L is low there is little to gain.");
}
