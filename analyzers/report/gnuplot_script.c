/* A figure as a gnuplot script, which people may keep and edit. */
#include <math.h>

#include "analyzers/report/gnuplot.h"
#include "analyzers/report/scale.h"

enum {
    PIXELS_PER_INCH = 96,
    CHARACTERS_PER_TICK = 10,
    LABEL_CHARACTERS = 5,
};

/* Okabe and Ito's, which people with any common colour blindness can tell apart, and a grey. */
static const char *const colours[] = {"#0072b2", "#e69f00", "#009e73", "#d55e00",
                                      "#56b4e9", "#cc79a7", "#000000", "#999999"};

/* A `plot` clause's `using` and `with`: in a picture, and as text. */
static const char *const styles[MARK_COUNT][2] = {
    [MARK_BARS] = {"2:1:2:3:($1-0.36):($1+0.36) with boxxyerror",
                   "2:1:2:3:1:1 with boxxyerror fillstyle empty border"},
    [MARK_INTERVALS] = {"1:2:3:4 with xerrorbars pointtype 7 pointsize 0.6 linewidth 1.5",
                        "1:2 with points pointtype 'o'"},
    [MARK_COLUMNS] = {"1:2:(0.8) with boxes", "1:2 with impulses"},
    [MARK_CELLS] = {"1:2:(0.49):(0.47):3 with boxxyerror fillcolor palette",
                    "1:2:(shade($3, strcol(4))) with labels"},
    [MARK_LINE] = {"1:2 with linespoints pointsize 0.5 linewidth 1.5", "1:2 with lines"},
    [MARK_CURVE] = {"1:2 with lines linewidth 1.5", "1:2 with lines"},
    [MARK_BAND] = {"1:2:3 with filledcurves fillstyle solid 0.3 noborder",
                   "1:(int($0) % 2 ? $2 : $3) with dots"},
};

struct script {
    FILE *stream;
    struct layout layout;
    unsigned block; /* The next in the data */
    unsigned clauses;
};

static void write_text(struct script *script, const char *before, const char *text, size_t longest)
{
    fputs(before, script->stream);
    gnuplot_write_string(script->stream, layout_fit(&script->layout, text, longest));
}

/* As text, the screen runs from the first row or column to the last, and positions round down. */
static double screen_x(const struct layout *layout, double x)
{
    return layout->is_text ? (x + 0.01) / (layout->width - 1) : x / layout->width;
}

static double screen_y(const struct layout *layout, double y)
{
    return layout->is_text ? (layout->height - y - 0.99) / (layout->height - 1)
                           : 1 - y / layout->height;
}

static void write_terminal(const struct script *script)
{
    FILE *stream = script->stream;
    double width = script->layout.width, height = script->layout.height;
    const char *look = "noenhanced font 'sans-serif,12' background 'white'";
    fputs("set encoding utf8\nset terminal ", stream);
    switch (script->layout.figure->view.format) {
    case PICTURE_SVG:
        fprintf(stream, "svg size %.0f,%.0f %s\n", width, height, look);
        break;
    case PICTURE_PNG:
        fprintf(stream, "pngcairo size %.0f,%.0f %s fontscale 1.5 linewidth 2 pointscale 2\n",
                2 * width, 2 * height, look);
        break;
    case PICTURE_PDF:
        fprintf(stream, "pdfcairo size %.3fin,%.3fin %s fontscale 0.5625 linewidth 1.25\n",
                width / PIXELS_PER_INCH, height / PIXELS_PER_INCH, look);
        break;
    default:
        fprintf(stream, "dumb size %.0f,%.0f noenhanced\n", width, height);
    }
}

static void write_look(const struct script *script)
{
    const struct layout *layout = &script->layout;
    FILE *stream = script->stream;
    for (size_t i = 0; !layout->is_text && i < ARRAY_SIZE(colours); i++)
        fprintf(stream, "set linetype %zu linecolor rgb '%s' pointtype %zu\n", i + 1, colours[i],
                5 + 2 * (i % 5));
    if (!layout->is_text)
        fprintf(stream, "set linetype cycle %zu\n", ARRAY_SIZE(colours));
    fprintf(stream,
            "set palette defined (0 '#f4f8fc', 1 '#9ecae1', 2 '#3182bd', 3 '#08306b')\n"
            "set cblabel offset 2.5,0\nset style fill solid noborder\nset border 3 linecolor rgb "
            "'#555555'\n"
            "set tics nomirror out scale %s textcolor rgb 'black'\n"
            "set lmargin at screen %.5f\nset rmargin at screen %.5f\nset multiplot\n",
            layout->is_text ? "0" : "0.5,0", screen_x(layout, layout->left),
            screen_x(layout, layout->right));
}

