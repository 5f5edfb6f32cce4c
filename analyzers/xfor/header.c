/* (inits; tests; steps; grains; offsets), with one entry in each clause for each loop. */
#include "analyzers/xfor/parse.h"

enum clause {
    INITS,
    TESTS,
    STEPS,
    GRAINS,
    OFFSETS,
    CLAUSE_COUNT
};

/* Returns the number of parts, of which it stores no more than `room`. */
static unsigned split(struct token_range range, const char *separator, struct token_range *parts,
                      unsigned room)
{
    for (unsigned count = 0;; count++) {
        const struct token *end = range_find(range, separator);
        if (count < room)
            parts[count] = (struct token_range){range.start, end};
        if (end == range.end)
            return count + 1;
        range.start = end + 1;
    }
}

/* As in C, `int i = 0, j = 0` declares both. */
static struct error *parse_declarator(struct xfor_scope scope, struct token_range entry,
                                      struct xfor_loop *loop)
{
    const struct token *equals = range_find(entry, "=");
    if (equals == entry.end || equals == entry.start || equals[-1].kind != TOKEN_NAME)
        return token_error(entry.start, "expected an index and its first value, as in 'i = 0'");
    loop->name = equals - 1;
    for (const struct token *word = entry.start; word < loop->name; word++) {
        if (word->kind != TOKEN_NAME || token_is(word, "float double"))
            return token_error(word, "an index must be a variable of an integer type");
    }
    if (loop->name > entry.start)
        loop->type = range_text(&scope.nest->arena, (struct token_range){entry.start, loop->name});
    else if (scope.loop)
        loop->type = loop[-1].type;
    scope.level = scope.level->parent;
    if (scope_find(scope, loop->name))
        return token_error(loop->name, "'%.*s' is already the index of an outer loop",
                           TOKEN_TEXT(loop->name));
    return NULL;
}

/* An init or an offset, which cannot depend on the loop's own index. */
static struct error *parse_start(struct xfor_scope scope, struct token_range range,
                                 struct affine *value)
{
    const struct token *own = scope.level->loops[scope.loop].name;
    for (const struct token *token = range.start; token < range.end; token++) {
        if (tokens_equal(token, own) && token_is_variable(token))
            return token_error(token, "a loop's first value and offset cannot use its own index");
    }
    return parse_affine(scope, range, value);
}

static struct error *take_constant(const struct affine *value, const struct token *place,
                                   const char *what, int64_t *constant)
{
    *constant = value->times[TERM_CONSTANT];
    if (affine_is_constant(value))
        return NULL;
    return token_error(place, "a %s must be an integer constant (macros are not expanded)", what);
}

static struct error *parse_step(struct xfor_scope scope, struct token_range entry, int64_t *step)
{
    const struct xfor_loop *loop = &scope.level->loops[scope.loop];
    bool is_prefix = token_is(entry.start, "++ --");
    const struct token *name = entry.start + is_prefix, *operation = entry.start + !is_prefix;
    bool is_unit = entry.end - entry.start == 2 && token_is(operation, "++ --");
    if (entry.end - entry.start < 2 || !tokens_equal(name, loop->name) ||
        !(is_unit || token_is(operation, "+= -= =")))
        return token_error(
            entry.start, "expected a step of '%.*s', by ++, --, += or -=", TOKEN_TEXT(loop->name));
    struct affine value = {{1}};
    if (!is_unit)
        TRY(parse_affine(scope, (struct token_range){operation + 1, entry.end}, &value));
    if (token_is(operation, "="))
        TRY(affine_add(&value, -1, &loop->index, operation));
    TRY(take_constant(&value, operation + 1, "step", step));
    *step = *operation->text == '-' ? -*step : *step;
    return *step ? NULL : token_error(entry.start, "a step cannot be 0");
}

/* The index is given a slope of 1 meanwhile, so that `i += i` does not look constant. */
static struct error *parse_index(struct xfor_scope scope, struct token_range init,
                                 struct token_range step_entry, struct xfor_loop *loop)
{
    struct affine first;
    TRY(parse_start(scope, (struct token_range){loop->name + 2, init.end}, &first));
    int64_t step, *slope = &loop->index.times[TERM_COUNTS + scope.level->depth];
    loop->index = first;
    *slope = 1;
    TRY(parse_step(scope, step_entry, &step));
    *slope = step;
    return NULL;
}

