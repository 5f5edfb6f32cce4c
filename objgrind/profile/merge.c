#include "objgrind/profile/merge.h"

#include <inttypes.h>

#include "objgrind/profile/rollup.h"
#include "objgrind/profile/spread.h"

/* One profile on its way in. */
struct intake {
    struct merger *merger;
    const struct profile *from;
    uint32_t *merged_row[TABLE_COUNT]; /* For each row of `from` that has been merged */
    struct index_map merged_string;    /* By address in `from` */
    bool may_look_ahead;               /* In the table at hand */
};

static uint64_t translate_string(struct intake *intake, uint64_t address)
{
    struct string_table *strings = &intake->merger->merged.strings;
    uint32_t index = index_map_get(&intake->merged_string, address);
    if (index == NO_INDEX) {
        index = string_table_add(strings, (const char *)address);
        index_map_put(&intake->merged_string, address, index);
    }
    return (uint64_t)strings->strings.items[index];
}

/* An incoming cell in the merged profile's terms, where equal strings have equal addresses. */
ALWAYS_INLINE uint64_t incoming(struct intake *intake, const void *row,
                                const struct schema_column *column)
{
    uint64_t value = schema_get(row, column);
    if (value == schema_unknown(column))
        return value;
    if (column->type == SCHEMA_STRING)
        return translate_string(intake, value);
    return column->type == SCHEMA_REFERENCE ? intake->merged_row[column->target][value] : value;
}

static bool is_key(const void *row, const struct schema_column *column)
{
    if (column->rule == MERGE_SPARE_KEY)
        return schema_get(row, column - 1) == schema_unknown(column - 1);
    return column->rule == MERGE_KEY || column->rule == MERGE_POSITION;
}

/* How many rows, from `start`, match only together: 1 unless the table has a position. */
static size_t sequence_length(const struct profile *profile, const struct schema_table *table,
                              size_t start)
{
    size_t end = start + 1;
    schema_for_each_column (column, table) {
        while (column->rule == MERGE_POSITION && end < schema_row_count(profile, table) &&
               schema_get(schema_row(profile, table, end), column))
            end++;
    }
    return end - start;
}

/* Adjacent rows of the incoming profile. */
struct sequence {
    const struct schema_table *table;
    size_t start, length;
};

static uint64_t hash_keys(struct intake *intake, struct sequence rows)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < rows.length; i++) {
        const void *row = schema_row(intake->from, rows.table, rows.start + i);
        schema_for_each_column (column, rows.table) {
            if (is_key(row, column))
                hash = hash_mix(hash, incoming(intake, row, column));
        }
    }
    return hash;
}

static bool keys_match(struct intake *intake, struct sequence rows, size_t merged_start)
{
    const struct profile *merged = &intake->merger->merged;
    if (sequence_length(merged, rows.table, merged_start) != rows.length)
        return false;
    for (size_t i = 0; i < rows.length; i++) {
        const void *row = schema_row(intake->from, rows.table, rows.start + i);
        const void *known = schema_row(merged, rows.table, merged_start + i);
        schema_for_each_column (column, rows.table) {
            if (is_key(row, column) && incoming(intake, row, column) != schema_get(known, column))
                return false;
        }
    }
    return true;
}

/* Where the rows' equals start, or else `fresh`. Colliding hashes take the following keys. */
static uint32_t look_up_equals(struct intake *intake, struct sequence rows, uint32_t fresh)
{
    struct index_map *map = &intake->merger->rows_by_key[rows.table - schema_tables];
    for (uint64_t key = hash_keys(intake, rows);; key++) {
        uint32_t start = index_map_intern(map, key, fresh);
        if (start == fresh || keys_match(intake, rows, start))
            return start;
    }
}

/* Whether a row's keys are known before the rows above it are merged. */
static bool keys_stand_alone(const struct schema_table *table)
{
    schema_for_each_column (column, table) {
        if (column->type == SCHEMA_REFERENCE && &schema_tables[column->target] == table)
            return false;
    }
    return true;
}

/* The ranks of one program list most rows in the same order, so `likely` spares the look-up. */
static uint32_t find_equals(struct intake *intake, struct sequence rows, uint32_t likely,
                            uint32_t fresh)
{
    if (likely < fresh && keys_match(intake, rows, likely))
        return likely;
    struct sequence later = {rows.table, rows.start + ROWS_AHEAD, 1};
    if (later.start < schema_row_count(intake->from, rows.table) && intake->may_look_ahead)
        index_map_prefetch(&intake->merger->rows_by_key[rows.table - schema_tables],
                           hash_keys(intake, later));
    return look_up_equals(intake, rows, fresh);
}

static struct error *refuse_difference(const struct schema_column *column, uint64_t known,
                                       uint64_t value)
{
    if (column->type == SCHEMA_STRING)
        return error_new("its %s is '%s', and the others' is '%s'", column->name,
                         value ? (const char *)value : "", known ? (const char *)known : "");
    return error_new("its %s is %" PRIu64 ", and the others' is %" PRIu64, column->name, value,
                     known);
}