static void write_ticks(struct script *script, const char *name, const struct axis *axis,
                        const struct scale *scale)
{
    FILE *stream = script->stream;
    fprintf(stream, "set %stics (", name);
    double tick;
    for (unsigned i = 0; !axis->names.count && !isnan(tick = scale_tick(scale, i)); i++) {
        const char *text =
            arena_strdup(&script->layout.arena, format_in_unit(tick, axis->unit, 6).text);
        fprintf(stream, "%s'%.*s%s' %.15g", i ? ", " : "", (int)strcspn(text, "%"), text,
                axis->unit == UNIT_SHARE ? "%%" : "", tick);
    }
    fputs(")\n", stream);
}

static void write_axis(struct script *script, const char *name, const struct axis *axis,
                       struct scale scale)
{
    FILE *stream = script->stream;
    bool is_y = *name == 'y', is_rows = is_y && axis->names.count;
    /* As text, each row then falls on a line of its own, clear of the border. */
    double spare = is_rows && script->layout.is_text ? 0.5 : 0;
    if (axis->is_logarithmic) /* Rounding would lose the ticks at the ends */
        fprintf(stream, "set %srange [%.15g:%.15g]\nset logscale %s\n", name, 0.9999 * scale.low,
                1.0001 * scale.high, name);
    else
        fprintf(stream, "set %srange [%.15g:%.15g]\n", name,
                is_rows ? scale.high + 0.8 * spare : scale.low,
                is_rows ? scale.low - 1.2 * spare : scale.high);
    write_ticks(script, name, axis, &scale);
    fprintf(stream, "set %slabel ", name);
    write_text(script, "", is_y && script->layout.is_text ? "" : axis->title ?: "", SIZE_MAX);
    putc('\n', stream);
}

static void write_label(struct script *script, const char *text, double y, bool is_title)
{
    const struct layout *layout = &script->layout;
    write_text(script, "set label ", text, layout->longest_title);
    fprintf(script->stream, " at screen %.5f,%.5f%s\n", screen_x(layout, layout->character),
            screen_y(layout, y), is_title && !layout->is_text ? " font 'sans-serif Bold,13'" : "");
}

static void write_labels(struct script *script, const struct chart *chart,
                         const struct panel_layout *panel)
{
    struct layout *layout = &script->layout;
    double y =
        panel->top - layout->line * (1 + ((*vector_last(&chart->series))->mark == MARK_RULE));
    if (layout->is_text && chart->y.title)
        write_label(script, chart->y.title, y--, false);
    if (layout->figure->view.has_titles)
        write_label(script, chart->title, y, true);
    if (!layout->is_text || !chart_has_cells(chart) || !layout_is_crowded(layout, chart))
        return;
    y = panel->top + panel->height + (chart->x.title ? 3 : 2);
    for (size_t i = 0; i < chart->x.names.count; i++)
        write_label(script,
                    arena_format(&layout->arena, "%3zu  %s", i + 1, chart->x.names.items[i]), y++,
                    false);
}

static void write_rules(struct script *script, const struct series *series)
{
    vector_for_each (point, &series->points) {
        fprintf(script->stream, "set arrow from %.15g,graph 0 to %.15g,graph 1 nohead %s\n",
                point->x, point->x,
                script->layout.is_text ? "linetype 0" : "dashtype 2 linecolor rgb '#555555'");
        write_text(script, "set label ", series->name, script->layout.longest_key);
        fprintf(script->stream, " at %.15g,graph 1 center offset 0,%s\n", point->x,
                script->layout.is_text ? "1" : "0.6");
    }
}

static void write_frame(struct script *script, const struct chart *chart,
                        const struct panel_layout *panel)
{
    struct layout *layout = &script->layout;
    bool slants = !layout->is_text && layout_is_crowded(layout, chart);
    fprintf(script->stream,
            "\nunset label; unset arrow; unset logscale; unset grid\n"
            "set tmargin at screen %.5f\nset bmargin at screen %.5f\n"
            "set key at screen %.5f,%.5f left top Left reverse samplen %s\nset xtics %s\n",
            screen_y(layout, panel->top), screen_y(layout, panel->top + panel->height),
            screen_x(layout, layout->right + layout->character), screen_y(layout, panel->top),
            layout->is_text ? "2" : "1.5", slants ? "rotate by 35 right" : "norotate center");
    if (!layout->is_text && !chart_has_cells(chart))
        fprintf(script->stream, "set grid %s back linetype -1 linecolor rgb '#e4e4e4'\n",
                chart->y.names.count ? "xtics noytics" : "ytics noxtics");
    if (!layout->is_text && chart_has_cells(chart))
        fprintf(script->stream, "set colorbox user origin %.5f,%.5f size %.5f,%.5f noborder\n",
                screen_x(layout, layout->right + 2 * layout->character),
                screen_y(layout, panel->top + panel->height),
                screen_x(layout, 2 * layout->character), panel->height / layout->height);
}

