/*
 * `footprint array|random|blocks|heap SIZE` touches memory in one way, and prints how many bytes it
 * has touched and how many blocks are alive. SIZE is in bytes, or for `blocks` in blocks.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE = 64,
    SMALL_BLOCK = 24,
    SMALL_CHUNK = 32,
    LARGE_BLOCK = 1 << 20
};

static volatile char *allocate(size_t bytes)
{
    char *block = malloc(bytes);
    if (!block) {
        perror("footprint");
        exit(1);
    }
    return block;
}

static void fill(size_t blocks, size_t bytes_each)
{
    for (size_t i = 0; i < blocks; i++) {
        volatile char *block = allocate(bytes_each);
        for (size_t at = 0; at < bytes_each; at += LINE)
            block[at] = 1;
    }
}

/* As many touches as there are lines. Gives the bytes of the distinct lines among them. */
static size_t scatter(size_t bytes)
{
    volatile char *array = allocate(bytes);
    size_t lines = bytes / LINE, distinct = 0;
    uint64_t state = 1;
    for (size_t i = 0; i < lines; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        volatile char *line = array + (state >> 24) % lines * LINE;
        distinct += *line != 1;
        *line = 1;
    }
    return distinct * LINE;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t size = strtoull(argv[2], NULL, 10), touched = size, blocks = 1;
    if (strcmp(argv[1], "array") == 0) {
        fill(1, size);
    } else if (strcmp(argv[1], "random") == 0) {
        touched = scatter(size);
    } else if (strcmp(argv[1], "blocks") == 0) {
        fill(blocks = size, SMALL_BLOCK);
        touched = blocks * SMALL_CHUNK;
    } else if (strcmp(argv[1], "heap") == 0) {
        fill(blocks = size / LARGE_BLOCK, LARGE_BLOCK);
    } else {
        return 2;
    }
    printf("%zu %zu\n", touched, blocks);
    return 0;
}
