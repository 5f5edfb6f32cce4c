/* Functions and variables as a linker sees them. */
#pragma once

#include <stdint.h>

#include "objgrind/base/arena.h"
#include "objgrind/base/vector.h"

struct binary;

/* The kinds of output section. */
enum link_home {
    HOME_TEXT,
    HOME_RODATA,
    HOME_DATA,
    HOME_BSS,
    HOME_COUNT
};

static inline const char *link_home_name(enum link_home home)
{
    static const char *const names[HOME_COUNT] = {".text", ".rodata", ".data", ".bss"};
    return names[home];
}

struct link_symbol {
    uint64_t address, bytes;
    uint64_t alignment; /* The most that it can have asked for */
    const char *name;
    enum link_home home;
};

typedef VECTOR(struct link_symbol) link_symbols;

/* Fills an empty list, in order of address. The names go in the arena. */
void binary_link_symbols(const struct binary *binary, struct arena *arena, link_symbols *symbols);
