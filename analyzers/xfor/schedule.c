/* isl takes over its arguments and passes NULL along, so one check at the end finds any failure. */
#include "analyzers/xfor/schedule.h"

#include <isl/aff.h>
#include <isl/ast_build.h>
#include <isl/constraint.h>
#include <isl/id.h>
#include <isl/options.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/union_set.h>
#include <isl/val.h>

#include "analyzers/xfor/verify.h"
#include "analyzers/xfor/watchdog.h"

enum {
    MAX_OPERATIONS = 2000000, /* Allocations and pivots: about a second's work */
    MAX_SECONDS = 3,
};

struct builder {
    isl_ctx *context;
    const struct xfor_nest *nest;
};

static isl_id *identifier(isl_ctx *context, const char *kind, uintptr_t number)
{
    return isl_id_alloc(context, kind, (void *)number);
}

unsigned take_identifier(isl_ast_expr *expression)
{
    isl_id *id = isl_ast_expr_id_get_id(expression);
    uintptr_t number = (uintptr_t)isl_id_get_user(id);
    isl_id_free(id);
    isl_ast_expr_free(expression);
    return number;
}

unsigned statement_of(isl_ast_node *node)
{
    CLEANUP(release_expression) isl_ast_expr *call = isl_ast_node_user_get_expr(node);
    return take_identifier(isl_ast_expr_op_get_arg(call, 0));
}

isl_ast_node *branch_arm(isl_ast_node *branch, bool holds)
{
    if (holds)
        return isl_ast_node_if_get_then_node(branch);
    bool has_else = isl_ast_node_if_has_else_node(branch) == isl_bool_true;
    return has_else ? isl_ast_node_if_get_else_node(branch) : NULL;
}

isl_space *nest_space(isl_ctx *context, const struct xfor_nest *nest, unsigned length)
{
    isl_space *space = isl_space_set_alloc(context, nest->invariant_count, length);
    for (unsigned i = 0; i < nest->invariant_count; i++)
        space = isl_space_set_dim_id(space, isl_dim_param, i,
                                     identifier(context, "term", TERM_INVARIANTS + i));
    return space;
}

/* A statement's instances are the vectors of its loops' counts. */
static isl_space *statement_space(const struct builder *builder, unsigned number)
{
    unsigned length = builder->nest->statements[number].level->depth + 1;
    return isl_space_set_tuple_id(nest_space(builder->context, builder->nest, length), isl_dim_set,
                                  identifier(builder->context, "statement", number));
}

static isl_aff *to_isl(const struct builder *builder, unsigned statement,
                       const struct affine *value)
{
    isl_aff *result = isl_aff_zero_on_domain_space(statement_space(builder, statement));
    for (unsigned term = 0; term < TERM_END; term++) {
        if (!value->times[term])
            continue;
        isl_val *factor = isl_val_int_from_si(builder->context, value->times[term]);
        if (term == TERM_CONSTANT)
            result = isl_aff_set_constant_val(result, factor);
        else if (term < TERM_INVARIANTS)
            result = isl_aff_set_coefficient_val(result, isl_dim_in, term - TERM_COUNTS, factor);
        else
            result =
                isl_aff_set_coefficient_val(result, isl_dim_param, term - TERM_INVARIANTS, factor);
    }
    return result;
}

static isl_schedule *schedule_statement(const struct builder *builder, unsigned number)
{
    const struct xfor_statement *statement = &builder->nest->statements[number];
    isl_basic_set *domain = isl_basic_set_positive_orthant(statement_space(builder, number));
    for (unsigned depth = 0; depth <= statement->level->depth; depth++) {
        const struct xfor_loop *loop = statement_loop(statement, depth);
        for (unsigned i = 0; i < loop->test_count; i++)
            domain = isl_basic_set_add_constraint(
                domain, isl_inequality_from_aff(to_isl(builder, number, &loop->tests[i])));
    }
    return isl_schedule_from_domain(isl_union_set_from_basic_set(domain));
}

/* The position, at this level, of each statement inside it. */
static isl_multi_union_pw_aff *positions(const struct builder *builder,
                                         const struct xfor_level *level)
{
    isl_union_pw_aff *all = isl_union_pw_aff_empty_ctx(builder->context);
    for (unsigned number = 0; number < builder->nest->statement_count; number++) {
        const struct xfor_statement *statement = &builder->nest->statements[number];
        if (level_at(statement->level, level->depth) != level)
            continue;
        isl_aff *position = to_isl(builder, number, &level->loops[statement->loop].position);
        all = isl_union_pw_aff_add_pw_aff(all, isl_pw_aff_from_aff(position));
    }
    return isl_multi_union_pw_aff_from_union_pw_aff(all);
}

