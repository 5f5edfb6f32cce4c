/* The range of an axis, and the round numbers along it. */
#pragma once

#include "analyzers/report/chart.h"
#include "objgrind/base/quantity.h"

struct scale {
    double low, high;
    double first, step; /* Of the ticks; on a logarithmic axis `step` is a factor */
    bool is_logarithmic;
};

struct chart_scales {
    struct scale x, y, shade;
};

/* Ranges that hold every point, with about so many ticks along x and y. */
struct chart_scales chart_scales(const struct chart *chart, unsigned x_ticks, unsigned y_ticks);
/* The position of a tick, or NaN after the last. */
double scale_tick(const struct scale *scale, unsigned index);
/* "1.5M", "32 KiB", "45%" or "250 us", to so many significant digits. */
struct short_text format_in_unit(double value, enum unit unit, int digits);
