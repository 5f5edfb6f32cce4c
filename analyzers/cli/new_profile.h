/* What a command says of a profile that it has just written. */
#pragma once

#include "analyzers/cli/common.h"

/* A few lines on `stream`; or the whole report, if a format, a file or --top was asked for. */
MUST_CHECK struct error *show_new_profile(const struct arguments *arguments,
                                          const struct profile *profile, const char *path,
                                          FILE *stream);
