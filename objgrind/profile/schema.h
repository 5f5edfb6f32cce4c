/* The one description of a profile's tables, which drives reading, writing and merging. */
#pragma once

#include "objgrind/profile/profile.h"

#define PROFILE_SIGNATURE "objgrind profile "
#define PROFILE_VERSION "1"

/* In the order of the file: a table refers only to earlier tables, or to its own earlier rows. */
enum schema_table_id {
    TABLE_RUN, /* One row, which is the struct profile itself */
    TABLE_CACHES,
    TABLE_MODULES,
    TABLE_FUNCTIONS,
    TABLE_LOOPS,
    TABLE_INSTRUCTIONS,
    TABLE_OBJECTS,
    TABLE_ALLOCATION_FRAMES,
    TABLE_COSTS,
    TABLE_CALLS,
    TABLE_JUMPS,
    TABLE_BLOCKS,
    TABLE_VALUE_SITES,
    TABLE_VALUES,
    TABLE_WASTES,
    TABLE_SPREADS,
    TABLE_USES,
    TABLE_DISTANCES,
    TABLE_SET_MISSES,
    TABLE_EVICTIONS,
    TABLE_TYPES,
    TABLE_FIELDS,
    TABLE_ELEMENTS,
    TABLE_FIELD_USES,
    TABLE_CURVE_POINTS,
    TABLE_PHASES,
    TABLE_TRANSITIONS,
    TABLE_TRAFFIC,
    TABLE_THREADS,
    TABLE_THREAD_COSTS,
    TABLE_SHARINGS,
    TABLE_TRANSFERS,
    TABLE_THREAD_RANGES,
    TABLE_PAGE_USES,
    TABLE_COUNT,
};

enum schema_type {
    SCHEMA_NUMBER,    /* Unsigned, of any width */
    SCHEMA_FLAG,      /* A bool */
    SCHEMA_ADDRESS,   /* A number that is written in hexadecimal */
    SCHEMA_STRING,    /* A const char *, or NULL */
    SCHEMA_WORD,      /* An enum that is written as one of `words` */
    SCHEMA_REFERENCE, /* A row of `target`, or NO_INDEX */
    SCHEMA_COUNTS,    /* From profile_store_counts: a column for each event. Last in its table */
};

/* What becomes of a column when profiles merge. Each rule is associative. */
enum merge_rule {
    MERGE_KEY,       /* Rows whose keys are all equal become one */
    MERGE_SPARE_KEY, /* A key only where the column before it is unknown; else as MERGE_FIRST */
    MERGE_POSITION,  /* Counts from 0 along adjacent rows, which match only as a whole sequence */
    MERGE_FIRST,     /* The first value that is known */
    MERGE_SAME,      /* Profiles that differ here are refused */
    MERGE_SUM,
    MERGE_MIN,
    MERGE_MAX,
};

struct schema_column {
    const char *name;
    size_t offset, width;
    enum schema_type type;
    enum merge_rule rule;
    bool required; /* Never unknown, and never absent from a file */
    enum schema_table_id target;
    const char *const *words; /* Ends with NULL */
};

struct schema_table {
    const char *name;
    const struct schema_column *columns;
    size_t column_count;
    size_t vector_offset, row_bytes;
};

extern const struct schema_table schema_tables[TABLE_COUNT];

/* NOLINTBEGIN(bugprone-macro-parentheses): `column` is a declarator */
#define schema_for_each_column(column, table)                                                      \
    for (const struct schema_column *column = (table)->columns;                                    \
         column < (table)->columns + (table)->column_count; column++)
/* NOLINTEND(bugprone-macro-parentheses) */

size_t schema_row_count(const struct profile *profile, const struct schema_table *table);
void *schema_row(const struct profile *profile, const struct schema_table *table, size_t index);
/* Appends a row in which all is unknown. For TABLE_RUN it returns the one row there is. */
void *schema_add_row(struct profile *profile, const struct schema_table *table);
void schema_free_rows(struct profile *profile, const struct schema_table *table);

/* The value that stands for "unknown". */
static inline uint64_t schema_unknown(const struct schema_column *column)
{
    return column->type == SCHEMA_REFERENCE ? NO_INDEX : 0;
}

/* Every cell passes as 64 bits; a string passes as its address. */
static inline uint64_t schema_get(const void *row, const struct schema_column *column)
{
    const void *cell = (const char *)row + column->offset;
    uint64_t wide;
    switch (column->width) {
    case sizeof(uint8_t):
        return *(const uint8_t *)cell;
    case sizeof(uint16_t):
        return *(const uint16_t *)cell;
    case sizeof(uint32_t):
        return *(const uint32_t *)cell;
    default:
        memcpy(&wide, cell, sizeof(wide));
        return wide;
    }
}

static inline void schema_set(void *row, const struct schema_column *column, uint64_t value)
{
    void *cell = (char *)row + column->offset;
    switch (column->width) {
    case sizeof(uint8_t):
        *(uint8_t *)cell = value;
        break;
    case sizeof(uint16_t):
        *(uint16_t *)cell = value;
        break;
    case sizeof(uint32_t):
        *(uint32_t *)cell = value;
        break;
    default:
        memcpy(cell, &value, sizeof(value));
    }
}
