#include "objgrind/engine/weave.h"

#include "objgrind/engine/chunk_pool.h"
#include "objgrind/engine/ordering.h"

enum {
    /* The backlog may have this many turns of each thread, and these chunks beside them. */
    BACKLOG_TURNS = 3,
    SPARE_CHUNKS = 16,
    /* While no line is contended, slices grow to this part of the words since one last was. */
    CALM_RATIO = 128,
    LONGEST_SLICE_WORDS = 4096,
};

/* Misses go down in batches. They keep their order in an L2, and are coarsely mixed below it. */
struct second_level {
    struct cache cache;
    struct woven_piece *waiting; /* The only one with misses on their way here, if any */
    uint32_t core;
    size_t first_miss;
};

struct weave {
    struct simulation *simulation;
    const struct engine_options *options;
    struct ordering ordering;
    struct cores cores;
    VECTOR(struct second_level) second_levels;
    VECTOR(struct cache) last_levels;

    uint64_t calm_words, fed;
    struct woven_chunk *oldest, *newest; /* Of the list of those that are held */
    size_t held;
    _Alignas(64) struct chunk_pool pool;
};

struct weave *weave_new(struct simulation *simulation, const struct engine_options *options)
{
    struct weave *weave = sparse_alloc(sizeof(*weave));
    weave->simulation = simulation;
    weave->options = options;
    cores_init(&weave->cores, &options->machine, options->layout, take(simulation->first_level));
    vector_push(&weave->second_levels, {.cache = simulation->lower[0]});
    vector_push(&weave->last_levels, simulation->lower[1]);
    memset(simulation->lower, 0, sizeof(simulation->lower));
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

static void drop_second_piece(struct woven_chunk *chunk)
{
    struct woven_piece *piece = chunk->first.next;
    chunk->first.next = piece->next;
    vector_free(&piece->misses);
    vector_free(&piece->handovers);
    free(piece);
}

void weave_free(struct weave *weave)
{
    if (!weave)
        return;
    cores_deinit(&weave->cores);
    free_lower_levels(weave);
    ordering_deinit(&weave->ordering);
    for (struct woven_chunk *chunk = weave->oldest; weave->held--; chunk = chunk->next) {
        while (chunk->first.next)
            drop_second_piece(chunk);
    }
    chunk_pool_deinit(&weave->pool);
    sparse_free(weave, sizeof(*weave));
}

static struct second_level *second_level_of(struct weave *weave, uint32_t core)
{
    const struct cache_geometry *geometry = &weave->options->machine.caches[CACHE_L2];
    uint32_t number = core_l2(&weave->cores.layout, core);
    while (unlikely(weave->second_levels.count <= number)) {
        vector_push(&weave->second_levels, {.waiting = NULL});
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

/* Leaves room for so many more, and for the end of the list. */
static struct miss *end_of_misses(struct woven_piece *piece, size_t more)
{
    vector_reserve(&piece->misses, piece->misses.count + more + 1 + MISS_LOOKAHEAD);
    return piece->misses.items + piece->misses.count;
}

static void finish_descent(struct weave *weave, struct second_level *level)
{
    struct woven_piece *piece = take(level->waiting);
    if (!piece)
        return;
    struct miss *end = end_of_misses(piece, 0);
    struct miss *first = piece->misses.items + level->first_miss;
    const struct descent_route route = {piece->chunk->chunk.words,
                                        piece->misses.items,
                                        {&level->cache, last_level_of(weave, level->core)}};
    end->word = NO_WORD;
    for (struct miss *next = first; next < end;)
        next = descend(weave->simulation, &route, next, NO_WORD);
    for (struct miss *miss = first; piece->handovers.count && miss < end; miss++) {
        if (miss->part && !word_is_fetch(route.words[miss->word]))
            miss->outcome = distrust(miss->outcome, miss->part, level->cache.tags);
    }
}

/* Adds the slice's misses, which lie at the end of its piece's. */
static void queue_descent(struct weave *weave, struct woven_piece *piece, uint32_t core,
                          size_t count)
{
    struct second_level *level = second_level_of(weave, core);
    if (level->waiting != piece) {
        finish_descent(weave, level);
        level->waiting = piece;
        level->core = core;
        level->first_miss = piece->misses.count;
    }
    piece->misses.count += count;
    if (piece->misses.count - level->first_miss + count > DESCENT_CAPACITY)
        finish_descent(weave, level);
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
    struct woven_piece *piece = next.stint.piece;
    struct woven_chunk *chunk = piece->chunk;
    uint32_t siblings = weave->cores.layout.threads_per_core;
    struct slice slice = {next.thread, siblings == 1 ? next.seat : next.seat / siblings,
                          chunk->buffer.words, next.stint.from, next.stint.to};
    /* The thread's next slice, which has long left the host's nearer caches. */
    for (size_t i = 0; i < SLICE_WORDS; i += 8)
        __builtin_prefetch(slice.words + slice.to + i, 0, 2);
    struct miss *misses = end_of_misses(piece, MAX_MISSES_PER_WORD * (slice.to - slice.from));
    size_t count = cores_run(&weave->cores, &slice, misses, &piece->handovers) - misses;
    chunk->unsimulated_words -= slice.to - slice.from;
    if (count)
        queue_descent(weave, piece, slice.core, count);
    adapt_slices(weave, &slice);
    return true;
}

static void empty_caches(struct weave *weave)
{
    while (run_slice(weave, true)) {
    }
    vector_for_each (level, &weave->second_levels)
        finish_descent(weave, level);
    cores_empty(&weave->cores);
    free_lower_levels(weave);
}

static NEVER_INLINE void begin_piece(struct woven_chunk *chunk, uint32_t thread)
{
    if (chunk->last_thread == NO_INDEX)
        chunk->last = &chunk->first;
    else
        chunk->last = chunk->last->next = xcalloc(1, sizeof(*chunk->last));
    chunk->last->chunk = chunk;
    chunk->last_thread = thread;
}

static inline void add_words(struct weave *weave, struct woven_chunk *chunk, size_t from, size_t to)
{
    if (from == to || !weave->simulation->simulating)
        return;
    if (unlikely(chunk->last_thread != weave->ordering.running))
        begin_piece(chunk, weave->ordering.running);
    chunk->unsimulated_words += to - from;
    ordering_add_words(&weave->ordering, chunk->buffer.words,
                       (struct stint){chunk->last, from, to});
}

void weave_release(struct weave *weave, struct woven_chunk *chunk)
{
    chunk_pool_give_back(&weave->pool, chunk);
}

struct woven_chunk *weave_copy(struct weave *weave, const struct chunk *chunk)
{
    return chunk_pool_copy(&weave->pool, chunk);
}

static void hold(struct weave *weave, struct woven_chunk *copy)
{
    copy->serial = ++weave->fed;
    copy->last_thread = NO_INDEX;
    *(weave->held++ ? &weave->newest->next : &weave->oldest) = copy;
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

static void join_pieces(struct weave *weave, struct woven_chunk *chunk)
{
    vector_for_each (level, &weave->second_levels) {
        if (level->waiting && level->waiting->chunk == chunk)
            finish_descent(weave, level);
    }
    struct woven_piece *all = &chunk->first;
    for (; all->next; drop_second_piece(chunk)) {
        vector_append(&all->misses, all->next->misses.items, all->next->misses.count);
        vector_append(&all->handovers, all->next->handovers.items, all->next->handovers.count);
    }
    end_of_misses(all, 0)->word = NO_WORD;
}

size_t weave_round_chunks(const struct weave *weave)
{
    size_t threads = 1 + weave->ordering.further_threads;
    return threads * turn_chunks(threads);
}

static bool is_overdue(const struct weave *weave)
{
    return weave->held >
           min(SPARE_CHUNKS + BACKLOG_TURNS * weave_round_chunks(weave), WEAVE_MOST_CHUNKS);
}

struct woven_chunk *weave_next(struct weave *weave, bool flush)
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
    join_pieces(weave, chunk);
    weave->oldest = chunk->next;
    weave->held--;
    return chunk;
}

bool weave_inherited_page(const struct weave *weave, uint64_t address)
{
    return directory_page(&weave->cores.directory, address >> weave->cores.line_shift)
        ->is_inherited;
}
