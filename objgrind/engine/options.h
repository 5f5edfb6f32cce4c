/* What to simulate and what to count, from the options of a recording or a replay. */
#pragma once

#include "objgrind/base/vector.h"
#include "objgrind/sim/core_layout.h"
#include "objgrind/sim/geometry.h"

enum model {
    MODEL_HOST,
    MODEL_CACHEGRIND
};

enum tracing {
    TRACE_NO,
    TRACE_YES,
    TRACE_ONLY /* No profile, and no copies of files: for a command that reads it at once */
};

typedef VECTOR(const char *) pattern_list;

/* Start from a zeroed one. Strings point into the arguments. */
struct engine_options {
    struct machine machine;
    bool cache_given[CACHE_NAME_COUNT];
    const char *cache_traits[CACHE_NAME_COUNT]; /* Given without a shape, or NULL */
    const char *machine_file;
    char processor[128]; /* Empty if every cache was given */
    enum model model;
    struct core_layout layout;
    bool threads_share_caches; /* As in the run of a trace from release 0.1 */
    bool separate_threads;

    bool detail; /* The finer collectors see every access, and not bursts */
    bool curves; /* Also fill the profile's `curve_points` */
    bool simulate_branches, collect_jumps, values;
    enum tracing tracing;
    const struct trace *archive; /* A replay takes the program's files from its trace */
    const char *out_file;
    const char *monitor;       /* The socket of `objgrind monitor --simulate` */
    struct timeline *timeline; /* Set by its agent */
    bool collect_at_start_given, skip_collecting_at_start, skip_simulating_at_start;
    pattern_list toggle_functions, wrapper_functions;
};

/* Takes one "--name=value". */
MUST_CHECK struct error *engine_options_parse(struct engine_options *options, const char *argument);
/* Call after the last: fills in the caches that were not given. */
MUST_CHECK struct error *engine_options_finish(struct engine_options *options);
void engine_options_deinit(struct engine_options *options);

const char *model_name(enum model model);

/* Whether a pattern matches a function's name or symbol. Either may be NULL. */
bool patterns_match(const pattern_list *patterns, const char *name, const char *symbol);
