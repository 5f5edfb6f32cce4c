#include "analyzers/report/scale.h"

#include <math.h>

struct extent {
    double low, high;
};

static void widen(struct extent *extent, const struct axis *axis, double value)
{
    if (axis->is_logarithmic && value <= 0)
        return;
    *extent = (struct extent){fmin(extent->low, value), fmax(extent->high, value)};
}

static double round_step(double least, enum unit unit)
{
    if (unit == UNIT_BYTES)
        return exp2(ceil(log2(fmax(least, 1))));
    double power = pow(10, floor(log10(least))), digits = least / power;
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

/* Amounts are measured from zero; `is_amount` also rounds the ends outwards. */
static struct scale linear_scale(struct extent extent, enum unit unit, unsigned ticks,
                                 bool is_amount)
{
    if (is_amount)
        extent = (struct extent){fmin(extent.low, 0), fmax(extent.high, 0)};
    if (extent.high <= extent.low)
        extent.high = extent.low + fmax(1, fabs(extent.low));
    double step = round_step((extent.high - extent.low) / ticks, unit);
    if (is_amount)
        extent = (struct extent){floor(extent.low / step) * step, ceil(extent.high / step) * step};
    return (struct scale){
        .low = extent.low, extent.high, ceil(extent.low / step) * step + 0.0, step};
}

static struct scale logarithmic_scale(struct extent extent, enum unit unit, unsigned ticks)
{
    double base = unit == UNIT_BYTES ? 2 : 10;
    double first = floor(log2(extent.low) / log2(base));
    double powers = fmax(ceil(log2(extent.high) / log2(base)) - first, 1);
    return (struct scale){pow(base, first), pow(base, first + powers), pow(base, first),
                          pow(base, ceil(powers / ticks)), true};
}

static struct scale scale_of(const struct axis *axis, struct extent extent, unsigned ticks,
                             bool is_amount)
{
    if (axis->names.count)
        return (struct scale){.low = -0.5, (double)axis->names.count - 0.5, 0, 1};
    if (isnan(extent.low))
        extent = (struct extent){1, 1};
    return axis->is_logarithmic ? logarithmic_scale(extent, axis->unit, ticks)
                                : linear_scale(extent, axis->unit, ticks, is_amount);
}

struct chart_scales chart_scales(const struct chart *chart, unsigned x_ticks, unsigned y_ticks)
{
    struct extent x = {NAN, NAN}, y = x, shade = x;
    vector_for_each (series, &chart->series) {
        enum mark mark = (*series)->mark;
        vector_for_each (point, &(*series)->points) {
            bool lies = mark == MARK_BARS || mark == MARK_INTERVALS;
            double half_width = mark == MARK_COLUMNS ? 0.75 : 0;
            widen(&x, &chart->x, lies ? point->low : point->x - half_width);
            widen(&x, &chart->x, lies ? point->high : point->x + half_width);
            widen(&y, &chart->y, mark == MARK_BAND ? point->low : point->y);
            widen(&y, &chart->y, mark == MARK_BAND ? point->high : point->y);
            widen(&shade, &chart->shade, point->value);
        }
    }
    return (struct chart_scales){scale_of(&chart->x, x, max(x_ticks, 1), chart->y.names.count),
                                 scale_of(&chart->y, y, max(y_ticks, 1), true),
                                 scale_of(&chart->shade, shade, 4, true)};
}

double scale_tick(const struct scale *scale, unsigned index)
{
    double tick = scale->is_logarithmic ? scale->first * pow(scale->step, index)
                                        : scale->first + scale->step * index;
    return tick <= scale->high + (scale->high - scale->low) * 1e-9 && index < 100 ? tick : NAN;
}

struct short_text format_in_unit(double value, enum unit unit, int digits)
{
    static const struct {
        double factor;
        const char *suffixes[7];
    } units[] = {
        [UNIT_NUMBER] = {1000, {"", "K", "M", "G", "T", "P"}},
        [UNIT_BYTES] = {1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB"}},
        [UNIT_SHARE] = {100, {"%"}},
        [UNIT_NANOSECONDS] = {1000, {" ns", " us", " ms", " s"}},
    };
    const char *const *suffix = units[unit].suffixes;
    value *= unit == UNIT_SHARE ? 100 : 1;
    for (; fabs(value) >= units[unit].factor - 0.5 && suffix[1]; suffix++)
        value /= units[unit].factor;
    struct short_text text;
    snprintf(text.text, sizeof(text.text), "%.*g%s", fabs(value) < 999.5 ? digits : 6, value,
             value || unit == UNIT_SHARE ? *suffix : "");
    return text;
}
