/* Reads lines, loops and variables ahead of the catalogue, on cores that would else be idle. */
#pragma once

#include "objgrind/engine/code.h"

static inline bool has_work_to_prepare(const struct code *code, const struct objects *objects)
{
    return code->prepared_segments < code->details.count ||
           code->prepared_objects < objects->all.count;
}

/* One segment's function, or else one static variable. */
void prepare_next(struct code *code, const struct objects *objects);
/* Covers the remaining segments, several modules at once. The program has ended or is waiting. */
void prepare_modules(struct code *code);
/* `function` is among the modules' own. */
void prepare_function(const struct modules *modules, uint32_t function);
