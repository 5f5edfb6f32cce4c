/*
 * Cache-line colouring, after Hashemi, Kaeli and Calder (PLDI 1997). A colour is a set.
 *
 * Heavy edges join procedures into chains, in which each has a position. Where a procedure would
 * overfill a set that its neighbours use, it slides outwards a line at a time, and leaves a gap.
 */
#include "analyzers/order/placing.h"

enum {
    HEAVY_PERCENT = 99,   /* Of all calls; the lightest edges are left out */
    MOST_NEIGHBOURS = 32, /* The heaviest, which keeps the work linear */
    GRANULE = 16,
};

struct procedure {
    int64_t start, bytes;
    uint32_t chain; /* NO_INDEX until it has a heavy edge */
    VECTOR(uint32_t) neighbours;
};

struct chain {
    int64_t low, high;
    uint64_t heat;
    VECTOR(uint32_t) members;
};

struct colouring {
    const struct units *units;
    int64_t line, sets, ways;
    struct procedure *procedures;
    VECTOR(struct chain) chains;
    int64_t *loads; /* By colour: the lines of the neighbours of the procedure being placed */
};

static int64_t line_at(const struct colouring *self, int64_t position)
{
    return position >> __builtin_ctzll(self->line);
}

static int64_t colour_of(const struct colouring *self, int64_t line)
{
    return (line % self->sets + self->sets) % self->sets;
}

/* Adds a procedure's lines to the loads, or takes them off. False if that overfills a set. */
static bool add_load(struct colouring *self, int64_t start, int64_t bytes, int sign)
{
    int64_t first = line_at(self, start), lines = line_at(self, start + bytes - 1) - first + 1;
    bool fits = true;
    for (int64_t i = 0, colour = colour_of(self, first); i < min(lines, self->sets); i++) {
        self->loads[colour] += sign * (lines / self->sets + (i < lines % self->sets));
        fits &= self->loads[colour] <= self->ways;
        colour = colour + 1 == self->sets ? 0 : colour + 1;
    }
    return fits;
}

/* False if no position could be clear, since they are more than the cache holds. */
static bool load_neighbours(struct colouring *self, const struct procedure *own, uint32_t chain)
{
    memset(self->loads, 0, self->sets * sizeof(*self->loads));
    int64_t bytes = own->bytes;
    vector_for_each (index, &own->neighbours) {
        const struct procedure *other = &self->procedures[*index];
        if (other->chain == chain) {
            add_load(self, other->start, other->bytes, 1);
            bytes += other->bytes;
        }
    }
    return bytes <= self->line * self->sets * self->ways;
}

/* How far from `start`, up or down, the procedure is clear of its neighbours. -1 if nowhere. */
static int64_t slide(struct colouring *self, const struct procedure *own, uint32_t chain,
                     int64_t start, int direction)
{
    if (!load_neighbours(self, own, chain))
        return -1;
    for (int64_t gap = 0; gap < self->sets * self->line; gap += self->line) {
        bool fits = add_load(self, start + direction * gap, own->bytes, 1);
        if (fits)
            return gap;
        add_load(self, start + direction * gap, own->bytes, -1);
    }
    return -1;
}

static int64_t room_below(const struct colouring *self, const struct procedure *own)
{
    return own->start - self->chains.items[own->chain].low;
}

static int64_t room_above(const struct colouring *self, const struct procedure *own)
{
    return self->chains.items[own->chain].high - own->start - own->bytes;
}

static int64_t depth_of(const struct colouring *self, const struct procedure *own)
{
    return min(room_below(self, own), room_above(self, own));
}

/* 1 for the upper end of its chain, -1 for the lower. */
static int nearer_end(const struct colouring *self, const struct procedure *own)
{
    return room_above(self, own) <= room_below(self, own) ? 1 : -1;
}

/* A clear start at least `depth` past one end of a chain; failing that, the nearest. */
static int64_t start_past(struct colouring *self, const struct procedure *own, uint32_t index,
                          int end, int64_t depth)
{
    const struct chain *chain = &self->chains.items[index];
    int64_t start = end > 0 ? chain->high + depth : chain->low - depth - own->bytes;
    int64_t gap = slide(self, own, index, start, end);
    return start + end * max(gap, 0);
}

static void cover(struct chain *chain, const struct procedure *member)
{
    chain->low = min(chain->low, member->start);
    chain->high = max(chain->high, member->start + member->bytes);
}

/* The chain of `own` goes to the end of the other's that is nearer, with `own` towards it. */
static void join(struct colouring *self, struct procedure *own, const struct procedure *other)
{
    struct chain *from = &self->chains.items[own->chain], *into = &self->chains.items[other->chain];
    int end = nearer_end(self, other);
    bool mirrors = nearer_end(self, own) == end;
    int64_t old = own->start, start = start_past(self, own, other->chain, end, depth_of(self, own));
    vector_for_each (index, &from->members) {
        struct procedure *member = &self->procedures[*index];
        member->start = mirrors ? start + own->bytes - (member->start - old) - member->bytes
                                : start + member->start - old;
        member->chain = other->chain;
        cover(into, member);
        vector_push(&into->members, *index);
    }
    into->heat += from->heat;
    vector_free(&from->members);
}

static void separate(struct colouring *self, struct procedure *a, struct procedure *b)
{
    struct procedure *own = depth_of(self, a) <= depth_of(self, b) ? a : b;
    if (slide(self, own, own->chain, own->start, 1) <= 0)
        return;
    own->start = start_past(self, own, own->chain, nearer_end(self, own), 0);
    cover(&self->chains.items[own->chain], own);
}

