#include "analyzers/xfor/order.h"

#include <inttypes.h>

#include "analyzers/xfor/plan.h"

/* Of all the loops at all levels, in one file. */
enum {
    MAX_ITERATIONS = 100000
};

struct instance {
    const struct xfor_statement *statement;
    int64_t positions[XFOR_MAX_DEPTH], indices[XFOR_MAX_DEPTH];
};

struct enumerator {
    const char *const *settings;
    size_t setting_count;
    struct table *table;
    unsigned iterations;
    int64_t terms[TERM_END];
    VECTOR(struct instance) instances;
};

static bool equal_but_for_spaces(const char *name, const char *setting, const char *setting_end)
{
    for (;; name++, setting++) {
        name += strspn(name, " ");
        setting += strspn(setting, " ");
        if (setting == setting_end || *name != *setting)
            return setting == setting_end && !*name;
    }
}

/* The last setting wins. Values are ints, so that no sum of products overflows 128 bits. */
static struct error *find_value(const struct enumerator *enumerator,
                                const struct xfor_invariant *invariant, int64_t *value)
{
    for (size_t i = enumerator->setting_count; i--;) {
        const char *setting = enumerator->settings[i], *equals = strrchr(setting, '=');
        if (!equals || !equal_but_for_spaces(invariant->text, setting, equals))
            continue;
        char *end;
        *value = strtoll(equals + 1, &end, 10);
        if (*end || end == equals + 1 || *value != (int32_t)*value)
            return error_new("--set: '%s' is not a 32-bit integer", equals + 1);
        return NULL;
    }
    return token_error(invariant->token, "the order depends on this; add --set='%.60s=VALUE'",
                       invariant->text);
}

static __int128 evaluate(const struct enumerator *enumerator, const struct affine *value)
{
    __int128 sum = 0;
    for (unsigned term = 0; term < TERM_END; term++)
        sum += (__int128)value->times[term] * enumerator->terms[term];
    return sum;
}

static bool passes_tests(const struct enumerator *enumerator, const struct xfor_loop *loop)
{
    for (unsigned i = 0; i < loop->test_count; i++) {
        if (evaluate(enumerator, &loop->tests[i]) < 0)
            return false;
    }
    return true;
}

static struct error *enumerate(struct enumerator *enumerator, struct instance *instance,
                               unsigned depth)
{
    if (depth > instance->statement->level->depth) {
        vector_push(&enumerator->instances, *instance);
        return NULL;
    }
    const struct xfor_loop *loop = statement_loop(instance->statement, depth);
    int64_t *count = &enumerator->terms[TERM_COUNTS + depth];
    for (*count = 0; passes_tests(enumerator, loop); ++*count) {
        if (++enumerator->iterations > MAX_ITERATIONS)
            return token_error(loop->name,
                               "--order lists at most %d iterations; use smaller bounds",
                               MAX_ITERATIONS);
        instance->positions[depth] = evaluate(enumerator, &loop->position);
        instance->indices[depth] = evaluate(enumerator, &loop->index);
        TRY(enumerate(enumerator, instance, depth + 1));
    }
    return NULL;
}

/* By position under the headers that both share, and then by the text. */
static int by_execution(const void *left, const void *right)
{
    const struct instance *a = left, *b = right;
    const struct xfor_level *a_level = a->statement->level, *b_level = b->statement->level;
    for (unsigned depth = 0; depth <= min(a_level->depth, b_level->depth); depth++) {
        if (level_at(a_level, depth) != level_at(b_level, depth))
            break;
        if (a->positions[depth] != b->positions[depth])
            return compare_values(a->positions[depth], b->positions[depth]);
    }
    return compare_values(a->statement, b->statement);
}

static void add_instance(struct table *table, const struct xfor_nest *nest,
                         const struct instance *instance)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    const struct xfor_statement *statement = instance->statement;
    struct cell positions[XFOR_MAX_DEPTH], indices[XFOR_MAX_DEPTH], named[XFOR_MAX_DEPTH];
    unsigned count = statement->level->depth + 1;
    for (unsigned depth = 0; depth < count; depth++) {
        positions[depth] = cell_integer(instance->positions[depth]);
        indices[depth] = cell_integer(instance->indices[depth]);
        named[depth] = cell_text(arena_format(&arena, "%.*s = %" PRId64,
                                              TOKEN_TEXT(statement_loop(statement, depth)->name),
                                              instance->indices[depth]));
    }
    table_row(table, cell_integer(nest->levels[0]->keyword->line), cell_list(positions, count),
              cell_integer(statement->loop), cell_integer(statement->label->line),
              cell_list(indices, count), cell_list(named, count));
}

static struct error *list_nest(struct enumerator *enumerator, const struct xfor_nest *nest)
{
    for (unsigned i = 0; i < nest->invariant_count; i++)
        TRY(find_value(enumerator, &nest->invariants[i], &enumerator->terms[TERM_INVARIANTS + i]));
    enumerator->instances.count = 0;
    for (unsigned number = 0; number < nest->statement_count; number++)
        TRY(enumerate(enumerator, &(struct instance){.statement = &nest->statements[number]}, 0));
    vector_sort(&enumerator->instances, by_execution);
    uint64_t top = enumerator->table->document->view.top ?: UINT64_MAX;
    for (size_t i = 0; i < min(enumerator->instances.count, top); i++)
        add_instance(enumerator->table, nest, &enumerator->instances.items[i]);
    return NULL;
}

static struct error *list_nests(struct enumerator *enumerator, const struct xfor_source *source)
{
    CLEANUP(xfor_plan_deinit) struct xfor_plan plan = {0};
    TRY(xfor_plan_parse(&plan, source, false));
    vector_for_each (planned, &plan.nests)
        TRY(list_nest(enumerator, &(*planned)->nest));
    return plan.nests.count ? NULL : error_new("%s has no xfor", source->name);
}

struct error *xfor_order(const struct xfor_source *source, const char *const *settings,
                         size_t setting_count, struct document *document)
{
    struct enumerator enumerator = {
        .settings = settings,
        .setting_count = setting_count,
        .table = document_table(document, "order", {"Nest", "nest"}, {"Position", "position"},
                                {"Label", "label"}, {"Line", "line"}, {NULL, "indices"},
                                {"Indices", NULL}),
        .terms = {[TERM_CONSTANT] = 1},
    };
    struct error *error = list_nests(&enumerator, source);
    vector_free(&enumerator.instances);
    if (!enumerator.table->row_count)
        document_paragraph(document, "No statement runs.");
    return error;
}
