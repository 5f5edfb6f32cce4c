#include "objgrind/base/radix_sort.h"

#include "objgrind/base/memory.h"

static void deal(uint64_t *to, const uint64_t *from, size_t count, unsigned shift)
{
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(uint8_t)(from[i] >> shift) + 1]++;
    for (unsigned digit = 0; digit < UINT8_MAX; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++)
        to[starts[(uint8_t)(from[i] >> shift)]++] = from[i];
}

void sort_by_high_half(uint64_t *values, size_t count)
{
    AUTO_FREE uint64_t *spare = xreallocarray(NULL, count, sizeof(*spare));
    for (unsigned shift = 32; shift < 64; shift += 16) {
        deal(spare, values, count, shift);
        deal(values, spare, count, shift + 8);
    }
}
