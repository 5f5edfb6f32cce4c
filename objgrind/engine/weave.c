#include "objgrind/engine/weave.h"

#include <stdatomic.h>

#include "objgrind/engine/chunk_pool.h"
#include "objgrind/engine/ordering.h"

enum {
    /* The backlog may have this many turns of each thread, and these chunks beside them. */
    BACKLOG_TURNS = 3,
    SPARE_CHUNKS = 16,
    MOST_CHUNKS = 320,
    /* While no line is contended, slices grow to this part of the words since one last was. */
    CALM_RATIO = 128,
    LONGEST_SLICE_WORDS = 4096,
};

/* A thread's misses, from when they happen until their chunks are given out. */
struct strand {
    uint32_t core;
    uint32_t held_pieces;
    VECTOR(struct miss) misses;
    size_t given_misses;
    handover_list handovers;
    size_t given_handovers;
    VECTOR(uint64_t)
    accesses; /* Of the latest misses, which have yet to go below the first level */
};

/* Misses go down in batches. They keep their order in an L2, and are coarsely mixed below it. */
struct second_level {
    struct cache cache;
    uint32_t waiting_thread; /* The only one with misses on their way here */
};

struct weave {
    struct simulation *simulation;
    const struct engine_options *options;
    struct ordering ordering;
    struct cores cores;
    VECTOR(struct second_level) second_levels;
    VECTOR(struct cache) last_levels;
    VECTOR(struct strand) strands;

    uint64_t calm_words, fed;

    /* One list, from the oldest that has been given out to the newest that is held. */
    struct woven_chunk *lent, *oldest, *newest;
    size_t held, reclaimed;
    _Alignas(64) atomic_size_t released;
    struct chunk_pool pool;
    _Alignas(64) struct descent descent;
};

struct weave *weave_new(struct simulation *simulation, const struct engine_options *options)
{
    struct weave *weave = sparse_alloc(sizeof(*weave));
    weave->simulation = simulation;
    weave->options = options;
    cores_init(&weave->cores, &options->machine, options->layout, take(simulation->first_level));
    vector_push(&weave->second_levels, {simulation->lower[0], 0});
    vector_push(&weave->last_levels, simulation->lower[1]);
    memset(simulation->lower, 0, sizeof(simulation->lower));
    simulation->is_woven = true;
    return weave;
}

static void free_lower_levels(struct weave *weave)
{
    vector_for_each (level, &weave->second_levels)
        cache_deinit(&level->cache);
    vector_for_each (cache, &weave->last_levels)
        cache_deinit(cache);
    vector_free(&weave->second_levels);
    vector_free(&weave->last_levels);
}

static void empty_strand(struct strand *strand)
{
    vector_free(&strand->misses);
    vector_free(&strand->handovers);
    vector_free(&strand->accesses);
    strand->given_misses = strand->given_handovers = 0;
}

void weave_free(struct weave *weave)
{
    if (!weave)
        return;
    cores_deinit(&weave->cores);
    free_lower_levels(weave);
    ordering_deinit(&weave->ordering);
    vector_for_each (strand, &weave->strands)
        empty_strand(strand);
    vector_free(&weave->strands);
    chunk_pool_deinit(&weave->pool);
    sparse_free(weave, sizeof(*weave));
}

static struct second_level *second_level_of(struct weave *weave, uint32_t core)
{
    const struct cache_geometry *geometry = &weave->options->machine.caches[CACHE_L2];
    uint32_t number = core_l2(&weave->cores.layout, core);
    while (unlikely(weave->second_levels.count <= number)) {
        vector_push(&weave->second_levels, {.waiting_thread = 0});
        if (!geometry->bytes)
            continue;
        cache_init(&vector_last(&weave->second_levels)->cache, geometry);
        shadow_save_memory(&vector_last(&weave->second_levels)->cache.shadow);
    }
    return &weave->second_levels.items[number];
}

static struct cache *last_level_of(struct weave *weave, uint32_t core)
{
    uint32_t number = core_last_level(&weave->cores.layout, core);
    while (weave->last_levels.count <= number) {
        vector_push(&weave->last_levels, {.tags = NULL});
        cache_init(vector_last(&weave->last_levels), &weave->options->machine.caches[CACHE_LL]);
    }
    return &weave->last_levels.items[number];
}

/* A hit on a stale copy is a coherence miss. */
static outcome_t distrust(outcome_t outcome, enum stale_copies stale, bool has_l2)
{
    if (has_l2 && outcome_class(outcome, 1) == NO_MISS) {
        if (!(stale & STALE_IN_L2))
            return outcome;
        outcome |= MISS_COHERENCE << OUTCOME_LEVEL_BITS;
    }
    if (stale & STALE_IN_LAST_LEVEL && outcome_class(outcome, 2) == NO_MISS)
        outcome |= MISS_COHERENCE << 2 * OUTCOME_LEVEL_BITS;
    return outcome;
}

