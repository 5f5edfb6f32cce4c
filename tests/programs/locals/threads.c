/* Five threads, no more than three at once, each write every element of their own variables. */
#include <pthread.h>

static __thread volatile char counters[1001] __attribute__((aligned(256)));
void touch_library(void);
static pthread_barrier_t together;

static void touch(void)
{
    for (int i = 0; i < 1001; i++)
        counters[i] = 1;
    touch_library();
}

static void *work(void *unused)
{
    touch();
    pthread_barrier_wait(&together);
    return unused;
}

int main(void)
{
    touch();
    pthread_barrier_init(&together, NULL, 2);
    for (int round = 0; round < 2; round++) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
