/*
 * `patterns columns ROWS LENGTH` reads 128 columns of a matrix whose rows have LENGTH doubles.
 * `patterns streams COUNT` reads that many aligned arrays of 200,000 doubles in lockstep.
 * `patterns victim` rereads one line of `hot` while `flood` streams through its set.
 * `patterns turn` runs the loop of `columns` on few lines, and then on rows of 128.
 * Each starts with empty caches under --instr-atstart=no.
 */
#include <objgrind.h>
#include <stdlib.h>

enum {
    STREAM_LENGTH = 200000,
    STREAM_ROOM = 512 * 400
};

static _Alignas(4096) volatile double area[20000 * 136], hot[512], flood[512 * 4000];

__attribute__((noipa)) static void columns(long rows, long length)
{
    for (long column = 0; column < 128; column++)
        for (long row = 0; row < rows; row++) /* down a column */
            (void)area[row * length + column];
}

__attribute__((noipa)) static void streams(long count)
{
    for (long i = 0; i < STREAM_LENGTH; i++)
        for (long stream = 0; stream < count; stream++) /* each stream */
            (void)area[stream * STREAM_ROOM + i];
}

__attribute__((noipa)) static void victim(long rounds)
{
    for (long i = 0; i < rounds * 4000; i++) { /* the flood */
        if (i % 8 == 0)
            (void)hot[0];
        (void)flood[i % 4000 * 512];
    }
}

static void turn(void)
{
    for (int i = 0; i < 16; i++)
        columns(256, 1);
    for (int i = 0; i < 4; i++)
        columns(256, 128);
}

int main(int argc, char **argv)
{
    long first = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    long second = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    char pattern = argv[1][0];
    OBJGRIND_START_INSTRUMENTATION;
    if (pattern == 'c')
        columns(first, second);
    else if (pattern == 's')
        streams(first);
    else if (pattern == 't')
        turn();
    else
        victim(10);
    return 0;
}
