/* Grows a mapping of its own from 1 MiB to 2 and then to 4, each time at another address. */
#define _GNU_SOURCE /* NOLINT */
#include <stddef.h>
#include <sys/mman.h>

#include "sweep.h"

int main(void)
{
    const size_t mib = 1 << 20;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS, moving = MREMAP_MAYMOVE | MREMAP_FIXED;
    char *room = mmap(0, 8 * mib, PROT_NONE, flags, -1, 0);
    char *block = mmap(0, mib, PROT_READ, flags, -1, 0);
    for (volatile size_t bytes = mib; bytes < 4 * mib; bytes *= 2) {
        block = mremap(block, bytes, 2 * bytes, moving, room + 2 * bytes); /* moved */
        SWEEP(block, 2 * bytes, 1);
    }
    return 0;
}
