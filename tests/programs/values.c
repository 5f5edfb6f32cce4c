/* Values and wasted accesses that can be counted by hand. */
#include <objgrind.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum {
    TURNS = 100000
};

volatile int cell, series[8] = {5, 5, 7, 5, 5, 9, 5, 7}, late, sink;
volatile unsigned char text[16] __attribute__((aligned(16)));
volatile int length = 8;

APART static void worked_examples(void)
{
    cell = 1;    /* first access */
    cell = 2;    /* second access */
    sink = cell; /* third access */
    sink = cell; /* fourth access */
    cell = 2;    /* fifth access */
    sink = cell; /* sixth access */
    cell = 3;
    sink = cell;
    for (int i = 0; i < length; i++)
        sink = series[i]; /* series */
}

APART static void parts_of_words(void)
{
    *(volatile long *)(text + 3) = -1; /* eight bytes */
    sink = text[4];
    *(volatile long *)(text + 3) = 0;
}

APART static void system_calls(void)
{
    static volatile long message;
    int ends[2];
    if (pipe(ends) != 0)
        abort();
    for (int turn = 0; turn < 100; turn++) {
        message = turn; /* read by the kernel */
        if (write(ends[1], (const void *)&message, sizeof(message)) < 0 ||
            read(ends[0], (void *)&cell, sizeof(cell)) < 0 ||
            read(ends[0], (void *)&cell, sizeof(cell)) < 0)
            abort();
        sink = cell; /* written by the kernel */
    }
}

APART static void heap(void)
{
    for (int turn = 0; turn < 100; turn++) {
        volatile long *fresh = malloc(64);
        fresh[4] = 7; /* in a new block */
        free((void *)fresh);
    }
    volatile long *buffer = malloc(TURNS * sizeof(long)); /* buffer */
    for (int i = 0; i < TURNS; i++)
        buffer[i] = 0; /* cleared */
    for (int i = 0; i < TURNS; i++)
        buffer[i] = i + 1; /* filled */
    free((void *)buffer);
}

APART int scale(double unused, const volatile int *from, int factor, short mode, long varied);
APART int scale(double unused, const volatile int *from, int factor, short mode, long varied)
{
    return *from * factor + mode + (int)varied + (int)unused;
}

APART static void calls(void)
{
    for (int turn = 0; turn < TURNS; turn++) {
        late = turn < TURNS / 4 ? turn : 42;
        sink = scale(1, &late, turn % 20 ? -3 : 8, (short)(turn % 2), turn); /* small call */
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    worked_examples();
    parts_of_words();
    system_calls();
    if (argc > 1)
        OBJGRIND_ZERO_STATS;
    heap();
    calls();
    return 0;
}
