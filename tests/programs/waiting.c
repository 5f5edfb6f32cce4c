/* `waiting THREADS`: each sweeps an array, then all wait for a line of input, and sweep another. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sweep.h"

#ifndef EARLY
#define EARLY early
#endif

enum {
    BYTES = 64000,
    PASSES = 500
};

static _Alignas(64) char EARLY[BYTES];
static pthread_barrier_t barrier;

static void *work(void *speaks)
{
    SWEEP(EARLY, BYTES, PASSES);
    pthread_barrier_wait(&barrier);
    if (speaks) {
        printf("%d\n", getpid());
        fflush(stdout);
        getchar();
    }
    pthread_barrier_wait(&barrier);
    char *late = aligned_alloc(64, BYTES);
    SWEEP(late, BYTES, PASSES);
    free(late);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[8];
    int count = argc > 1 ? atoi(argv[1]) : 1;
    pthread_barrier_init(&barrier, NULL, count);
    for (int i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    work(argv);
    for (int i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    puts("finished");
    return 0;
}
