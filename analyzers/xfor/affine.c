/* C expressions as affine ones. Whatever holds no index may be any C, and becomes an invariant. */
#include "analyzers/xfor/parse.h"

enum {
    MAX_EXPRESSION_TOKENS = 256 /* Also bounds the recursion */
};

/* Far enough from 2^63 that negating or adding 1 is safe. */
static const int64_t largest_number = INT64_C(1) << 62;

const struct xfor_loop *scope_find(struct xfor_scope scope, const struct token *token)
{
    for (const struct xfor_level *level = scope.level; level; level = level->parent) {
        if (tokens_equal(level->loops[scope.loop].name, token) && token_is_variable(token))
            return &level->loops[scope.loop];
    }
    return NULL;
}

unsigned scope_find_any(struct xfor_scope scope, const struct token *token)
{
    if (!token_is_variable(token))
        return NO_INDEX;
    for (const struct xfor_level *level = scope.level; level; level = level->parent) {
        for (unsigned loop = 0; loop < level->loop_count; loop++) {
            if (tokens_equal(level->loops[loop].name, token))
                return loop;
        }
    }
    return NO_INDEX;
}

struct error *affine_add(struct affine *sum, int64_t factor, const struct affine *term,
                         const struct token *place)
{
    for (unsigned i = 0; i < TERM_END; i++) {
        __int128 total = sum->times[i] + (__int128)factor * term->times[i];
        if (total > largest_number || total < -largest_number)
            return token_error(place, "a number here is past the limit of 2^62");
        sum->times[i] = total;
    }
    return NULL;
}

bool affine_is_constant(const struct affine *value)
{
    for (unsigned i = TERM_COUNTS; i < TERM_END; i++) {
        if (value->times[i])
            return false;
    }
    return true;
}

static struct error *parse_invariant(struct xfor_scope scope, struct token_range range,
                                     struct affine *value)
{
    struct xfor_nest *nest = scope.nest;
    const char *text = range_text(&nest->arena, range);
    for (const struct token *token = range.start; token < range.end; token++) {
        if (scope_find(scope, token))
            return token_error(range.start, "'%.60s' is not affine in the index '%.*s'", text,
                               TOKEN_TEXT(token));
        if (token_is(token, "++ -- = += -= *= /= %= &= |= ^= <<= >>="))
            return token_error(token, "a bound or an offset may not change a variable");
    }
    unsigned number = 0;
    while (number < nest->invariant_count && strcmp(nest->invariants[number].text, text) != 0)
        number++;
    if (number == XFOR_MAX_INVARIANTS)
        return token_error(range.start, "a nest may have at most %d invariants", number);
    if (number == nest->invariant_count)
        nest->invariants[nest->invariant_count++] = (struct xfor_invariant){text, range.start};
    value->times[TERM_INVARIANTS + number] = 1;
    return NULL;
}

static struct error *parse_integer(const struct token *token, struct affine *value)
{
    char *end;
    struct affine one = {{1}};
    int64_t number = strtoll(token->text, &end, 0);
    if (end + strspn(end, "uUlL") != token->text + token->length)
        return token_error(token, "'%.*s' is not an integer", TOKEN_TEXT(token));
    return affine_add(value, number, &one, token);
}

static bool ends_operand(const struct token *token)
{
    return token->kind == TOKEN_PUNCTUATOR ? token_is(token, ") ] } ++ --")
                                           : !token_is(token, "sizeof");
}

/* The last binary one of `operators` outside brackets, or NULL. */
static const struct token *last_operator(struct token_range range, const char *operators)
{
    const struct token *found = NULL;
    for (const struct token *token = token_skip(range.start); token < range.end;
         token = token_skip(token)) {
        if (token_is(token, operators) && ends_operand(token - 1))
            found = token;
    }
    return found;
}

static struct error *parse_part(struct xfor_scope scope, struct token_range range,
                                struct affine *value);

/* A sign has no left operand, which then counts as 0. */
static struct error *parse_operation(struct xfor_scope scope, struct token_range range,
                                     const struct token *operation, struct affine *value)
{
    struct affine left = {0}, right = {0};
    unsigned known_invariants = scope.nest->invariant_count;
    if (operation > range.start)
        TRY(parse_part(scope, (struct token_range){range.start, operation}, &left));
    TRY(parse_part(scope, (struct token_range){operation + 1, range.end}, &right));
    if (token_is(operation, "+ -")) {
        *value = left;
        return affine_add(value, token_is(operation, "-") ? -1 : 1, &right, operation);
    }
    if (affine_is_constant(&left))
        return affine_add(value, left.times[TERM_CONSTANT], &right, operation);
    if (affine_is_constant(&right))
        return affine_add(value, right.times[TERM_CONSTANT], &left, operation);
    scope.nest->invariant_count = known_invariants; /* The product stands for its factors */
    return parse_invariant(scope, range, value);
}

/* `value` is zero at first. */
static struct error *parse_part(struct xfor_scope scope, struct token_range range,
                                struct affine *value)
{
    const struct token *first = range.start;
    if (first == range.end)
        return token_error(first, "expected an expression before '%.*s'", TOKEN_TEXT(first));
    if (last_operator(range, "<< >> < <= > >= == != & ^ | && || ? ,"))
        return parse_invariant(scope, range, value);
    const struct token *operation = last_operator(range, "+ -") ?: last_operator(range, "* / %");
    if (operation && token_is(operation, "/ %"))
        return parse_invariant(scope, range, value);
    if (operation || token_is(first, "+ -"))
        return parse_operation(scope, range, operation ?: first, value);
    if (token_skip(first) != range.end)
        return parse_invariant(scope, range, value);
    if (token_is(first, "("))
        return parse_part(scope, (struct token_range){first + 1, range.end - 1}, value);
    if (first->kind == TOKEN_NUMBER)
        return parse_integer(first, value);
    if (first->kind == TOKEN_PUNCTUATOR)
        return token_error(first, "expected an expression, not '%.*s'", TOKEN_TEXT(first));
    const struct xfor_loop *loop = scope_find(scope, first);
    if (!loop)
        return parse_invariant(scope, range, value);
    *value = loop->index;
    return NULL;
}

struct error *parse_affine(struct xfor_scope scope, struct token_range range, struct affine *value)
{
    if (range.end - range.start > MAX_EXPRESSION_TOKENS)
        return token_error(range.start, "an expression may have at most %d tokens",
                           MAX_EXPRESSION_TOKENS);
    for (const struct token *token = range.start; token < range.end; token++) {
        unsigned owner = scope_find_any(scope, token);
        if (owner != NO_INDEX && !scope_find(scope, token))
            return token_error(token, "'%.*s' is an index of loop %u, and this is loop %u",
                               TOKEN_TEXT(token), owner, scope.loop);
    }
    *value = (struct affine){0};
    return parse_part(scope, range, value);
}
