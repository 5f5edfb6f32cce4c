/*
 * A picture of a result, as data. An analysis adds it beside the table that it illustrates:
 *
 *     struct chart *chart = document_chart(document, CHART_SWEEP, 1, "Stalls against %s", name);
 *     if (!chart)
 *         return;
 *     chart->x = (struct axis){.title = "Size", UNIT_BYTES};
 *     series_add(chart_series(chart, MARK_LINE, "Best plan"), .x = bytes, .y = cycles);
 *
 * The names of series, rows and columns are copied, and may hold any bytes.
 */
#pragma once

#include "analyzers/report/document.h"

enum unit {
    UNIT_NUMBER,
    UNIT_BYTES,
    UNIT_SHARE, /* Of 1, and shown as a percentage */
    UNIT_NANOSECONDS,
};

struct axis {
    const char *title; /* Not copied */
    enum unit unit;
    bool is_logarithmic;
    VECTOR(const char *) names; /* If there are any, positions are indices into them */
};

/* How a series is drawn, and which members of its points that takes. */
enum mark {
    MARK_BARS,      /* From `low` to `high` in row `y` */
    MARK_INTERVALS, /* The same as a whisker, with a dot at `x` */
    MARK_COLUMNS,   /* Up to `y` at `x` */
    MARK_CELLS,     /* Column `x` and row `y`, shaded for `value` */
    MARK_LINE,      /* Through each `x`, `y` */
    MARK_CURVE,     /* The same, with no dots */
    MARK_BAND,      /* Between `low` and `high` at each `x` */
    MARK_RULE,      /* An upright line at `x`, with the series' name above it */
    MARK_COUNT,
};

struct point {
    double x, y, low, high, value;
};

struct series {
    const char *name; /* NULL leaves it out of the legend */
    enum mark mark;
    VECTOR(struct point) points;
};

struct chart {
    struct document *document;
    enum chart_kind kind;
    const char *title;
    struct axis x, y, shade;
    bool is_grey;                   /* Beside a chart whose colours have a meaning */
    VECTOR(struct series *) series; /* A series keeps its colour even if those before are empty */
};

/* Whether charts of this kind would be drawn. */
bool document_wants_chart(const struct document *document, enum chart_kind kind);
/* NULL if it would not be drawn, or if there are `most` of its kind already. */
struct chart *document_chart(struct document *document, enum chart_kind kind, size_t most,
                             const char *title_format, ...) PRINTF_LIKE(4, 5);
/* How many of `count` rows, series or charts to draw: `usual`, or as `plot --top` says. */
size_t chart_limit(const struct document *document, size_t count, size_t usual);
/* The cache level to draw: `usual`, or as `plot --level` says. */
unsigned chart_level(const struct document *document, unsigned usual);

/* Adds a row or a column, and returns its position. */
double chart_add_name(struct chart *chart, struct axis *axis, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* The series of this mark and name, which is added if it is new. */
struct series *chart_series(struct chart *chart, enum mark mark, const char *name);
#define series_add(series, ...) series_add_point(series, (struct point){__VA_ARGS__})
void series_add_point(struct series *series, struct point point);

bool chart_is_empty(const struct chart *chart);
void chart_deinit(struct chart *chart);
