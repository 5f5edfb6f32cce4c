#include "objgrind/engine/detail.h"

enum {
    PROBE_WORDS = 32 /* What making and exporting a probe costs, in words looked at */
};

static struct detail *detail_new(struct ledger *ledger, const struct engine_options *options)
{
    struct detail *detail = xcalloc(1, sizeof(*detail));
    detail->is_exact = options->detail;
    detail->ledger = ledger;
    detail->space = &ledger->space;
    detail->simulating = ledger->simulating;
    for (unsigned level = 0; level < OUTCOME_LEVELS; level++)
        plain_cache_init(&detail->caches[level], &options->machine.caches[CACHE_D1 + level]);
    detail->last_misses = xcalloc(detail->caches[0].sets, sizeof(*detail->last_misses));
    detail_empty_caches(detail);
    return detail;
}

static void *start_exact(struct ledger *ledger, const struct engine_options *options)
{
    return options->detail ? detail_new(ledger, options) : NULL;
}

static void *start_bursts(struct ledger *ledger, const struct engine_options *options)
{
    return options->detail ? NULL : detail_new(ledger, options);
}

static void free_counts(struct detail_counts *counts)
{
    vector_free(&counts->probes);
    vector_free(&counts->field_counts);
    vector_free(&counts->evictions);
    index_map_deinit(&counts->probe_numbers);
    index_map_deinit(&counts->field_numbers);
    index_map_deinit(&counts->eviction_numbers);
    arena_deinit(&counts->arena);
    *counts = (struct detail_counts){0};
}

void detail_free(void *state)
{
    struct detail *detail = state;
    free_counts(&detail->counts);
    for (unsigned level = 0; level < OUTCOME_LEVELS; level++)
        plain_cache_deinit(&detail->caches[level]);
    free(detail->last_misses);
    vector_for_each (type, &detail->types)
        vector_free(&type->fields);
    vector_free(&detail->types);
    index_map_deinit(&detail->type_numbers);
    arena_deinit(&detail->arena);
    free(detail);
}

static void zero(void *state)
{
    struct detail *detail = state;
    free_counts(&detail->counts);
    const struct plain_cache *first = &detail->caches[0];
    for (size_t slot = 0; slot < (size_t)first->sets * first->ways; slot++)
        first->contents[slot].fetcher = NO_INDEX;
    detail->bursts = (struct bursts){0};
}

uint32_t detail_add_probe(struct detail *detail, uint32_t site, const struct seen_access *access)
{
    uint64_t address = data_address(access->word);
    return vector_push(&detail->counts.probes,
                       {.site = site,
                        .object = access->object,
                        .type = detail_type_of(detail, access->object),
                        .bytes = data_last_address(access->word) - address + 1,
                        .last_address = address,
                        .last_fields = NO_INDEX});
}

/* Valgrind unrolls loops, so one instruction may have many sites. They share a probe. */
static uint32_t find_probe(struct detail *detail, uint32_t site, const struct seen_access *access)
{
    struct detail_counts *counts = &detail->counts;
    struct code_place place = code_place_of_site(&detail->ledger->code, site);
    uint64_t key = hash_mix(hash_mix(key_pair(place.module, access->object), 0), place.address);
    uint32_t number = index_map_intern(&counts->probe_numbers, key + data_is_write(access->word),
                                       counts->probes.count);
    if (number < counts->probes.count)
        return number;
    detail->bursts.spent += PROBE_WORDS;
    return detail_add_probe(detail, site, access);
}

static uint32_t probe_for(struct detail *detail, uint32_t site, const struct seen_access *access)
{
    struct recent_probe *recent = &detail->counts.recent[site % ARRAY_SIZE(detail->counts.recent)];
    uint64_t key = key_pair(access->object, site);
    if (unlikely(recent->key != key))
        *recent = (struct recent_probe){key, find_probe(detail, site, access)};
    return recent->probe;
}

/* A majority vote: a step that most accesses take is the one left standing. */
static void vote_on_stride(struct probe *probe, uint64_t address)
{
    uint64_t step = llabs((int64_t)(address - probe->last_address));
    probe->last_address = address;
    /* Without branches, which irregular accesses would mispredict. */
    probe->stride ^= (probe->stride ^ step) & -(uint64_t)!probe->stride_votes;
    probe->stride_votes += 2 * (uint64_t)(step == probe->stride) - 1;
}

static void take_access(struct detail *detail, uint32_t site, struct seen_access access,
                        bool collecting)
{
    uint64_t address = data_address(access.word);
    access.object = object_map_owner(&detail->space->map, address);
    access.probe = collecting ? probe_for(detail, site, &access) : NO_INDEX;
    if (collecting) {
        struct probe *probe = &detail->counts.probes.items[access.probe];
        detail_count_fields(detail, &access);
        count_access(&probe->seen, &access);
        vote_on_stride(probe, address);
    }
    detail_follow_lines(detail, &access);
}

NEVER_INLINE static void take_runs(void *state, const struct observed_runs *runs)
{
    struct detail *detail = state;
    memset(detail->blocks, 0, sizeof(detail->blocks));
    const struct miss *miss = runs->misses;
    size_t word = runs->from;
    while (word < runs->to && (detail->is_exact || bursts_under_way(&detail->bursts))) {
        uint64_t fetch = runs->words[word];
        if (!detail->is_exact)
            bursts_note_run(&detail->bursts, fetch);
        for (; miss < runs->misses_end && miss->word == word; miss++)
            detail_follow_fetch(detail, fetch, miss);
        word++;
        for (unsigned i = 0; i < fetch_accesses(fetch); i++, word++) {
            struct seen_access access = {.word = runs->words[word]};
            if (miss < runs->misses_end && miss->word == word)
                access.outcome = miss++->outcome;
            take_access(detail, site_of(fetch_segment(fetch), i), access, runs->collecting);
        }
    }
}

static void observe_bursts(void *state, const struct observed_runs *runs)
{
    struct detail *detail = state;
    if (!bursts_under_way(&detail->bursts)) {
        if (!bursts_begin(&detail->bursts, runs))
            return;
        detail_empty_caches(detail);
    }
    take_runs(detail, runs);
}

static void follow_record(void *state, const struct record *record)
{
    struct detail *detail = state;
    if (record->kind != RECORD_CONTROL)
        return;
    if (detail->ledger->simulating && !detail->simulating)
        detail_empty_caches(detail);
    detail->simulating = detail->ledger->simulating;
}

const struct collector detail_collector = {
    .start = start_exact,
    .observe = take_runs,
    .record = follow_record,
    .zero = zero,
    .export = detail_export,
    .free = detail_free,
};

/* It takes no records: a program with many small blocks has about as many of them as stretches. */
const struct collector burst_collector = {
    .start = start_bursts,
    .observe = observe_bursts,
    .zero = zero,
    .export = detail_export,
    .free = detail_free,
};
