#include "analyzers/summary/report.h"
#include "analyzers/advise/advise.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/sampling.h"

/* "L1 misses 23.5M -> 24.2M, L2 23.5M -> 7.8M; LL is the same" */
static const char *describe_gain(const struct survey *survey, const struct costs *after,
                                 struct arena *arena)
{
    const char *changed = "", *same = "";
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        uint64_t old = costs_data_misses(&survey->totals, level),
                 new = costs_data_misses(after, level);
        if (!profile_has_level(&survey->profile, level))
            continue;
        if (100 * (max(old, new) - min(old, new)) <= old)
            same = arena_format(arena, "%s%s%s", same, *same ? " or " : "", level_name(level));
        else
            changed = arena_format(arena, "%s%s%s%s %s -> %s", changed, *changed ? ", " : "",
                                   level_name(level), *changed ? "" : " misses",
                                   format_count(old).text, format_count(new).text);
    }
    double left = (double)profile_rank_score(&survey->profile, after) /
                  (double)profile_rank_score(&survey->profile, &survey->totals);
    return arena_format(arena, "%s%s%s. The %s falls by %.0f%%.", changed,
                        !*same     ? ""
                        : *changed ? "; no change in "
                                   : "no change in the misses of ",
                        same, profile_score_name(&survey->profile), 100 * (1 - left));
}

static const char *describe_cost(int64_t bytes, struct arena *arena)
{
    return bytes ? arena_format(arena, " (%c%s)", bytes > 0 ? '+' : '-',
                                format_size(labs(bytes)).text)
                 : "";
}

static void tell(const struct survey *survey, const struct candidate *candidate,
                 struct document *document)
{
    struct arena *arena = &document->arena;
    document_finding(document, "%s%s.", candidate->change,
                     describe_cost(candidate->extra_bytes, arena));
    vector_for_each (detail, &candidate->details)
        document_detail(document, "%s", *detail);
    document_detail(document, "Simulated again: %s",
                    describe_gain(survey, &candidate->after, arena));
    if (candidate->code)
        document_code(document, "%s", candidate->code);
}

static struct cell *new_cells(struct document *document, size_t count)
{
    return arena_alloc(&document->arena, count * sizeof(struct cell));
}

static struct cell cell_groups(const struct candidate *candidate, struct document *document)
{
    struct cell *groups = new_cells(document, candidate->groups.count), *next = groups;
    vector_for_each (group, &candidate->groups) {
        struct cell *fields = new_cells(document, group->count);
        for (size_t i = 0; i < group->count; i++)
            fields[i] = cell_text(group->items[i]);
        *next++ = cell_list(fields, group->count);
    }
    return cell_list(groups, candidate->groups.count);
}

static void add_row(const struct survey *survey, const struct candidate *candidate,
                    struct table *table, struct table *layout)
{
    struct document *document = table->document;
    const struct profile *profile = &survey->profile;
    struct cell *objects = new_cells(document, candidate->objects.count);
    for (size_t i = 0; i < candidate->objects.count; i++)
        objects[i] = cell_text(profile->objects.items[candidate->objects.items[i]].name);
    struct cell *loops = new_cells(document, candidate->loops.count);
    for (size_t i = 0; i < candidate->loops.count; i++)
        loops[i] = cell_text(
            arena_strdup(&document->arena, region_site(profile, candidate->loops.items[i]).text));
    table_row(table, cell_text(candidate->kind), cell_list(objects, candidate->objects.count),
              cell_text(candidate->change), cell_integer(candidate->pad_bytes),
              cell_integer(candidate->extra_bytes), cell_groups(candidate, document),
              cell_list(loops, candidate->loops.count),
              candidate->loops.count ? cell_flag(candidate->dependence) : cell_none(),
              cell_events(&survey->totals, profile->events),
              cell_events(&candidate->after, profile->events));
    vector_for_each (change, &candidate->layout)
        table_row(layout, cell_text(profile->objects.items[change->object].name),
                  cell_integer(change->row_bytes), cell_integer(change->pad_bytes),
                  cell_integer(change->shift_bytes));
}

static void add_combination(const struct advice *advice, struct document *document)
{
    const struct trial *combination = &advice->combination;
    struct table *table = document_table(document, "combinations", {NULL, "advice"},
                                         {NULL, "extra_bytes"}, {NULL, "after"});
    if (!combination->members.count)
        return;
    struct cell *indices = new_cells(document, combination->members.count);
    const char *numbers = "";
    int64_t extra_bytes = 0;
    for (size_t i = 0, index = 0; i < combination->members.count; i++) {
        while (advice->gains.items[index] != combination->members.items[i])
            index++;
        const char *joint = i + 1 == combination->members.count ? " and " : ", ";
        numbers = arena_format(&document->arena, "%s%s%zu", numbers, i ? joint : "", index + 1);
        indices[i] = cell_integer(index);
        extra_bytes += combination->members.items[i]->extra_bytes;
    }
    table_row(table, cell_list(indices, combination->members.count), cell_integer(extra_bytes),
              cell_events(&combination->totals, advice->survey.profile.events));
    document_paragraph(document, "Best together: %s%s. Simulated again: %s", numbers,
                       describe_cost(extra_bytes, &document->arena),
                       describe_gain(&advice->survey, &combination->totals, &document->arena));
}

static void tell_of_nothing(const struct advice *advice, struct document *document)
{
    size_t tried = advice->candidates.count;
    if (tried)
        document_paragraph(document, "Nothing to gain: %zu change%s simulated again, and %s.",
                           tried, tried == 1 ? " was" : "s were",
                           tried == 1 ? "did not help" : "none helped");
    else
        document_paragraph(document, "Nothing to gain: no change of layout or of loop order "
                                     "applies to the misses of this run.");
}

void advice_report(const struct advice *advice, struct document *document)
{
    const struct survey *survey = &advice->survey;
    summary_add_opening(document, &survey->profile);
    size_t count = document_limit(document, advice->gains.count, advice->gains.count);
    for (size_t i = 0; i < count; i++)
        tell(survey, advice->gains.items[i], document);
    if (!count)
        tell_of_nothing(advice, document);
    struct table *table =
        document_table(document, "advice", {NULL, "kind"}, {NULL, "objects"}, {NULL, "change"},
                       {NULL, "pad_bytes"}, {NULL, "extra_bytes"}, {NULL, "groups"},
                       {NULL, "loops"}, {NULL, "dependence"}, {NULL, "before"}, {NULL, "after"});
    struct table *layout = table_nest(table, "layout", {NULL, "object"}, {NULL, "row_bytes"},
                                      {NULL, "pad_bytes"}, {NULL, "shift_bytes"});
    for (size_t i = 0; i < count; i++)
        add_row(survey, advice->gains.items[i], table, layout);
    add_combination(advice, document);
}