static void descend_batch(struct weave *weave, struct strand *strand, struct miss *misses,
                          const uint64_t *accesses, size_t count)
{
    struct descent *descent = &weave->descent;
    uint64_t all_words = 0;
    for (size_t i = 0; i < count; i++) {
        all_words |= descent->accesses[i] = accesses[i];
        descent->outcomes[i] = misses[i].outcome;
        descent->pending[i] = i;
    }
    descent->pending_count = count;
    if (word_is_fetch(all_words))
        blame_instructions(weave->simulation, descent, strand->misses.items + strand->given_misses,
                           misses, count);
    struct cache *second = &second_level_of(weave, strand->core)->cache;
    if (second->tags)
        cache_run(second, 1, descent);
    cache_run(last_level_of(weave, strand->core), 2, descent);
    for (size_t i = 0; i < count; i++) {
        misses[i].outcome = descent->outcomes[i];
        if (unlikely(misses[i].part) && !word_is_fetch(accesses[i]))
            misses[i].outcome = distrust(misses[i].outcome, misses[i].part, second->tags);
    }
}

static void descend(struct weave *weave, struct strand *strand)
{
    size_t count = strand->accesses.count, first = strand->misses.count - count;
    for (size_t done = 0; done < count; done += DESCENT_CAPACITY)
        descend_batch(weave, strand, strand->misses.items + first + done,
                      strand->accesses.items + done, min(count - done, DESCENT_CAPACITY));
    strand->accesses.count = 0;
}

static void queue_descent(struct weave *weave, const struct slice *slice, size_t count)
{
    struct strand *strand = &weave->strands.items[slice->thread];
    struct second_level *level = second_level_of(weave, slice->core);
    if (level->waiting_thread != slice->thread)
        descend(weave, &weave->strands.items[level->waiting_thread]);
    level->waiting_thread = slice->thread;
    if (strand->accesses.count + count > DESCENT_CAPACITY)
        descend(weave, strand);
    strand->core = slice->core;
    vector_reserve(&strand->accesses, strand->accesses.count + count);
    uint64_t *accesses = strand->accesses.items + strand->accesses.count;
    const struct miss *misses = strand->misses.items + strand->misses.count;
    for (size_t i = 0; i < count; i++)
        accesses[i] = slice->words[misses[i].word];
    strand->accesses.count += count;
    strand->misses.count += count;
}

/* Each line that a core misses soon after losing it makes them shorter again. */
static void adapt_slices(struct weave *weave, const struct slice *slice)
{
    uint64_t calm = min(weave->calm_words + slice->to - slice->from,
                        (uint64_t)CALM_RATIO * LONGEST_SLICE_WORDS);
    weave->calm_words = calm >> 2 * min(weave->cores.first_level_losses, 16);
    weave->cores.first_level_losses = 0;
    if (weave->cores.layout.threads_per_core == 1)
        weave->ordering.agenda.slice_words = weave->calm_words / CALM_RATIO;
}

static bool run_slice(struct weave *weave, bool presses_on)
{
    struct agenda_slice next;
    if (!agenda_next(&weave->ordering.agenda, presses_on, &next))
        return false;
    struct woven_chunk *chunk = next.stint.chunk;
    uint32_t siblings = weave->cores.layout.threads_per_core;
    struct slice slice = {next.thread, siblings == 1 ? next.seat : next.seat / siblings,
                          chunk->buffer.words, next.stint.from, next.stint.to};
    /* The thread's next slice, which has long left the host's nearer caches. */
    for (size_t i = 0; i < SLICE_WORDS; i += 8)
        __builtin_prefetch(slice.words + slice.to + i, 0, 2);
    struct strand *strand = &weave->strands.items[slice.thread];
    vector_reserve(&strand->misses,
                   strand->misses.count + MAX_MISSES_PER_WORD * (slice.to - slice.from));
    struct miss *misses = strand->misses.items + strand->misses.count;
    size_t handovers = strand->handovers.count;
    size_t count = cores_run(&weave->cores, &slice, misses, &strand->handovers) - misses;
    chunk->unsimulated_words -= slice.to - slice.from;
    if (count) {
        chunk->pieces.items[next.stint.piece].misses += count;
        chunk->pieces.items[next.stint.piece].handovers += strand->handovers.count - handovers;
        queue_descent(weave, &slice, count);
    }
    adapt_slices(weave, &slice);
    return true;
}

static void empty_caches(struct weave *weave)
{
    while (run_slice(weave, true)) {
    }
    vector_for_each (strand, &weave->strands)
        descend(weave, strand);
    cores_empty(&weave->cores);
    free_lower_levels(weave);
}