static void begin_clause(struct script *script, unsigned block)
{
    fprintf(script->stream, "%s \\\n  data index %u using ", script->clauses++ ? "," : "plot",
            block);
}

static double characters_of_a_cell(const struct layout *layout, const struct chart *chart)
{
    return (layout->right - layout->left) / (double)chart->x.names.count / layout->character;
}

/* As text, a cell is a block of one of four densities, with its label where there is room. */
static void define_shades(struct script *script, const struct chart *chart,
                          const struct scale *shade)
{
    bool has_room = characters_of_a_cell(&script->layout, chart) > LABEL_CHARACTERS + 2;
    fprintf(
        script->stream,
        "shade(v, label) = word('\u2591 \u2592 \u2593 \u2588', 1 + floor(3.99 * v / %.15g))%s\n",
        shade->high, has_room ? ".' '.label" : "");
}

/* White on the darker half of the palette. */
static void write_cell_labels(struct script *script, const struct chart *chart,
                              const struct scale *shade)
{
    const struct layout *layout = &script->layout;
    if (layout->is_text || characters_of_a_cell(layout, chart) < LABEL_CHARACTERS)
        return;
    begin_clause(script, script->block - 1);
    fprintf(
        script->stream,
        "1:2:4:($3 > %.6g ? 0xffffff : 0) with labels font ',10' textcolor rgb variable notitle",
        0.55 * shade->high);
}

static void write_plot(struct script *script, const struct chart *chart, const struct scale *shade)
{
    FILE *stream = script->stream;
    script->clauses = 0;
    if (chart->x.names.count) {
        begin_clause(script, script->block++);
        fputs("1:(-9):xtic(2) with dots notitle", stream);
    }
    if (chart->y.names.count) {
        begin_clause(script, script->block++);
        fputs("(-9):1:ytic(2) with dots notitle", stream);
    }
    for (size_t i = 0, colour = 0; i < chart->series.count; i++) {
        const struct series *series = chart->series.items[i];
        size_t own = chart->is_grey && !script->layout.is_text ? ARRAY_SIZE(colours) : colour + 1;
        colour += series->mark != MARK_BAND; /* A band has the colour of the line after it */
        if (!series->points.count || series->mark == MARK_RULE)
            continue;
        begin_clause(script, script->block++);
        fputs(styles[series->mark][script->layout.is_text], stream);
        if (series->mark != MARK_CELLS)
            fprintf(stream, " linetype %zu", own);
        write_text(script, " title ", series->name ?: "", script->layout.longest_key);
        if (series->mark == MARK_CELLS)
            write_cell_labels(script, chart, shade);
    }
    putc('\n', stream);
}

static void write_panel(struct script *script, const struct chart *chart,
                        const struct panel_layout *panel)
{
    const struct layout *layout = &script->layout;
    struct chart_scales scales = chart_scales(
        chart, (unsigned)((layout->right - layout->left) / layout->character / CHARACTERS_PER_TICK),
        (unsigned)(panel->height / layout->line / 2));
    write_frame(script, chart, panel);
    write_labels(script, chart, panel);
    write_axis(script, "x", &chart->x, scales.x);
    write_axis(script, "y", &chart->y, scales.y);
    if (chart_has_cells(chart) && layout->is_text)
        define_shades(script, chart, &scales.shade);
    else if (chart_has_cells(chart))
        write_axis(script, "cb", &chart->shade, scales.shade);
    vector_for_each (series, &chart->series) {
        if ((*series)->mark == MARK_RULE)
            write_rules(script, *series);
    }
    write_plot(script, chart, &scales.shade);
}

/* "./" keeps gnuplot from taking a name that starts with < or | for a command. */
static void write_path(FILE *stream, const char *before, const char *path)
{
    AUTO_FREE char *relative = xformat("./%s", path);
    fputs(before, stream);
    gnuplot_write_string(stream, relative);
    putc('\n', stream);
}

void figure_write_script(const struct figure *figure, const char *data_path,
                         const char *picture_path, FILE *stream)
{
    struct script script = {.stream = stream};
    layout_init(&script.layout, figure);
    write_terminal(&script);
    if (picture_path)
        write_path(stream, "set output ", picture_path);
    if (data_path) {
        write_path(stream, "data = ", data_path);
    } else {
        fputs("$data << END\n", stream);
        figure_write_data(figure, stream);
        fputs("END\ndata = '$data'\n", stream);
    }
    write_look(&script);
    for (size_t i = 0; i < figure->panels.count; i++)
        write_panel(&script, figure->panels.items[i], &script.layout.panels.items[i]);
    fputs("unset multiplot\n", stream);
    layout_deinit(&script.layout);
}
