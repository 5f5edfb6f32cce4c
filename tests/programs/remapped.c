/* Resizes an array that is so large that realloc remaps it: once to another place, once in place.
 */
#include <stdlib.h>

#include "sweep.h"

enum {
    UNIT = 640000
};

int main(void)
{
    char *samples = malloc(UNIT), *in_the_way = malloc(UNIT);
    SWEEP(samples, UNIT, 1);
    SWEEP(in_the_way, UNIT, 1);
    char *more = realloc(samples, 3 * UNIT);
    SWEEP(more, 3 * (size_t)UNIT, 1);
    char *fewer = realloc(more, UNIT);
    SWEEP(fewer, UNIT, 1);
    free(fewer);
    free(in_the_way);
    return 0;
}
