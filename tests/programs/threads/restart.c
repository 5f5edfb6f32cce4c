/* Each of three threads reads its own lines in every round, and the caches are emptied between. */
#include <objgrind.h>
#include <pthread.h>

enum {
    THREADS = 3,
    ROUNDS = 5,
    LINES = 100
};

static _Alignas(64) volatile char rows[THREADS][LINES][64];
static pthread_barrier_t barrier;

static void *read_rows(void *self)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (int line = 0; line < 2 * LINES; line++)
            (void)rows[(long)self][line % LINES][0];
        if (pthread_barrier_wait(&barrier) != 0) {
            OBJGRIND_STOP_INSTRUMENTATION;
            OBJGRIND_START_INSTRUMENTATION;
        }
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, read_rows, (void *)i);
    for (long i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
