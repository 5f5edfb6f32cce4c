#include "analyzers/report/chart.h"

#include <math.h>

enum {
    MOST_ITEMS = 64 /* More could not be read, and would not fit a PNG's height as panels */
};

bool document_wants_chart(const struct document *document, enum chart_kind kind)
{
    if (document->view.plot.kind)
        return document->view.plot.kind == kind;
    return document->view.format == FORMAT_HTML || document->is_in_chapter;
}

struct chart *document_chart(struct document *document, enum chart_kind kind, size_t most,
                             const char *title_format, ...)
{
    if (!document_wants_chart(document, kind) || document->chart_counts[kind] >= most)
        return NULL;
    document->chart_counts[kind]++;
    va_list arguments;
    va_start(arguments, title_format);
    AUTO_FREE char *title = xvformat(title_format, arguments);
    va_end(arguments);
    struct chart *chart = arena_alloc(&document->arena, sizeof(*chart));
    *chart = (struct chart){.document = document, kind, arena_strdup(&document->arena, title)};
    vector_push(&document->blocks, (struct block){.kind = BLOCK_CHART, .chart = chart});
    return chart;
}

size_t chart_limit(const struct document *document, size_t count, size_t usual)
{
    const struct document_view *view = &document->view;
    size_t limit = view->plot.kind && view->top ? min(view->top, MOST_ITEMS) : usual;
    return min(count, limit);
}

unsigned chart_level(const struct document *document, unsigned usual)
{
    const struct plot_view *plot = &document->view.plot;
    return plot->kind && plot->level != NO_INDEX ? plot->level : usual;
}

double chart_add_name(struct chart *chart, struct axis *axis, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *name = xvformat(format, arguments);
    va_end(arguments);
    return (double)vector_push(&axis->names, arena_strdup(&chart->document->arena, name));
}

struct series *chart_series(struct chart *chart, enum mark mark, const char *name)
{
    vector_for_each (known, &chart->series) {
        if ((*known)->mark == mark && strcmp((*known)->name ?: "", name ?: "") == 0)
            return *known;
    }
    struct arena *arena = &chart->document->arena;
    struct series *series = arena_alloc(arena, sizeof(*series));
    *series = (struct series){.name = name ? arena_strdup(arena, name) : NULL, mark};
    vector_push(&chart->series, series);
    return series;
}

void series_add_point(struct series *series, struct point point)
{
    if (isfinite(point.x + point.y + point.low + point.high + point.value))
        vector_push(&series->points, point);
}

bool chart_is_empty(const struct chart *chart)
{
    vector_for_each (series, &chart->series) {
        if ((*series)->points.count && (*series)->mark != MARK_RULE)
            return false;
    }
    return true;
}

void chart_deinit(struct chart *chart)
{
    vector_for_each (series, &chart->series)
        vector_free(&(*series)->points);
    vector_free(&chart->series);
    vector_free(&chart->x.names);
    vector_free(&chart->y.names);
}
