/* The monitor's report: rules, the bottleneck, taps, measures, and what the monitoring cost. */
#pragma once

#include "analyzers/monitor/results.h"
#include "analyzers/report/document.h"

struct report_options {
    double outlier_deviations;
    bool shows_frames, shows_histograms; /* To people; programs always get them */
    bool is_live;                        /* The run goes on */
};

void monitor_report(struct results *results, const struct report_options *options,
                    struct document *document);
