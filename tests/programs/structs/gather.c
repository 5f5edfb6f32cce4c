/* Reads three arrays at the same random places. -DEDITED makes them one array of structs. */
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

enum { POINTS = 50000 * SCALE, VISITS = 200000 * SCALE };

#ifdef EDITED
static struct point { double x, y, z; } *points;
#define AT(array, i) points[i].array
#elif defined IN_COLUMNS
struct column { double *cells; long count; } across, down, deep;
#define x across.cells
#define y down.cells
#define z deep.cells
#define AT(array, i) array[i]
#else
static double *x, *y, *z;
#define AT(array, i) array[i]
#endif

__attribute__((noipa)) static double gather(void)
{
    double sum = 0;
    for (int visit = 0; visit < VISITS; visit++) {
        unsigned i = next_random() % POINTS;
        sum += AT(x, i) * AT(y, i) + AT(z, i);
    }
    return sum;
}

int main(void)
{
#ifdef EDITED
    points = malloc(POINTS * sizeof(*points));
#else
    x = malloc(POINTS * sizeof(*x));
    y = malloc(POINTS * sizeof(*y));
    z = malloc(POINTS * sizeof(*z));
#endif
    for (int i = 0; i < POINTS; i++)
        AT(x, i) = AT(y, i) = AT(z, i) = i;
    printf("%g\n", gather());
    return 0;
}
