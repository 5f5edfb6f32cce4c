/* Threads allocate, resize and free each other's blocks, and check that none is overwritten. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4,
    SLOTS = 256
};

static size_t *slots[SLOTS];
static int rounds;

/* A block begins with its size, and is filled with that size's low byte. */
static size_t *fill(size_t *block, size_t bytes)
{
    *(size_t *)memset(block, (char)bytes, bytes) = bytes;
    return block;
}

static void check(const void *block, size_t from, size_t to, char wanted)
{
    for (size_t i = from; i < to; i += 1 + i / 64) {
        if (((const char *)block)[i] != wanted)
            abort();
    }
}

__attribute__((noinline)) static size_t *make(size_t bytes)
{
    size_t *block = calloc(1, bytes); /* churned */
    check(block, 0, bytes, 0);
    return fill(block, bytes);
}

static void *churn(void *argument)
{
    unsigned seed = (uintptr_t)argument;
    for (int round = 0; round < rounds; round++) {
        size_t bytes = 8 + rand_r(&seed) % (1 << rand_r(&seed) % (round % 64 ? 13 : 23));
        size_t **slot = &slots[rand_r(&seed) % SLOTS];
        size_t *block = __atomic_exchange_n(slot, NULL, __ATOMIC_ACQ_REL);
        if (block && rand_r(&seed) % 2) {
            block = realloc(block, bytes);
            check(block, 8, *block < bytes ? *block : bytes, (char)*block);
            fill(block, bytes);
        } else {
            if (block)
                check(block, 8, *block, (char)*block);
            free(block);
            block = make(bytes);
        }
        free(__atomic_exchange_n(slot, block, __ATOMIC_ACQ_REL));
    }
    return NULL;
}

int main(int argc, char **argv)
{
    rounds = argc > 1 ? atoi(argv[1]) : 10;
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, (void *)(i + 1));
    int status = 0;
    for (int i = 0; argc > 1 && i < 8 && !status; i++) {
        if (fork() == 0) {
            rounds = 100;
            exit(churn(NULL) != NULL);
        }
        wait(&status);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return status != 0;
}
