/* Blocks of known sizes that live at known times. */
#include <stdlib.h>

static void *volatile kept;

static void run_two_million_instructions(void)
{
    __asm__ volatile("movl $1000000, %%ecx; 1: decl %%ecx; jnz 1b" : : : "ecx", "cc");
}

int main(void)
{
    static void *volatile together[10];
    for (int i = 0; i < 10; i++)
        together[i] = malloc(1000); /* together */
    run_two_million_instructions();
    for (int i = 0; i < 10; i++)
        free(together[i]);

    for (int i = 0; i < 50; i++) {
        kept = calloc(3, 100); /* one at a time */
        free(kept);
    }
    run_two_million_instructions();

    kept = malloc(100); /* growing */
    for (size_t bytes = 200; bytes <= 409600; bytes *= 2)
        kept = realloc(kept, bytes);

    /* Only the allocator touches these: the header of each lies in a line of its own. */
    for (int i = 0; i < 20000; i++)
        kept = malloc(56); /* untouched */
    return 0;
}
