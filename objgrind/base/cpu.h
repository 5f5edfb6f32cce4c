/* Hot loops are written once, and compiled twice: for any x86-64, and for AVX2 with BMI2. */
#pragma once

#include <stdbool.h>
#include <sys/platform/x86.h>

/* `flatten` pulls the shared logic into each variant. */
#define AVX2_CODE __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#define AVX2_VARIANT AVX2_CODE __attribute__((flatten))
#define PORTABLE_VARIANT __attribute__((flatten))

/* Asks glibc, so that GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 picks the portable variants. */
static inline bool cpu_has_avx2(void)
{
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(LZCNT);
}

/* Takes the line from whichever core has it. A processor that cannot do so does nothing. */
static inline __attribute__((always_inline)) void prefetch_for_writing(const void *address)
{
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)address));
}
