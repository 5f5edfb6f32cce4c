/*
 * isl's tree as C.
 *
 * isl drops a loop that has one iteration. Under `omp for` every thread would then run its body,
 * so what an OpenMP header has outside its loops is put in a loop of one trip.
 */
#include "analyzers/xfor/writer.h"

#include "analyzers/xfor/pragma.h"

static void write_node(struct nest_writer *writer, isl_ast_node *node, unsigned depth);

static unsigned loop_depth(isl_ast_node *node)
{
    return take_identifier(isl_ast_node_for_get_iterator(node)) - TERM_COUNTS;
}

struct survey {
    const struct xfor_nest *nest;
    const struct xfor_level *common; /* The innermost header around all the statements */
    unsigned outermost_loop;
};

static isl_bool survey_node(isl_ast_node *node, void *data)
{
    struct survey *survey = data;
    if (isl_ast_node_get_type(node) == isl_ast_node_for)
        survey->outermost_loop = min(survey->outermost_loop, loop_depth(node));
    if (isl_ast_node_get_type(node) != isl_ast_node_user)
        return isl_bool_true;
    const struct xfor_level *level = survey->nest->statements[statement_of(node)].level;
    survey->common = survey->common ?: level;
    while (level_at(level, survey->common->depth) != survey->common)
        survey->common = survey->common->parent;
    return isl_bool_true;
}

static struct survey survey_tree(const struct nest_writer *writer, isl_ast_node *node)
{
    struct survey survey = {.nest = writer->nest, .outermost_loop = XFOR_MAX_DEPTH};
    isl_ast_node_foreach_descendant_top_down(node, survey_node, &survey);
    return survey;
}

/* The outermost OpenMP header, from `depth` inwards, that holds the node and has no loop in it. */
static const struct xfor_level *find_dropped_loop(const struct nest_writer *writer,
                                                  isl_ast_node *node, unsigned depth)
{
    struct survey survey = survey_tree(writer, node);
    for (; survey.common && depth <= survey.common->depth && depth < survey.outermost_loop;
         depth++) {
        if (level_has_openmp(level_at(survey.common, depth)))
            return level_at(survey.common, depth);
    }
    return NULL;
}

static void close_brace(struct nest_writer *writer)
{
    writer->output->indent--;
    output_line(writer->output, NULL, "}");
}

static void open_loop(struct nest_writer *writer, const struct xfor_level *level, const char *first,
                      const char *test, const char *step)
{
    const char *iterator = writer->names.of[TERM_COUNTS + level->depth];
    write_pragmas(writer, level);
    output_line(writer->output, level->keyword, "for (%s %s = %s; %s; %s += %s) {", writer->type,
                iterator, first, test, iterator, step);
    writer->output->indent++;
    writer->open_loops |= 1U << level->depth;
}

static void close_loop(struct nest_writer *writer, const struct xfor_level *level)
{
    writer->open_loops &= ~(1U << level->depth);
    close_brace(writer);
}

static isl_ast_node_list *take_parts(isl_ast_node *node)
{
    if (isl_ast_node_get_type(node) != isl_ast_node_block)
        return isl_ast_node_list_from_ast_node(node);
    isl_ast_node_list *parts = isl_ast_node_block_get_children(node);
    isl_ast_node_free(node);
    return parts;
}

/* Neighbours share a one-trip loop: they may be one iteration, which is for one thread. */
static void write_parts(struct nest_writer *writer, isl_ast_node_list *parts, int start, int end,
                        unsigned depth)
{
    for (int next; start < end; start = next) {
        CLEANUP(release_node) isl_ast_node *first = isl_ast_node_list_get_at(parts, start);
        const struct xfor_level *level = find_dropped_loop(writer, first, depth);
        for (next = start + 1; level && next < end; next++) {
            CLEANUP(release_node) isl_ast_node *other = isl_ast_node_list_get_at(parts, next);
            if (find_dropped_loop(writer, other, depth) != level)
                break;
        }
        if (!level) {
            write_node(writer, first, depth);
            continue;
        }
        const char *iterator = writer->names.of[TERM_COUNTS + level->depth];
        open_loop(writer, level, "0", arena_format(writer->names.arena, "%s < 1", iterator), "1");
        write_parts(writer, parts, start, next, level->depth + 1);
        close_loop(writer, level);
    }
}

