/* Prints how 24 MB of small blocks lie relative to each other. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    long neighbours = 0, gaps = 0;
    uintptr_t previous = (uintptr_t)malloc(1000);
    for (int i = 0; i < 24000; i++) {
        uintptr_t next = (uintptr_t)malloc(1000);
        ++*(next - previous == 1008 ? &neighbours : &gaps);
        previous = next;
    }
    uintptr_t small = (uintptr_t)malloc(24), next_small = (uintptr_t)malloc(24);
    long distance = next_small - small;
    printf("%ld neighbours, %ld gaps, small blocks %ld apart\n", neighbours, gaps, distance);
    return 0;
}
