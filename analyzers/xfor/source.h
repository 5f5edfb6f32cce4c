/* A C file as tokens. Nothing is expanded: a preprocessor directive is one token. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/arena.h"
#include "objgrind/base/error.h"
#include "objgrind/base/vector.h"

enum {
    XFOR_MAX_SOURCE_MIB = 16
};

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_LITERAL,
    TOKEN_PUNCTUATOR,
    TOKEN_DIRECTIVE,
};

struct token {
    const char *text; /* Inside the source's, so not terminated */
    const char *file; /* With `line`, as the file's own #line directives say */
    uint32_t length, line, column;
    int32_t partner; /* From a bracket to its match, in tokens; 0 if it has none */
    enum token_kind kind;
};

/* `end` is the first token past the range. */
struct token_range {
    const struct token *start, *end;
};

struct xfor_source {
    const char *name;
    const char *text;  /* Terminated */
    size_t mark_bytes; /* Of a byte-order mark at its start */
    /* A TOKEN_END stands at each end. What `#if 0` hides is left out. */
    VECTOR(struct token) tokens;
    bool renames_itself; /* By #line */
    struct arena arena;
};

/* Fills a zeroed source. */
MUST_CHECK struct error *xfor_source_read(struct xfor_source *source, const char *path);
void xfor_source_deinit(struct xfor_source *source);

/* From the first byte after any mark to the last. */
static inline struct token_range source_range(const struct xfor_source *source)
{
    return (struct token_range){source->tokens.items, vector_last(&source->tokens) + 1};
}

/* "file:line:column: cause". */
MUST_CHECK struct error *token_error(const struct token *token, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* For "%.*s" in a message. */
#define TOKEN_TEXT(token) (int)min((token)->length, 60U), (token)->text

/* Whether the token is one of `words`, which spaces divide. */
bool token_is(const struct token *token, const char *words);

static inline bool tokens_equal(const struct token *a, const struct token *b)
{
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

/* The next token outside any bracket that this one opens. */
static inline const struct token *token_skip(const struct token *token)
{
    return token + 1 + max(token->partner, 0);
}

/* Whether the token is a name, and not that of a member. */
static inline bool token_is_variable(const struct token *token)
{
    return token->kind == TOKEN_NAME && !token_is(token - 1, ". ->");
}

/* The first of `words` outside brackets, or the range's end. */
const struct token *range_find(struct token_range range, const char *words);
/* On one line and without comments. */
const char *range_text(struct arena *arena, struct token_range range);
/* The line on which the token ends. */
uint32_t token_last_line(const struct token *token);

/* The word after `#`; TOKEN_END for a token that is no directive. */
struct token directive_name(const struct token *directive);
/* The token that follows `word` in its directive, or TOKEN_END. */
struct token directive_next(struct token word);
/* 1 for #if and its kin, -1 for #endif, else 0. */
int directive_nesting(const struct token *token);
/* Whether it is #else or one of its kin. */
bool directive_is_alternative(const struct token *token);
