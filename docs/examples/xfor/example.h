/*
 * What the examples share. Each has three versions of its kernel: -DORIGINAL builds the plain loops,
 * -DBY_HAND the xfor's schedule written out, and neither the xfor.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Aligned, so that versions with equal loops are not told apart by where those fall. */
#define KERNEL __attribute__((noinline, aligned(64))) void

static void fill(void *array, size_t bytes, unsigned seed)
{
    double *values = array;
    for (size_t i = 0; i < bytes / sizeof(double); i++)
        values[i] = (int)((i * 37 + seed) & 1023) * (1.0 / 1021);
}

/* Of every bit of the result. */
static void print_checksum(const void *array, size_t bytes)
{
    uint64_t sum = 0, word;
    for (size_t i = 0; i < bytes; i += sizeof(word)) {
        memcpy(&word, (const char *)array + i, sizeof(word));
        sum = (sum ^ sum >> 29 ^ word) * 0x9e3779b97f4a7c15;
    }
    printf("%016llx\n", (unsigned long long)sum);
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

/* Runs the kernel once; or as often as the program's argument says, and prints the best time. */
static void run(void (*kernel)(int), int size, char **argv)
{
    volatile int n = size; /* The kernel is compiled for any size */
    if (!argv[1]) {
        kernel(n);
        return;
    }
    double best = 1e9;
    for (int round = atoi(argv[1]); round > 0; round--) {
        double start = seconds();
        kernel(n);
        double time = seconds() - start;
        best = time < best ? time : best;
    }
    printf("%.6f s\n", best);
}
