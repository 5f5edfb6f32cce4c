/* Sweeps 1000 lines of `first`, and then ends as its argument says, perhaps sweeping `second`. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sweep.h"

static _Alignas(64) char first[64000], second[64000];
static _Alignas(4096) volatile long guarded[512];

static int fork_and_wait(void)
{
    if (fork() == 0) {
        SWEEP(second, sizeof(second), 1);
        exit(0);
    }
    /* No engine may count as a child. */
    int children = 0;
    while (wait(NULL) > 0)
        children++;
    return children != 1;
}

static void lift_guard(int signal)
{
    (void)signal;
    mprotect((void *)guarded, sizeof(guarded), PROT_READ | PROT_WRITE);
}

/* A register that is stale at the fault, or an instruction that runs twice, changes the sum. */
static int resume_from_faults(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = lift_guard}, NULL);
    long sum = 0;
    for (int i = 0; i < 10; i++) {
        mprotect((void *)guarded, sizeof(guarded), PROT_NONE);
        __asm__ volatile("addq $3, %0; addq %0, %1; addq $4, %0" : "+r"(sum), "+m"(guarded[0]));
    }
    printf("%ld %ld\n", sum, guarded[0]);
    return 0;
}

/* Prints its id, and goes on when there is input. */
static void wait_for_input(int passes_before, int passes_after)
{
    SWEEP(second, sizeof(second), passes_before);
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
    SWEEP(second, sizeof(second), passes_after);
    puts("finished");
}

int main(int argc, char **argv)
{
    SWEEP(first, sizeof(first), 1);
#define IS(ending) (strcmp(argv[argc > 1], ending) == 0)
    if (IS("fork"))
        return fork_and_wait();
    if (IS("resume"))
        return resume_from_faults();
    if (IS("exec"))
        execv(argv[2], argv + 2);
    if (IS("_exit"))
        _exit(7);
    if (IS("abort"))
        abort();
    if (IS("crash"))
        *(volatile int *)8 = 0;
    if (IS("close"))
        closefrom(0);
    if (IS("close-each")) {
        for (int descriptor = 0; descriptor < 4096; descriptor++)
            close(descriptor);
    }
    if (IS("wait"))
        wait_for_input(0, 0);
    if (IS("work-wait-work"))
        wait_for_input(5000, 5000);
    SWEEP(second, sizeof(second), 1);
    return 0;
}
