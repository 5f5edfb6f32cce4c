/* What the writers of a figure's script and data share. Private to this folder. */
#pragma once

#include "analyzers/report/figure.h"

/* Where a panel lies. Lengths are in pixels at the usual scale, or in characters. */
struct panel_layout {
    double top, height; /* Of the area inside the axes, from the top of the picture */
};

struct layout {
    const struct figure *figure;
    bool is_text;
    double character, line; /* The room that a character and a line of text take */
    double width, height;
    double left, right; /* Of the area inside the axes, which the panels share */
    /* In characters; more is cut. A key is the name of a series or of a column. */
    size_t longest_name, longest_key, longest_title;
    VECTOR(struct panel_layout) panels;
    struct arena arena;
};

void layout_init(struct layout *layout, const struct figure *figure);
void layout_deinit(struct layout *layout);

/* Printable, and without its middle if it has more than `longest` characters. */
const char *layout_fit(struct layout *layout, const char *text, size_t longest);
/* Whether a chart's column names are too long to stand side by side. */
bool layout_is_crowded(struct layout *layout, const struct chart *chart);
bool chart_has_cells(const struct chart *chart);

static inline bool series_is_in_legend(const struct series *series)
{
    return series->name && series->points.count && series->mark != MARK_RULE;
}

/* A string that is only ever text, in a script or in data. */
void gnuplot_write_string(FILE *stream, const char *text);
