/*
 * isl leaves some tests in an innermost loop that are the same in all its iterations, such as
 * whether an outer position is a multiple of a grain. The loop is written once for each outcome.
 */
#pragma once

#include "analyzers/xfor/expression.h"

enum {
    MAX_HOISTED_TESTS = 6 /* Of one loop, since each may double it */
};

/* The tests whose outcomes are settled outside the loop that is being written. */
struct assumptions {
    struct {
        isl_ast_expr *test;
        bool holds;
    } of[MAX_HOISTED_TESTS];
    unsigned count;
};

/* An unsettled part of a guard in `node` that does not use the term, or NULL. Free it. */
isl_ast_expr *find_invariant_test(const struct assumptions *known, isl_ast_node *node,
                                  unsigned term);
/* What is left to test of an if: "" if it always holds, and NULL if it never does. */
const char *remaining_test(const struct assumptions *known, const struct term_names *names,
                           isl_ast_node *branch);
/* Whether any statement in the node may run. */
bool may_run(const struct assumptions *known, isl_ast_node *node);
