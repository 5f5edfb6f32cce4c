/* C with xfor loops to plain C. */
#pragma once

#include "analyzers/xfor/output.h"

/* Fills a zeroed output. `is_compact` keeps guards in the loops, and so copies no statement. */
MUST_CHECK struct error *xfor_translate(const struct xfor_source *source, bool is_compact,
                                        struct xfor_output *output);
