/* The methods that put units in an order. Each fills an empty layout. */
#pragma once

#include "analyzers/order/units.h"

/* A new output section, which starts on a page. What is in none stays where it was. */
struct ordered_section {
    VECTOR(struct placed_unit {
        uint32_t unit;
        uint64_t offset;
    }) units;
    uint64_t bytes;
};

struct link_layout {
    struct ordered_section sections[HOME_COUNT];
};

/* Appends a unit at `offset`, or as soon after it as there is room. */
static inline void section_append(struct ordered_section *section, const struct units *units,
                                  uint32_t index, uint64_t offset)
{
    const struct unit *unit = &units->all.items[index];
    offset = round_up(max(offset, section->bytes), unit->alignment);
    vector_push(&section->units, {index, offset});
    section->bytes = offset + unit->bytes;
}

static inline void link_layout_deinit(struct link_layout *layout)
{
    for (unsigned home = 0; home < HOME_COUNT; home++)
        vector_free(&layout->sections[home].units);
}

/* Each function that ran follows its commonest caller, and the densest chains come first. */
void cluster_call_chains(const struct units *units, struct link_layout *layout);
/* No function has more of its heavy neighbours' lines in its sets than the cache has ways. */
void colour_procedures(const struct units *units, const struct cache_geometry *cache,
                       struct link_layout *layout);

struct packing {
    struct cache_geometry cache;
    bool staggers;    /* Arrays of a way or more begin in sets far from one another's */
    bool keeps_lines; /* Writable variables share no line, which threads might fight over */
};

/* Hot variables side by side, with those of one function together. */
void pack_variables(const struct units *units, const struct packing *packing,
                    struct link_layout *layout);
