/*
 * To add a column: give the row's struct a member, and list it here. To add a table: give struct
 * profile a vector, name the table in schema.h, and list its columns here.
 */
#include "objgrind/profile/schema.h"

#include <stddef.h>

/* Each list of columns sets ROW to the struct that it describes. */
#define NAMED(label, member, type_, rule_, ...)                                                    \
    {                                                                                              \
        .name = (label), .offset = offsetof(ROW, member), .width = sizeof(((ROW *)0)->member),     \
        .type = SCHEMA_##type_, .rule = MERGE_##rule_, __VA_ARGS__                                 \
    }
#define COLUMN(member, type, rule, ...) NAMED(#member, member, type, rule, __VA_ARGS__)
#define REFERENCE(member, table, rule, ...)                                                        \
    COLUMN(member, REFERENCE, rule, .target = TABLE_##table, __VA_ARGS__)
/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is a designator */
#define POSITION(member, rule)                                                                     \
    NAMED("file", member.file, STRING, rule), NAMED("line", member.line, NUMBER, rule)
/* NOLINTEND(bugprone-macro-parentheses) */
#define REQUIRED .required = true

static const char *const object_kinds[OBJECT_KIND_COUNT + 1] = {
    [OBJECT_HEAP] = "heap",   [OBJECT_STATIC] = "static",   [OBJECT_STACK] = "stack",
    [OBJECT_TLS] = "tls",     [OBJECT_MAPPING] = "mapping", [OBJECT_ALLOCATOR] = "allocator",
    [OBJECT_OTHER] = "other",
};

static const char *const levels[EVENT_LEVELS + 1] = {"L1", "L2", "LL"};

const char *object_kind_name(enum object_kind kind)
{
    return object_kinds[kind];
}

#define ROW struct profile
static const struct schema_column run_columns[] = {
    COLUMN(source, STRING, SAME),
    COLUMN(model, STRING, SAME),
    COLUMN(command, STRING, FIRST),
    COLUMN(host, STRING, FIRST),
    COLUMN(processor, STRING, FIRST),
    COLUMN(pid, NUMBER, FIRST),
    COLUMN(ranks, NUMBER, SUM),
    COLUMN(complete, FLAG, MIN, REQUIRED),
    NAMED("detail", has_full_detail, FLAG, MIN),
    NAMED("exact_stalls", has_exact_stalls, FLAG, MIN),
    COLUMN(sample_period, NUMBER, SAME),
    COLUMN(lost_samples, NUMBER, SUM),
    NAMED("counted_instructions", counted.instructions, NUMBER, SUM),
    NAMED("counted_l1_load_misses", counted.l1_load_misses, NUMBER, SUM),
    NAMED("counted_ll_load_misses", counted.ll_load_misses, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_cache
static const struct schema_column caches_columns[] = {
    COLUMN(name, STRING, KEY, REQUIRED),  COLUMN(bytes, NUMBER, SAME, REQUIRED),
    COLUMN(ways, NUMBER, SAME, REQUIRED), COLUMN(line, NUMBER, SAME, REQUIRED),
    COLUMN(traits, STRING, SAME),
};
#undef ROW

#define ROW struct profile_module
static const struct schema_column modules_columns[] = {
    COLUMN(build_id, STRING, KEY),
    COLUMN(path, STRING, SPARE_KEY),
    COLUMN(has_debug_info, FLAG, MAX),
};
#undef ROW

#define ROW struct profile_function
static const struct schema_column functions_columns[] = {
    COLUMN(name, STRING, KEY),     COLUMN(symbol, STRING, FIRST), REFERENCE(module, MODULES, KEY),
    COLUMN(address, ADDRESS, KEY), COLUMN(bytes, NUMBER, MAX),    POSITION(source, FIRST),
};
#undef ROW

#define ROW struct profile_loop
static const struct schema_column loops_columns[] = {
    REFERENCE(function, FUNCTIONS, KEY, REQUIRED),
    REFERENCE(parent, LOOPS, KEY),
    COLUMN(owner, STRING, KEY),
    COLUMN(address, ADDRESS, KEY),
    POSITION(source, KEY),
};
#undef ROW

#define ROW struct profile_instruction
static const struct schema_column instructions_columns[] = {
    REFERENCE(function, FUNCTIONS, KEY, REQUIRED),
    REFERENCE(loop, LOOPS, KEY),
    COLUMN(address, ADDRESS, KEY),
    POSITION(source, KEY),
};
#undef ROW

#define ROW struct profile_object
static const struct schema_column objects_columns[] = {
    COLUMN(identity, STRING, KEY),
    COLUMN(name, STRING, SPARE_KEY, REQUIRED),
    COLUMN(kind, WORD, MIN, REQUIRED, .words = object_kinds),
    COLUMN(type, STRING, FIRST),
    POSITION(site, FIRST),
    COLUMN(function, STRING, FIRST),
    REFERENCE(module, MODULES, FIRST),
    COLUMN(address, ADDRESS, FIRST),
    COLUMN(bytes, NUMBER, SUM),
    COLUMN(total_bytes, NUMBER, SUM),
    COLUMN(blocks, NUMBER, SUM),
    COLUMN(born, NUMBER, MIN),
    COLUMN(died, NUMBER, MAX),
};
#undef ROW

#define ROW struct profile_allocation_frame
static const struct schema_column allocation_frames_columns[] = {
    REFERENCE(object, OBJECTS, KEY, REQUIRED), COLUMN(depth, NUMBER, POSITION),
    REFERENCE(module, MODULES, KEY),           COLUMN(return_address, ADDRESS, KEY),
    COLUMN(function, STRING, FIRST),           POSITION(source, FIRST),
    COLUMN(least_bytes, NUMBER, MIN),
};
#undef ROW

#define ROW struct profile_cost
static const struct schema_column costs_columns[] = {
    REFERENCE(instruction, INSTRUCTIONS, KEY, REQUIRED),
    REFERENCE(object, OBJECTS, KEY),
    COLUMN(counts, COUNTS, SUM),
};
#undef ROW

#define ROW struct profile_call
static const struct schema_column calls_columns[] = {
    REFERENCE(instruction, INSTRUCTIONS, KEY, REQUIRED),
    REFERENCE(callee, FUNCTIONS, KEY, REQUIRED),
    COLUMN(calls, NUMBER, SUM),
    COLUMN(counts, COUNTS, SUM),
};
#undef ROW

#define ROW struct profile_jump
static const struct schema_column jumps_columns[] = {
    REFERENCE(instruction, INSTRUCTIONS, KEY, REQUIRED),
    REFERENCE(target, INSTRUCTIONS, KEY, REQUIRED),
    COLUMN(count, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_block
static const struct schema_column blocks_columns[] = {
    REFERENCE(function, FUNCTIONS, KEY, REQUIRED),
    COLUMN(address, ADDRESS, KEY),
    COLUMN(bytes, NUMBER, MIN),
    COLUMN(runs, NUMBER, SUM),
    POSITION(source, FIRST),
    COLUMN(continues, FLAG, MIN),
};
#undef ROW

#define ROW struct profile_value_site
static const struct schema_column value_sites_columns[] = {
    REFERENCE(instruction, INSTRUCTIONS, KEY, REQUIRED),
    COLUMN(parameter, STRING, KEY),
    COLUMN(bytes, NUMBER, MAX, REQUIRED),
    COLUMN(executions, NUMBER, SUM),
    COLUMN(repeats, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_value
static const struct schema_column values_columns[] = {
    REFERENCE(site, VALUE_SITES, KEY, REQUIRED),
    COLUMN(value, ADDRESS, KEY),
    COLUMN(count, NUMBER, SUM),
};
#undef ROW

static const char *const waste_kinds[WASTE_KIND_COUNT + 1] = {
    [WASTE_DEAD_STORE] = "dead-store",
    [WASTE_SILENT_STORE] = "silent-store",
    [WASTE_REDUNDANT_LOAD] = "redundant-load",
};

const char *waste_kind_name(enum waste_kind kind)
{
    return waste_kinds[kind];
}

#define ROW struct profile_waste
static const struct schema_column wastes_columns[] = {
    COLUMN(kind, WORD, KEY, REQUIRED, .words = waste_kinds),
    REFERENCE(instruction, INSTRUCTIONS, KEY, REQUIRED),
    REFERENCE(partner, INSTRUCTIONS, KEY, REQUIRED),
    REFERENCE(object, OBJECTS, KEY, REQUIRED),
    COLUMN(bytes, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_spread
static const struct schema_column spreads_columns[] = {
    REFERENCE(object, OBJECTS, KEY, REQUIRED),
    COLUMN(measure, STRING, KEY, REQUIRED),
    COLUMN(ranks, NUMBER, SUM),
    COLUMN(least, NUMBER, MIN),
    COLUMN(total, NUMBER, SUM),
    COLUMN(most, NUMBER, MAX),
};
#undef ROW

#define SEEN_COUNTS                                                                                \
    NAMED("accesses", seen.accesses, NUMBER, SUM), NAMED("D1m", seen.misses[0], NUMBER, SUM),      \
        NAMED("D2m", seen.misses[1], NUMBER, SUM), NAMED("DLm", seen.misses[2], NUMBER, SUM)

#define ROW struct profile_use
static const struct schema_column uses_columns[] = {
    REFERENCE(function, FUNCTIONS, KEY, REQUIRED),
    REFERENCE(loop, LOOPS, KEY),
    REFERENCE(object, OBJECTS, KEY, REQUIRED),
    SEEN_COUNTS,
    COLUMN(stride, NUMBER, FIRST),
    COLUMN(short_distances, NUMBER, SUM),
    COLUMN(fetched_lines, NUMBER, SUM),
    COLUMN(used_bytes, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_bar
static const struct schema_column distances_columns[] = {
    REFERENCE(use, USES, KEY, REQUIRED),
    NAMED("from", at, NUMBER, KEY),
    COLUMN(misses, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_bar
static const struct schema_column set_misses_columns[] = {
    REFERENCE(use, USES, KEY, REQUIRED),
    NAMED("set", at, NUMBER, KEY),
    COLUMN(misses, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_eviction
static const struct schema_column evictions_columns[] = {
    REFERENCE(use, USES, KEY, REQUIRED),
    COLUMN(level, WORD, KEY, REQUIRED, .words = levels),
    REFERENCE(by, OBJECTS, KEY),
    COLUMN(misses, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_type
static const struct schema_column types_columns[] = {
    COLUMN(name, STRING, KEY),
    COLUMN(bytes, NUMBER, KEY, REQUIRED),
    COLUMN(alignment, NUMBER, MAX),
};
#undef ROW

#define ROW struct profile_field
static const struct schema_column fields_columns[] = {
    REFERENCE(type, TYPES, KEY, REQUIRED),  COLUMN(offset, NUMBER, KEY),
    COLUMN(bytes, NUMBER, FIRST, REQUIRED), COLUMN(alignment, NUMBER, FIRST),
    COLUMN(name, STRING, FIRST, REQUIRED),  COLUMN(declaration, STRING, FIRST),
};
#undef ROW

#define ROW struct profile_element
static const struct schema_column elements_columns[] = {
    REFERENCE(object, OBJECTS, KEY, REQUIRED),
    REFERENCE(type, TYPES, FIRST, REQUIRED),
};
#undef ROW

#define ROW struct profile_field_use
static const struct schema_column field_uses_columns[] = {
    REFERENCE(use, USES, KEY, REQUIRED),
    COLUMN(offset, NUMBER, KEY),
    COLUMN(bytes, NUMBER, KEY, REQUIRED),
    COLUMN(sweeps, FLAG, KEY),
    SEEN_COUNTS,
};
#undef ROW

#define ROW struct profile_curve_point
static const struct schema_column curve_points_columns[] = {
    REFERENCE(object, OBJECTS, KEY, REQUIRED),
    COLUMN(ways, NUMBER, KEY),
    COLUMN(bytes, NUMBER, KEY),
    COLUMN(misses, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_phase
static const struct schema_column phases_columns[] = {
    COLUMN(name, STRING, KEY),
    COLUMN(first, NUMBER, MIN),
    COLUMN(last, NUMBER, MAX),
};
#undef ROW

#define ROW struct profile_transition
static const struct schema_column transitions_columns[] = {
    REFERENCE(from, PHASES, KEY, REQUIRED),
    REFERENCE(to, PHASES, KEY, REQUIRED),
    COLUMN(count, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_traffic
static const struct schema_column traffic_columns[] = {
    REFERENCE(object, OBJECTS, KEY, REQUIRED),
    REFERENCE(phase, PHASES, KEY, REQUIRED),
    COLUMN(block_bytes, NUMBER, KEY),
    COLUMN(offset, NUMBER, KEY),
    COLUMN(bytes, NUMBER, KEY),
    COLUMN(load_misses, NUMBER, SUM),
    COLUMN(store_misses, NUMBER, SUM),
    COLUMN(write_backs, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_thread
static const struct schema_column threads_columns[] = {
    COLUMN(number, NUMBER, KEY),
    COLUMN(counts, COUNTS, SUM),
};
#undef ROW

#define ROW struct profile_thread_cost
static const struct schema_column thread_costs_columns[] = {
    COLUMN(thread, NUMBER, KEY),
    REFERENCE(instruction, INSTRUCTIONS, KEY, REQUIRED),
    REFERENCE(object, OBJECTS, KEY),
    COLUMN(counts, COUNTS, SUM),
};
#undef ROW

static const char *const sharing_kinds[SHARING_KIND_COUNT + 1] = {"false", "true"};
static const char *const sharing_scopes[SHARING_SCOPE_COUNT + 1] = {"element", "block", "line"};

const char *sharing_kind_name(enum sharing_kind kind)
{
    return sharing_kinds[kind];
}

#define ROW struct profile_sharing
static const struct schema_column sharings_columns[] = {
    COLUMN(kind, WORD, KEY, REQUIRED, .words = sharing_kinds),
    COLUMN(scope, WORD, KEY, REQUIRED, .words = sharing_scopes),
    NAMED("thread", victim.thread, NUMBER, KEY),
    NAMED("instruction", victim.instruction, REFERENCE, KEY, REQUIRED,
          .target = TABLE_INSTRUCTIONS),
    NAMED("object", victim.object, REFERENCE, KEY, REQUIRED, .target = TABLE_OBJECTS),
    NAMED("field", victim.field, STRING, KEY),
    NAMED("offset", victim.offset, NUMBER, KEY),
    NAMED("writer", writer.thread, NUMBER, KEY),
    NAMED("writer_instruction", writer.instruction, REFERENCE, KEY, .target = TABLE_INSTRUCTIONS),
    NAMED("writer_object", writer.object, REFERENCE, KEY, .target = TABLE_OBJECTS),
    NAMED("writer_field", writer.field, STRING, KEY),
    NAMED("writer_offset", writer.offset, NUMBER, KEY),
    COLUMN(address, ADDRESS, MIN),
    COLUMN(counts, COUNTS, SUM),
};
#undef ROW

#define ROW struct profile_transfer
static const struct schema_column transfers_columns[] = {
    COLUMN(writer, NUMBER, KEY),
    COLUMN(reader, NUMBER, KEY),
    REFERENCE(object, OBJECTS, KEY, REQUIRED),
    COLUMN(lines, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_thread_range
static const struct schema_column thread_ranges_columns[] = {
    REFERENCE(function, FUNCTIONS, KEY, REQUIRED),
    REFERENCE(loop, LOOPS, KEY),
    REFERENCE(object, OBJECTS, KEY, REQUIRED),
    COLUMN(thread, NUMBER, KEY),
    COLUMN(block, ADDRESS, MIN),
    COLUMN(low, ADDRESS, MIN),
    COLUMN(high, ADDRESS, MAX),
    COLUMN(accesses, NUMBER, SUM),
};
#undef ROW

#define ROW struct profile_page_use
static const struct schema_column page_uses_columns[] = {
    REFERENCE(object, OBJECTS, KEY, REQUIRED),
    COLUMN(first_thread, NUMBER, KEY),
    COLUMN(main_thread, NUMBER, KEY),
    COLUMN(pages, NUMBER, SUM),
    COLUMN(misses, NUMBER, SUM),
};
#undef ROW

#define TABLE(vector)                                                                              \
    {                                                                                              \
        .name = #vector, .columns = vector##_columns,                                              \
        .column_count = ARRAY_SIZE(vector##_columns),                                              \
        .vector_offset = offsetof(struct profile, vector),                                         \
        .row_bytes = sizeof(*((struct profile *)0)->vector.items)                                  \
    }

const struct schema_table schema_tables[TABLE_COUNT] = {
    [TABLE_RUN] = {.name = "run", .columns = run_columns, .column_count = ARRAY_SIZE(run_columns)},
    [TABLE_CACHES] = TABLE(caches),
    [TABLE_MODULES] = TABLE(modules),
    [TABLE_FUNCTIONS] = TABLE(functions),
    [TABLE_LOOPS] = TABLE(loops),
    [TABLE_INSTRUCTIONS] = TABLE(instructions),
    [TABLE_OBJECTS] = TABLE(objects),
    [TABLE_ALLOCATION_FRAMES] = TABLE(allocation_frames),
    [TABLE_COSTS] = TABLE(costs),
    [TABLE_CALLS] = TABLE(calls),
    [TABLE_JUMPS] = TABLE(jumps),
    [TABLE_BLOCKS] = TABLE(blocks),
    [TABLE_VALUE_SITES] = TABLE(value_sites),
    [TABLE_VALUES] = TABLE(values),
    [TABLE_WASTES] = TABLE(wastes),
    [TABLE_SPREADS] = TABLE(spreads),
    [TABLE_USES] = TABLE(uses),
    [TABLE_DISTANCES] = TABLE(distances),
    [TABLE_SET_MISSES] = TABLE(set_misses),
    [TABLE_EVICTIONS] = TABLE(evictions),
    [TABLE_TYPES] = TABLE(types),
    [TABLE_FIELDS] = TABLE(fields),
    [TABLE_ELEMENTS] = TABLE(elements),
    [TABLE_FIELD_USES] = TABLE(field_uses),
    [TABLE_PHASES] = TABLE(phases),
    [TABLE_TRANSITIONS] = TABLE(transitions),
    [TABLE_TRAFFIC] = TABLE(traffic),
    [TABLE_THREADS] = TABLE(threads),
    [TABLE_THREAD_COSTS] = TABLE(thread_costs),
    [TABLE_SHARINGS] = TABLE(sharings),
    [TABLE_TRANSFERS] = TABLE(transfers),
    [TABLE_THREAD_RANGES] = TABLE(thread_ranges),
    [TABLE_PAGE_USES] = TABLE(page_uses),
    [TABLE_CURVE_POINTS] = TABLE(curve_points),
};

/* A VECTOR of any type. */
struct __attribute__((may_alias)) any_vector {
    char *items;
    size_t count, capacity;
};

/* NULL for TABLE_RUN. */
static struct any_vector *vector_of(const struct profile *profile, const struct schema_table *table)
{
    return table->row_bytes ? (void *)((const char *)profile + table->vector_offset) : NULL;
}

size_t schema_row_count(const struct profile *profile, const struct schema_table *table)
{
    const struct any_vector *rows = vector_of(profile, table);
    return rows ? rows->count : 1;
}

void *schema_row(const struct profile *profile, const struct schema_table *table, size_t index)
{
    const struct any_vector *rows = vector_of(profile, table);
    return rows ? rows->items + index * table->row_bytes : (void *)profile;
}

void *schema_add_row(struct profile *profile, const struct schema_table *table)
{
    struct any_vector *rows = vector_of(profile, table);
    if (!rows)
        return profile;
    if (rows->count == rows->capacity) {
        rows->capacity = 2 * rows->capacity + 1;
        rows->items = xreallocarray(rows->items, rows->capacity, table->row_bytes);
    }
    void *row = memset(rows->items + rows->count++ * table->row_bytes, 0, table->row_bytes);
    schema_for_each_column (column, table) {
        if (schema_unknown(column))
            schema_set(row, column, schema_unknown(column));
    }
    return row;
}

void schema_free_rows(struct profile *profile, const struct schema_table *table)
{
    struct any_vector *rows = vector_of(profile, table);
    if (rows)
        vector_free(rows);
}
