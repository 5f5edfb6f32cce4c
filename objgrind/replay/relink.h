/* What a trace says of one module's symbols, and what linking them in another order would do. */
#pragma once

#include "objgrind/engine/relocation.h"
#include "objgrind/replay/replay.h"

struct linked_module {
    const struct replay *replay;
    struct profile profile; /* With jumps and blocks */
    uint32_t module;        /* In the profile */
    uint32_t engine_module;
    link_symbols symbols;
    bool has_threads;
    struct arena arena;
};

/* Fills a zeroed one. With no `name`, takes the busiest module that is not the system's. */
MUST_CHECK struct error *linked_module_survey(struct linked_module *linked,
                                              const struct replay *replay, const char *name);
void linked_module_deinit(struct linked_module *linked);

/* Runs all the trials over the whole trace. */
MUST_CHECK struct error *linked_module_try(const struct linked_module *linked, uint32_t tlb_entries,
                                           struct link_trial *const *trials, size_t count);
