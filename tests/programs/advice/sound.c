/* Kernels that miss, but that no padding, shift or interchange would help. */
#include <string.h>

#include "size.h"

enum {
    ODD = N + 8,
    LENGTH = ODD * ODD
};

static double a[ODD][ODD], b[ODD][ODD], c[ODD][ODD];
static unsigned links[LENGTH];

KERNEL triad(void)
{
    for (int i = 0; i < ODD; i++)
        for (int j = 0; j < ODD; j++)
            c[i][j] = a[i][j] + 3 * b[i][j];
}

KERNEL stencil(void)
{
    for (int i = 1; i < ODD - 1; i++)
        for (int j = 1; j < ODD - 1; j++)
            c[i][j] = (a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1]) / 4;
}

KERNEL product(void)
{
    for (int i = 0; i < 16; i++)
        for (int k = 0; k < ODD; k++)
            for (int j = 0; j < ODD; j++)
                c[i][j] += a[i][k] * b[k][j];
}

/* One of the two is walked by columns, whichever loop is the inner. */
KERNEL transpose(void)
{
    for (int i = 0; i < ODD; i++)
        for (int j = 0; j < ODD; j++)
            c[i][j] = a[j][i];
}

KERNEL chase(void)
{
    for (unsigned i = 0; i < LENGTH; i++) {
        unsigned other = random() % (i + 1);
        links[i] = links[other];
        links[other] = i;
    }
    for (unsigned i = 0, at = 0; i < LENGTH; i++)
        c[1][1] = at = links[at];
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kernels[] = {{"triad", triad},
                   {"stencil", stencil},
                   {"product", product},
                   {"transpose", transpose},
                   {"chase", chase}};
    a[1][1] = b[1][1] = argc;
    for (size_t i = 0; i < sizeof(kernels) / sizeof(*kernels); i++) {
        for (int step = 0; step < STEPS && strcmp(argv[1], kernels[i].name) == 0; step++)
            kernels[i].run();
    }
    printf("%g\n", c[1][1]);
    return 0;
}
