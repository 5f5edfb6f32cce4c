/* Interned strings, numbered from 0 in order of arrival. A zeroed table is empty. */
#pragma once

#include "objgrind/base/arena.h"
#include "objgrind/base/index_map.h"
#include "objgrind/base/vector.h"

struct string_table {
    VECTOR(const char *) strings;
    struct index_map by_hash;
    struct arena arena;
};

/* The string's number, or NO_INDEX. */
uint32_t string_table_find(const struct string_table *table, const char *text);
/* The string's number, after adding a copy if it is new. */
uint32_t string_table_add(struct string_table *table, const char *text);
/* The table's own copy, so that equal strings are equal pointers. Passes NULL through. */
const char *string_table_intern(struct string_table *table, const char *text);
void string_table_deinit(struct string_table *table);
