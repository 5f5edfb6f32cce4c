/* `sharing CASE [THREADS [ROUNDS]]`: ways in which POSIX threads do, and do not, share lines. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_THREADS = 128,
    BATCH = 2000
};

/* Building with 64 follows the advice. */
#ifndef ALIGNMENT
#define ALIGNMENT 8
#endif

static long thread_count = 4, rounds = 200000;

static _Alignas(64) struct {
    volatile long sent;
    _Alignas(ALIGNMENT) volatile long received;
} adjacent;
static _Alignas(64) volatile long sums[MOST_THREADS];
static struct {
    _Alignas(64) volatile long sum;
} padded[MOST_THREADS];
static volatile long lefts, rights;
static _Alignas(64) atomic_long total;
static volatile long *blocks[MOST_THREADS];

static _Alignas(64) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(64) pthread_barrier_t barrier;
static _Alignas(64) sem_t batons[MOST_THREADS];
static _Alignas(64) atomic_long turn;

/* A loop that crossed a line would take one more word, and so have more slices. */
#define WITHIN_ONE_LINE __attribute__((noinline, aligned(64)))

static WITHIN_ONE_LINE void count_in(volatile long *counter, long times)
{
    for (long i = 0; i < times; i++)
        *counter += 1;
}

static void use_adjacent(long self)
{
    count_in(self % 2 ? &adjacent.received : &adjacent.sent, rounds);
}

static void use_variables(long self)
{
    count_in(self % 2 ? &lefts : &rights, rounds);
}

static void use_sums(long self)
{
    count_in(&sums[self], rounds);
}

static void use_padded(long self)
{
    count_in(&padded[self].sum, rounds);
}

static void use_blocks(long self)
{
    count_in(blocks[self], rounds);
}

static WITHIN_ONE_LINE void use_atomic(long self)
{
    for (long i = 0; i < rounds; i++)
        total += self;
}

/* Linux has a priority for each thread. */
static void use_atomic_humbly(long self)
{
    setpriority(PRIO_PROCESS, 0, self == 1 ? 19 : 0);
    use_atomic(self);
}

static void read_sums(long self)
{
    for (long i = 0; i < rounds; i++)
        padded[self].sum += sums[i % 8];
}

static void use_sums_locked(long self)
{
    for (long i = 0; i < rounds; i += rounds / 4) {
        pthread_mutex_lock(&mutex);
        count_in(&sums[self], rounds / 4);
        pthread_mutex_unlock(&mutex);
    }
}

/* The lock is taken often, but the sums are outside it. */
static void use_sums_beside_lock(long self)
{
    for (long i = 0; i < rounds; i += BATCH) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
        count_in(&sums[self], BATCH);
    }
}

static void use_sums_while_one_logs(long self)
{
    int log = self == 0 ? open("/dev/null", O_WRONLY) : -1;
    for (long i = 0; i < rounds; i += BATCH) {
        count_in(&sums[self], BATCH);
        if (self == 0 && write(log, ".", 1) != 1)
            abort();
    }
}

static void count_under_lock(long self)
{
    for (long i = 0; i < rounds; i++) {
        pthread_mutex_lock(&mutex);
        sums[0] += self;
        pthread_mutex_unlock(&mutex);
    }
}

static void use_neighbouring_locks(long self)
{
    static _Alignas(64) pthread_mutex_t locks[MOST_THREADS];
    for (long i = 0; i < rounds; i++) {
        pthread_mutex_lock(&locks[self]);
        pthread_mutex_unlock(&locks[self]);
    }
}

static void use_sums_between_barriers(long self)
{
    for (long phase = 0; phase < thread_count; phase++) {
        count_in(phase == self ? &sums[self] : &padded[self].sum, phase == self ? rounds : 10);
        pthread_barrier_wait(&barrier);
    }
}

static void use_sums_on_condition(long self)
{
    static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
    for (long i = 0; i < rounds; i += rounds / 10) {
        pthread_mutex_lock(&mutex);
        while (turn % thread_count != self)
            pthread_cond_wait(&changed, &mutex);
        pthread_mutex_unlock(&mutex);
        count_in(&sums[self], rounds / 10);
        pthread_mutex_lock(&mutex);
        turn++;
        pthread_mutex_unlock(&mutex);
        pthread_cond_broadcast(&changed);
    }
}

static void use_sums_by_semaphore(long self)
{
    sem_wait(&batons[self]);
    use_sums(self);
    sem_post(&batons[self + 1]);
}

static void use_sums_after_spinning(long self)
{
    while (turn != thread_count - 1 - self) {
    }
    use_sums(self);
    turn++;
}

static void use_sums_after_pausing(long self)
{
    while (turn != thread_count - 1 - self)
        __builtin_ia32_pause();
    use_sums(self);
    turn++;
}

static const struct way {
    const char *name;
    void (*work)(long self);
} ways[] = {{"adjacent", use_adjacent},
            {"variables", use_variables},
            {"sums", use_sums},
            {"condition", use_sums_on_condition},
            {"mutex", count_under_lock},
            {"locks", use_neighbouring_locks},
            {"padded", use_padded},
            {"blocks", use_blocks},
            {"atomic", use_atomic},
            {"humble", use_atomic_humbly},
            {"reading", read_sums},
            {"joined", use_sums},
            {"locked", use_sums_locked},
            {"beside-lock", use_sums_beside_lock},
            {"logging", use_sums_while_one_logs},
            {"barriers", use_sums_between_barriers},
            {"semaphores", use_sums_by_semaphore},
            {"spinning", use_sums_after_spinning},
            {"pausing", use_sums_after_pausing}},
  *way = ways;

static void *start(void *self)
{
    way->work((long)self);
    return NULL;
}

int main(int argc, char **argv)
{
    while (strcmp(way->name, argv[1]) != 0)
        way++;
    thread_count = argc > 2 ? atol(argv[2]) : thread_count;
    rounds = argc > 3 ? atol(argv[3]) : rounds;
    for (long i = 0; i < thread_count; i++) {
        long *block = aligned_alloc(ALIGNMENT, ALIGNMENT);
        blocks[i] = block;
        sem_init(&batons[i], 0, i == 0);
    }
    pthread_barrier_init(&barrier, NULL, thread_count);

    pthread_t threads[MOST_THREADS];
    int one_by_one = strcmp(way->name, "joined") == 0;
    for (long i = 0; i < thread_count; i++) {
        pthread_create(&threads[i], NULL, start, (void *)i);
        if (one_by_one)
            pthread_join(threads[i], NULL);
    }
    for (long i = 0; i < thread_count && !one_by_one; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
