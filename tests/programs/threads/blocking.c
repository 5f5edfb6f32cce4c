/* `blocking CASE [ROUNDS]`: threads that hold each other up in system calls. Prints a known sum. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MORE_THAN_A_PIPE_HOLDS = 100000
};

static long rounds = 100;
static int ends[2];
static atomic_long sum;
static pthread_barrier_t barrier;

static void through_pipe(long self)
{
    static char bytes[2][MORE_THAN_A_PIPE_HOLDS];
    for (long i = 0; i < rounds; i++) {
        for (ssize_t left = sizeof(bytes[self]), moved; left; left -= moved > 0 ? moved : 0)
            moved = self ? write(ends[1], bytes[1], left) : read(ends[0], bytes[0], left);
        sum++;
    }
}

/* Opening is quick as a rule, but here it waits for the other thread. */
static void through_fifo(long self)
{
    mkfifo("fifo", 0600);
    for (long i = 0; i < rounds; i++) {
        int file = open("fifo", self ? O_WRONLY : O_RDONLY);
        pthread_barrier_wait(&barrier);
        sum += close(file) == 0;
        pthread_barrier_wait(&barrier);
    }
}

static void through_eventfd(long self)
{
    static int events[2];
    events[self] = eventfd(self, 0);
    pthread_barrier_wait(&barrier);
    for (long i = 0; i < rounds; i++) {
        eventfd_t value;
        eventfd_read(events[self], &value);
        sum += (long)value;
        eventfd_write(events[!self], 1);
    }
}

static void by_yielding(long self)
{
    for (long i = 0; i < rounds; i++) {
        while (sum % 2 != self)
            sched_yield();
        sum++;
    }
}

static void at_barrier(long self)
{
    for (long i = 0; i < rounds; i++, sum++)
        pthread_barrier_wait(&barrier);
}

/* One spins in the queue of turns while the other forks or goes. */
static void beside_spinner(long self, void (*action)(void))
{
    if (self) {
        action();
        sum = 2 * rounds;
    }
    while (!sum) {
    }
}

static void *return_at_once(void *result)
{
    return result;
}

static void fork_threaded_child(void)
{
    if (fork() == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, return_at_once, NULL);
        _exit(pthread_join(thread, NULL));
    }
    int status;
    if (wait(&status) < 0 || status)
        abort();
}

static void exit_with_sum(void)
{
    printf("%ld\n", 2 * rounds);
    exit(0);
}

static void exec_with_sum(void)
{
    char text[32];
    snprintf(text, sizeof(text), "%ld", 2 * rounds);
    signal(SIGALRM, SIG_IGN);
    execlp("echo", "echo", text, NULL);
    abort();
}

static const struct way {
    const char *name;
    void (*work)(long self), (*action)(void);
} ways[] = {{"pipe", through_pipe},        {"fifo", through_fifo},
            {"eventfd", through_eventfd},  {"yield", by_yielding},
            {"barrier", at_barrier},       {"fork", NULL, fork_threaded_child},
            {"exit", NULL, exit_with_sum}, {"exec", NULL, exec_with_sum}},
  *way = ways;

static void *start(void *self)
{
    if (way->work)
        way->work((long)self);
    else
        beside_spinner((long)self, way->action);
    return NULL;
}

static void ignore(int number)
{
}

int main(int argc, char **argv)
{
    while (strcmp(way->name, argv[1]) != 0)
        way++;
    rounds = argc > 2 ? atol(argv[2]) : rounds;
    if (pipe(ends) != 0)
        return 1;
    pthread_barrier_init(&barrier, NULL, 2);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);

    pthread_t other;
    pthread_create(&other, NULL, start, (void *)1);
    start(NULL);
    pthread_join(other, NULL);
    printf("%ld\n", (long)sum);
    return 0;
}
