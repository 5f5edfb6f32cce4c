/* Touches known numbers of fresh pages, so that the page faults of each object are known too. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

static _Alignas(PAGE) char table[50 * PAGE];
static __thread char scratch[41 * PAGE];

/* The first page may hold something else too, and is left alone. */
__attribute__((noipa)) static void touch(volatile char *start, size_t pages)
{
    for (size_t page = 1; page <= pages; page++) /* touch loop */
        start[page * PAGE] = 1;
}

__attribute__((noipa)) static void *checked_malloc(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

/* The blocks take the same addresses in turn, so only the time tells them apart. */
static void kinds(void)
{
    char *first = checked_malloc(20000 * PAGE);
    touch(first, 300);
    free(first);
    char *second = checked_malloc(20000 * PAGE);
    touch(second, 200);
    free(second);
    char *mapped =
        mmap(NULL, 71 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    touch(mapped, 70);
    touch(table, 49);
}

static void *work(void *unused)
{
    char *own = malloc(20000 * PAGE);
    touch(own, 100);
    free(own);
    return unused;
}

static void *use_stack(void *unused)
{
    touch(__builtin_alloca(61 * PAGE + (size_t)unused), 60);
    touch(scratch, 0);
    return unused;
}

static void threads(void)
{
    pthread_t all[5];
    for (int i = 0; i < 5; i++)
        pthread_create(&all[i], NULL, i ? work : use_stack, NULL);
    for (int i = 0; i < 5; i++)
        pthread_join(all[i], NULL);
}

/* The child writes the thread-local pages again, and so has to copy them. */
static void children(char *program)
{
    char *inherited = malloc(20000 * PAGE);
    int ends[2];
    if (pipe(ends) != 0)
        abort();
    if (fork() == 0) {
        if (read(ends[0], ends, 1) == 1)
            touch(inherited, 150);
        touch(scratch, 30);
        execl(program, program, "kinds", NULL);
    }
    free(inherited);
    if (write(ends[1], "", 1) == 1)
        wait(NULL);
}

/* Fills one processor's ring while the sampler, which is the parent, cannot empty it. */
static void overflow(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    char *flood = malloc(20001 * PAGE);
    kill(getppid(), SIGSTOP);
    usleep(100000);
    touch(flood, 20000);
    kill(getppid(), SIGCONT);
    usleep(300000);
    touch(table, 1);
    free(flood);
}

/* More than a thread's log holds, from two callers of one wrapper. */
static void churn(void)
{
    for (int i = 0; i < 100000; i++) {
        char *volatile odd = checked_malloc(24);
        char *volatile even = checked_malloc(2000);
        free(odd);
        free(even);
    }
}

int main(int argc, char **argv)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    const char *mode = argc > 1 ? argv[1] : "kinds";
    if (strcmp(mode, "threads") == 0)
        threads();
    else if (strcmp(mode, "children") == 0)
        children(argv[0]);
    else if (strcmp(mode, "overflow") == 0)
        overflow();
    else if (strcmp(mode, "churn") == 0)
        churn();
    else
        kinds();
    return 0;
}
