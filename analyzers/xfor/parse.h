/* The parts of the parser. Private to this folder. */
#pragma once

#include "analyzers/xfor/nest.h"

/* The indices that an expression or a statement sees: those of one loop, from `level` outwards. */
struct xfor_scope {
    struct xfor_nest *nest;
    const struct xfor_level *level;
    unsigned loop;
};

/* The scope's loop whose index the token names, or NULL. */
const struct xfor_loop *scope_find(struct xfor_scope scope, const struct token *token);
/* The number of a loop, in any of the scope's headers, whose index the token names; or NO_INDEX. */
unsigned scope_find_any(struct xfor_scope scope, const struct token *token);

MUST_CHECK struct error *parse_affine(struct xfor_scope scope, struct token_range range,
                                      struct affine *value);
/* Adds factor * term. An overflow is reported at `place`. */
MUST_CHECK struct error *affine_add(struct affine *sum, int64_t factor, const struct affine *term,
                                    const struct token *place);
bool affine_is_constant(const struct affine *value);

/* `clauses` is what the header's parentheses hold. */
MUST_CHECK struct error *parse_header(struct xfor_nest *nest, struct xfor_level *level,
                                      struct token_range clauses);
/* Checks its use of the indices, and finds its `own_break` and `unique_use`. */
MUST_CHECK struct error *inspect_statement(struct xfor_nest *nest,
                                           struct xfor_statement *statement);
