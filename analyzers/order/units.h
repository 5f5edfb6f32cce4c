/*
 * A unit is what one line of a linker script moves: a function or variable with its aliases, and
 * all others of the same name. Only object files' names could tell those apart, and a linked
 * program does not have them.
 */
#pragma once

#include "objgrind/profile/rollup.h"
#include "objgrind/replay/relink.h"

struct unit {
    enum link_home home;
    uint64_t bytes, alignment;
    uint64_t heat;      /* Instructions, or accesses */
    uint64_t user_heat; /* A variable's: the instructions of the function that uses it most */
    bool is_fixed;      /* It has no section of its own */
};

/* The calls and jumps from one unit to another. */
struct call_weight {
    uint32_t from, to;
    uint64_t weight;
};

struct units {
    VECTOR(struct unit) all;
    VECTOR(struct call_weight) edges; /* Heaviest first, and none with a fixed unit */

    const link_symbols *symbols;
    VECTOR(struct membership {
        uint32_t unit;
        uint64_t offset;
    }) memberships; /* By symbol */
    struct grouping symbols_by_unit;
    struct string_table names; /* Each symbol's, after its home's */
};

/* Fills a zeroed one. */
void units_init(struct units *units, const struct linked_module *linked);
void units_deinit(struct units *units);

bool units_have_symbol(const struct units *units, enum link_home home, const char *name);
bool symbol_can_name_section(const char *name);

static inline double unit_density(const struct unit *unit)
{
    return (double)unit->heat / unit->bytes;
}
