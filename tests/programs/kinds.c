/* Reads 2048 fresh lines of each kind of memory three times over. */
#include <stdlib.h>
#include <sys/mman.h>

#include "sweep.h"

enum {
    BYTES = 128 << 10,
    PASSES = 3
};

static _Alignas(64) char table[BYTES];

KERNEL void sweep_stack(void)
{
    /* Start-up has used the top of the stack. */
    _Alignas(64) char frame[2 * BYTES];
    __asm__ volatile("" : "=m"(frame));
    SWEEP(frame, BYTES, PASSES); /* stack loop */
}

static void *map(void *address, int flags)
{
    void *start = mmap(address, BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (start == MAP_FAILED)
        exit(1);
    return start;
}

int main(void)
{
    char *block = aligned_alloc(64, BYTES); /* heap block */
    SWEEP(block, BYTES, PASSES);            /* heap loop */
    SWEEP(table, BYTES, PASSES);            /* static loop */
    sweep_stack();
    char *mapping = map(NULL, 0);
    SWEEP(mapping, BYTES, PASSES); /* mapping loop */
    /* An address cut to 40 bits would find the lines above. */
    char *high = map(mapping + (1UL << 45), MAP_FIXED);
    SWEEP(high, BYTES, PASSES); /* high loop */
    free(block);
    return 0;
}
