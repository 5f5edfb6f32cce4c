#include <inttypes.h>

#include "analyzers/values/values.h"
#include "objgrind/base/quantity.h"

static int by_site_and_count(const void *left, const void *right)
{
    const struct profile_value *a = left, *b = right;
    return compare_values(a->site, b->site)
               ?: compare_values(b->count, a->count) ?: compare_values(a->value, b->value);
}

static int most_repeated_first(const void *left, const void *right)
{
    const struct ranked_site *a = left, *b = right;
    return compare_values(b->values->count, a->values->count) ?: compare_values(a->site, b->site);
}

/* A large number is an address, or the bits of a floating-point number. */
static struct short_text value_text(int64_t value)
{
    struct short_text result;
    snprintf(result.text, sizeof(result.text), value == (int32_t)value ? "%" PRId64 : "%#" PRIx64,
             value);
    return result;
}

static bool is_invariant(const struct profile *profile, const struct ranked_site *ranked)
{
    const char *function = instruction_function(profile, ranked->site->instruction);
    return ranked->site->executions > 1 && 4 * ranked->values->count >= ranked->site->executions &&
           !strstr(function ?: "", "@plt");
}

static void add_invariant(const struct profile *profile, const struct ranked_site *ranked,
                          struct table *table)
{
    const struct profile_value_site *site = ranked->site;
    table_row(table, cell_text(instruction_site(profile, site->instruction).text),
              cell_text(instruction_function(profile, site->instruction)),
              cell_text(site->parameter ? "argument" : "load"), cell_text(site->parameter),
              cell_count(site->executions), cell_text(value_text(signed_value(ranked, 0)).text),
              cell_integer(signed_value(ranked, 0)),
              cell_percent(ranked->values->count, site->executions),
              cell_percent(site->repeats, site->executions));
    for (size_t rank = 0; rank < ranked->value_count; rank++)
        table_row(table->nested, cell_integer(signed_value(ranked, rank)),
                  cell_count(ranked->values[rank].count));
}

static void add_invariants(const struct profile *profile, const ranked_sites *sites,
                           struct document *document)
{
    document_heading(document, "Invariant values");
    struct table *table = document_table(
        document, "invariant", {"Site", "site"}, {"Function", "function"}, {"Kind", "kind"},
        {"Name", "parameter"}, {"Times", "executions"}, {"Top value", NULL}, {NULL, "value"},
        {"Share", "share"}, {"As before", "repeats"});
    table_nest(table, "top", {NULL, "value"}, {NULL, "count"});
    for (size_t i = 0; i < document_limit(document, sites->count, 15); i++)
        add_invariant(profile, &sites->items[i], table);
}

struct error *values_report(const struct profile *profile, struct document *document)
{
    if (!profile->value_sites.count && !profile->wastes.count)
        return error_new("the profile has no values; run the program with --values=yes");
    AUTO_VECTOR(struct profile_value, values);
    vector_for_each (value, &profile->values)
        vector_push(&values, *value);
    vector_sort(&values, by_site_and_count);
    AUTO_FREE ranked_sites sites = {0};
    for (size_t first = 0, end = 0; first < values.count; first = end) {
        while (end < values.count && values.items[end].site == values.items[first].site)
            end++;
        struct ranked_site ranked = {&profile->value_sites.items[values.items[first].site],
                                     &values.items[first], end - first};
        if (is_invariant(profile, &ranked))
            vector_push(&sites, ranked);
    }
    vector_sort(&sites, most_repeated_first);
    add_hints(profile, &sites, document);
    add_invariants(profile, &sites, document);
    add_waste(profile, document);
    return NULL;
}
