/* The accesses of a stream as text, for other simulators. docs/traces.md gives the formats. */
#pragma once

#include <stdio.h>

#include "objgrind/replay/stage.h"

enum dump_format {
    DUMP_TEXT,   /* As Lackey's, with threads and heap blocks */
    DUMP_DINERO, /* Dinero IV's extended din */
};

/* The last stage of a chain. After a failed write, which is left in the error flag, it is quiet. */
struct stage *dump_stage_new(enum dump_format format, FILE *stream);
