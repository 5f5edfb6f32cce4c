/* Hot loops are written once, and compiled for any x86-64, for AVX2, and some for AVX-512. */
#pragma once

#include <stdbool.h>
#include <sys/platform/x86.h>

/* `flatten` pulls the shared logic into each variant. */
#define AVX2_CODE __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#define AVX2_VARIANT AVX2_CODE __attribute__((flatten))
#define AVX512_CODE                                                                                \
    __attribute__((target("avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,"    \
                          "bmi,bmi2,lzcnt,popcnt")))
#define AVX512_VARIANT AVX512_CODE __attribute__((flatten))
#define PORTABLE_VARIANT __attribute__((flatten))

/* These ask glibc, so that GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 or -AVX512F picks a variant. */
static inline bool cpu_has_avx2(void)
{
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(LZCNT);
}

enum vectors {
    VECTORS_PORTABLE,
    VECTORS_AVX2,
    VECTORS_AVX512
};

/* Whatever has VBMI2 has the rest. It also rules out the early ones, which slow their clock. */
static inline enum vectors cpu_vectors(void)
{
    if (!cpu_has_avx2())
        return VECTORS_PORTABLE;
    return CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512_VBMI2) ? VECTORS_AVX512
                                                                           : VECTORS_AVX2;
}

/* Takes the line from whichever core has it. A processor that cannot do so does nothing. */
static inline __attribute__((always_inline)) void prefetch_for_writing(const void *address)
{
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)address));
}
