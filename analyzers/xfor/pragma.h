/* The pragmas before an xfor, which move to each loop that is generated for it. */
#pragma once

#include "analyzers/xfor/nest.h"

/* The loop pragmas just before the keyword, with any #if that holds only directives. */
struct token_range pragmas_before(const struct token *keyword);
/* Refuses the clauses that cannot move. */
MUST_CHECK struct error *pragmas_check(const struct xfor_nest *nest,
                                       const struct xfor_level *level);

/* Whether the directive is an OpenMP pragma with one of `words` outside parentheses. */
bool openmp_has(const struct token *directive, const char *words);
bool is_openmp_loop(const struct token *directive);
bool level_has_openmp(const struct xfor_level *level);
/* The clause of the pragma whose parentheses hold `name`, or TOKEN_END. */
struct token openmp_clause_naming(const struct token *directive, const struct token *name);
