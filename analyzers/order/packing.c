/* The order of static data. */
#include "analyzers/order/placing.h"

enum {
    FEWEST_ACCESSES = 8,
    SMALL_BYTES = 256,
};

struct variable {
    const struct unit *unit;
    unsigned size_class; /* Small, under a way, or larger */
};

static int packing_order(const void *left, const void *right)
{
    const struct variable *a = left, *b = right;
    return compare_values(a->unit->home, b->unit->home)
               ?: compare_values(a->size_class, b->size_class)
                      ?: compare_values(b->unit->user_heat, a->unit->user_heat)
                             ?: compare_values(unit_density(b->unit), unit_density(a->unit))
                                    ?: compare_values(a->unit, b->unit);
}

/* 0, 1/2, 1/4, 3/4 and so on of a way, so that any few in a row are far apart. */
static uint64_t staggered_set(uint32_t turn, uint32_t sets)
{
    double fraction = 0, step = 0.5;
    for (; turn; turn /= 2) {
        fraction += turn % 2 * step;
        step /= 2;
    }
    return fraction * sets;
}

/* The first offset from `start` on that lies `phase` into a way. */
static uint64_t next_in_phase(uint64_t start, uint64_t phase, uint64_t way)
{
    return start + (phase % way + way - start % way) % way;
}

static uint64_t wanted_offset(const struct packing *packing, const struct variable *variable,
                              uint64_t start, uint32_t *large_count)
{
    uint64_t line = packing->cache.line, sets = cache_geometry_sets(&packing->cache);
    start = round_up(start, variable->unit->alignment);
    if (variable->size_class == 2 && packing->staggers)
        return next_in_phase(start, staggered_set((*large_count)++, sets) * line, sets * line);
    bool takes_another_line =
        start % line + variable->unit->bytes > round_up(variable->unit->bytes, line);
    return takes_another_line || (packing->keeps_lines && variable->unit->home != HOME_RODATA)
               ? round_up(start, line)
               : start;
}

void pack_variables(const struct units *units, const struct packing *packing,
                    struct link_layout *layout)
{
    uint64_t way = packing->cache.bytes / packing->cache.ways, end = 0;
    AUTO_VECTOR(struct variable, variables);
    vector_for_each (unit, &units->all) {
        if (unit->home == HOME_TEXT || unit->is_fixed || unit->heat < FEWEST_ACCESSES)
            continue;
        unsigned size_class = unit->bytes <= SMALL_BYTES ? 0 : unit->bytes < way ? 1 : 2;
        vector_push(&variables, {unit, size_class});
    }
    vector_sort(&variables, packing_order);
    uint32_t large_count = 0;
    vector_for_each (variable, &variables) {
        /* A section takes up in the set where the one before left off. */
        struct ordered_section *section = &layout->sections[variable->unit->home];
        uint64_t start = section->bytes ?: end % TLB_PAGE_BYTES;
        section_append(section, units, variable->unit - units->all.items,
                       wanted_offset(packing, variable, start, &large_count));
        end = section->bytes;
    }
}
