/* The tables of a report, of which the summary at exit shows some too. */
#pragma once

#include "analyzers/report/document.h"
#include "analyzers/summary/summary.h"

enum {
    ALL_LEVELS = -1
};

/* Misses, share and cause; or samples. Where room is short, only `kept_level` is shown. */
void add_cost_columns(struct table *table, const struct profile *profile, int kept_level);
/* Programs get `events` of the item's costs. */
void add_cost_cells(struct table *table, const struct summary *summary, const struct ranked *item,
                    event_set events);

/* The first `rows` objects. `is_brief` leaves out what they are, and where they come from. */
void add_objects_table(struct document *document, const struct summary *summary, size_t rows,
                       bool is_brief);
/* The first `rows` regions, each with its objects. */
void add_loops_table(struct document *document, const struct summary *summary, size_t rows);
/* The misses at each level, and their classes. */
void add_levels_table(struct document *document, const struct summary *summary);
void add_caches_table(struct document *document, const struct profile *profile);
/* For a merged profile: how the first `rows` objects vary over the ranks. */
void add_spread_table(struct document *document, const struct summary *summary, size_t rows);

/* How many of `items` to list. People are spared those that hardly miss. */
size_t rows_to_list(const struct document *document, const ranking *items, size_t usual);
