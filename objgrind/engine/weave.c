#include "objgrind/engine/weave.h"

#include "objgrind/engine/chunk_pool.h"
#include "objgrind/engine/lower_caches.h"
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
struct miss_batch {
    struct miss_batch *next;
    struct woven_piece *piece; /* If NULL, the lower caches are to be emptied */
    uint32_t core, count;
    struct miss misses[]; /* With room for what `descend` wants after them */
};

/* The batch that is gathering for one L2. */
struct open_batch {
    struct woven_piece *piece;
    uint32_t core;
    VECTOR(struct miss) misses;
};

struct weave {
    struct simulation *simulation;
    struct ordering ordering;
    struct cores cores;
    VECTOR(struct open_batch) open_batches;
    struct miss_batch *batches, **end_of_batches; /* Closed since a chunk was last given out */

    uint64_t calm_words, fed;
    struct woven_chunk *oldest, *newest; /* Of the list of those that are held */
    size_t held;

    /* Other threads use these. */
    _Alignas(64) struct chunk_pool pool;
    _Alignas(64) struct lower_caches lower;
};

struct weave *weave_new(struct simulation *simulation, const struct engine_options *options)
{
    struct weave *weave = sparse_alloc(sizeof(*weave));
    weave->simulation = simulation;
    weave->end_of_batches = &weave->batches;
    cores_init(&weave->cores, &options->machine, options->layout, take(simulation->first_level));
    lower_caches_init(&weave->lower, simulation, options->layout);
    return weave;
}

static void drop_second_piece(struct woven_chunk *chunk)
{
    struct woven_piece *piece = chunk->first.next;
    chunk->first.next = piece->next;
    vector_free(&piece->misses);
    vector_free(&piece->handovers);
    free(piece);
}

static void drop_first_batch(struct miss_batch **list)
{
    struct miss_batch *batch = *list;
    *list = batch->next;
    free(batch);
}

void weave_free(struct weave *weave)
{
    if (!weave)
        return;
    cores_deinit(&weave->cores);
    lower_caches_deinit(&weave->lower);
    ordering_deinit(&weave->ordering);
    vector_for_each (open, &weave->open_batches)
        vector_free(&open->misses);
    vector_free(&weave->open_batches);
    while (weave->batches)
        drop_first_batch(&weave->batches);
    for (struct woven_chunk *chunk = weave->oldest; weave->held--; chunk = chunk->next) {
        while (chunk->first.next)
            drop_second_piece(chunk);
    }
    chunk_pool_deinit(&weave->pool);
    sparse_free(weave, sizeof(*weave));
}

static struct miss_batch *add_batch(struct weave *weave, struct woven_piece *piece, uint32_t core,
                                    uint32_t count)
{
    size_t room = count + 1 + MISS_LOOKAHEAD;
    struct miss_batch *batch = xreallocarray(NULL, 1, sizeof(*batch) + room * sizeof(struct miss));
    *batch = (struct miss_batch){NULL, piece, core, count};
    *weave->end_of_batches = batch;
    weave->end_of_batches = &batch->next;
    return batch;
}

static void close_batch(struct weave *weave, struct open_batch *open)
{
    size_t count = open->misses.count;
    if (!count)
        return;
    struct miss_batch *batch = add_batch(weave, open->piece, open->core, count);
    memcpy(batch->misses, open->misses.items, count * sizeof(*batch->misses));
    batch->misses[count].word = NO_WORD;
    open->misses.count = 0;
}

static struct open_batch *batch_for(struct weave *weave, struct woven_piece *piece, uint32_t core)
{
    uint32_t number = core_l2(&weave->cores.layout, core);
    if (unlikely(number >= weave->open_batches.count))
        vector_resize(&weave->open_batches, number + 1);
    struct open_batch *open = &weave->open_batches.items[number];
    if (unlikely(open->piece != piece)) {
        close_batch(weave, open);
        open->piece = piece;
    }
    open->core = core;
    return open;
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
                          chunk->words, next.stint.from, next.stint.to};
    /* The thread's next slice, which has long left the host's nearer caches. */
    for (size_t i = 0; i < SLICE_WORDS; i += 8)
        __builtin_prefetch(slice.words + slice.to + i, 0, 2);
    struct open_batch *open = batch_for(weave, piece, slice.core);
    vector_reserve(&open->misses,
                   open->misses.count + MAX_MISSES_PER_WORD * (slice.to - slice.from));
    struct miss *misses = open->misses.items + open->misses.count;
    size_t count = cores_run(&weave->cores, &slice, misses, &piece->handovers) - misses;
    chunk->unsimulated_words -= slice.to - slice.from;
    open->misses.count += count;
    if (open->misses.count + count > DESCENT_CAPACITY)
        close_batch(weave, open);
    adapt_slices(weave, &slice);
    return true;
}

static void empty_caches(struct weave *weave)
{
    while (run_slice(weave, true)) {
    }
    vector_for_each (open, &weave->open_batches)
        close_batch(weave, open);
    cores_empty(&weave->cores);
    add_batch(weave, NULL, 0, 0);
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
    ordering_add_words(&weave->ordering, chunk->words, (struct stint){chunk->last, from, to});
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
    uint64_t *records = copy->records.items, *kept = records;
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
    vector_for_each (open, &weave->open_batches) {
        if (open->misses.count && open->piece->chunk == chunk)
            close_batch(weave, open);
    }
    chunk->batches = take(weave->batches);
    weave->end_of_batches = &weave->batches;
    weave->oldest = chunk->next;
    weave->held--;
    return chunk;
}

static void run_batch(struct weave *weave, struct miss_batch *batch)
{
    struct woven_piece *piece = batch->piece;
    if (!piece) {
        lower_caches_deinit(&weave->lower);
        return;
    }
    lower_caches_run(&weave->lower, batch->core, piece->chunk->chunk.words, batch->misses);
    vector_append(&piece->misses, batch->misses, batch->count);
}

void weave_finish(struct weave *weave, struct woven_chunk *chunk)
{
    for (; chunk->batches; drop_first_batch(&chunk->batches))
        run_batch(weave, chunk->batches);
    struct woven_piece *all = &chunk->first;
    for (; all->next; drop_second_piece(chunk)) {
        vector_append(&all->misses, all->next->misses.items, all->next->misses.count);
        vector_append(&all->handovers, all->next->handovers.items, all->next->handovers.count);
    }
    vector_reserve(&all->misses, all->misses.count + 1 + MISS_LOOKAHEAD);
    all->misses.items[all->misses.count].word = NO_WORD;
}

bool weave_inherited_page(const struct weave *weave, uint64_t address)
{
    return directory_page(&weave->cores.directory, address >> weave->cores.line_shift)
        ->is_inherited;
}
