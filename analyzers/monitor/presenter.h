/* What the parts of the report share. */
#pragma once

#include "analyzers/monitor/monitor_report.h"

struct presenter {
    struct results *results;
    const struct report_options *options;
    struct document *document;
    double one; /* A unit of time or length, as it is stored */
};

/* People get a few digits, and nanoseconds with a fitting unit. Programs get all of it. */
const char *spell_number(const struct presenter *presenter, double number, bool is_time);
struct cell number_cell(const struct presenter *presenter, double number, bool is_time);
/* For each second, or for each unit of a clock that has none. */
double rate_of(const struct presenter *presenter, double count, double stored_time);

void present_taps(const struct presenter *presenter);
void present_objects(const struct presenter *presenter);
void present_measures(const struct presenter *presenter);
void present_frames(const struct presenter *presenter);
