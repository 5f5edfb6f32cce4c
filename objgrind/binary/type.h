/* The layout of the program's types, with no trace of DWARF. They live as long as the binary. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "objgrind/base/arena.h"

enum binary_type_kind {
    BINARY_TYPE_SCALAR, /* Also enumerations, and whatever has no known parts */
    BINARY_TYPE_POINTER,
    BINARY_TYPE_ARRAY,
    BINARY_TYPE_STRUCT, /* Also classes and Fortran's derived types */
    BINARY_TYPE_UNION,
};

struct binary_member {
    const char *name; /* NULL for a base class, or an anonymous struct or union */
    const struct binary_type *type;
    uint64_t offset;     /* Of the byte that holds its first bit */
    uint32_t bit_offset; /* Within that byte */
    uint32_t bits;       /* 0 unless it is a bit-field */
    bool is_base;
};

/* Qualifiers are dropped. A typedef has the layout of its target, under its own name. */
struct binary_type {
    enum binary_type_kind kind;
    const char *name; /* "double[512][512]", "struct tree *", "real(kind=8)(100,200)" */
    uint64_t bytes;   /* 0 if unknown, as for an array whose bounds are set at run time */
    uint64_t alignment;

    const struct binary_type *element; /* Of an array; never an array itself */
    const uint64_t *dimensions;        /* In the source's order; 0 if unknown */
    size_t dimension_count;
    bool is_unbounded;    /* "double[]", as against an extent that is set at run time */
    bool is_column_major; /* Fortran: the first dimension is the contiguous one */

    const struct binary_member *members; /* In the order of their declaration */
    size_t member_count;
};

/* Of two types for what one pointer points at, the one that says more. Either may be NULL. */
const struct binary_type *fuller_element(const struct binary_type *first,
                                         const struct binary_type *second);
/* The type of `bytes` behind a pointer to `element`: itself, or an array made in `arena`. */
const struct binary_type *block_type(struct arena *arena, const struct binary_type *element,
                                     uint64_t bytes);
