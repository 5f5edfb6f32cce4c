/* The rows of --values=yes. */
#pragma once

#include <stdint.h>

/* A load, or one integer parameter at the first instruction of its function. */
struct profile_value_site {
    uint32_t instruction;
    const char *parameter; /* NULL for a load */
    uint32_t bytes;
    uint64_t executions;
    uint64_t repeats; /* Those that gave the same value as the one before */
};

/* One of a site's commonest values, which came at least this often. */
struct profile_value {
    uint32_t site;
    uint64_t value, count;
};

enum waste_kind {
    WASTE_DEAD_STORE,
    WASTE_SILENT_STORE,
    WASTE_REDUNDANT_LOAD,
    WASTE_KIND_COUNT,
};

/* `partner` overwrote the dead store, or had stored or loaded the same value before. */
struct profile_waste {
    enum waste_kind kind;
    uint32_t instruction, partner, object;
    uint64_t bytes;
};

/* "dead-store". */
const char *waste_kind_name(enum waste_kind kind);
