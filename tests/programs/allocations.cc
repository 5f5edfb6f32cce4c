// Gets 100 lines from each form of allocation, and sweeps them once.
#include <cstdlib>
#include <malloc.h>
#include <new>

#include "sweep.h"

enum {
    BYTES = 6400
};

KERNEL void sweep(void *block)
{
    SWEEP(block, BYTES, 1);
}

int main()
{
    void *by_malloc = malloc(BYTES);                               // form malloc
    void *by_calloc = calloc(100, 64);                             // form calloc
    void *by_aligned = aligned_alloc(64, BYTES);                   // form aligned_alloc
    void *by_memalign = memalign(128, BYTES);                      // form memalign
    void *by_new = new char[BYTES];                                // form new
    void *by_nothrow = operator new(BYTES, std::nothrow);          // form nothrow
    void *by_wide_new = operator new(BYTES, std::align_val_t(64)); // form align_val_t
    void *by_posix = nullptr;
    if (posix_memalign(&by_posix, 64, BYTES)) // form posix_memalign
        return 1;
    void *blocks[] = {by_malloc, by_calloc,  by_aligned,  by_memalign,
                      by_new,    by_nothrow, by_wide_new, by_posix};
    for (void *block : blocks)
        sweep(block);
    return 0;
}
