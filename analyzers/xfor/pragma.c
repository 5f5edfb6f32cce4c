#include "analyzers/xfor/pragma.h"

/* "omp" of `#pragma omp for`; TOKEN_END for what is no pragma. */
static struct token pragma_family(const struct token *directive)
{
    struct token name = directive_name(directive);
    return token_is(&name, "pragma") ? directive_next(name) : (struct token){0};
}

/* A walk over an OpenMP pragma; it is over at once for any other directive. */
struct clause_walk {
    struct token word, clause;
    int depth; /* Of parentheses */
};

static struct clause_walk walk_clauses(const struct token *directive)
{
    struct token family = pragma_family(directive);
    return (struct clause_walk){.word = token_is(&family, "omp") ? family : (struct token){0}};
}

static bool walk_on(struct clause_walk *walk)
{
    if (walk->word.kind != TOKEN_END)
        walk->word = directive_next(walk->word);
    walk->depth += token_is(&walk->word, "(") - token_is(&walk->word, ")");
    if (!walk->depth)
        walk->clause = walk->word;
    return walk->word.kind != TOKEN_END;
}

bool openmp_has(const struct token *directive, const char *words)
{
    for (struct clause_walk walk = walk_clauses(directive); walk_on(&walk);) {
        if (token_is(&walk.clause, words))
            return true;
    }
    return false;
}

struct token openmp_clause_naming(const struct token *directive, const struct token *name)
{
    for (struct clause_walk walk = walk_clauses(directive); walk_on(&walk);) {
        if (walk.depth && tokens_equal(&walk.word, name))
            return walk.clause;
    }
    return (struct token){0};
}

bool is_openmp_loop(const struct token *directive)
{
    return openmp_has(directive, "for simd taskloop");
}

bool level_has_openmp(const struct xfor_level *level)
{
    for (const struct token *token = level->pragmas.start; token < level->pragmas.end; token++) {
        if (is_openmp_loop(token))
            return true;
    }
    return false;
}

static bool is_loop_pragma(const struct token *directive)
{
    struct token word = pragma_family(directive);
    if (token_is(&word, "GCC clang"))
        word = directive_next(word);
    return token_is(&word, "ivdep unroll nounroll novector loop") || is_openmp_loop(directive);
}

struct token_range pragmas_before(const struct token *keyword)
{
    struct token_range pragmas = {keyword, keyword};
    int depth = 0;
    bool has_pragma = false;
    for (const struct token *token = keyword - 1; token->kind == TOKEN_DIRECTIVE; token--) {
        depth -= directive_nesting(token);
        has_pragma |= is_loop_pragma(token);
        if (depth > 0)
            continue;
        if (depth < 0 || !has_pragma)
            break;
        pragmas.start = token;
        has_pragma = false;
    }
    return pragmas;
}

/* An index has a value only inside a statement, so a clause can do no more than make it private. */
static struct error *check_indices(const struct xfor_level *level, const struct token *directive)
{
    for (unsigned i = 0; i < level->loop_count; i++) {
        const struct token *name = level->loops[i].name;
        struct token clause = openmp_clause_naming(directive, name);
        if (clause.kind != TOKEN_END && !token_is(&clause, "private firstprivate"))
            return token_error(directive, "the clause '%.*s' cannot name the index '%.*s'",
                               TOKEN_TEXT(&clause), TOKEN_TEXT(name));
    }
    return NULL;
}

struct error *pragmas_check(const struct xfor_nest *nest, const struct xfor_level *level)
{
    for (const struct token *token = level->pragmas.start; token < level->pragmas.end; token++) {
        if (openmp_has(token, "collapse linear"))
            return token_error(token, "collapse and linear need one plain nest of loops, and an "
                                      "xfor may become several");
        for (unsigned i = 0; i < nest->level_count; i++)
            TRY(check_indices(nest->levels[i], token));
    }
    return NULL;
}
