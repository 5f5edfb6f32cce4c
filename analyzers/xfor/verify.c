/* As in isl, functions take over the sets that they are given, and what is named `owned`. */
#include "analyzers/xfor/verify.h"

#include <isl/aff.h>
#include <isl/local_space.h>
#include <isl/map.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

struct reader {
    isl_space *space;    /* Of the iterators at all depths */
    uint32_t open_loops; /* A bit for each depth */
    isl_union_set *seen;
    isl_bool is_right;
};

#define ARGUMENT(position) isl_ast_expr_op_get_arg(expression, position)

static isl_set *read_test(const struct reader *reader, isl_ast_expr *owned);

static isl_pw_aff *read_term(const struct reader *reader, unsigned term)
{
    isl_local_space *space = isl_local_space_from_space(isl_space_copy(reader->space));
    return term < TERM_INVARIANTS
               ? isl_pw_aff_var_on_domain(space, isl_dim_set, term - TERM_COUNTS)
               : isl_pw_aff_var_on_domain(space, isl_dim_param, term - TERM_INVARIANTS);
}

static isl_pw_aff *divide(isl_pw_aff *dividend, isl_pw_aff *divisor)
{
    return isl_pw_aff_floor(isl_pw_aff_div(dividend, divisor));
}

static isl_pw_aff *modulo(isl_pw_aff *dividend, isl_pw_aff *divisor)
{
    isl_pw_aff *quotient = divide(isl_pw_aff_copy(dividend), isl_pw_aff_copy(divisor));
    return isl_pw_aff_sub(dividend, isl_pw_aff_mul(quotient, divisor));
}

static isl_pw_aff *read_value(const struct reader *reader, isl_ast_expr *owned)
{
    static isl_pw_aff *(*const folds[])(isl_pw_aff *, isl_pw_aff *) = {
        [isl_ast_expr_op_max] = isl_pw_aff_max, [isl_ast_expr_op_min] = isl_pw_aff_min,
        [isl_ast_expr_op_add] = isl_pw_aff_add, [isl_ast_expr_op_sub] = isl_pw_aff_sub,
        [isl_ast_expr_op_mul] = isl_pw_aff_mul, [isl_ast_expr_op_div] = divide,
        [isl_ast_expr_op_fdiv_q] = divide,      [isl_ast_expr_op_pdiv_q] = divide,
        [isl_ast_expr_op_pdiv_r] = modulo,      [isl_ast_expr_op_zdiv_r] = modulo,
    };
    CLEANUP(release_expression) isl_ast_expr *expression = owned;
    if (isl_ast_expr_get_type(expression) == isl_ast_expr_id)
        return read_term(reader, take_identifier(isl_ast_expr_copy(expression)));
    if (isl_ast_expr_get_type(expression) == isl_ast_expr_int)
        return isl_pw_aff_val_on_domain(isl_set_universe(isl_space_copy(reader->space)),
                                        isl_ast_expr_int_get_val(expression));
    enum isl_ast_expr_op_type type = isl_ast_expr_op_get_type(expression);
    if (type == isl_ast_expr_op_error)
        return NULL;
    if (type == isl_ast_expr_op_cond || type == isl_ast_expr_op_select)
        return isl_pw_aff_cond(isl_set_indicator_function(read_test(reader, ARGUMENT(0))),
                               read_value(reader, ARGUMENT(1)), read_value(reader, ARGUMENT(2)));
    isl_pw_aff *value = read_value(reader, ARGUMENT(0));
    for (int i = 1; i < isl_ast_expr_op_get_n_arg(expression); i++)
        value = folds[type](value, read_value(reader, ARGUMENT(i)));
    return type == isl_ast_expr_op_minus ? isl_pw_aff_neg(value) : value;
}

typedef isl_set *relation(isl_pw_aff *, isl_pw_aff *);

/* A bound that is the tightest of several gives one constraint for each, and not a piece for each.
 */
static isl_set *read_bound(const struct reader *reader, isl_pw_aff *value, relation *holds,
                           isl_ast_expr *owned)
{
    bool is_upper = holds == isl_pw_aff_le_set || holds == isl_pw_aff_lt_set;
    if (holds == isl_pw_aff_eq_set || isl_ast_expr_get_type(owned) != isl_ast_expr_op ||
        isl_ast_expr_op_get_type(owned) != (is_upper ? isl_ast_expr_op_min : isl_ast_expr_op_max))
        return holds(value, read_value(reader, owned));
    CLEANUP(release_expression) isl_ast_expr *expression = owned;
    isl_set *all = isl_set_universe(isl_space_copy(reader->space));
    for (int i = 0; i < isl_ast_expr_op_get_n_arg(expression); i++)
        all =
            isl_set_intersect(all, read_bound(reader, isl_pw_aff_copy(value), holds, ARGUMENT(i)));
    isl_pw_aff_free(value);
    return all;
}