static struct procedure *meet(struct colouring *self, uint32_t index, uint32_t neighbour)
{
    struct procedure *own = &self->procedures[index];
    if (own->chain == NO_INDEX) {
        own->chain =
            vector_push(&self->chains, {0, own->bytes, self->units->all.items[index].heat, {0}});
        vector_push(&vector_last(&self->chains)->members, index);
    }
    bool is_known = false;
    vector_for_each (known, &own->neighbours)
        is_known |= *known == neighbour;
    if (!is_known && own->neighbours.count < MOST_NEIGHBOURS)
        vector_push(&own->neighbours, neighbour);
    return own;
}

static void take_heavy_edges(struct colouring *self)
{
    double total = 0, taken = 0;
    vector_for_each (edge, &self->units->edges)
        total += edge->weight;
    vector_for_each (edge, &self->units->edges) {
        if (taken * 100 >= total * HEAVY_PERCENT)
            break;
        taken += edge->weight;
        struct procedure *a = meet(self, edge->from, edge->to),
                         *b = meet(self, edge->to, edge->from);
        if (a->chain == b->chain)
            separate(self, a, b);
        else if (self->chains.items[a->chain].members.count <
                 self->chains.items[b->chain].members.count)
            join(self, a, b);
        else
            join(self, b, a);
    }
}

static int densest_first(const void *left, const void *right)
{
    const struct chain *a = left, *b = right;
    return compare_values((double)b->heat / (b->high - b->low),
                          (double)a->heat / (a->high - a->low));
}

static int by_offset(const void *left, const void *right)
{
    const struct placed_unit *a = left, *b = right;
    return compare_values(a->offset, b->offset) ?: compare_values(a->unit, b->unit);
}

static void lay_chains(struct colouring *self, struct ordered_section *wanted)
{
    vector_sort(&self->chains, densest_first);
    vector_for_each (chain, &self->chains) {
        vector_for_each (index, &chain->members)
            vector_push(&wanted->units,
                        {*index, wanted->bytes + self->procedures[*index].start - chain->low});
        wanted->bytes += chain->members.count ? chain->high - chain->low : 0;
    }
    vector_sort(&wanted->units, by_offset);
}

/* Procedures that never ran, by size in granules. */
enum {
    FILLER_SIZES = 256
};
typedef VECTOR(uint32_t) filler_list;

static void fill_gap(const struct units *units, filler_list *fillers, uint64_t end,
                     struct ordered_section *section)
{
    for (size_t size = FILLER_SIZES - 1; size > 0;) {
        uint64_t start = round_up(section->bytes, GRANULE);
        size = min(size, start < end ? (end - start) / GRANULE : 0);
        if (fillers[size].count)
            section_append(section, units, fillers[size].items[--fillers[size].count], start);
        else if (size)
            size--;
    }
}

static void fill_gaps(const struct colouring *self, const struct ordered_section *wanted,
                      struct ordered_section *section)
{
    filler_list fillers[FILLER_SIZES] = {0};
    for (uint32_t index = 0; index < self->units->all.count; index++) {
        const struct unit *unit = &self->units->all.items[index];
        size_t size = self->procedures[index].bytes / GRANULE;
        if (unit->home == HOME_TEXT && !unit->heat && !unit->is_fixed && size < FILLER_SIZES &&
            unit->alignment <= GRANULE && self->procedures[index].chain == NO_INDEX)
            vector_push(&fillers[size], index);
    }
    vector_for_each (next, &wanted->units) {
        fill_gap(self->units, fillers, next->offset, section);
        section_append(section, self->units, next->unit, next->offset);
    }
    for (size_t size = 0; size < FILLER_SIZES; size++)
        vector_free(&fillers[size]);
}

static void append_the_rest(const struct colouring *self, struct ordered_section *section)
{
    CLEANUP(link_layout_deinit) struct link_layout clustered = {0};
    cluster_call_chains(self->units, &clustered);
    vector_for_each (next, &clustered.sections[HOME_TEXT].units) {
        if (self->procedures[next->unit].chain == NO_INDEX)
            section_append(section, self->units, next->unit, 0);
    }
}

void colour_procedures(const struct units *units, const struct cache_geometry *cache,
                       struct link_layout *layout)
{
    AUTO_FREE struct procedure *procedures = xcalloc(units->all.count, sizeof(*procedures));
    AUTO_FREE int64_t *loads = xcalloc(cache_geometry_sets(cache), sizeof(*loads));
    struct colouring self = {units,       cache->line, cache_geometry_sets(cache),
                             cache->ways, procedures,  .loads = loads};
    for (size_t i = 0; i < units->all.count; i++)
        procedures[i] = (struct procedure){.bytes = round_up(units->all.items[i].bytes, GRANULE),
                                           .chain = NO_INDEX};
    take_heavy_edges(&self);
    struct ordered_section wanted = {0};
    lay_chains(&self, &wanted);
    fill_gaps(&self, &wanted, &layout->sections[HOME_TEXT]);
    append_the_rest(&self, &layout->sections[HOME_TEXT]);
    vector_free(&wanted.units);
    vector_for_each (chain, &self.chains)
        vector_free(&chain->members);
    vector_free(&self.chains);
    for (size_t i = 0; i < units->all.count; i++)
        vector_free(&procedures[i].neighbours);
}
