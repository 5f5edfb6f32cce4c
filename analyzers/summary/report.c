#include "analyzers/summary/report.h"

#include <inttypes.h>

#include "analyzers/summary/charts.h"
#include "analyzers/summary/page.h"
#include "analyzers/summary/samples.h"
#include "analyzers/summary/tables.h"
#include "analyzers/summary/threads.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/sampling.h"

enum {
    USUAL_OBJECTS = 12,
    USUAL_LOOPS = 8,
    USUAL_OBJECTS_OF_A_PAGE = 1000, /* Which document_limit multiplies */
    LONGEST_COMMAND = 200,
};

/* A page has the command as its title. */
static const char *open_page(struct document *document, const struct profile *profile)
{
    if (profile->command && strlen(profile->command) > LONGEST_COMMAND)
        document_paragraph(document, "%s", profile->command);
    return arena_format(&document->arena, "Run on %s%s%s", profile->host ?: "an unnamed host",
                        profile->processor ? ", " : "", profile->processor ?: "");
}

void summary_add_opening(struct document *document, const struct profile *profile)
{
    struct arena *arena = &document->arena;
    const char *command = profile->command ?: "The program";
    const char *text = arena_format(arena, "%.*s%s", LONGEST_COMMAND, command,
                                    strlen(command) > LONGEST_COMMAND ? "..." : "");
    document->title = text;
    if (document->view.format == FORMAT_HTML)
        text = open_page(document, profile);
    if (profile->ranks > 1)
        text = arena_format(arena, "%s, summed over %" PRIu64 " ranks", text, profile->ranks);
    const char *separator = ":";
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        const struct profile_cache *cache = profile_data_cache(profile, level);
        if (!cache)
            continue;
        text = arena_format(arena, "%s%s %s %s %u-way%s", text, separator, level_name(level),
                            format_size(cache->bytes).text, cache->ways,
                            cache->traits ? arena_format(arena, " (%s)", cache->traits) : "");
        separator = ",";
    }
    document_paragraph(document, "%s", text);
    if (!profile->complete)
        document_paragraph(document, "This profile is incomplete: the program was killed, and its "
                                     "last accesses are missing.");
}

static void add_answer(struct document *document, const struct summary *summary)
{
    const struct ranked *worst = summary->objects.items;
    uint32_t region = summary->objects.count ? summary->worst_regions[worst->index] : NO_INDEX;
    if (region == NO_INDEX) {
        document_paragraph(document, "No data miss was recorded.");
        return;
    }
    if (document->view.format != FORMAT_HTML)
        document_paragraph(document, "%s", describe_cost(&document->arena, summary, worst));
}

static void add_page_findings(struct document *document, const struct summary *summary)
{
    if (!ranking_count_missing(&summary->objects))
        return;
    document_heading(document, "Findings");
    add_findings(document, summary);
    document_heading(document, "Objects");
    document_paragraph(document, "An object's name opens its loops, source lines and fields. A "
                                 "column's heading sorts by it.");
}

static void add_remainder(struct document *document, const struct summary *summary,
                          const ranking *items, size_t listed)
{
    size_t missing = ranking_count_missing(items);
    uint64_t score = 0;
    for (size_t i = listed; i < missing; i++)
        score += items->items[i].score;
    if (score)
        document_paragraph(document, "%zu more, with %.1f%% of the %s; --top=%zu lists them.",
                           missing - listed, 100.0 * score / summary->total_score,
                           profile_score_name(summary->profile), missing);
}

static void add_stalls(struct document *document, const struct summary *summary)
{
    const uint64_t *totals = summary->totals.of;
    bool is_exact = summary->profile->has_exact_stalls;
    document_value(document, "stalls_from_bursts", cell_flag(!is_exact));
    document_paragraph(
        document,
        "Columns named for a cache count its data misses. Share is of the stall estimate: %s "
        "cycles, with %s page walks, and %s of the L1 misses prefetched.%s",
        format_count(totals[EVENT_STALL]).text, format_count(totals[EVENT_TLBM]).text,
        format_count(totals[EVENT_D1PREF]).text,
        is_exact ? "" : " These are estimated from bursts; --detail=yes counts them all.");
}

static void add_totals(struct document *document, const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    const char *formula = NULL;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        if (profile_has_level(profile, level))
            formula =
                arena_format(&document->arena, "%s%s%u %s", formula ?: "", formula ? " + " : "",
                             profile_miss_weight(profile, level), level_name(level));
    }
    if (!formula)
        return;
    document_heading(document, "Totals");
    add_levels_table(document, summary);
    if (event_set_has(profile->events, EVENT_STALL)) {
        add_stalls(document, summary);
        return;
    }
    document_paragraph(
        document, "Columns named for a cache count its data misses. Share is of the miss cost: %s.",
        formula);
}

/* The first module that is no shared library. */
static const struct profile_module *find_program(const struct profile *profile)
{
    vector_for_each (module, &profile->modules) {
        if (module->path && !strstr(basename(module->path), ".so"))
            return module;
    }
    return NULL;
}

static void add_debug_hint(struct document *document, const struct profile *profile)
{
    const struct profile_module *program = find_program(profile);
    if (program && !program->has_debug_info)
        document_paragraph(document,
                           "%s has no debug information. For names, types and lines, add -g to its "
                           "build (keep -O2), or install its debug package.",
                           basename(program->path));
}

static void add_ranks(struct document *document, const struct summary *summary, size_t objects)
{
    document_value(document, "ranks", cell_count(summary->profile->ranks));
    document_heading(document, "Across ranks");
    add_spread_table(document, summary, objects);
}

static void release_summary(void *summary)
{
    summary_deinit(summary);
}

void summary_report(const struct profile *profile, struct document *document)
{
    summary_report_quoting(profile, NULL, document);
}

void summary_report_quoting(const struct profile *profile, const struct line_quoter *quoter,
                            struct document *document)
{
    struct summary *summary = document_keep(document, sizeof(*summary), release_summary);
    summary_init(summary, profile, document_is_for_people(document));
    bool is_page = document->view.format == FORMAT_HTML;
    size_t objects = rows_to_list(document, &summary->objects,
                                  is_page ? USUAL_OBJECTS_OF_A_PAGE : USUAL_OBJECTS);
    size_t loops = rows_to_list(document, &summary->regions, USUAL_LOOPS);
    document_value(document, "source", cell_text(profile->source));
    document_value(document, "complete", cell_flag(profile->complete));
    document_value(document, "totals", cell_events(&summary->totals, profile->events));

    summary_add_opening(document, profile);
    if (profile_is_sampled(profile))
        add_sampling(document, summary);
    else if (summary->is_for_people)
        add_answer(document, summary);
    if (is_page) {
        add_page_findings(document, summary);
        add_places_of_objects(document, summary, objects, quoter);
    }
    add_objects_chart(document, summary);
    add_objects_table(document, summary, objects, false);
    add_remainder(document, summary, &summary->objects, objects);
    if (loops)
        document_heading(document, "Loops");
    add_heat_map(document, summary);
    add_loops_table(document, summary, loops);
    add_remainder(document, summary, &summary->regions, loops);
    if (profile->ranks)
        add_ranks(document, summary, objects);
    add_threads_table(document, profile);
    add_caches_table(document, profile);
    add_totals(document, summary);
    add_debug_hint(document, profile);
}
