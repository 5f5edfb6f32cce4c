/* Chooses each watch's usual object and its bounds, and settles its count when they change. */
#include "objgrind/engine/charges.h"

enum {
    /* One group of strays in this many is reviewed. A prime, so that no loop hides a watch. */
    REVIEW_PERIOD = 61,
    /*
     * A small heap block is often one of many that a site visits. So it is bound if two reviews
     * meet the same address, and else only once in so many.
     */
    SMALL_BLOCK = 1024,
    SMALL_BLOCK_REVIEWS = 127,
    MAX_BINDINGS = 4096,
};

static uint16_t *binding_of(const struct charges *charges, uint32_t watch)
{
    return &charges->code->watches[watch].binding;
}

static uint32_t runs_of(const struct charges *charges, uint32_t watch)
{
    return watch < FIRST_SITE_WATCH
               ? charges->paths->all[watch / WATCHES_PER_PATH].runs
               : charges->code->states[(watch - FIRST_SITE_WATCH) / SEGMENT_MAX_ACCESSES].runs;
}

/* The words that are no strays become `count` from `first` on. */
static void set_bounds(struct charges *charges, uint32_t watch, uint64_t first, uint32_t count)
{
    if (watch < FIRST_SITE_WATCH) {
        path_set_bounds(&charges->paths->all[watch / WATCHES_PER_PATH], watch % WATCHES_PER_PATH,
                        first, count);
        return;
    }
    uint32_t site = watch - FIRST_SITE_WATCH;
    struct segment_state *state = &charges->code->states[site / SEGMENT_MAX_ACCESSES];
    state->low[site % SEGMENT_MAX_ACCESSES] = first;
    state->reach[site % SEGMENT_MAX_ACCESSES] = count;
}

/* Charges the accesses to the usual object. */
static void settle(struct charges *charges, uint32_t index)
{
    struct access_watch *watch = &charges->code->watches[index];
    uint32_t count = runs_of(charges, index) - watch->charged;
    if (count && watch->object != NO_INDEX)
        tally_add(&charges->data, charge_key(watch->object, 0, watch->site), count);
    watch->charged += count;
}

static void unbind(struct charges *charges, uint32_t watch)
{
    *binding_of(charges, watch) = 0;
    set_bounds(charges, watch, 0, 0);
}

void charges_unbind(void *context, uint64_t start, uint64_t end)
{
    struct charges *charges = context;
    for (const struct range *next;
         (next = range_set_next(&charges->bound, start)) && next->start < end;) {
        struct range gone;
        range_set_take(&charges->bound, next->start, &gone);
        struct binding *binding = &charges->bindings.items[gone.value];
        vector_for_each (watch, &binding->watches) {
            if (*binding_of(charges, *watch) == gone.value)
                unbind(charges, *watch);
        }
        binding->watches.count = 0;
        vector_push(&charges->free_bindings, gone.value);
    }
}

static uint32_t binding_for(struct charges *charges, struct span span)
{
    const struct range *known = range_set_next(&charges->bound, span.low);
    if (known && known->start == span.low && known->end == span.high)
        return known->value;
    if (charges->bindings.count - charges->free_bindings.count > MAX_BINDINGS)
        charges_unbind(charges, 0, UINT64_MAX);
    charges_unbind(charges, span.low, span.high);
    uint32_t index = charges->free_bindings.count
                         ? charges->free_bindings.items[--charges->free_bindings.count]
                         : vector_push(&charges->bindings, {0});
    range_set_add(&charges->bound, (struct range){span.low, span.high, index, 0});
    return index;
}

/* Before the list grows, drops the watches that have left, and those that stand in it twice. */
static void join(struct charges *charges, uint32_t index, uint32_t watch)
{
    struct binding *binding = &charges->bindings.items[index];
    if (binding->watches.count == binding->watches.capacity) {
        size_t kept = 0;
        vector_for_each (member, &binding->watches) {
            if (*binding_of(charges, *member) == index) {
                *binding_of(charges, *member) = 0;
                binding->watches.items[kept++] = *member;
            }
        }
        binding->watches.count = kept;
        vector_for_each (member, &binding->watches)
            *binding_of(charges, *member) = index;
        vector_reserve(&binding->watches, 2 * kept + 8);
    }
    vector_push(&binding->watches, watch);
    *binding_of(charges, watch) = index;
}

