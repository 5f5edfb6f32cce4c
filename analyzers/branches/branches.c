#include "analyzers/branches/branches.h"

#include "objgrind/base/quantity.h"
#include "objgrind/profile/rollup.h"

struct branch {
    uint32_t instruction;
    bool is_indirect;
    uint64_t executed, taken, mispredicted;
};

typedef VECTOR(struct branch) branch_list;

static uint64_t executed_in(const struct costs *costs)
{
    return costs->of[EVENT_BC] + costs->of[EVENT_BI];
}

static int worst_first(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    return compare_values(b->mispredicted, a->mispredicted)
               ?: compare_values(b->executed, a->executed)
                      ?: compare_values(a->instruction, b->instruction);
}

static branch_list list_branches(const struct profile *profile)
{
    AUTO_FREE uint64_t *taken = xcalloc(profile->instructions.count + 1, sizeof(*taken));
    vector_for_each (jump, &profile->jumps)
        taken[jump->instruction] += jump->count;
    branch_list list = {0};
    vector_for_each (row, &profile->costs) {
        struct costs costs = {0};
        profile_add_counts(profile, row->counts, &costs);
        if (executed_in(&costs))
            vector_push(&list,
                        {row->instruction, costs.of[EVENT_BI] > 0, executed_in(&costs),
                         taken[row->instruction], costs.of[EVENT_BCM] + costs.of[EVENT_BIM]});
    }
    vector_sort(&list, worst_first);
    return list;
}

static void add_totals(const struct profile *profile, struct document *document)
{
    struct costs totals = profile_totals(profile);
    document_value(document, "totals", cell_events(&totals, profile->events & fetch_events()));
    document_paragraph(document, "%s instructions: %s conditional branches, %s indirect.",
                       format_count(totals.of[EVENT_IR]).text,
                       format_count(totals.of[EVENT_BC]).text,
                       format_count(totals.of[EVENT_BI]).text);
    if (event_set_has(profile->events, EVENT_BCM))
        document_paragraph(
            document, "Mispredicted by Cachegrind's predictor: %s conditional, %s indirect.",
            format_count(totals.of[EVENT_BCM]).text, format_count(totals.of[EVENT_BIM]).text);
    else
        document_paragraph(document, "For mispredictions, run with --branch-sim=yes.");
    if (!profile->jumps.count)
        document_paragraph(document, "For blocks and coverage, run with --collect-jumps=yes.");
}

static void add_branch(struct table *table, const struct profile *profile,
                       const struct branch *branch)
{
    const struct profile_instruction *at = &profile->instructions.items[branch->instruction];
    bool knows_taken = profile->jumps.count && !branch->is_indirect;
    bool knows_misses = event_set_has(profile->events, EVENT_BCM);
    table_row(table, cell_text(place_site(profile, at->function, at->address, at->source).text),
              cell_text(profile->functions.items[at->function].name), cell_address(at->address),
              cell_text(branch->is_indirect ? "indirect" : "conditional"),
              cell_count(branch->executed), knows_taken ? cell_count(branch->taken) : cell_none(),
              knows_misses ? cell_count(branch->mispredicted) : cell_none(),
              cell_percent(branch->mispredicted, knows_misses ? branch->executed : 0));
}

struct error *branches_report(const struct profile *profile, struct document *document)
{
    if (!event_set_has(profile->events, EVENT_BC))
        return error_new("the profile has no branch counts; `objgrind run` measures them");
    add_totals(profile, document);
    AUTO_FREE branch_list list = list_branches(profile);
    document_heading(document, "Branches");
    struct table *table =
        document_table(document, "branches", {"Branch", "site"}, {"Function", "function"},
                       {NULL, "address"}, {"Kind", "kind"}, {"Executed", "executed"},
                       {"Taken", "taken"}, {"Mispredicted", "mispredicted"}, {"Rate", NULL});
    for (size_t i = 0; i < document_limit(document, list.count, 15); i++)
        add_branch(table, profile, &list.items[i]);
    if (profile->blocks.count)
        add_blocks_and_coverage(profile, document);
    return NULL;
}
