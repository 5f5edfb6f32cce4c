/* A figure's data, in blocks that gnuplot's `index` selects. */
#include <ctype.h>

#include "analyzers/report/gnuplot.h"
#include "analyzers/report/scale.h"

/* The SVG driver lets "&#x" and "]]>" through, and XML takes neither as text. */
static bool would_break_svg(const char *text, const char *at)
{
    return (at > text && strncmp(at - 1, "&#x", 3) == 0) ||
           (at > text + 1 && strncmp(at - 2, "]]>", 3) == 0);
}

/*
 * Gnuplot runs `commands` and expands @macros before it reads a string's escapes, so what is not
 * plainly harmless is written in octal. After a 0 it reads four digits, and otherwise three.
 */
void gnuplot_write_string(FILE *stream, const char *text)
{
    putc('"', stream);
    for (const char *at = text; *at; at++) {
        unsigned char byte = *at;
        bool starts_formula = at == text && strchr("=+-", byte);
        if (would_break_svg(text, at))
            fprintf(stream, "\\134x%02x", byte);
        else if (byte >= 0x80 || isalnum(byte) ||
                 (strchr(" _.,:()[]<>/*%=+-", byte) && !starts_formula))
            putc(byte, stream);
        else
            fprintf(stream, byte < 0100 ? "\\%04o" : "\\%03o", byte);
    }
    putc('"', stream);
}

/* As text there is no room to slant names: cells' columns get numbers, and others are thinned. */
static const char *column_name(struct layout *layout, const struct chart *chart, size_t column)
{
    const char *name = layout_fit(layout, chart->x.names.items[column], layout->longest_key);
    if (!layout->is_text || !layout_is_crowded(layout, chart))
        return name;
    if (chart_has_cells(chart))
        return arena_format(&layout->arena, "%zu", column + 1);
    return column % 2 ? "" : name;
}

static void write_names(struct layout *layout, const struct chart *chart, const struct axis *axis,
                        FILE *stream)
{
    if (!axis->names.count)
        return;
    fprintf(stream, "# %s\tname\n", axis == &chart->x ? "column" : "row");
    for (size_t i = 0; i < axis->names.count; i++) {
        fprintf(stream, "%zu\t", i);
        gnuplot_write_string(stream, axis == &chart->x ? column_name(layout, chart, i)
                                                       : layout_fit(layout, axis->names.items[i],
                                                                    layout->longest_name));
        putc('\n', stream);
    }
    fputs("\n\n", stream);
}

static void write_point(const struct chart *chart, enum mark mark, const struct point *point,
                        FILE *stream)
{
    if (mark == MARK_BARS)
        fprintf(stream, "%.15g\t%.15g\t%.15g", point->y, point->low, point->high);
    else if (mark == MARK_BAND)
        fprintf(stream, "%.15g\t%.15g\t%.15g", point->x, point->low, point->high);
    else
        fprintf(stream, "%.15g\t%.15g", point->x, point->y);
    if (mark == MARK_INTERVALS)
        fprintf(stream, "\t%.15g\t%.15g", point->low, point->high);
    if (mark == MARK_CELLS)
        fprintf(stream, "\t%.15g\t\"%s\"", point->value,
                format_in_unit(point->value, chart->shade.unit, 3).text);
    putc('\n', stream);
}

/* The blocks of one panel: its column names, its row names, then the series that have points. */
static void write_blocks(struct layout *layout, const struct chart *chart, FILE *stream)
{
    static const char *const headings[MARK_COUNT] = {[MARK_BARS] = "row\tfrom\tto",
                                                     [MARK_INTERVALS] = "x\trow\tfrom\tto",
                                                     [MARK_CELLS] = "column\trow\tvalue\tlabel",
                                                     [MARK_BAND] = "x\tlow\thigh"};
    write_names(layout, chart, &chart->x, stream);
    write_names(layout, chart, &chart->y, stream);
    vector_for_each (item, &chart->series) {
        const struct series *series = *item;
        if (!series->points.count || series->mark == MARK_RULE)
            continue;
        fputs("# ", stream);
        gnuplot_write_string(stream, layout_fit(layout, series->name ?: chart->title, SIZE_MAX));
        fprintf(stream, "\n# %s\n", headings[series->mark] ?: "x\ty");
        vector_for_each (point, &series->points)
            write_point(chart, series->mark, point, stream);
        fputs("\n\n", stream);
    }
}

void figure_write_data(const struct figure *figure, FILE *stream)
{
    CLEANUP(layout_deinit) struct layout layout;
    layout_init(&layout, figure);
    vector_for_each (chart, &figure->panels)
        write_blocks(&layout, *chart, stream);
}
