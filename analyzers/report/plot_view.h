/* What `objgrind plot` was asked for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum chart_kind {
    CHART_NONE,
    CHART_OBJECTS,
    CHART_HEATMAP,
    CHART_SETS,
    CHART_DISTANCES,
    CHART_FIELDS,
    CHART_CURVES,
    CHART_TIME,
    CHART_RANGES,
    CHART_PLACEMENT,
    CHART_SWEEP,
    CHART_VALIDATION,
    CHART_FRAMES,
    CHART_KIND_COUNT,
};

enum picture_format {
    PICTURE_TEXT,
    PICTURE_SVG,
    PICTURE_PNG,
    PICTURE_PDF,
    PICTURE_FORMAT_COUNT,
};

struct plot_view {
    enum chart_kind kind; /* CHART_NONE if the document itself is wanted */
    unsigned format;      /* An enum picture_format */
    unsigned level;       /* NO_INDEX leaves it to the analysis */
    uint64_t width;       /* In pixels or characters; 0 for the usual */
    bool has_titles;
};
