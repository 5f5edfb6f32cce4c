/* Allocates in every way, and prints each block's binding as /proc/self/numa_maps has it. */
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binding.h"

enum {
    BYTES = 256 << 10
};

char zeroed[BYTES] __attribute__((aligned(4096)));
char initialised[BYTES] __attribute__((aligned(4096))) = {1};

static void *use(const char *name, void *block, size_t alignment)
{
    if (!block || (uintptr_t)block % alignment)
        abort();
    memset(block, 1, BYTES);
    print_binding(name, (char *)block + BYTES / 2);
    return block;
}

/* With a frame whose size is known only at run time. */
__attribute__((noinline)) static void *checked_malloc(size_t bytes)
{
    volatile char scratch[1 + bytes % 61];
    void *block = malloc(bytes + (scratch[0] = 0));
    if (!block)
        abort();
    return block;
}

static void *in_thread(void *unused)
{
    void *threaded = malloc(BYTES); /* by thread */
    free(use("thread", threaded, 16));
    return unused;
}

static void in_child(void)
{
    fflush(stdout);
    if (fork() == 0) {
        void *forked = malloc(BYTES); /* by child */
        free(use("child", forked, 16));
        exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    (void)argv;
    void *plain = malloc(BYTES); /* by malloc */
    use("malloc", plain, 16);
    void *other = malloc(BYTES); /* left alone */
    use("unplanned", other, 16);
    void *cleared = calloc(BYTES, 1); /* by calloc */
    use("calloc", cleared, 16);
    void *grown = reallocarray(NULL, argc, 8); /* by reallocarray */
    grown = realloc(grown, BYTES);             /* by realloc */
    use("realloc", grown, 16);
    void *aligned = aligned_alloc(65536, BYTES); /* by aligned_alloc */
    use("aligned_alloc", aligned, 65536);
    void *posix = NULL;
    if (posix_memalign(&posix, 256, BYTES) == 0) /* by posix_memalign */
        use("posix_memalign", posix, 256);
    void *paged = valloc(BYTES); /* by valloc */
    use("valloc", paged, 4096);
    void *wrapped = checked_malloc(BYTES * argc); /* by wrapper */
    use("wrapper", wrapped, 16);
    void *sibling = checked_malloc(BYTES * argc + 1);
    use("unplanned_wrapper", sibling, 16);
    void *mapped = mmap(NULL, BYTES, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* by mmap */
    use("mmap", mapped, 4096);
    munmap(use("mremap", mremap(mapped, BYTES, 4 * BYTES, MREMAP_MAYMOVE), 4096), 4 * BYTES);
    use("zeroed", zeroed, 1);
    use("initialised", initialised, 1);

    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    in_child();
    free(plain);
    return 0;
}
