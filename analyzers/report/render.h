/* The renderers, and what they share. Private to this folder. */
#pragma once

#include "analyzers/report/document.h"

void render_text(const struct document *document, FILE *stream);
void render_json(const struct document *document, FILE *stream);
void render_xml(const struct document *document, FILE *stream);
void render_html(const struct document *document, FILE *stream);
void render_markdown(const struct document *document, FILE *stream);
MUST_CHECK struct error *render_csv(const struct document *document, FILE *stream);

struct row_range {
    size_t start, end;
};

static inline struct row_range table_all_rows(const struct table *table)
{
    return (struct row_range){0, table->row_count};
}

/* The rows of `table->nested` that belong to `row`. */
static inline struct row_range table_nested_rows(const struct table *table, size_t row)
{
    const size_t *starts = table->nested_starts.items;
    bool is_last = row + 1 == table->row_count;
    return (struct row_range){starts[row], is_last ? table->nested->row_count : starts[row + 1]};
}

static inline const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
    return &table->cells.items[row * table->columns.count + column];
}

/* A cell as people read it: rounded, with its unit, and printable. */
const char *cell_for_people(struct arena *arena, const struct cell *cell);
/* Writes a number or a flag exactly, as JSON spells it. False for any other cell. */
bool cell_write_exact(const struct cell *cell, FILE *stream);

struct grid_column {
    const char *heading;
    bool is_numeric, is_spare;
    bool is_used; /* Some row has a cell in it */
};

struct grid_row {
    unsigned depth;     /* Of nesting */
    const char **cells; /* One for each column; NULL is blank */
};

/* A table as people see it, with its nested rows in place. All its text is printable. */
struct grid {
    VECTOR(struct grid_column) columns;
    VECTOR(struct grid_row) rows;
    struct arena arena;
};

void grid_init(struct grid *grid, const struct table *table);
void grid_drop_unused_columns(struct grid *grid);
void grid_deinit(struct grid *grid);
