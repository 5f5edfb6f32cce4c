/*
 * A 3x3 Gauss filter, along the rows and then down the columns. The second pass trails the first by
 * one row, and so finds its input in the cache.
 */
#include "example.h"

#ifndef N
#define N 3000
#endif

static double image[N][N], blurred[N][N], result[N][N];

#define BLUR(before, at, after) (0.25 * (before) + 0.5 * (at) + 0.25 * (after))
#define ALONG(x, y) (blurred[x][y] = BLUR(image[x][y - 1], image[x][y], image[x][y + 1]))
#define DOWN(x, y) (result[x][y] = BLUR(blurred[x - 1][y], blurred[x][y], blurred[x + 1][y]))

KERNEL kernel(int n)
{
#if defined ORIGINAL
    for (int x = 0; x < n; x++)
        for (int y = 1; y < n - 1; y++)
            ALONG(x, y);
    for (int x = 1; x < n - 1; x++)
        for (int y = 1; y < n - 1; y++)
            DOWN(x, y);
#elif defined BY_HAND
    for (int x = 0; x < 2 && x < n; x++)
        for (int y = 1; y < n - 1; y++)
            ALONG(x, y);
    for (int x = 2; x < n; x++)
        for (int y = 1; y < n - 1; y++) {
            ALONG(x, y);
            DOWN(x - 1, y);
        }
#else
    xfor (int x0 = 0, x1 = 1; x0 < n, x1 < n - 1; x0++, x1++; 1, 1; 0, 2)
    xfor (int y0 = 1, y1 = 1; y0 < n - 1, y1 < n - 1; y0++, y1++; 1, 1; 0, 0) {
        0: ALONG(x0, y0);
        1: DOWN(x1, y1);
    }
#endif
}

int main(int argc, char **argv)
{
    (void)argc;
    fill(image, sizeof(image), 1);
    run(kernel, N, argv);
    print_checksum(result, sizeof(result));
}
