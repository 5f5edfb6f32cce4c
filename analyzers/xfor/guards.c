#include "analyzers/xfor/guards.h"

/* Appends the parts that && joins and that are not settled. False if one is known to fail. */
static bool take_conjunction(const struct assumptions *known, isl_ast_expr *test,
                             isl_ast_expr_list **parts)
{
    CLEANUP(release_expression) isl_ast_expr *owned = test;
    if (isl_ast_expr_get_type(test) == isl_ast_expr_op &&
        isl_ast_expr_op_get_type(test) == isl_ast_expr_op_and)
        return take_conjunction(known, isl_ast_expr_op_get_arg(test, 0), parts) &&
               take_conjunction(known, isl_ast_expr_op_get_arg(test, 1), parts);
    for (unsigned i = 0; i < known->count; i++) {
        if (isl_ast_expr_is_equal(known->of[i].test, test) == isl_bool_true)
            return known->of[i].holds;
    }
    *parts = isl_ast_expr_list_add(*parts, take(owned));
    return true;
}

/* NULL if the guard never holds. */
static isl_ast_expr_list *open_tests(const struct assumptions *known, isl_ast_node *branch)
{
    isl_ast_expr_list *parts = isl_ast_expr_list_alloc(isl_ast_node_get_ctx(branch), 2);
    bool may_hold = take_conjunction(known, isl_ast_node_if_get_cond(branch), &parts);
    return may_hold ? parts : isl_ast_expr_list_free(parts);
}

const char *remaining_test(const struct assumptions *known, const struct term_names *names,
                           isl_ast_node *branch)
{
    isl_ast_expr_list *parts = open_tests(known, branch);
    if (!parts)
        return NULL;
    isl_ast_expr *test = NULL;
    for (int i = 0; i < isl_ast_expr_list_size(parts); i++) {
        isl_ast_expr *part = isl_ast_expr_list_get_at(parts, i);
        test = test ? isl_ast_expr_and(test, part) : part;
    }
    isl_ast_expr_list_free(parts);
    return test ? take_expression(names, test) : "";
}

/* Frees the expression. */
static bool uses_term(isl_ast_expr *expression, unsigned term)
{
    enum isl_ast_expr_type type = isl_ast_expr_get_type(expression);
    if (type == isl_ast_expr_id)
        return take_identifier(expression) == term;
    bool is_used = false;
    for (int i = 0; type == isl_ast_expr_op && i < isl_ast_expr_op_get_n_arg(expression); i++)
        is_used |= uses_term(isl_ast_expr_op_get_arg(expression, i), term);
    isl_ast_expr_free(expression);
    return is_used;
}

/* A walk over the nodes that may run. */
struct search {
    const struct assumptions *known;
    unsigned term;
    isl_ast_expr *invariant_test;
    bool has_statement;
};

static isl_bool visit(isl_ast_node *node, void *data)
{
    struct search *search = data;
    search->has_statement |= isl_ast_node_get_type(node) == isl_ast_node_user;
    if (isl_ast_node_get_type(node) != isl_ast_node_if)
        return isl_bool_true;
    isl_ast_expr_list *parts = open_tests(search->known, node);
    int count = parts ? isl_ast_expr_list_size(parts) : -1;
    for (int i = 0; i < count && !search->invariant_test; i++) {
        if (!uses_term(isl_ast_expr_list_get_at(parts, i), search->term))
            search->invariant_test = isl_ast_expr_list_get_at(parts, i);
    }
    isl_ast_expr_list_free(parts);
    if (count > 0)
        return isl_bool_true;
    CLEANUP(release_node) isl_ast_node *taken = branch_arm(node, count == 0);
    if (taken)
        isl_ast_node_foreach_descendant_top_down(taken, visit, search);
    return isl_bool_false;
}

isl_ast_expr *find_invariant_test(const struct assumptions *known, isl_ast_node *node,
                                  unsigned term)
{
    struct search search = {.known = known, .term = term};
    isl_ast_node_foreach_descendant_top_down(node, visit, &search);
    return search.invariant_test;
}

bool may_run(const struct assumptions *known, isl_ast_node *node)
{
    struct search search = {.known = known};
    isl_ast_node_foreach_descendant_top_down(node, visit, &search);
    isl_ast_expr_free(search.invariant_test);
    return search.has_statement;
}
