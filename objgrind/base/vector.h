/*
 * Growable typed arrays. A zeroed vector is empty. Growth moves the items, and the macros
 * evaluate their `vector` argument more than once.
 */
#pragma once

#include <string.h>

#include "objgrind/base/memory.h"

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

#define vector_reserve(vector, wanted)                                                             \
    do {                                                                                           \
        size_t wanted_ = (wanted);                                                                 \
        if (unlikely(wanted_ > (vector)->capacity)) {                                              \
            (vector)->capacity = max(wanted_, 2 * (vector)->capacity);                             \
            size_t size_ = sizeof(*(vector)->items), align_ = __alignof__(*(vector)->items);       \
            (vector)->items = align_ <= 16                                                         \
                                  ? xreallocarray((vector)->items, (vector)->capacity, size_)      \
                                  : xrealloc_aligned((vector)->items, (vector)->count * size_,     \
                                                     (vector)->capacity * size_, align_);          \
        }                                                                                          \
    } while (0)

/* Sets the count. New items are zeroed. */
#define vector_resize(vector, new_count)                                                           \
    do {                                                                                           \
        size_t count_ = (new_count);                                                               \
        vector_reserve(vector, count_);                                                            \
        if (count_ > (vector)->count)                                                              \
            memset((vector)->items + (vector)->count, 0,                                           \
                   (count_ - (vector)->count) * sizeof(*(vector)->items));                         \
        (vector)->count = count_;                                                                  \
    } while (0)

/* Appends a value and yields its index. */
#define vector_push(vector, ...)                                                                   \
    ({                                                                                             \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                        \
        vector_reserve(vector, (vector)->count + 1);                                               \
        (vector)->items[(vector)->count] = pushed_;                                                \
        (vector)->count++;                                                                         \
    })

/* Appends `number` items from an array, which may be NULL if that is 0. */
#define vector_append(vector, array, number)                                                       \
    do {                                                                                           \
        size_t number_ = (number);                                                                 \
        vector_reserve(vector, (vector)->count + number_);                                         \
        if (number_)                                                                               \
            memcpy((vector)->items + (vector)->count, array, number_ * sizeof(*(vector)->items));  \
        (vector)->count += number_;                                                                \
    } while (0)

/* For a vector that serves as a queue: removes the first `*taken` items, and zeroes that number. */
#define vector_drop_front(vector, taken)                                                           \
    do {                                                                                           \
        (vector)->count -= *(taken);                                                               \
        memmove((vector)->items, (vector)->items + *(taken),                                       \
                (vector)->count * sizeof(*(vector)->items));                                       \
        *(taken) = 0;                                                                              \
    } while (0)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                               \
    do {                                                                                           \
        if ((vector)->count > 1)                                                                   \
            qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare);            \
    } while (0)

/* Declares `item` as a pointer to each item in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator */
#define vector_for_each(item, vector)                                                              \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                     \
         item && item < (vector)->items + (vector)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define vector_free(vector)                                                                        \
    do {                                                                                           \
        free((vector)->items);                                                                     \
        (vector)->items = NULL;                                                                    \
        (vector)->count = (vector)->capacity = 0;                                                  \
    } while (0)

/* A local vector that frees its items when it leaves scope; `items` is its first member. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is a declarator */
#define AUTO_VECTOR(type, name) AUTO_FREE VECTOR(type) name = {0}
