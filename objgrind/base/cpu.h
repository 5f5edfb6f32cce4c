/* Hot loops are written once, and compiled twice: for any x86-64, and for AVX2 with BMI2. */
#pragma once

#include <stdbool.h>

/* `flatten` pulls the shared logic into each variant. */
#define AVX2_CODE __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#define AVX2_VARIANT AVX2_CODE __attribute__((flatten))
#define PORTABLE_VARIANT __attribute__((flatten))

static inline bool cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
