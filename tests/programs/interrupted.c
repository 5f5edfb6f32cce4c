/* Signals, one inside the other, that arrive inside the allocator. */
#include <signal.h>
#include <stddef.h>

#include "sweep.h"

static _Alignas(64) char heap[1 << 20];
static volatile int signal_to_raise;

__attribute__((noipa)) void *valloc(size_t bytes)
{
    static size_t used;
    if (signal_to_raise)
        raise(signal_to_raise);
    used += bytes;
    return heap + used - bytes;
}

static void inner_handler(int number)
{
    (void)number;
}

static void outer_handler(int number)
{
    (void)number;
    raise(SIGUSR2);
}

int main(void)
{
    signal(SIGUSR1, outer_handler);
    signal(SIGUSR2, inner_handler);
    signal_to_raise = SIGUSR2;
    char *once = valloc(6400);
    SWEEP(once, 6400, 1);
    signal_to_raise = SIGUSR1;
    char *twice = valloc(6400);
    SWEEP(twice, 6400, 2);
    return 0;
}
