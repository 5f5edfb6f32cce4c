#include "objgrind/engine/chunk_pool.h"

#include "objgrind/base/streaming.h"

enum {
    SLAB_BYTES = 4 << 20,
    SLAB_CHUNKS = SLAB_BYTES / sizeof(struct woven_chunk),
    AHEAD_WORDS = 512,
};

void chunk_pool_deinit(struct chunk_pool *pool)
{
    vector_for_each (slab, &pool->slabs) {
        for (struct woven_chunk *chunk = *slab; chunk < *slab + SLAB_CHUNKS; chunk++) {
            vector_free(&chunk->records);
            vector_free(&chunk->first.misses);
            vector_free(&chunk->first.handovers);
        }
        sparse_free(*slab, SLAB_BYTES);
    }
    vector_free(&pool->slabs);
}

static void add_slab(struct chunk_pool *pool)
{
    pool->unused = sparse_alloc(SLAB_BYTES);
    sparse_use_huge_pages(pool->unused, SLAB_BYTES);
    vector_push(&pool->slabs, pool->unused);
    for (size_t i = 0; i + 1 < SLAB_CHUNKS; i++)
        pool->unused[i].next = &pool->unused[i + 1];
}

/* Another core will read them, and not soon. Two halves at once take a sixth less time. */
static void copy_words(uint64_t *to, const uint64_t *from, size_t count)
{
    size_t lines = round_up(count, LINE_WORDS) / LINE_WORDS, second = lines / 2 * LINE_WORDS;
    for (size_t word = 0; word < lines * LINE_WORDS - second; word += LINE_WORDS) {
        __builtin_prefetch(from + word + AHEAD_WORDS);
        stream_line(to + word, from + word);
        __builtin_prefetch(from + second + word + AHEAD_WORDS);
        stream_line(to + second + word, from + second + word);
    }
    _mm_sfence();
}

struct woven_chunk *chunk_pool_copy(struct chunk_pool *pool, const struct chunk *chunk)
{
    pthread_mutex_lock(&pool->lock);
    if (!pool->unused)
        add_slab(pool);
    struct woven_chunk *copy = pool->unused;
    pool->unused = take(copy->next);
    pthread_mutex_unlock(&pool->lock);

    copy_words(copy->words, chunk->words, chunk->word_count);
    copy->records.count = copy->first.misses.count = copy->first.handovers.count = 0;
    vector_reserve(&copy->records, 1);
    vector_append(&copy->records, chunk->records, chunk->record_words);
    copy->chunk =
        (struct chunk){copy->words, copy->records.items, chunk->word_count, chunk->record_words};
    return copy;
}

void chunk_pool_give_back(struct chunk_pool *pool, struct woven_chunk *chunk)
{
    pthread_mutex_lock(&pool->lock);
    chunk->next = pool->unused;
    pool->unused = chunk;
    pthread_mutex_unlock(&pool->lock);
}
