/* The options that describe the TLBs, the pages and the latencies. What is not given yet is 0. */
#pragma once

#include "objgrind/base/vector.h"
#include "objgrind/sim/geometry.h"

bool is_delay_option(const char *name);
/* For a name of which that is true. */
MUST_CHECK struct error *delay_option_parse(struct machine *machine, const char *name,
                                            const char *value);
/* Gives `machine` each setting that it lacks and `from` has. */
void delay_options_fill(struct machine *machine, const struct machine *from);
/* Likewise, from those of a usual server. */
void delay_options_fill_usual(struct machine *machine);
/* The settings that it has, as "--name=value", one a line. Free it. */
char *delay_options_text(const struct machine *machine);

/* Where the latencies of this kind of processor are kept, or NULL with no home. Free it. */
char *calibration_path(const char *processor);
/* Fills from that file, if there is one. */
MUST_CHECK struct error *delay_options_fill_calibrated(struct machine *machine,
                                                       const char *processor);
