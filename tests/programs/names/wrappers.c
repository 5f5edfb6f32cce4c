/* Blocks whose way to their holder cannot be read from the code, and blocks of a pool. */
#include <stdlib.h>

#include <valgrind/valgrind.h>

#define APART __attribute__((noinline))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

struct pool {
    size_t left;
    char *chunk;
};

char *last_block;
static char store[1 << 16];
static size_t used;

/* It holds on to the block, so that it looks like its keeper. */
APART char *remembered(size_t bytes)
{
    return last_block = malloc(bytes);
}

APART void *from_pool(size_t bytes)
{
    void *block = store + used;
    used += bytes;
    VALGRIND_MALLOCLIKE_BLOCK(block, bytes, 0, 0);
    return block;
}

/* The chunk belongs to the pool, not to whoever asks first. */
APART void *carve(struct pool *pool, size_t bytes)
{
    if (pool->left < bytes) {
        pool->chunk = malloc(8192);
        pool->left = 8192;
    }
    pool->left -= bytes;
    return pool->chunk + pool->left;
}

APART double *even(int depth);

APART double *odd(int depth)
{
    double *result = even(depth - 1);
    USE(result);
    return result;
}

APART double *even(int depth)
{
    double *level = malloc(4096);
    USE(level);
    if (depth > 0)
        USE(odd(depth - 1));
    return level;
}

int main(int count, char **arguments)
{
    USE(arguments);
    int *first = (int *)remembered(40);
    int *second = (int *)remembered(80);
    float *pooled = from_pool(400);
    USE(even(40 * count));
    struct pool words = {0};
    long *word = carve(&words, 8);
    USE(word);
    USE(first);
    USE(second);
    USE(pooled);
    return 0;
}
