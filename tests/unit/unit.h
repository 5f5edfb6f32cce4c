/* Unit tests register themselves. Each file is a suite: CK_RUN_SUITE=sim runs tests/unit/sim.c. */
#pragma once

#include <check.h>
#include <stdint.h>

#include "objgrind/base/error.h"
#include "objgrind/base/index_map.h"

void unit_register(const char *file, const TTest *test, int rounds);

/* Runs its body `rounds` times, with the round's number in `_i`. */
#define TEST_ROUNDS(name, rounds)                                                                  \
    static void name##_body(int _i);                                                               \
    __attribute__((constructor)) static void name##_register(void)                                 \
    {                                                                                              \
        static const TTest test = {#name, name##_body, __FILE__, __LINE__};                        \
        unit_register(__FILE__, &test, rounds);                                                    \
    }                                                                                              \
    static void name##_body(int _i __attribute__((unused)))

#define TEST(name) TEST_ROUNDS(name, 1)

#define assert_ok(expression)                                                                      \
    do {                                                                                           \
        struct error *error_ = (expression);                                                       \
        ck_assert_msg(!error_, "%s", error_ ? error_->message : "");                               \
    } while (0)

/* Asserts that `expression` fails, with `text` in its message. */
#define assert_error(expression, text)                                                             \
    do {                                                                                           \
        struct error *error_ = (expression);                                                       \
        ck_assert_msg(error_ &&strstr(error_->message, text), "wanted '%s', got '%s'", text,       \
                      error_ ? error_->message : "success");                                       \
        error_free(error_);                                                                        \
    } while (0)

/* Seeded random numbers below `bound`. */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    *state += 0x9e3779b97f4a7c15ULL;
    return hash_mix(hash_mix(0, *state), 1) % bound;
}
