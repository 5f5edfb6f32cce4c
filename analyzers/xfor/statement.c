/* What the translator must know of the C in a labelled statement, read from its tokens alone. */
#include "analyzers/xfor/parse.h"
#include "analyzers/xfor/pragma.h"
#include "objgrind/base/string_table.h"

static bool is_declared_here(const struct token *name)
{
    return name[-1].kind == TOKEN_NAME && !token_is(name - 1, "else do return case sizeof");
}

static bool is_changed_here(const struct token *name)
{
    if (token_is(name - 1, "++ --"))
        return !token_is(name + 1, "[");
    return token_is(name + 1, "++ -- = += -= *= /= %= &= |= ^= <<= >>=");
}

/* A name that the statement declares for itself hides the index from there on. */
static struct error *check_indices(struct xfor_scope scope, struct token_range body)
{
    CLEANUP(string_table_deinit) struct string_table hidden = {0};
    for (const struct token *token = body.start; token < body.end; token++) {
        unsigned owner = scope_find_any(scope, token);
        if (owner == NO_INDEX)
            continue;
        AUTO_FREE char *name = xformat("%.*s", TOKEN_TEXT(token));
        if (is_declared_here(token))
            string_table_add(&hidden, name);
        if (string_table_find(&hidden, name) != NO_INDEX)
            continue;
        if (!scope_find(scope, token))
            return token_error(token,
                               "'%s' is an index of loop %u, and this statement has label %u", name,
                               owner, scope.loop);
        if (is_changed_here(token))
            return token_error(token, "a statement may not change the index '%s'", name);
    }
    return NULL;
}

static struct error *check_conditionals(const struct xfor_statement *statement)
{
    int depth = 0;
    const struct token *token = statement->body.start;
    for (; token < statement->body.end; token++) {
        depth += directive_nesting(token);
        if (depth < directive_is_alternative(token))
            break;
    }
    if (!depth && token == statement->body.end)
        return NULL;
    return token_error(statement->label, "an #if must end in the statement where it starts");
}

/*
 * Passes over the loops and switches that have braces. What is left may still belong to an inner
 * loop; the generated code then never sees it.
 */
static const struct token *find_own_break(struct token_range body)
{
    for (const struct token *token = body.start; token < body.end; token++) {
        if (token_is(token, "break"))
            return token;
        if (!token_is(token, "for xfor while switch do"))
            continue;
        const struct token *inner = token_is(token, "do") ? token + 1 : token_skip(token + 1);
        if (inner < body.end && token_is(inner, "{"))
            token = inner + inner->partner;
    }
    return NULL;
}

static bool is_goto_label(const struct token *token, const struct token *first)
{
    return token->kind == TOKEN_NAME && token_is(token + 1, ":") && !token_is(token, "default") &&
           (token == first || token[-1].kind == TOKEN_DIRECTIVE || token_is(token - 1, "; { }"));
}

static const struct token *find_unique_use(struct token_range body)
{
    for (const struct token *token = body.start; token < body.end; token++) {
        if (token_is(token, "static") || is_goto_label(token, body.start))
            return token;
    }
    return NULL;
}

struct error *inspect_statement(struct xfor_nest *nest, struct xfor_statement *statement)
{
    TRY(check_conditionals(statement));
    TRY(check_indices((struct xfor_scope){nest, statement->level, statement->loop},
                      statement->body));
    statement->own_break = find_own_break(statement->body);
    statement->unique_use = find_unique_use(statement->body);
    if (statement->own_break && level_has_openmp(statement->level))
        return token_error(statement->own_break, "break cannot leave an OpenMP loop; if it belongs "
                                                 "to an inner loop, give that loop braces");
    return NULL;
}
