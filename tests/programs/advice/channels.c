/* Sixteen blocks from one malloc, summed element by element. */
#include "size.h"

enum {
    CHANNELS = 16,
    LENGTH = N * N / 2
};

static const size_t skipped_bytes[CHANNELS] = {0};

KERNEL add_up(float *const *channels, float *total)
{
    float sum = 0;
    for (int i = 0; i < LENGTH; i++) {
        float sample = 1;
#pragma GCC unroll 16
        for (int k = 0; k < CHANNELS; k++)
            sample += channels[k][i];
        sum = sample > sum ? sample : sum;
    }
    *total += sum;
}

int main(void)
{
    static float *channels[CHANNELS];
    float total = 0;
    for (int k = 0; k < CHANNELS; k++) {
        channels[k] = calloc(LENGTH * sizeof(float) + skipped_bytes[k], 1);
        channels[k] += skipped_bytes[k] / sizeof(float);
        for (int i = 0; i < LENGTH; i += 1024)
            channels[k][i] = 1;
    }
    for (int step = 0; step < STEPS; step++)
        add_up(channels, &total);
    printf("%g\n", total);
    return 0;
}
