#pragma once

#include <stddef.h>
#include <stdint.h>

/* Stable, and in time linear in the count. */
void sort_by_high_half(uint64_t *values, size_t count);