static struct error *parse_comparison(struct xfor_scope scope, struct token_range range,
                                      struct affine *test)
{
    const struct token *name = scope.level->loops[scope.loop].name;
    while (token_is(range.start, "(") && token_skip(range.start) == range.end)
        range = (struct token_range){range.start + 1, range.end - 1};
    const struct token *relation = range_find(range, "< <= > >=");
    const struct token *looser = range_find(range, "|| && ? == != & | ^");
    if (relation == range.end || looser != range.end ||
        range_find((struct token_range){relation + 1, range.end}, "< <= > >=") != range.end)
        return token_error(range.start,
                           "expected a test of '%.*s', by <, <=, > or >=", TOKEN_TEXT(name));
    struct affine left, right;
    TRY(parse_affine(scope, (struct token_range){range.start, relation}, &left));
    TRY(parse_affine(scope, (struct token_range){relation + 1, range.end}, &right));
    int sign = *relation->text == '<' ? 1 : -1;
    test->times[TERM_CONSTANT] = token_is(relation, "< >") ? -1 : 0;
    TRY(affine_add(test, sign, &right, relation));
    TRY(affine_add(test, -sign, &left, relation));
    if (test->times[TERM_COUNTS + scope.level->depth] >= 0)
        return token_error(range.start, "the steps of '%.*s' never make this test fail",
                           TOKEN_TEXT(name));
    return NULL;
}

static struct error *parse_tests(struct xfor_scope scope, struct token_range entry,
                                 struct xfor_loop *loop)
{
    struct token_range parts[XFOR_MAX_TESTS];
    loop->test_count = split(entry, "&&", parts, XFOR_MAX_TESTS);
    if (loop->test_count > XFOR_MAX_TESTS)
        return token_error(entry.start, "a loop may have at most %d tests", XFOR_MAX_TESTS);
    for (unsigned i = 0; i < loop->test_count; i++)
        TRY(parse_comparison(scope, parts[i], &loop->tests[i]));
    return NULL;
}

static struct error *parse_position(struct xfor_scope scope, struct token_range grain_entry,
                                    struct token_range offset_entry, struct xfor_loop *loop)
{
    struct affine value;
    int64_t grain;
    TRY(parse_affine(scope, grain_entry, &value));
    TRY(take_constant(&value, grain_entry.start, "grain", &grain));
    if (grain < 1)
        return token_error(grain_entry.start, "a grain must be at least 1");
    TRY(parse_start(scope, offset_entry, &loop->position));
    loop->position.times[TERM_COUNTS + scope.level->depth] = grain;
    return NULL;
}

static struct error *split_header(struct xfor_level *level, struct token_range range,
                                  struct token_range entries[CLAUSE_COUNT][XFOR_MAX_LOOPS])
{
    static const char *const names[CLAUSE_COUNT] = {"inits", "tests", "steps", "grains", "offsets"};
    struct token_range clauses[CLAUSE_COUNT];
    unsigned count = split(range, ";", clauses, CLAUSE_COUNT);
    if (count != CLAUSE_COUNT)
        return token_error(range.start,
                           "expected 5 clauses (inits; tests; steps; grains; offsets), not %u",
                           count);
    level->loop_count = split(clauses[INITS], ",", entries[INITS], XFOR_MAX_LOOPS);
    if (level->loop_count > XFOR_MAX_LOOPS)
        return token_error(range.start, "an xfor may have at most %d loops", XFOR_MAX_LOOPS);
    if (level->parent && level->loop_count > level->parent->loop_count)
        return token_error(range.start, "this xfor has %u loops, and the one around it only %u",
                           level->loop_count, level->parent->loop_count);
    for (enum clause clause = TESTS; clause < CLAUSE_COUNT; clause++) {
        count = split(clauses[clause], ",", entries[clause], XFOR_MAX_LOOPS);
        if (count != level->loop_count)
            return token_error(clauses[clause].start,
                               "expected as many %s as loops, which is %u, not %u", names[clause],
                               level->loop_count, count);
    }
    return NULL;
}

struct error *parse_header(struct xfor_nest *nest, struct xfor_level *level,
                           struct token_range clauses)
{
    struct token_range entries[CLAUSE_COUNT][XFOR_MAX_LOOPS];
    TRY(split_header(level, clauses, entries));
    level->loops = arena_alloc(&nest->arena, level->loop_count * sizeof(*level->loops));
    for (unsigned i = 0; i < level->loop_count; i++)
        TRY(parse_declarator((struct xfor_scope){nest, level, i}, entries[INITS][i],
                             &level->loops[i]));
    for (unsigned i = 0; i < level->loop_count; i++) {
        struct xfor_scope scope = {nest, level, i};
        TRY(parse_index(scope, entries[INITS][i], entries[STEPS][i], &level->loops[i]));
        TRY(parse_tests(scope, entries[TESTS][i], &level->loops[i]));
        TRY(parse_position(scope, entries[GRAINS][i], entries[OFFSETS][i], &level->loops[i]));
    }
    return NULL;
}
