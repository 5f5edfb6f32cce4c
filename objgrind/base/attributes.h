/* Compiler attributes and small macros. Needs no libc, so the recorder may use it. */
#pragma once

#define CLEANUP(function) __attribute__((cleanup(function)))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define round_up(value, unit) (((value) + (unit)-1) / (unit) * (unit))
/* -1, 0 or 1, for qsort. */
#define compare_values(a, b) (((a) > (b)) - ((a) < (b)))

/* An index that refers to nothing. */
#define NO_INDEX 0xffffffffU

static inline unsigned long greatest_common_divisor(unsigned long a, unsigned long b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}
