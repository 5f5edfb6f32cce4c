/* Reads lines and loops ahead of the catalogue, on cores that would else be idle. */
#pragma once

#include "objgrind/engine/code.h"

static inline bool has_unprepared_code(const struct code *code)
{
    return code->prepared_segments < code->details.count;
}

void prepare_next_segment(struct code *code);
/* Covers the rest, several modules at once. The program has ended or is waiting. */
void prepare_modules(struct code *code);
/* `function` is among the modules' own. */
void prepare_function(const struct modules *modules, uint32_t function);
