/* What the parts of the report share. */
#pragma once

#include "analyzers/monitor/monitor_report.h"

struct presenter {
    struct results *results;
    const struct report_options *options;
    struct document *document;
    double one; /* A unit of time or length, as it is stored */
};

/* A series as the report shows it. */
struct shown {
    const char *name;
    struct result *result;
    struct result_series *series;
    bool is_time;
};

typedef VECTOR(struct shown) shown_list;

/* People get a few digits, and nanoseconds with a fitting unit. Programs get all of it. */
const char *spell_number(const struct presenter *presenter, double number, bool is_time);
struct cell number_cell(const struct presenter *presenter, double number, bool is_time);
/* For each second, or for each unit of a clock that has none. */
double rate_of(const struct presenter *presenter, double count, double stored_time);

void present_taps(const struct presenter *presenter);
void present_objects(const struct presenter *presenter);
void present_measures(const struct presenter *presenter);
void present_frames(const struct presenter *presenter);

/* charts.c: the first few of a list, frame by frame. */
void chart_taps(const struct presenter *presenter, const shown_list *taps);
void chart_measures(const struct presenter *presenter, const shown_list *measures);
void chart_misses(const struct presenter *presenter, const shown_list *objects);
