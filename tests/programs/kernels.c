/*
 * Numerical kernels with the sizes and access orders of some that hardware counts were published
 * for. Every element is volatile, so that no compiler changes an order. usage: kernels NAME
 */
#include <objgrind.h>
#include <stdlib.h>
#include <string.h>

typedef volatile double number;

static void *filled(size_t count)
{
    number *array = aligned_alloc(4096, (count * sizeof(double) + 4095) / 4096 * 4096);
    for (size_t i = 0; i < count; i++)
        array[i] = 1;
    return (void *)array;
}

/* With nothing of the arrays left in L1. */
static void begin(void)
{
    filled(8192);
    OBJGRIND_START_COLLECT;
}

/* A matrix times a vector, and its transpose times another. */
static void mvt(void)
{
    number(*matrix)[400] = filled(400 * 400);
    number *in[] = {filled(400), filled(400)}, *out[] = {filled(400), filled(400)};
    begin();
    for (int turn = 0; turn < 2; turn++) {
        for (int row = 0; row < 400; row++) {
            double sum = out[turn][row];
            for (int k = 0; k < 400; k++) {
                sum += turn ? matrix[k][row] : matrix[row][k];
                out[turn][row] = sum += in[turn][k];
            }
        }
    }
}

/* 2,000 vectors, each multiplied in place by a matrix that almost fills L1. */
static void doitgen(void)
{
    number(*vectors)[60] = filled(2000 * 60), (*matrix)[60] = filled(60 * 60);
    number *product = filled(60);
    begin();
    for (int v = 0; v < 2000; v++) {
        for (int column = 0; column < 60; column++) {
            double sum = product[column] = 0;
            for (int k = 0; k < 60; k++) {
                sum += vectors[v][k];
                product[column] = sum += matrix[k][column];
            }
        }
        for (int column = 0; column < 60; column++)
            vectors[v][column] = product[column];
    }
}

/* A triangular matrix times another, in place, with both walked by columns. */
static void trmm(void)
{
    number(*triangle)[200] = filled(200 * 200), (*other)[240] = filled(200 * 240);
    begin();
    for (int row = 0; row < 200; row++) {
        for (int column = 0; column < 240; column++) {
            double sum = other[row][column];
            for (int k = row + 1; k < 200; k++) {
                sum += triangle[k][row];
                other[row][column] = sum += other[k][column];
            }
            other[row][column] = sum;
        }
    }
}

/* A five-point stencil between two grids that together are just under 1 MiB. */
static void jacobi(void)
{
    number(*grids[])[250] = {filled(250 * 250), filled(250 * 250)};
    begin();
    for (int sweep = 0; sweep < 200; sweep++) {
        number(*from)[250] = grids[sweep % 2], (*to)[250] = grids[1 - sweep % 2];
        for (int y = 1; y < 249; y++) {
            for (int x = 1; x < 249; x++)
                to[y][x] = (from[y][x - 1] + from[y][x + 1] + from[y + 1][x] + from[y - 1][x]) / 4;
        }
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kernels[] = {{"mvt", mvt}, {"doitgen", doitgen}, {"trmm", trmm}, {"jacobi-2d", jacobi}};
    for (size_t i = 0; argc > 1 && i < sizeof(kernels) / sizeof(*kernels); i++) {
        if (strcmp(argv[1], kernels[i].name) == 0)
            kernels[i].run();
    }
    OBJGRIND_STOP_COLLECT;
    return 0;
}
