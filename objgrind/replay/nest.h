/* One execution of a nest of two loops whose addresses are affine, in a few numbers. */
#pragma once

#include "objgrind/base/access_word.h"
#include "objgrind/base/vector.h"

/* What one instruction reads or writes. A row is one turn of the outer loop. */
struct reference {
    uint64_t first; /* A data word */
    int64_t row_stride, column_stride;
    uint64_t rows, columns; /* One column, if it is outside the inner loop */
    uint32_t instruction;
    enum {
        BEFORE_INNER_LOOP,
        IN_INNER_LOOP,
        AFTER_INNER_LOOP
    } place;
    bool is_local; /* On the stack */
};

typedef VECTOR(struct reference) reference_list;

static inline uint64_t reference_word(const struct reference *reference, uint64_t row,
                                      uint64_t column)
{
    return reference->first + row * reference->row_stride + column * reference->column_stride;
}

/* Two accesses to one byte, at least one a write, that an interchange would put the other way. */
struct dependence {
    uint32_t write, other; /* Instructions */
};

/* Whether the nest has one. Scalars on the stack are taken for counters and sums, and ignored. */
bool find_dependence(const reference_list *nest, struct dependence *found);
