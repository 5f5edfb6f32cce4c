/* A nest's loops, from isl. */
#pragma once

#include <isl/ast.h>
#include <isl/space_type.h>

#include "analyzers/xfor/nest.h"

/*
 * The tree's identifiers are told apart by numbers in their user pointers: an iterator's is
 * TERM_COUNTS plus its depth, an invariant's is its term, and a call's is its statement's. A
 * call's arguments are the counts of the statement's loops.
 */
struct xfor_loops {
    isl_ctx *context;
    isl_ast_node *tree;
};

/* Splits the loops wherever that removes a guard; or, if `is_compact`, copies no statement. */
MUST_CHECK struct error *xfor_schedule(struct xfor_loops *loops, const struct xfor_nest *nest,
                                       bool is_compact);
void xfor_loops_deinit(struct xfor_loops *loops);

/* Vectors of that length, with the invariants as parameters. */
isl_space *nest_space(isl_ctx *context, const struct xfor_nest *nest, unsigned length);

/* The number in an identifier expression, which it frees. */
unsigned take_identifier(isl_ast_expr *expression);
/* The number of a user node's statement. */
unsigned statement_of(isl_ast_node *node);

/* What an if runs when its test holds, or else when it fails; NULL for nothing. Free it. */
isl_ast_node *branch_arm(isl_ast_node *branch, bool holds);

/* For CLEANUP. */
static inline void release_node(isl_ast_node **node)
{
    isl_ast_node_free(*node);
}

static inline void release_expression(isl_ast_expr **expression)
{
    isl_ast_expr_free(*expression);
}
