/* Three nested loops with an array each, below a small tree of calls. */
#include "sweep.h"

static _Alignas(64) volatile long planes[8], rows[8 * 16], cells[8 * 16 * 32];
static _Alignas(64) char leaves[128 << 10];

KERNEL void nest(void)
{
    for (int i = 0; i < 8; i++) { /* outer */
        planes[i] = i;
        for (int j = 0; j < 16; j++) { /* middle */
            rows[i * 16 + j] = j;
            for (int k = 0; k < 32; k++) /* inner */
                cells[(i * 16 + j) * 32 + k] = k;
        }
    }
}

KERNEL void leaf(void)
{
    SWEEP(leaves, sizeof(leaves), 1);
}

KERNEL void branch(void)
{
    leaf();
    leaf();
    __asm__ volatile(""); /* No tail call */
}

KERNEL void tail_caller(void)
{
    leaf();
}

int main(void)
{
    nest();
    branch();
    branch();
    branch();
    tail_caller();
    return 0;
}
