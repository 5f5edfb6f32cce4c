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

/* With those that its source has yet to make. */
static inline size_t table_length(const struct table *table)
{
    return table->row_count + table->source.count;
}

/* Adjacent rows of an outermost table. */
struct table_piece {
    const struct table *table; /* Where they are, which may be a table of their own */
    struct row_range rows;
    bool is_first;
};

typedef void piece_writer(const void *data, struct table_piece piece, FILE *stream);

/* Writes all the rows, in order. The calls run side by side, each with its own stream. */
void table_write_pieces(const struct table *table, FILE *stream, piece_writer *write,
                        const void *data);
/* Rows that show the table's kinds of cell: itself, or its source's first, kept in `scratch`. */
const struct table *table_sample(struct document *scratch, const struct table *table);

static inline void start_line(FILE *stream, unsigned indent)
{
    putc_unlocked('\n', stream);
    while (indent--)
        putc_unlocked(' ', stream);
}

/* A cell as people read it: rounded, with its unit, and printable. */
const char *cell_for_people(struct arena *arena, const struct cell *cell);
/* Writes a number or a flag exactly, as JSON spells it. False for any other cell. */
bool cell_write_exact(const struct cell *cell, FILE *stream);

/* What stands before each event's count, such as `, "Dr": `. */
struct event_labels {
    struct event_label {
        char text[31];
        uint8_t length;
    } of[EVENT_COUNT];
};

void event_labels_init(struct event_labels *labels, const char *before, const char *after);
/* Each count of a cell of events after its label, less the first label's first `skipped` bytes. */
void cell_write_events(const struct cell *cell, const struct event_labels *labels, size_t skipped,
                       FILE *stream);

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
