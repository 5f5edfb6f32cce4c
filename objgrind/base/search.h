/* Binary search. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * How many of the items meet a condition; those that do must come first. `item` is declared as
 * a pointer to the one that `condition` is asked about.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator */
#define partition_point(item, items, count, condition)                                             \
    ({                                                                                             \
        size_t passed_ = 0;                                                                        \
        for (size_t left_ = (count); left_;) {                                                     \
            __typeof__(*(items)) *item = (items) + passed_ + left_ / 2;                            \
            bool holds_ = (condition);                                                             \
            passed_ += holds_ ? left_ / 2 + 1 : 0;                                                 \
            left_ = (left_ - holds_) / 2;                                                          \
        }                                                                                          \
        passed_;                                                                                   \
    })
/* NOLINTEND(bugprone-macro-parentheses) */