static void bind(struct charges *charges, uint32_t watch, uint64_t word)
{
    uint64_t address = data_address(word);
    struct span span = object_map_find_stable(charges->map, address);
    unbind(charges, watch);
    join(charges, binding_for(charges, span), watch);
    /* A path compares the halves of a word apart, so the low one must not wrap. */
    uint64_t below = min(address - span.low, min((uint32_t)word, 1U << 29));
    uint64_t above = min(span.high - address, min((1ULL << 32) - (uint32_t)word, 1U << 30));
    set_bounds(charges, watch, word - below, below + above);
}

/* Makes the word's object the watch's usual one, and perhaps binds the watch to its block. */
static void review(struct charges *charges, uint32_t watch, uint64_t word)
{
    uint32_t index = object_map_touched(charges->map, charges->map->cache, data_address(word));
    uint32_t *usual = &charges->code->watches[watch].object;
    if (*usual != index) {
        settle(charges, watch);
        unbind(charges, watch);
        *usual = index;
    }
    const struct object *object = &charges->map->objects->all.items[index];
    bool is_small =
        object->kind == OBJECT_HEAP && object->total_bytes < SMALL_BLOCK * object->blocks;
    uint16_t *reviewed = &charges->code->watches[watch].reviewed;
    bool is_passing =
        is_small && *reviewed != (uint16_t)word && ++charges->reviews % SMALL_BLOCK_REVIEWS;
    *reviewed = word;
    if (index != ALLOCATOR_OBJECT && !is_passing)
        bind(charges, watch, word);
    else
        object_cache_share(&charges->map->cache, data_address(word));
}

void charges_review(struct charges *charges, const struct stretch *stretch)
{
    size_t next = charges->strays_until_review;
    for (; next < stretch->stray_count; next += REVIEW_PERIOD) {
        const struct strays *strays = &stretch->strays[next];
        for (uint32_t bits = strays->bits; bits; bits &= bits - 1)
            review(charges, strays->first_watch + __builtin_ctz(bits),
                   stretch->words[strays->first_word + __builtin_ctz(bits)]);
    }
    charges->strays_until_review = next - stretch->stray_count;
}

void charges_watch_path(struct charges *charges, uint32_t path, const uint64_t *window)
{
    for (uint32_t left = charges->paths->all[path].accesses; left; left &= left - 1) {
        unsigned word = __builtin_ctz(left);
        const uint64_t *run = run_before(window + word);
        charges->code->watches[path_watch(path, word)] = (struct access_watch){
            .object = NO_INDEX, .site = site_of(fetch_segment(*run), window + word - run - 1)};
        review(charges, path_watch(path, word), window[word]);
    }
}

/* Call just before its count of runs is zeroed. */
static void sweep_watch(struct charges *charges, uint32_t watch)
{
    settle(charges, watch);
    charges->code->watches[watch].charged = 0;
}

static void sweep_path(struct charges *charges, uint32_t index)
{
    struct path *path = &charges->paths->all[index];
    for (uint32_t left = path->accesses; left; left &= left - 1)
        sweep_watch(charges, path_watch(index, __builtin_ctz(left)));
    path_sweep(path, charges->code);
}

void charges_retire_path(struct charges *charges, uint32_t path)
{
    sweep_path(charges, path);
    for (unsigned word = 0; word < WATCHES_PER_PATH; word++)
        *binding_of(charges, path_watch(path, word)) = 0;
}

void charges_sweep(struct charges *charges)
{
    for (uint32_t path = 0; path < charges->paths->count; path++)
        sweep_path(charges, path);
    for (uint32_t segment = 0; segment < charges->code->details.count; segment++) {
        for (unsigned access = 0; access < SEGMENT_MAX_ACCESSES; access++)
            sweep_watch(charges, site_watch(site_of(segment, access)));
        charges->code->details.items[segment].swept_runs += charges->code->states[segment].runs;
        charges->code->states[segment].runs = 0;
    }
}
