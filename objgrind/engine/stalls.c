/*
 * A default run looks only at bursts of L1's misses, which stand for all accesses in the TLBs too.
 * What the bursts saw of an instruction and object is scaled by that pair's exact misses. They
 * are timed by counting misses, so every run of a program has the same ones.
 */
#include "objgrind/engine/stalls.h"

#include "objgrind/engine/delays.h"
#include "objgrind/engine/ledger.h"

enum {
    BURST_MISSES = 384,
    WARMING_MISSES = 128, /* Before a burst: enough to refill the first TLB */
    /* Bursts start with no gaps, and thin out: a gap is at most this fraction of the run so far. */
    GAPS_IN_RUN = 32,
    LONGEST_GAP = 96 * 1024,
};

enum phase {
    SKIPPING,
    WARMING,
    COUNTING
};

struct stalls {
    struct ledger *ledger;
    bool is_exact;
    enum phase phase;
    uint64_t left;   /* Misses until the next phase */
    uint64_t passed; /* Misses until the end of this burst */
    uint64_t weight; /* Of a delay that is counted: BURST_MISSES times as many as it stands for */
    struct tally tally; /* Keys: object, kind of delay, site */
    struct delay_finder finder;
};

static void start_counting(struct stalls *stalls)
{
    tally_init(&stalls->tally);
    stalls->phase = COUNTING;
    stalls->left = stalls->passed = stalls->weight = BURST_MISSES;
}

static void *start(struct ledger *ledger, const struct engine_options *options)
{
    if (options->model == MODEL_CACHEGRIND || options->tracing == TRACE_ONLY)
        return NULL;
    struct stalls *stalls = sparse_alloc(sizeof(*stalls));
    stalls->ledger = ledger;
    stalls->is_exact = options->detail;
    delay_finder_init(&stalls->finder, &options->machine, ledger->code.segments);
    start_counting(stalls);
    return stalls;
}

static void count_delays(struct stalls *stalls, const uint64_t *words)
{
    struct object_map *map = &stalls->ledger->space.map;
    const struct delay *delays = stalls->finder.delays;
    for (const struct delay *delay = delays; delay < delays + stalls->finder.count; delay++) {
        uint32_t object = object_map_owner(map, data_address(words[delay->word]));
        size_t run = fetch_before(words, delay->word);
        uint32_t site = site_of(fetch_segment(words[run]), delay->word - run - 1);
        /* A page has one first walk, whenever a burst comes upon it. */
        tally_add(&stalls->tally, charge_key(object, delay->kind, site),
                  delay->kind == DELAY_FIRST_WALK ? BURST_MISSES : stalls->weight);
    }
}

static void next_phase(struct stalls *stalls)
{
    stalls->phase = stalls->phase == COUNTING ? SKIPPING : stalls->phase + 1;
    if (stalls->phase == SKIPPING) {
        /* The jitter keeps bursts from falling into step with a loop nest. */
        uint64_t gap = min(stalls->passed / GAPS_IN_RUN, LONGEST_GAP);
        stalls->left = gap < BURST_MISSES ? 0 : gap / 2 + (hash_mix(0, stalls->passed) >> 32) % gap;
        stalls->weight = BURST_MISSES + (stalls->left ? gap + WARMING_MISSES : 0);
        stalls->passed += stalls->weight;
        if (!stalls->left)
            stalls->phase = WARMING;
    } else {
        stalls->left = stalls->phase == WARMING ? WARMING_MISSES : BURST_MISSES;
    }
}

NEVER_INLINE static void take_bursts(struct stalls *stalls, const struct observed_runs *runs)
{
    for (const struct miss *miss = runs->misses; miss < runs->misses_end;) {
        while (!stalls->left)
            next_phase(stalls);
        size_t count = min(stalls->left, (size_t)(runs->misses_end - miss));
        stalls->finder.count = 0;
        if (stalls->phase != SKIPPING)
            delays_of_misses(&stalls->finder, runs->words, miss, miss + count, true);
        if (stalls->phase == COUNTING)
            count_delays(stalls, runs->words);
        stalls->left -= count;
        miss += count;
    }
}

NEVER_INLINE static void take_all(struct stalls *stalls, const struct observed_runs *runs)
{
    stalls->finder.count = 0;
    delays_of_words(&stalls->finder, runs->words, runs->from, runs->to);
    delays_of_misses(&stalls->finder, runs->words, runs->misses, runs->misses_end, false);
    if (runs->collecting)
        count_delays(stalls, runs->words);
}

static void observe(void *state, const struct observed_runs *runs)
{
    struct stalls *stalls = state;
    size_t misses = runs->misses_end - runs->misses;
    if (stalls->is_exact)
        take_all(stalls, runs);
    else if (likely(stalls->phase == SKIPPING && misses <= stalls->left))
        stalls->left -= runs->collecting ? misses : 0;
    else if (runs->collecting)
        take_bursts(stalls, runs);
}

static void zero(void *state)
{
    struct stalls *stalls = state;
    tally_deinit(&stalls->tally);
    start_counting(stalls);
}

struct seen_rows {
    VECTOR(struct seen_delays) rows;
    struct index_map by_instruction_and_object;
    struct seen_delays all;
};

