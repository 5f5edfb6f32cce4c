/* Twelve arrays that begin in one set, and hot scalars that each have a page to themselves. */
#include <stdio.h>

#define TWELVE(each)                                                                               \
    each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10)       \
        each(11)
#define DECLARE(n)                                                                                 \
    double stream##n[2048];                                                                        \
    volatile long counter##n;                                                                      \
    char unused##n[4096 - 32];
#define SUM(n) sum += stream##n[i];
#define COUNT(n) counter##n++;

TWELVE(DECLARE)
const int weights[8] = {1, 2, 3, 4, 5, 6, 7, 8};
long scale = 3;
long *volatile scale_pointer = &scale;

int main(void)
{
    double sum = 0;
    for (int turn = 0; turn < 10; turn++) {
        for (int i = 0; i < 2048; i++) {
            sum += *scale_pointer * weights[i % 8];
            TWELVE(SUM)
            TWELVE(COUNT)
        }
    }
    printf("%g %ld\n", sum, counter7);
    return 0;
}