static struct error *combine(const struct schema_column *column, uint64_t known, uint64_t *value)
{
    switch (column->rule) {
    case MERGE_SAME:
        return known == *value ? NULL : refuse_difference(column, known, *value);
    case MERGE_SUM:
        *value += known;
        break;
    case MERGE_MIN:
        *value = min(known, *value);
        break;
    case MERGE_MAX:
        *value = max(known, *value);
        break;
    default:
        *value = known == schema_unknown(column) ? *value : known;
    }
    return NULL;
}

static struct error *merge_row(struct intake *intake, const struct schema_table *table, void *into,
                               const void *row, bool is_fresh)
{
    schema_for_each_column (column, table) {
        uint64_t value = incoming(intake, row, column);
        if (column->type == SCHEMA_COUNTS) {
            value = profile_grow_packed_counts(&intake->merger->merged, schema_get(into, column),
                                               profile_packed_counts(intake->from, value));
        } else if (!is_fresh) {
            TRY(combine(column, schema_get(into, column), &value));
        }
        schema_set(into, column, value);
    }
    return NULL;
}

static struct error *merge_table(struct intake *intake, enum schema_table_id id)
{
    struct profile *merged = &intake->merger->merged;
    const struct schema_table *table = &schema_tables[id];
    size_t count = schema_row_count(intake->from, table);
    intake->merged_row[id] = xcalloc(count + 1, sizeof(uint32_t));
    intake->may_look_ahead = keys_stand_alone(table);
    index_map_reserve(&intake->merger->rows_by_key[id], count);
    for (struct sequence rows = {.table = table}; rows.start < count; rows.start += rows.length) {
        rows.length = sequence_length(intake->from, table, rows.start);
        uint32_t likely = rows.start ? intake->merged_row[id][rows.start - 1] + 1 : 0;
        uint32_t fresh = schema_row_count(merged, table);
        uint32_t start = find_equals(intake, rows, likely, fresh);
        for (size_t i = 0; i < rows.length; i++) {
            void *into = start == fresh ? schema_add_row(merged, table)
                                        : schema_row(merged, table, start + i);
            intake->merged_row[id][rows.start + i] = start + i;
            TRY(merge_row(intake, table, into, schema_row(intake->from, table, rows.start + i),
                          start == fresh));
        }
    }
    return NULL;
}

/* As the option that sets it is written. */
static const char *describe_cache(struct arena *arena, const struct profile *profile,
                                  const char *name)
{
    const struct profile_cache *cache = profile_cache_named(profile, name);
    if (!cache)
        return "none";
    return arena_format(arena, "%" PRIu64 ",%u,%u%s%s", cache->bytes, cache->ways, cache->line,
                        cache->traits ? "," : "", cache->traits ?: "");
}

static struct error *check_caches(const struct profile *own, const struct profile *others)
{
    const char *name = cache_that_differs(own, others);
    if (!name)
        return NULL;
    CLEANUP(arena_deinit) struct arena arena = {0};
    return error_new("the caches differ: its %s is %s, and the others' is %s", name,
                     describe_cache(&arena, own, name), describe_cache(&arena, others, name));
}

static struct error *merge_tables(struct intake *intake)
{
    struct profile *merged = &intake->merger->merged;
    bool is_first = !merged->ranks;
    if (!is_first)
        TRY(check_caches(intake->from, merged));
    /* A sum to which some rank added nothing known is not known. */
    merged->events = is_first ? intake->from->events : merged->events & intake->from->events;
    TRY(merge_row(intake, &schema_tables[TABLE_RUN], merged, intake->from, is_first));
    for (unsigned table = TABLE_RUN + 1; table < TABLE_COUNT; table++)
        TRY(merge_table(intake, table));
    return NULL;
}

struct error *merger_add(struct merger *merger, struct profile *profile)
{
    if (!profile->ranks)
        profile_become_rank(profile);
    struct intake intake = {.merger = merger, .from = profile};
    struct error *error = merge_tables(&intake);
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        free(intake.merged_row[table]);
    index_map_deinit(&intake.merged_string);
    return error;
}

const struct profile *merger_finish(struct merger *merger)
{
    CLEANUP(string_table_deinit) struct string_table names = {0};
    for (size_t index = 0; index < merger->merged.objects.count; index++) {
        struct profile_object *object = &merger->merged.objects.items[index];
        const char *name = object->name;
        for (unsigned copy = 2; string_table_add(&names, name) != index; copy++)
            name = arena_format(&names.arena, "%s #%u", object->name, copy);
        object->name = string_table_intern(&merger->merged.strings, name);
    }
    return &merger->merged;
}

void merger_deinit(struct merger *merger)
{
    profile_deinit(&merger->merged);
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        index_map_deinit(&merger->rows_by_key[table]);
}