static void gather(struct stalls *stalls, struct catalogue *catalogue, struct seen_rows *seen)
{
    const struct code *code = &stalls->ledger->code;
    tally_flush(&stalls->tally);
    vector_for_each (row, &stalls->tally.rows) {
        struct code_place place = code_place_of_site(code, row->key % (1U << SITE_BITS));
        uint64_t key = key_pair(catalogue_find_instruction(catalogue, place.module, place.address),
                                catalogue_object(catalogue, row->key >> KEY_OBJECT_SHIFT));
        uint32_t index = index_map_intern(&seen->by_instruction_and_object, key, seen->rows.count);
        if (index == seen->rows.count)
            vector_push(&seen->rows, (struct seen_delays){0});
        unsigned kind = (row->key >> SITE_BITS) % (1 << OUTCOME_BITS);
        seen->rows.items[index].of[kind] += row->count;
        seen->all.of[kind] += kind == DELAY_FIRST_WALK ? 0 : row->count;
    }
}

static uint64_t sum_of(const uint64_t *values, size_t count)
{
    uint64_t sum = 0;
    while (count--)
        sum += values[count];
    return sum;
}

static uint64_t scale(uint64_t value, uint64_t by, uint64_t over)
{
    return over ? ((unsigned __int128)value * by + over / 2) / over : 0;
}

/* Shares misses out among the patterns, as `seen` has them. False if it has none. */
static bool share_out(uint64_t misses, const uint64_t *seen, uint64_t *counts)
{
    uint64_t whole = sum_of(seen, PATTERN_COUNT);
    for (unsigned pattern = 0; pattern < PATTERN_COUNT; pattern++)
        counts[pattern] = scale(sum_of(seen, pattern + 1), misses, whole) - sum_of(counts, pattern);
    return whole;
}

void estimate_miss_delays(const struct machine *machine, const struct costs *costs,
                          const struct seen_delays *own, const struct seen_delays *all,
                          uint64_t *counts)
{
    uint64_t any_supplier[PATTERN_COUNT] = {0}, further = 0;
    for (unsigned kind = 0; kind < MISS_DELAYS; kind++)
        any_supplier[kind % PATTERN_COUNT] += own->of[kind];
    for (size_t supplier = SUPPLIER_COUNT; supplier--;) {
        bool has_l2 = machine->caches[CACHE_L2].bytes;
        uint64_t missed =
            costs_data_misses(costs, supplier == SUPPLIER_LL && !has_l2 ? 0 : supplier);
        uint64_t misses = missed - min(further, missed), first = supplier * PATTERN_COUNT;
        further += misses;
        if (misses && !share_out(misses, own->of + first, counts + first) &&
            !share_out(misses, any_supplier, counts + first) &&
            !share_out(misses, all->of + first, counts + first))
            counts[first + PATTERN_IRREGULAR] = misses;
    }
}

static void estimate_translations(const struct costs *costs, const struct seen_delays *own,
                                  const struct seen_delays *all, uint64_t *counts)
{
    const struct seen_delays *like = sum_of(own->of, MISS_DELAYS) ? own : all;
    uint64_t misses = costs_data_misses(costs, 0), seen = sum_of(like->of, MISS_DELAYS);
    counts[DELAY_SECOND_TLB] = scale(like->of[DELAY_SECOND_TLB], misses, seen);
    counts[DELAY_WALK] = scale(like->of[DELAY_WALK], misses, seen);
    counts[DELAY_FIRST_WALK] = own->of[DELAY_FIRST_WALK] / BURST_MISSES;
}

static void add_stalls(const struct stalls *stalls, const struct seen_rows *seen,
                       struct profile *profile, struct profile_cost *row)
{
    static const struct seen_delays nothing;
    const struct machine *machine = stalls->finder.machine;
    uint32_t index =
        index_map_get(&seen->by_instruction_and_object, key_pair(row->instruction, row->object));
    const struct seen_delays *own = index == NO_INDEX ? &nothing : &seen->rows.items[index];
    if (index == NO_INDEX && !(profile->packed_counts.items[row->counts] &
                               (event_bit(EVENT_D1MR) | event_bit(EVENT_D1MW))))
        return;
    struct costs costs = {0};
    profile_add_counts(profile, row->counts, &costs);
    uint64_t counts[DELAY_KINDS] = {0};
    if (stalls->is_exact) {
        for (unsigned kind = 0; kind < DELAY_KINDS; kind++)
            counts[kind] = own->of[kind] / BURST_MISSES;
    } else {
        estimate_miss_delays(machine, &costs, own, &seen->all, counts);
        estimate_translations(&costs, own, &seen->all, counts);
    }
    costs_add_delays(&costs, machine, counts);
    row->counts = profile_store_counts(profile, &costs);
}

static void export_stalls(void *state, struct catalogue *catalogue)
{
    struct stalls *stalls = state;
    struct profile *profile = catalogue->profile;
    profile->events |= stall_events();
    if (!stalls->finder.machine->caches[CACHE_L2].bytes)
        profile->events &= ~event_bit(EVENT_D2PREF);
    profile->has_exact_stalls = stalls->is_exact;
    struct seen_rows seen = {0};
    gather(stalls, catalogue, &seen);
    vector_for_each (row, &profile->costs) {
        if (row->object != NO_INDEX)
            add_stalls(stalls, &seen, profile, row);
    }
    vector_free(&seen.rows);
    index_map_deinit(&seen.by_instruction_and_object);
}

static void free_stalls(void *state)
{
    struct stalls *stalls = state;
    tally_deinit(&stalls->tally);
    delay_finder_deinit(&stalls->finder);
    sparse_free(stalls, sizeof(*stalls));
}

const struct collector stall_collector = {
    .start = start,
    .observe = observe,
    .zero = zero,
    .export = export_stalls,
    .free = free_stalls,
};