static void add_words(struct weave *weave, struct woven_chunk *chunk, size_t from, size_t to)
{
    if (from == to || !weave->simulation->simulating)
        return;
    uint32_t thread = weave->ordering.running;
    if (!chunk->pieces.count || vector_last(&chunk->pieces)->thread != thread) {
        vector_push(&chunk->pieces, {.thread = thread});
        vector_resize(&weave->strands, max(weave->strands.count, thread + 1));
        weave->strands.items[thread].held_pieces++;
    }
    chunk->unsimulated_words += to - from;
    ordering_add_words(&weave->ordering, chunk->buffer.words,
                       (struct stint){chunk, chunk->pieces.count - 1, from, to});
}

void weave_release(void *weave)
{
    ((struct weave *)weave)->released++;
}

struct woven_chunk *weave_copy(struct weave *weave, const struct chunk *chunk)
{
    return chunk_pool_copy(&weave->pool, chunk);
}

static void hold(struct weave *weave, struct woven_chunk *copy)
{
    for (size_t released = weave->released; weave->reclaimed < released; weave->reclaimed++) {
        struct woven_chunk *chunk = weave->lent;
        weave->lent = chunk->next;
        chunk_pool_give_back(&weave->pool, chunk);
    }
    copy->serial = ++weave->fed;
    *(weave->lent ? &weave->newest->next : &weave->lent) = copy;
    weave->oldest = weave->held++ ? weave->oldest : copy;
    weave->newest = copy;
}

/* Each would end a stretch of the ledger's. */
static void drop_sync_records(struct woven_chunk *copy)
{
    uint64_t *records = copy->buffer.records, *kept = records;
    for (size_t at = 0, words; at < copy->chunk.record_words; at += words) {
        const struct record *record = (const struct record *)(records + at);
        words = 1 + record->payload_words;
        if (record->kind != RECORD_SYNC)
            kept = (uint64_t *)memmove(kept, record, words * sizeof(*kept)) + words;
    }
    copy->chunk.record_words = kept - records;
}

void weave_feed(struct weave *weave, struct woven_chunk *copy)
{
    struct simulation *simulation = weave->simulation;
    const struct chunk *chunk = &copy->chunk;
    size_t done = 0;
    hold(weave, copy);
    for (const struct record *record = NULL; (record = chunk_next_record(chunk, record));) {
        if (record->kind == RECORD_SEGMENT)
            segment_store_add(simulation->segments, (const struct segment *)record->payload);
        if (record->kind != RECORD_CONTROL && !ordering_wants(record))
            continue;
        add_words(weave, copy, done, record->position);
        done = record->position;
        ordering_add_record(&weave->ordering, record);
        if (record->kind != RECORD_CONTROL)
            continue;
        if (record->payload[0] == CONTROL_START_SIMULATING && !simulation->simulating)
            empty_caches(weave);
        simulation->simulating = simulating_after(record->payload[0], simulation->simulating);
    }
    add_words(weave, copy, done, chunk->word_count);
    drop_sync_records(copy);
}

#define move_front(to, from, taken, wanted)                                                        \
    do {                                                                                           \
        vector_reserve(to, (to)->count + (wanted));                                                \
        if (wanted)                                                                                \
            memcpy((to)->items + (to)->count, (from)->items + *(taken),                            \
                   (wanted) * sizeof(*(to)->items));                                               \
        (to)->count += (wanted);                                                                   \
        if ((*(taken) += (wanted)) > (from)->count / 2)                                            \
            vector_drop_front(from, taken);                                                        \
    } while (0)

static void gather_misses(struct weave *weave, struct woven_chunk *chunk)
{
    vector_for_each (piece, &chunk->pieces) {
        struct strand *strand = &weave->strands.items[piece->thread];
        if (strand->given_misses + piece->misses + strand->accesses.count > strand->misses.count)
            descend(weave, strand);
        move_front(&chunk->misses, &strand->misses, &strand->given_misses, piece->misses);
        move_front(&chunk->handovers, &strand->handovers, &strand->given_handovers,
                   piece->handovers);
        if (!--strand->held_pieces && weave->ordering.running != piece->thread)
            empty_strand(strand);
    }
    vector_push(&chunk->misses, {.word = NO_WORD});
}

static bool is_overdue(const struct weave *weave)
{
    unsigned threads = 1 + weave->ordering.further_threads;
    return weave->held >
           min(SPARE_CHUNKS + BACKLOG_TURNS * threads * turn_chunks(threads), MOST_CHUNKS);
}

const struct woven_chunk *weave_next(struct weave *weave, bool flush)
{
    if (!weave->held)
        return NULL;
    struct woven_chunk *chunk = weave->oldest;
    bool presses_on = flush || is_overdue(weave);
    while (chunk->unsimulated_words) {
        if (!presses_on && !ordering_can_go_on(&weave->ordering))
            return NULL;
        while (chunk->unsimulated_words && run_slice(weave, presses_on)) {
        }
    }
    gather_misses(weave, chunk);
    weave->oldest = chunk->next;
    weave->held--;
    return chunk;
}

bool weave_inherited_page(const struct weave *weave, uint64_t address)
{
    return directory_page(&weave->cores.directory, address >> weave->cores.line_shift)
        ->is_inherited;
}
