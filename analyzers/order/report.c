#include "analyzers/order/order.h"
#include "objgrind/base/quantity.h"

static size_t placed_count(const struct link_layout *layout)
{
    size_t count = 0;
    for (unsigned home = 0; home < HOME_COUNT; home++)
        count += layout->sections[home].units.count;
    return count;
}

static void add_verdict(const struct contest *contest, const char *what, const char *cache,
                        struct document *document)
{
    const struct link_trial *before = &contest->entrants->trial, *after = &contest->best->trial;
    if (before == after) {
        document_paragraph(document, "No order of the %s saves 1%% of the misses, so they stay.",
                           what);
        return;
    }
    document_paragraph(document,
                       "With %zu %s in the %s order: %s misses %s -> %s, TLB misses %s -> %s.",
                       placed_count(&contest->best->layout), what, contest->best->method, cache,
                       format_count(before->misses).text, format_count(after->misses).text,
                       format_count(before->tlb_misses).text, format_count(after->tlb_misses).text);
}

static void add_contest(const struct contest *contest, const char *key, const char *heading,
                        struct document *document)
{
    struct table *table =
        document_table(document, key, {"Order", "method"}, {"Moved", "moved"}, {heading, "misses"},
                       {"TLB misses", "tlb_misses"}, {"Kept", "kept"});
    for (const struct entrant *next = contest->entrants; next < contest->entrants + ORDER_METHODS;
         next++) {
        if (next->method)
            table_row(table, cell_text(next->method), cell_count(placed_count(&next->layout)),
                      cell_count(next->trial.misses), cell_count(next->trial.tlb_misses),
                      cell_flag(next == contest->best));
    }
}

static void add_setting(const struct link_order *order, struct document *document)
{
    const struct linked_module *linked = &order->linked;
    const struct cache_geometry *caches = linked->replay->options.machine.caches;
    const char *path = linked->profile.modules.items[linked->module].path;
    document_value(document, "module", cell_text(path));
    document_paragraph(document, "%s with I1 %s %u-way, D1 %s %u-way and TLBs of %u pages",
                       basename(path), format_size(caches[CACHE_I1].bytes).text,
                       caches[CACHE_I1].ways, format_size(caches[CACHE_D1].bytes).text,
                       caches[CACHE_D1].ways, order->tlb_entries);
}

static void add_hot_paths(const struct link_order *order, struct document *document)
{
    uint64_t before = order->code.entrants->trial.misses, after = order->closed_up.misses;
    document_heading(document, "Inside functions");
    document_value(document, "misses_without_cold_blocks", cell_count(after));
    if (after < before)
        document_paragraph(
            document,
            "Moving the cold blocks out from among the hot, in the original order: I1 "
            "misses %s -> %s. Mark the way to them with __builtin_expect, or put them "
            "in a cold function.",
            format_count(before).text, format_count(after).text);
    else
        document_paragraph(document, "Moving cold blocks out would save nothing.");
    hot_paths_report(&order->paths, &order->linked.profile, document);
}

void link_order_report(const struct link_order *order, const char *script,
                       struct document *document)
{
    add_setting(order, document);
    add_verdict(&order->code, "functions", "I1", document);
    add_verdict(&order->data, "variables", "D1", document);
    if (order->code.best != order->code.entrants || order->data.best != order->data.entrants)
        document_paragraph(
            document, "%s with -ffunction-sections -fdata-sections, and link with -Wl,-T,%s",
            script ? "Compile" : "Write the order with --script=FILE, compile", script ?: "FILE");
    document_heading(document, "Functions");
    add_contest(&order->code, "code", "I1 misses", document);
    document_heading(document, "Static data");
    add_contest(&order->data, "data", "D1 misses", document);
    add_hot_paths(order, document);
}
