/* isl's expressions, and affine ones, as C. */
#pragma once

#include "analyzers/xfor/schedule.h"

/* The definitions of the macros that expressions use. */
extern const char xfor_macros[];

/* The C for each term; TERM_CONSTANT has none. */
struct term_names {
    const char *of[TERM_END];
    struct arena *arena; /* Holds the results */
};

/* Each frees its expression. An operand is in parentheses unless it binds as tightly as a name. */
const char *take_expression(const struct term_names *names, isl_ast_expr *expression);
const char *take_operand(const struct term_names *names, isl_ast_expr *expression);

const char *affine_text(const struct term_names *names, const struct affine *value);