/* Frees the node. The loops of the headers outside `depth` are dealt with. */
static void write_contents(struct nest_writer *writer, isl_ast_node *node, unsigned depth)
{
    isl_ast_node_list *parts = take_parts(node);
    write_parts(writer, parts, 0, isl_ast_node_list_size(parts), depth);
    isl_ast_node_list_free(parts);
}

static void open_branch(struct nest_writer *writer, isl_ast_node *node, const char *test)
{
    output_line(writer->output, survey_tree(writer, node).common->keyword, "if (%s) {", test);
    writer->output->indent++;
}

static void open_else(struct nest_writer *writer)
{
    close_brace(writer);
    output_text(writer->output, " else {");
    writer->output->indent++;
}

static isl_ast_expr *find_test_to_hoist(const struct nest_writer *writer, isl_ast_node *loop)
{
    CLEANUP(release_node) isl_ast_node *body = isl_ast_node_for_get_body(loop);
    if (writer->is_compact || writer->known.count == MAX_HOISTED_TESTS ||
        survey_tree(writer, body).outermost_loop < XFOR_MAX_DEPTH)
        return NULL;
    return find_invariant_test(&writer->known, body, TERM_COUNTS + loop_depth(loop));
}

static void write_both_outcomes(struct nest_writer *writer, isl_ast_node *loop, isl_ast_expr *test)
{
    unsigned slot = writer->known.count++;
    writer->known.of[slot].test = test;
    writer->known.of[slot].holds = true;
    open_branch(writer, loop, take_expression(&writer->names, isl_ast_expr_copy(test)));
    write_node(writer, loop, loop_depth(loop));
    writer->known.of[slot].holds = false;
    if (may_run(&writer->known, loop)) {
        open_else(writer);
        write_node(writer, loop, loop_depth(loop));
    }
    close_brace(writer);
    writer->known.count--;
}

static void write_loop(struct nest_writer *writer, isl_ast_node *node)
{
    CLEANUP(release_expression) isl_ast_expr *test = find_test_to_hoist(writer, node);
    if (test) {
        write_both_outcomes(writer, node, test);
        return;
    }
    const struct xfor_level *level = level_at(survey_tree(writer, node).common, loop_depth(node));
    open_loop(writer, level, take_expression(&writer->names, isl_ast_node_for_get_init(node)),
              take_expression(&writer->names, isl_ast_node_for_get_cond(node)),
              take_expression(&writer->names, isl_ast_node_for_get_inc(node)));
    write_contents(writer, isl_ast_node_for_get_body(node), level->depth + 1);
    close_loop(writer, level);
}

static void write_branch(struct nest_writer *writer, isl_ast_node *node, unsigned depth)
{
    const char *test = remaining_test(&writer->known, &writer->names, node);
    if (!test || !*test) {
        write_contents(writer, branch_arm(node, test != NULL), depth);
        return;
    }
    open_branch(writer, node, test);
    write_contents(writer, branch_arm(node, true), depth);
    isl_ast_node *otherwise = branch_arm(node, false);
    if (otherwise) {
        open_else(writer);
        write_contents(writer, otherwise, depth);
    }
    close_brace(writer);
}

static void write_node(struct nest_writer *writer, isl_ast_node *node, unsigned depth)
{
    if (writer->output->is_full || !may_run(&writer->known, node))
        return;
    switch (isl_ast_node_get_type(node)) {
    case isl_ast_node_for:
        write_loop(writer, node);
        break;
    case isl_ast_node_if:
        write_branch(writer, node, depth);
        break;
    case isl_ast_node_user:
        output_line(writer->output, NULL, "{");
        writer->output->indent++;
        write_statement(writer, node);
        close_brace(writer);
        break;
    default:
        write_contents(writer, isl_ast_node_copy(node), depth);
    }
}

struct error *write_nest(struct nest_writer *writer, isl_ast_node *tree)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    const struct xfor_nest *nest = writer->nest;
    writer->names.arena = &arena;
    output_text(writer->output, "{");
    writer->output->indent = 2;
    write_declarations(writer);
    write_contents(writer, isl_ast_node_copy(tree), 0);
    writer->names.arena = NULL;
    for (unsigned number = 0; number < nest->statement_count; number++) {
        const struct token *use = nest->statements[number].unique_use;
        if (use && writer->copies[number] > 1)
            return token_error(use,
                               "this schedule needs copies of the statement, and each would "
                               "have its own '%.*s'",
                               TOKEN_TEXT(use));
    }
    return NULL;
}
