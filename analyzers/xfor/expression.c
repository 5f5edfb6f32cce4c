#include "analyzers/xfor/expression.h"

#include <inttypes.h>
#include <isl/val.h>

const char xfor_macros[] = "#define XFOR_MIN(a, b) ((a) < (b) ? (a) : (b))\n"
                           "#define XFOR_MAX(a, b) ((a) > (b) ? (a) : (b))\n"
                           "#define XFOR_FLOOR(a, b) ((a) / (b) - ((a) % (b) < 0))\n";

/* && and || share a rank, and comparisons too, since compilers warn where these meet bare. */
enum rank {
    RANK_CHOICE,
    RANK_LOGIC,
    RANK_COMPARISON,
    RANK_SUM,
    RANK_PRODUCT,
    RANK_SIGN,
    RANK_PRIMARY,
};

static const struct operation {
    const char *spelling;
    enum rank rank;
} operations[] = {
    [isl_ast_expr_op_and] = {"&&", RANK_LOGIC},
    [isl_ast_expr_op_and_then] = {"&&", RANK_LOGIC},
    [isl_ast_expr_op_or] = {"||", RANK_LOGIC},
    [isl_ast_expr_op_or_else] = {"||", RANK_LOGIC},
    [isl_ast_expr_op_max] = {"XFOR_MAX", RANK_PRIMARY},
    [isl_ast_expr_op_min] = {"XFOR_MIN", RANK_PRIMARY},
    [isl_ast_expr_op_fdiv_q] = {"XFOR_FLOOR", RANK_PRIMARY},
    [isl_ast_expr_op_minus] = {"-", RANK_SIGN},
    [isl_ast_expr_op_add] = {"+", RANK_SUM},
    [isl_ast_expr_op_sub] = {"-", RANK_SUM},
    [isl_ast_expr_op_mul] = {"*", RANK_PRODUCT},
    [isl_ast_expr_op_div] = {"/", RANK_PRODUCT},
    [isl_ast_expr_op_pdiv_q] = {"/", RANK_PRODUCT},
    [isl_ast_expr_op_pdiv_r] = {"%", RANK_PRODUCT},
    [isl_ast_expr_op_zdiv_r] = {"%", RANK_PRODUCT},
    [isl_ast_expr_op_cond] = {"?", RANK_CHOICE},
    [isl_ast_expr_op_select] = {"?", RANK_CHOICE},
    [isl_ast_expr_op_eq] = {"==", RANK_COMPARISON},
    [isl_ast_expr_op_le] = {"<=", RANK_COMPARISON},
    [isl_ast_expr_op_lt] = {"<", RANK_COMPARISON},
    [isl_ast_expr_op_ge] = {">=", RANK_COMPARISON},
    [isl_ast_expr_op_gt] = {">", RANK_COMPARISON},
};

static const char *take_ranked(const struct term_names *names, isl_ast_expr *expression,
                               enum rank least);

static const char *argument(const struct term_names *names, isl_ast_expr *expression, int position,
                            enum rank least)
{
    return take_ranked(names, isl_ast_expr_op_get_arg(expression, position), least);
}

/* A balanced tree, since each macro doubles its arguments. */
static const char *macro_call(const struct term_names *names, isl_ast_expr *expression,
                              const char *macro, int first, int count)
{
    if (count == 1)
        return argument(names, expression, first, RANK_CHOICE);
    return arena_format(names->arena, "%s(%s, %s)", macro,
                        macro_call(names, expression, macro, first, count / 2),
                        macro_call(names, expression, macro, first + count / 2, count - count / 2));
}

static bool left_binds_alike(isl_ast_expr *expression, enum rank rank)
{
    CLEANUP(release_expression) isl_ast_expr *left = isl_ast_expr_op_get_arg(expression, 0);
    return rank >= RANK_SUM ||
           (isl_ast_expr_get_type(left) == isl_ast_expr_op &&
            isl_ast_expr_op_get_type(left) == isl_ast_expr_op_get_type(expression));
}

static const char *operation_text(const struct term_names *names, isl_ast_expr *expression,
                                  struct operation operation)
{
    enum rank rank = operation.rank, tighter = rank + 1;
    if (rank == RANK_PRIMARY)
        return macro_call(names, expression, operation.spelling, 0,
                          isl_ast_expr_op_get_n_arg(expression));
    if (rank == RANK_SIGN)
        return arena_format(names->arena, "-%s", argument(names, expression, 0, tighter));
    if (rank == RANK_CHOICE)
        return arena_format(names->arena, "%s ? %s : %s", argument(names, expression, 0, tighter),
                            argument(names, expression, 1, tighter),
                            argument(names, expression, 2, rank));
    return arena_format(
        names->arena, "%s %s %s",
        argument(names, expression, 0, left_binds_alike(expression, rank) ? rank : tighter),
        operation.spelling, argument(names, expression, 1, tighter));
}

static const char *integer_text(struct arena *arena, isl_ast_expr *expression)
{
    isl_val *value = isl_ast_expr_int_get_val(expression);
    AUTO_FREE char *digits = isl_val_to_str(value);
    isl_val_free(value);
    return arena_strdup(arena, digits);
}

static const char *take_ranked(const struct term_names *names, isl_ast_expr *expression,
                               enum rank least)
{
    enum isl_ast_expr_type type = isl_ast_expr_get_type(expression);
    if (type == isl_ast_expr_id)
        return names->of[take_identifier(expression)];
    const char *text;
    enum rank rank;
    if (type == isl_ast_expr_int) {
        text = integer_text(names->arena, expression);
        rank = *text == '-' ? RANK_SIGN : RANK_PRIMARY;
    } else {
        struct operation operation = operations[isl_ast_expr_op_get_type(expression)];
        text = operation_text(names, expression, operation);
        rank = operation.rank;
    }
    isl_ast_expr_free(expression);
    return rank < least ? arena_format(names->arena, "(%s)", text) : text;
}

const char *take_expression(const struct term_names *names, isl_ast_expr *expression)
{
    return take_ranked(names, expression, RANK_CHOICE);
}

const char *take_operand(const struct term_names *names, isl_ast_expr *expression)
{
    return take_ranked(names, expression, RANK_PRIMARY);
}

const char *affine_text(const struct term_names *names, const struct affine *value)
{
    const char *text = "";
    for (unsigned i = 1; i <= TERM_END; i++) {
        unsigned term = i % TERM_END; /* The constant comes last */
        int64_t factor = value->times[term], size = llabs(factor);
        if (!factor)
            continue;
        const char *sign = factor < 0 ? (*text ? " - " : "-") : (*text ? " + " : "");
        if (term == TERM_CONSTANT)
            text = arena_format(names->arena, "%s%s%" PRId64, text, sign, size);
        else if (size == 1)
            text = arena_format(names->arena, "%s%s%s", text, sign, names->of[term]);
        else
            text = arena_format(names->arena, "%s%s%" PRId64 " * %s", text, sign, size,
                                names->of[term]);
    }
    return *text ? text : "0";
}
