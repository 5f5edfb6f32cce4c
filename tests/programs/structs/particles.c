/* Each loop reads one field of the particles. -DEDITED makes them a struct of arrays. */
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

enum { PARTICLES = 30000 * SCALE, STEPS = 10 };

#ifdef EDITED
static struct { float *x, *y, *z, *mass; } particles;
#define AT(field, i) particles.field[i]
#else
static struct particle { float x, y, z, mass; } *particles;
#define AT(field, i) particles[i].field
#endif

#define TOTAL(field)                                                                               \
    __attribute__((noipa)) static float total_##field(void)                                        \
    {                                                                                              \
        float sum = 0;                                                                             \
        for (int i = 0; i < PARTICLES; i++)                                                        \
            sum += *(volatile float *)&AT(field, i);                                               \
        return sum;                                                                                \
    }
TOTAL(x)
TOTAL(y)
TOTAL(z)
TOTAL(mass)

int main(void)
{
#ifdef EDITED
    particles.x = calloc(PARTICLES, sizeof(float));
    particles.y = calloc(PARTICLES, sizeof(float));
    particles.z = calloc(PARTICLES, sizeof(float));
    particles.mass = calloc(PARTICLES, sizeof(float));
#else
    particles = calloc(PARTICLES, sizeof(*particles));
#endif
    float sum = 0;
    for (int step = 0; step < STEPS; step++)
        sum += total_x() + total_y() + total_z() + total_mass();
    printf("%g\n", sum);
    return 0;
}
