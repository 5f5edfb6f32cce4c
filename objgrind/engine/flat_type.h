/* A struct as disjoint fields: nested structs and bases are opened, so that each can be moved. */
#pragma once

#include "objgrind/base/arena.h"
#include "objgrind/base/vector.h"
#include "objgrind/binary/type.h"

/* A union is one field, and so are adjacent bit-fields: no address tells their parts apart. */
struct flat_field {
    const char *name; /* "position.x", or "red|black" */
    const char *declaration;
    uint64_t offset, bytes, alignment;
};

struct flat_type {
    const struct binary_type *type;
    VECTOR(struct flat_field) fields; /* By offset; none unless it is a struct */
};

/* The strings go to `arena`. The caller frees `fields`. */
struct flat_type flatten_type(const struct binary_type *type, struct arena *arena);

/* The last field that starts at or before `offset`, or the first. There must be one. */
uint32_t flat_type_field_at(const struct flat_type *flat, uint64_t offset);

/* A block of such a struct is one of it and a tail, not an array of them. */
bool has_flexible_member(const struct binary_type *type);
