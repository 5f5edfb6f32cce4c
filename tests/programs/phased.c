/*
 * Arrays of 1 MiB with known traffic. `left` is read 40 times in one phase and `right` in the
 * other, and the phases come twice. Only the third quarter of `skewed` is read, 100 times.
 * `updated` is read and changed 10 times, which is a read to the caches.
 */
#include <objgrind.h>

#include "binding.h"

enum {
    BYTES = 1 << 20,
    LINE = 64
};

__attribute__((noinline)) static void read_lines(const volatile char *array, size_t bytes,
                                                 int times)
{
    while (times--) {
        for (size_t i = 0; i < bytes; i += LINE)
            (void)array[i];
    }
}

static void change_lines(volatile char *array, int times)
{
    while (times--) {
        for (size_t i = 0; i < BYTES; i += LINE)
            array[i] += 1;
    }
}

static void show(const char *phase, const char *left, const char *right)
{
    printf("%s ", phase);
    print_binding("left", left + BYTES / 2);
    printf("%s ", phase);
    print_binding("right", right + BYTES / 2);
}

static char left[BYTES] __attribute__((aligned(4096))),
    updated[BYTES] __attribute__((aligned(4096)));

int main(int argc, char **argv)
{
    (void)argv;
    char *right = aligned_alloc(4096, BYTES);
    char *skewed = aligned_alloc(4096, BYTES);
    change_lines(left, 1);
    change_lines(right, 1);
    change_lines(skewed, 1);
    change_lines(updated, 10);
    read_lines(skewed + BYTES / 2, BYTES / 4, 100);
    for (int round = 0; round < 2; round++) {
        OBJGRIND_PHASE("first");
        read_lines(left, BYTES, 40);
        if (argc > 1)
            show("first", left, right);
        OBJGRIND_PHASE("second");
        read_lines(right, BYTES, 40);
        if (argc > 1)
            show("second", left, right);
    }
    if (argc > 1) {
        print_binding("cold", skewed + BYTES / 4);
        print_binding("hot", skewed + BYTES / 2);
    }
    return 0;
}
