#include "analyzers/xfor/plan.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "objgrind/base/parallel.h"

enum {
    MAX_NESTS = 4096,
    MAX_ENCLOSING_NESTS = 8,
};

static void describe_affine(FILE *key, const struct affine *value)
{
    for (unsigned term = 0; term < TERM_END; term++) {
        if (value->times[term])
            fprintf(key, "%u*%" PRId64 " ", term, value->times[term]);
    }
    putc(',', key);
}

static void describe_level(FILE *key, const struct xfor_nest *nest, const struct xfor_level *level)
{
    for (const struct xfor_loop *loop = level->loops; loop < level->loops + level->loop_count;
         loop++) {
        describe_affine(key, &loop->position);
        for (unsigned i = 0; i < loop->test_count; i++)
            describe_affine(key, &loop->tests[i]);
        putc(';', key);
    }
    putc('{', key);
    for (const struct xfor_item *item = level->items; item; item = item->next) {
        if (item->level)
            describe_level(key, nest, item->level);
        else
            fprintf(key, "%u:", nest->statements[item->statement].loop);
    }
    putc('}', key);
}

/* The key spells out all that xfor_schedule reads. */
static uint32_t find_shape(struct xfor_plan *plan, const struct planned_nest *planned)
{
    AUTO_FREE char *text = NULL;
    size_t bytes;
    FILE *key = open_memstream(&text, &bytes);
    if (!key)
        abort();
    fprintf(key, "%d %u ", planned->is_compact, planned->nest.invariant_count);
    describe_level(key, &planned->nest, planned->nest.levels[0]);
    fclose(key);
    uint32_t shape = string_table_add(&plan->shape_keys, text);
    if (shape == plan->shapes.count)
        vector_push(&plan->shapes, (struct xfor_shape){.first = planned});
    return shape;
}

static struct error *parse_range(struct xfor_plan *plan, struct token_range range,
                                 unsigned enclosing_nests);

/* Moves `*token` from the keyword to the nest's last token. */
static struct error *parse_nest(struct xfor_plan *plan, const struct token **token,
                                unsigned enclosing_nests)
{
    if (enclosing_nests == MAX_ENCLOSING_NESTS)
        return token_error(*token, "at most %d nests may stand in one another's statements",
                           MAX_ENCLOSING_NESTS);
    if (plan->nests.count == MAX_NESTS)
        return token_error(*token, "a file may have at most %d nests", MAX_NESTS);
    struct planned_nest *planned = xcalloc(1, sizeof(*planned));
    struct xfor_nest *nest = &planned->nest;
    vector_push(&plan->nests, planned);
    TRY(xfor_parse(nest, *token));
    *token = nest->range.end - 1;
    planned->enclosing_nests = enclosing_nests;
    planned->is_compact = plan->is_compact;
    for (unsigned number = 0; number < nest->statement_count; number++) {
        planned->is_compact |= nest->statements[number].unique_use != NULL;
        TRY(parse_range(plan, nest->statements[number].body, enclosing_nests + 1));
    }
    planned->shape = find_shape(plan, planned);
    return NULL;
}

static struct error *parse_range(struct xfor_plan *plan, struct token_range range,
                                 unsigned enclosing_nests)
{
    for (const struct token *token = range.start; token < range.end; token++) {
        if (xfor_starts_at(token))
            TRY(parse_nest(plan, &token, enclosing_nests));
    }
    return NULL;
}

struct error *xfor_plan_parse(struct xfor_plan *plan, const struct xfor_source *source,
                              bool is_compact)
{
    plan->is_compact = is_compact;
    return parse_range(plan, source_range(source), 0);
}

struct scheduling {
    struct xfor_shape *shapes;
    atomic_size_t failed; /* Some shape that has failed: those after it need no loops */
};

static void schedule_shape(void *data, size_t index)
{
    struct scheduling *scheduling = data;
    struct xfor_shape *shape = &scheduling->shapes[index];
    if (index > scheduling->failed)
        return;
    shape->error = xfor_schedule(&shape->loops, &shape->first->nest, shape->first->is_compact);
    if (shape->error)
        scheduling->failed = index;
}

struct error *xfor_plan_schedule(struct xfor_plan *plan)
{
    parallel_for(plan->shapes.count, schedule_shape,
                 &(struct scheduling){plan->shapes.items, SIZE_MAX});
    vector_for_each (shape, &plan->shapes)
        TRY(take(shape->error));
    return NULL;
}

void xfor_plan_deinit(struct xfor_plan *plan)
{
    vector_for_each (shape, &plan->shapes) {
        xfor_loops_deinit(&shape->loops);
        error_free(shape->error);
    }
    vector_for_each (planned, &plan->nests) {
        xfor_nest_deinit(&(*planned)->nest);
        free(*planned);
    }
    vector_free(&plan->shapes);
    vector_free(&plan->nests);
    string_table_deinit(&plan->shape_keys);
}
