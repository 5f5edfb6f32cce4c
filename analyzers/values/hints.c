#include <inttypes.h>

#include "analyzers/values/values.h"
#include "objgrind/base/quantity.h"

enum {
    FEWEST_CALLS = 100,
    SMALL_BYTES = 256,
    SMALL_INSTRUCTIONS = 32, /* In a call, with all that it calls */
    MOST_CLONES = 3,
};

static const double least_weight = 0.01; /* Of all instructions */
static const double least_share = 0.9;   /* Of a function's calls */

struct hint {
    const char *kind;
    uint32_t instruction, function;
    uint64_t instructions; /* That it bears on */
    const char *advice, *evidence;
};

struct hints {
    const struct profile *profile;
    struct arena *arena;
    uint64_t instructions;
    VECTOR(struct hint) all;
};

static double weight_of(const struct hints *hints, uint64_t instructions)
{
    return (double)instructions / max(hints->instructions, 1);
}

static void consider_inlining(struct hints *hints, const struct profile_call *call)
{
    const struct profile *profile = hints->profile;
    const struct profile_function *callee = &profile->functions.items[call->callee];
    uint32_t caller = profile->instructions.items[call->instruction].function;
    struct costs costs = {0};
    profile_add_counts(profile, call->counts, &costs);
    uint64_t instructions = costs.of[EVENT_IR];
    if (call->calls < FEWEST_CALLS || caller == call->callee || !callee->source.file ||
        callee->module != profile->functions.items[caller].module || callee->bytes > SMALL_BYTES ||
        instructions / call->calls > SMALL_INSTRUCTIONS ||
        weight_of(hints, instructions) < least_weight)
        return;
    vector_push(
        &hints->all,
        {"inline", call->instruction, call->callee, instructions,
         arena_format(hints->arena, "Inline %s at %s.", callee->name ?: "?",
                      instruction_site(profile, call->instruction).text),
         arena_format(hints->arena,
                      "%s calls of %.0f instructions each, %.0f%% of the run's; its code is %s.",
                      format_count(call->calls).text, (double)instructions / call->calls,
                      100 * weight_of(hints, instructions), format_size(callee->bytes).text)});
}

/* The fewest values that make up most calls, as "1, 2 or 4"; NULL if that takes too many. */
static const char *usual_values(struct hints *hints, const struct ranked_site *ranked,
                                uint64_t *covered)
{
    const char *text = "";
    for (size_t rank = 0; rank < min(ranked->value_count, MOST_CLONES); rank++) {
        *covered += ranked->values[rank].count;
        bool is_enough = *covered >= least_share * ranked->site->executions;
        text = arena_format(hints->arena, "%s%s%" PRId64, text,
                            !rank       ? ""
                            : is_enough ? " or "
                                        : ", ",
                            signed_value(ranked, rank));
        if (is_enough)
            return text;
    }
    return NULL;
}

static void consider_specialising(struct hints *hints, const struct ranked_site *ranked,
                                  const struct costs *function_costs)
{
    const struct profile_value_site *site = ranked->site;
    uint32_t function = hints->profile->instructions.items[site->instruction].function;
    uint64_t instructions = function_costs[function].of[EVENT_IR], covered = 0;
    if (!site->parameter || site->executions < FEWEST_CALLS ||
        weight_of(hints, instructions) < least_weight)
        return;
    const char *values = usual_values(hints, ranked, &covered);
    if (!values)
        return;
    bool is_one = covered == ranked->values->count;
    vector_push(
        &hints->all,
        {is_one ? "specialise" : "clone", site->instruction, function, instructions,
         arena_format(hints->arena, "%s %s for %s = %s.", is_one ? "Specialise" : "Clone",
                      instruction_function(hints->profile, site->instruction) ?: "?",
                      site->parameter, values),
         arena_format(hints->arena,
                      "That is %.0f%% of its %s calls, and it runs %.0f%% of the instructions.",
                      100.0 * covered / site->executions, format_count(site->executions).text,
                      100 * weight_of(hints, instructions))});
}

static int weightiest_first(const void *left, const void *right)
{
    const struct hint *a = left, *b = right;
    return compare_values(b->instructions, a->instructions) ?: strcmp(a->advice, b->advice);
}

static void show(const struct hints *hints, struct document *document)
{
    struct table *table = document_table(document, "hints", {NULL, "kind"}, {NULL, "function"},
                                         {NULL, "site"}, {NULL, "advice"}, {NULL, "evidence"});
    for (size_t i = 0; i < document_limit(document, hints->all.count, 10); i++) {
        const struct hint *hint = &hints->all.items[i];
        document_finding(document, "%s", hint->advice);
        document_detail(document, "%s", hint->evidence);
        table_row(table, cell_text(hint->kind),
                  cell_text(hints->profile->functions.items[hint->function].name),
                  cell_text(instruction_site(hints->profile, hint->instruction).text),
                  cell_text(hint->advice), cell_text(hint->evidence));
    }
    if (!hints->all.count)
        document_paragraph(document,
                           "No call is worth inlining, and no function worth specialising.");
}

void add_hints(const struct profile *profile, const ranked_sites *sites, struct document *document)
{
    struct hints hints = {profile, &document->arena, profile_totals(profile).of[EVENT_IR], {0}};
    AUTO_FREE struct costs *function_costs = profile_costs_by_function(profile);
    vector_for_each (call, &profile->calls)
        consider_inlining(&hints, call);
    vector_for_each (site, sites)
        consider_specialising(&hints, site, function_costs);
    vector_sort(&hints.all, weightiest_first);
    show(&hints, document);
    vector_free(&hints.all);
}
