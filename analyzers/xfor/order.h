/* The order in which a file's nests run their statements, found by listing and sorting them. */
#pragma once

#include "analyzers/report/document.h"
#include "analyzers/xfor/source.h"

/* Each setting gives an invariant its value: "n=4". */
MUST_CHECK struct error *xfor_order(const struct xfor_source *source, const char *const *settings,
                                    size_t setting_count, struct document *document);