static isl_set *read_test(const struct reader *reader, isl_ast_expr *owned)
{
    static relation *const relations[] = {
        [isl_ast_expr_op_eq] = isl_pw_aff_eq_set, [isl_ast_expr_op_le] = isl_pw_aff_le_set,
        [isl_ast_expr_op_lt] = isl_pw_aff_lt_set, [isl_ast_expr_op_ge] = isl_pw_aff_ge_set,
        [isl_ast_expr_op_gt] = isl_pw_aff_gt_set,
    };
    CLEANUP(release_expression) isl_ast_expr *expression = owned;
    if (isl_ast_expr_get_type(expression) != isl_ast_expr_op)
        return isl_pw_aff_non_zero_set(read_value(reader, isl_ast_expr_copy(expression)));
    enum isl_ast_expr_op_type type = isl_ast_expr_op_get_type(expression);
    if (type == isl_ast_expr_op_and || type == isl_ast_expr_op_and_then)
        return isl_set_intersect(read_test(reader, ARGUMENT(0)), read_test(reader, ARGUMENT(1)));
    if (type == isl_ast_expr_op_or || type == isl_ast_expr_op_or_else)
        return isl_set_union(read_test(reader, ARGUMENT(0)), read_test(reader, ARGUMENT(1)));
    return read_bound(reader, read_value(reader, ARGUMENT(0)), relations[type], ARGUMENT(1));
}

static void read_node(struct reader *reader, isl_ast_node *owned, isl_set *reached);

static void read_loop(struct reader *reader, isl_ast_node *loop, isl_set *reached)
{
    unsigned term = take_identifier(isl_ast_node_for_get_iterator(loop));
    isl_pw_aff *distance = isl_pw_aff_sub(read_term(reader, term),
                                          read_value(reader, isl_ast_node_for_get_init(loop)));
    isl_set *stepped =
        isl_pw_aff_zero_set(modulo(distance, read_value(reader, isl_ast_node_for_get_inc(loop))));
    reached = isl_set_intersect(reached, isl_set_coalesce(stepped));
    reached =
        isl_set_intersect(reached, read_bound(reader, read_term(reader, term), isl_pw_aff_ge_set,
                                              isl_ast_node_for_get_init(loop)));
    reached = isl_set_intersect(reached, read_test(reader, isl_ast_node_for_get_cond(loop)));
    reader->open_loops ^= 1U << (term - TERM_COUNTS);
    read_node(reader, isl_ast_node_for_get_body(loop), reached);
    reader->open_loops ^= 1U << (term - TERM_COUNTS);
}

static void read_branch(struct reader *reader, isl_ast_node *branch, isl_set *reached)
{
    isl_set *holds = read_test(reader, isl_ast_node_if_get_cond(branch));
    isl_ast_node *otherwise = branch_arm(branch, false);
    if (otherwise)
        read_node(reader, otherwise, isl_set_subtract(isl_set_copy(reached), isl_set_copy(holds)));
    read_node(reader, branch_arm(branch, true), isl_set_intersect(reached, holds));
}

static void require(struct reader *reader, isl_bool outcome)
{
    reader->is_right = min(reader->is_right, outcome); /* Error, false, true */
}

static void read_statement(struct reader *reader, isl_ast_node *node, isl_set *reached)
{
    CLEANUP(release_expression) isl_ast_expr *expression = isl_ast_node_user_get_expr(node);
    CLEANUP(release_expression) isl_ast_expr *name = ARGUMENT(0);
    for (int depth = 0; depth < isl_space_dim(reader->space, isl_dim_set); depth++) {
        if (!(reader->open_loops >> depth & 1))
            reached = isl_set_fix_si(reached, isl_dim_set, depth, 0);
    }
    isl_map *runs = isl_map_from_domain(reached);
    for (int i = 1; i < isl_ast_expr_op_get_n_arg(expression); i++)
        runs =
            isl_map_flat_range_product(runs, isl_map_from_pw_aff(read_value(reader, ARGUMENT(i))));
    runs = isl_map_set_tuple_id(runs, isl_dim_out, isl_ast_expr_id_get_id(name));
    require(reader, isl_map_is_injective(runs));
    isl_union_set *instances = isl_union_set_from_set(isl_map_range(runs));
    require(reader, isl_union_set_is_disjoint(reader->seen, instances));
    reader->seen = isl_union_set_union(reader->seen, instances);
}

static void read_node(struct reader *reader, isl_ast_node *owned, isl_set *reached)
{
    CLEANUP(release_node) isl_ast_node *node = owned;
    enum isl_ast_node_type type = isl_ast_node_get_type(node);
    if (!reached) {
        require(reader, isl_bool_error);
    } else if (type == isl_ast_node_for) {
        read_loop(reader, node, reached);
    } else if (type == isl_ast_node_if) {
        read_branch(reader, node, reached);
    } else if (type == isl_ast_node_user) {
        read_statement(reader, node, reached);
    } else {
        isl_ast_node_list *parts = isl_ast_node_block_get_children(node);
        for (int i = 0; i < isl_ast_node_list_size(parts); i++)
            read_node(reader, isl_ast_node_list_get_at(parts, i), isl_set_copy(reached));
        isl_ast_node_list_free(parts);
        isl_set_free(reached);
    }
}

isl_bool runs_each_once(const struct xfor_nest *nest, isl_ast_node *tree, isl_union_set *instances)
{
    isl_ctx *context = isl_ast_node_get_ctx(tree);
    unsigned depths = 0;
    for (unsigned i = 0; i < nest->level_count; i++)
        depths = max(depths, nest->levels[i]->depth + 1);
    struct reader reader = {.space = nest_space(context, nest, depths),
                            .seen = isl_union_set_empty_ctx(context),
                            .is_right = isl_bool_true};
    read_node(&reader, isl_ast_node_copy(tree), isl_set_universe(isl_space_copy(reader.space)));
    require(&reader, isl_union_set_is_equal(reader.seen, instances));
    isl_union_set_free(reader.seen);
    isl_space_free(reader.space);
    return reader.is_right;
}
