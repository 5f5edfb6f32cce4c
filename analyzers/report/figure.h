/* Charts stacked as the panels of one picture, which gnuplot draws. */
#pragma once

#include "analyzers/report/chart.h"

struct figure {
    struct plot_view view;
    VECTOR(const struct chart *) panels;
};

/* Of all the document's charts that are not empty. */
void figure_init(struct figure *figure, const struct document *document);
void figure_deinit(struct figure *figure);

/* A block for each series that has points, and for each axis that has names. */
void figure_write_data(const struct figure *figure, FILE *stream);
/*
 * A script that draws `data_path` into `picture_path`. With NULL for these, it holds its own data
 * and draws to standard output.
 */
void figure_write_script(const struct figure *figure, const char *data_path,
                         const char *picture_path, FILE *stream);
/* Runs gnuplot, and writes the picture only if that succeeds. */
MUST_CHECK struct error *figure_draw(const struct figure *figure, FILE *stream);
