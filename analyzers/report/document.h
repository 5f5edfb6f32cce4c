/*
 * What an analysis has to say, built once and rendered in any format.
 *
 * Prose, and columns that have a heading, are for people (text, HTML). Values, tables and columns
 * that have a key are for programs (JSON, XML, CSV). Most columns have both:
 *
 *     document_paragraph(document, "%zu objects fit.", count);
 *     document_value(document, "stall_cycles", cell_count(stalls));
 *     struct table *table = document_table(document, "objects", {"Object", "name"},
 *                                          {"Size", "bytes"}, {"Share", NULL}, {NULL, "events"});
 *     for (size_t i = 0; i < document_limit(document, count, 20); i++)
 *         table_row(table, cell_text(name), cell_size(bytes), cell_percent(misses, total),
 *                   cell_events(&costs, profile->events));
 *
 * The document copies all that it is given, and takes any bytes: the renderers make them harmless.
 */
#pragma once

#include <stdio.h>

#include "analyzers/report/cell.h"
#include "analyzers/report/plot_view.h"
#include "objgrind/base/arena.h"
#include "objgrind/base/error.h"
#include "objgrind/base/vector.h"

enum document_format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_HTML,
    FORMAT_MARKDOWN,
    FORMAT_XML,
    FORMAT_COUNT,
};

/* What the user asked for. */
struct document_view {
    enum document_format format;
    uint64_t top;      /* The most rows in a list; 0 if not given */
    const char *table; /* The key of the one table that CSV holds; NULL for the first */
    unsigned width;    /* Of the terminal that text goes to; 0 if it goes elsewhere */
    bool has_colour;
    struct plot_view plot;
    const char *command; /* Names a page that has no title */
};

struct column {
    const char *heading; /* NULL hides it from people */
    const char *key;     /* NULL hides it from programs */
};

struct table;

/* Makes the rows of a table that may be too long to keep. All have the same kinds of cell. */
struct row_source {
    /* Adds the rows from `start` up to `end` to `table`, which has the columns. Calls may overlap.
     */
    void (*add_rows)(const void *data, size_t start, size_t end, struct table *table);
    const void *data; /* Must last until the document is rendered */
    size_t count;
    size_t nested_count; /* Roughly */
};

struct table {
    struct document *document;
    const char *key; /* NULL hides it from programs */
    VECTOR(struct column) columns;
    uint64_t spare_columns;    /* A bit for each */
    VECTOR(struct cell) cells; /* Row after row */
    size_t row_count;
    struct table *nested;
    VECTOR(size_t) nested_starts; /* For each row, its first row in `nested` */
    struct row_source source;     /* In place of cells */
};

enum block_kind {
    BLOCK_HEADING,
    BLOCK_PARAGRAPH,
    BLOCK_FINDING,
    BLOCK_DETAIL,
    BLOCK_CODE,
    BLOCK_TABLE,
    BLOCK_VALUE,
    /* Only a document for HTML or a plot has these. */
    BLOCK_CHART,
    BLOCK_CHAPTER,
    BLOCK_OBJECT_TABLE,
};

struct block {
    enum block_kind kind;
    const char *text; /* For a value, its key */
    unsigned number;  /* A finding's */
    struct table *table;
    struct chart *chart;
    struct cell value;
};

struct kept_data {
    void *data;
    void (*release)(void *data);
};

/* A zeroed document is empty, and renders as text. */
struct document {
    struct document_view view;
    const char *title; /* Of the HTML page; not copied */
    VECTOR(struct block) blocks;
    unsigned finding_count;
    unsigned chart_counts[CHART_KIND_COUNT];
    bool is_in_chapter;
    VECTOR(struct kept_data) kept;
    struct arena arena;
};

void document_deinit(struct document *document);
/* Zeroed room that lasts as long as the document, which then calls `release` on it. */
void *document_keep(struct document *document, size_t bytes, void (*release)(void *data));

void document_heading(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);
/* Text is wrapped when it is rendered, so it needs no newlines. */
void document_paragraph(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);
/* Findings are numbered from 1. Each detail is a further line of the last one. */
void document_finding(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);
void document_detail(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);
/* Keeps its lines and spaces. */
void document_code(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);
/* A member of the JSON object. People do not see it. */
void document_value(struct document *document, const char *key, struct cell value);

/* Whether it holds every value and table that has a key. */
static inline bool document_is_tree(const struct document *document)
{
    return document->view.format == FORMAT_JSON || document->view.format == FORMAT_XML;
}

static inline bool document_is_for_people(const struct document *document)
{
    return !document_is_tree(document) && document->view.format != FORMAT_CSV;
}

/* How many of `count` rows to list: as --top says; else `usual` as text, more as HTML, or all. */
size_t document_limit(const struct document *document, size_t count, size_t usual);

/* People see no table that has no rows, and no column whose cells are all empty. */
struct table *document_add_table(struct document *document, const char *key,
                                 const struct column *columns, size_t count);
/*
 * Gives each row of `parent` a list of its own: a row added to the new table belongs to the
 * parent's last row. People see it indented under that row, with equal headings lined up.
 */
struct table *table_add_nested(struct table *parent, const char *key, const struct column *columns,
                               size_t count);
/* For columns that are known only at run time. They come before any row. */
void table_add_column(struct table *table, const char *heading, const char *key);
/* One that text leaves out, rather than cut names to make room for it. */
void table_add_spare_column(struct table *table, const char *heading);
/* Cells fill the table row after row. */
void table_add_cells(struct table *table, const struct cell *cells, size_t count);
/* All of a table's rows. For programs they are made only as they are written, on all cores. */
void table_add_source(struct table *table, struct row_source source);

#define COUNTED_ARRAY(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define document_table(document, key, ...)                                                         \
    document_add_table(document, key, COUNTED_ARRAY(struct column, __VA_ARGS__))
#define table_nest(parent, key, ...)                                                               \
    table_add_nested(parent, key, COUNTED_ARRAY(struct column, __VA_ARGS__))
/* A whole row, or the next cells of one. */
#define table_row(table, ...) table_add_cells(table, COUNTED_ARRAY(struct cell, __VA_ARGS__))

/* In the format of `document->view`. A failed write is left in the stream's error flag. */
MUST_CHECK struct error *document_render(const struct document *document, FILE *stream);
/* As text, whatever the view. The caller frees it. */
char *document_to_text(const struct document *document);