static isl_schedule *schedule_level(const struct builder *builder, const struct xfor_level *level)
{
    isl_schedule *body = NULL;
    for (const struct xfor_item *item = level->items; item; item = item->next) {
        isl_schedule *part = item->level ? schedule_level(builder, item->level)
                                         : schedule_statement(builder, item->statement);
        body = item == level->items ? part : isl_schedule_sequence(body, part);
    }
    return isl_schedule_insert_partial_schedule(body, positions(builder, level));
}

static isl_schedule_node *set_loop_type(isl_schedule_node *node, void *type)
{
    if (isl_schedule_node_get_type(node) != isl_schedule_node_band)
        return node;
    return isl_schedule_node_band_member_set_ast_loop_type(node, 0,
                                                           *(enum isl_ast_loop_type *)type);
}

static isl_ast_node *generate(isl_ctx *context, isl_schedule *schedule)
{
    isl_id_list *iterators = isl_id_list_alloc(context, XFOR_MAX_DEPTH);
    for (unsigned depth = 0; depth < XFOR_MAX_DEPTH; depth++)
        iterators = isl_id_list_add(iterators, identifier(context, "term", TERM_COUNTS + depth));
    isl_ast_build *build = isl_ast_build_set_iterators(isl_ast_build_alloc(context), iterators);
    isl_ast_node *tree = isl_ast_build_node_from_schedule(build, schedule);
    isl_ast_build_free(build);
    return tree;
}

static bool has_grains(const struct xfor_nest *nest)
{
    for (unsigned i = 0; i < nest->level_count; i++) {
        const struct xfor_level *level = nest->levels[i];
        for (unsigned k = 0; k < level->loop_count; k++) {
            if (level->loops[k].position.times[TERM_COUNTS + level->depth] > 1)
                return true;
        }
    }
    return false;
}

/* False if the tree is wrong, and an error if a limit was met. */
static isl_bool try_loop_type(struct xfor_loops *loops, const struct xfor_nest *nest,
                              enum isl_ast_loop_type type)
{
    isl_ctx *context = loops->context;
    isl_ast_node_free(loops->tree);
    isl_ctx_reset_operations(context);
    isl_schedule *schedule = schedule_level(&(struct builder){context, nest}, nest->levels[0]);
    isl_union_set *instances = isl_schedule_get_domain(schedule);
    loops->tree =
        generate(context, isl_schedule_map_schedule_node_bottom_up(schedule, set_loop_type, &type));
    isl_bool is_right = loops->tree ? isl_bool_true : isl_bool_error;
    if (loops->tree && has_grains(nest)) {
        isl_ctx_reset_operations(context);
        is_right = runs_each_once(nest, loops->tree, instances);
    }
    isl_union_set_free(instances);
    return isl_ctx_last_error(context) == isl_error_none ? is_right : isl_bool_error;
}

struct error *xfor_schedule(struct xfor_loops *loops, const struct xfor_nest *nest, bool is_compact)
{
    isl_ctx *context = loops->context = isl_ctx_alloc();
    isl_options_set_on_error(context, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(context, MAX_OPERATIONS);
    struct watchdog watchdog;
    TRY(watchdog_start(&watchdog, context, MAX_SECONDS));
    isl_bool is_right =
        is_compact ? isl_bool_false : try_loop_type(loops, nest, isl_ast_loop_separate);
    if (is_right == isl_bool_false)
        is_right = try_loop_type(loops, nest, isl_ast_loop_atomic);
    watchdog_stop(&watchdog);
    isl_ctx_set_max_operations(context, 0);
    const struct token *keyword = nest->levels[0]->keyword;
    if (is_right == isl_bool_error)
        return token_error(keyword,
                           "this nest is too complex; %suse fewer invariants, grains or loops",
                           is_compact ? "" : "try --compact, or ");
    return is_right
               ? NULL
               : token_error(keyword, "isl makes wrong loops for this nest; change its grains");
}

void xfor_loops_deinit(struct xfor_loops *loops)
{
    isl_ast_node_free(loops->tree);
    isl_ctx_free(loops->context);
}
