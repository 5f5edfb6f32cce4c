/* Margins are set here, since gnuplot would give each panel its own, and misjudges long names. */
#include <ctype.h>
#include <math.h>

#include "analyzers/report/gnuplot.h"
#include "objgrind/base/printable.h"

enum {
    USUAL_PIXELS = 800,
    COLUMN_PIXELS = 26, /* Keeps slanted names apart */
    USUAL_CHARACTERS = 100,
    NUMBER_CHARACTERS = 11, /* Ticks, and the axis' title beside them */
};

#define SINE_OF_SLANT 0.58
#define COSINE_OF_SLANT 0.82

const char *layout_fit(struct layout *layout, const char *text, size_t longest)
{
    text = printable(&layout->arena, text);
    size_t width = utf8_width(text, strlen(text)), tail = (longest - 1) / 2;
    if (width <= longest)
        return text;
    int head_bytes = (int)(utf8_skip(text, longest - 1 - tail) - text);
    return arena_format(&layout->arena, "%.*s\u2026%s", head_bytes, text,
                        utf8_skip(text, width - tail));
}

/* In characters of the usual width, once it is fitted. */
static double width_of(struct layout *layout, const char *text, size_t longest)
{
    text = layout_fit(layout, text, longest);
    double width = (double)utf8_width(text, strlen(text));
    for (; *text && !layout->is_text; text++)
        width += strchr("MWmw@%", *text) ? 0.6 : isupper((unsigned char)*text) ? 0.25 : 0;
    return width;
}

static double widest_name(struct layout *layout, const struct axis *axis, size_t longest)
{
    double widest = 0;
    vector_for_each (name, &axis->names)
        widest = fmax(widest, width_of(layout, *name, longest));
    return widest;
}

bool layout_is_crowded(struct layout *layout, const struct chart *chart)
{
    return (widest_name(layout, &chart->x, layout->longest_key) + 1) * layout->character *
               (double)chart->x.names.count >
           layout->right - layout->left;
}

bool chart_has_cells(const struct chart *chart)
{
    return chart->series.items[0]->mark == MARK_CELLS;
}

static void make_room_at_sides(struct layout *layout, const struct chart *chart)
{
    double left = chart->y.names.count ? widest_name(layout, &chart->y, layout->longest_name) + 3
                                       : NUMBER_CHARACTERS;
    double right = chart_has_cells(chart) && !layout->is_text ? NUMBER_CHARACTERS + 5 : 5;
    vector_for_each (series, &chart->series) {
        if (series_is_in_legend(*series))
            right = fmax(right, width_of(layout, (*series)->name, layout->longest_key) + 8);
    }
    if (chart->x.names.count && !layout->is_text)
        left = fmax(left, widest_name(layout, &chart->x, layout->longest_key) * COSINE_OF_SLANT);
    layout->left = fmax(layout->left, left * layout->character);
    layout->right = fmin(layout->right, layout->width - right * layout->character);
}

static double inner_height(const struct layout *layout, const struct chart *chart)
{
    double rows = (double)chart->y.names.count, keys = 0;
    vector_for_each (series, &chart->series)
        keys += series_is_in_legend(*series);
    if (layout->is_text)
        return rows ? rows + 1 : fmax(12, keys);
    /* A page, which asks for no kind, has other things to show too. */
    size_t panels = layout->figure->view.kind ? layout->figure->panels.count : 2;
    double usual = panels > 2 ? 8 : panels > 1 ? 11 : 16;
    double lines = rows ? fmax(1.3 * rows, chart_has_cells(chart) ? 5 : 2) : usual;
    return round(fmax(lines, keys) * layout->line);
}

/* Crowded names slant; as text they are numbered, and listed below. */
static double lines_below(struct layout *layout, const struct chart *chart)
{
    double lines = !chart->x.title ? 2 : layout->is_text ? 3 : 3.5;
    if (layout->is_text && chart->y.names.count)
        lines += fmax((double)chart->series.count - (double)chart->y.names.count - 3, 0);
    if (!layout_is_crowded(layout, chart))
        return lines;
    if (layout->is_text)
        return lines + (chart_has_cells(chart) ? (double)chart->x.names.count : 0);
    return lines + widest_name(layout, &chart->x, layout->longest_key) * layout->character *
                       SINE_OF_SLANT / layout->line;
}

static double lines_above(const struct layout *layout, const struct chart *chart)
{
    double lines = layout->figure->view.has_titles ? 2 : 1;
    lines += layout->is_text && chart->y.title;
    return lines + ((*vector_last(&chart->series))->mark == MARK_RULE);
}

void layout_init(struct layout *layout, const struct figure *figure)
{
    bool is_text = figure->view.format == PICTURE_TEXT;
    double width = (double)figure->view.width / (figure->view.format == PICTURE_PNG ? 2 : 1);
    *layout = (struct layout){figure, is_text, is_text ? 1 : 7.2, is_text ? 1 : 17,
                              .width = width
                                           ?: is_text ? USUAL_CHARACTERS
                                                      : USUAL_PIXELS};
    size_t characters = (size_t)(layout->width / layout->character);
    layout->longest_name = characters / 3;
    layout->longest_key = characters / 5;
    layout->longest_title = is_text ? characters - 2 : characters * 5 / 6;
    vector_for_each (chart, &figure->panels) {
        if (!is_text && !width)
            layout->width =
                fmax(layout->width,
                     USUAL_PIXELS / 2.0 + COLUMN_PIXELS * (double)(*chart)->x.names.count);
    }
    layout->right = layout->width;
    vector_for_each (chart, &figure->panels)
        make_room_at_sides(layout, *chart);
    vector_for_each (chart, &figure->panels) {
        struct panel_layout panel = {layout->height + lines_above(layout, *chart) * layout->line,
                                     inner_height(layout, *chart)};
        vector_push(&layout->panels, panel);
        layout->height =
            ceil(panel.top + panel.height + lines_below(layout, *chart) * layout->line);
    }
}

void layout_deinit(struct layout *layout)
{
    vector_free(&layout->panels);
    arena_deinit(&layout->arena);
}
