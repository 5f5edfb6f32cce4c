/*
 * A parsed xfor, with those inside it.
 *
 * Iteration n of a loop, its "count", has index init + n * step and runs at position
 * offset + grain * n. Every expression here is in terms of counts, never of indices.
 */
#pragma once

#include "analyzers/xfor/source.h"

enum {
    XFOR_MAX_DEPTH = 16,
    XFOR_MAX_LOOPS = 32,      /* In one header */
    XFOR_MAX_TESTS = 4,       /* Of one loop, joined by && */
    XFOR_MAX_STATEMENTS = 64, /* In one nest, as are the next two */
    XFOR_MAX_HEADERS = 64,
    XFOR_MAX_INVARIANTS = 32,
};

/* The terms of an affine expression: 1, each level's count, and each invariant. */
enum {
    TERM_CONSTANT,
    TERM_COUNTS,
    TERM_INVARIANTS = TERM_COUNTS + XFOR_MAX_DEPTH,
    TERM_END = TERM_INVARIANTS + XFOR_MAX_INVARIANTS,
};

struct affine {
    int64_t times[TERM_END];
};

struct xfor_loop {
    const struct token *name; /* Of its index */
    const char *type;         /* NULL unless the header declares the index */
    struct affine index, position;
    struct affine tests[XFOR_MAX_TESTS]; /* It runs while none is negative */
    unsigned test_count;
};

/* One header. */
struct xfor_level {
    const struct token *keyword;
    struct token_range pragmas;
    const struct xfor_level *parent;
    unsigned depth; /* From 0 */
    struct xfor_loop *loops;
    unsigned loop_count;
    struct xfor_item *items;
};

struct xfor_statement {
    const struct token *label;
    struct token_range body;
    const struct xfor_level *level;
    unsigned loop;                  /* The label's value */
    const struct token *own_break;  /* One that may end its loop, or NULL */
    const struct token *unique_use; /* A `static` or a goto label, which must not be copied */
};

/* What a header's braces hold, in the order of the text. */
struct xfor_item {
    struct xfor_item *next;
    const struct xfor_level *level; /* NULL for a statement */
    unsigned statement;
};

/* A part of a bound that holds no index and cannot be taken apart, such as `n` or `s->len / 2`. */
struct xfor_invariant {
    const char *text;
    const struct token *token;
};

struct xfor_nest {
    struct token_range range;                    /* From its pragmas to its last brace */
    struct xfor_level *levels[XFOR_MAX_HEADERS]; /* The outermost is first */
    struct xfor_statement statements[XFOR_MAX_STATEMENTS];
    struct xfor_invariant invariants[XFOR_MAX_INVARIANTS];
    unsigned level_count, statement_count, invariant_count;
    struct arena arena;
};

static inline bool xfor_starts_at(const struct token *token)
{
    return token_is(token, "xfor") && token_is_variable(token) && token_is(token + 1, "(");
}

/* Fills a zeroed nest. An xfor inside a labelled statement is a nest of its own, and is left. */
MUST_CHECK struct error *xfor_parse(struct xfor_nest *nest, const struct token *keyword);

static inline void xfor_nest_deinit(struct xfor_nest *nest)
{
    arena_deinit(&nest->arena);
}

/* The header at `depth` among `level` and those around it. */
static inline const struct xfor_level *level_at(const struct xfor_level *level, unsigned depth)
{
    while (level->depth > depth)
        level = level->parent;
    return level;
}

static inline const struct xfor_loop *statement_loop(const struct xfor_statement *statement,
                                                     unsigned depth)
{
    return &level_at(statement->level, depth)->loops[statement->loop];
}
