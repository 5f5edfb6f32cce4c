#include "analyzers/xfor/translate.h"

#include "analyzers/xfor/plan.h"
#include "analyzers/xfor/writer.h"

struct translation {
    const struct xfor_plan *plan;
    size_t next_nest;
};

static struct error *translate_range(struct translation *translation, struct token_range range,
                                     struct xfor_output *output);

static struct error *refuse_size(const struct token *place)
{
    return token_error(place, "the output passes its limit of %d MiB here", XFOR_MAX_OUTPUT_MIB);
}

struct bodies {
    struct xfor_output of[XFOR_MAX_STATEMENTS];
};

static void bodies_deinit(struct bodies *bodies)
{
    for (unsigned number = 0; number < XFOR_MAX_STATEMENTS; number++)
        output_deinit(&bodies->of[number]);
}

static struct error *translate_bodies(struct translation *translation, const struct xfor_nest *nest,
                                      const struct xfor_source *source, struct bodies *bodies)
{
    size_t bytes = 0;
    for (unsigned number = 0; number < nest->statement_count; number++) {
        struct xfor_output *body = &bodies->of[number];
        body->source = source;
        output_text(body, "\n");
        output_move_to(body, nest->statements[number].body.start);
        TRY(translate_range(translation, nest->statements[number].body, body));
        bytes += body->text.count;
        if (bytes > XFOR_MAX_OUTPUT_MIB << 20)
            return refuse_size(nest->statements[number].label);
    }
    return NULL;
}

static struct error *translate_nest(struct translation *translation,
                                    const struct planned_nest *planned, struct xfor_output *output)
{
    const struct xfor_nest *nest = &planned->nest;
    CLEANUP(bodies_deinit) struct bodies bodies = {0};
    TRY(translate_bodies(translation, nest, output->source, &bodies));
    AUTO_FREE char *prefix = xformat("xfor%.0u_", planned->enclosing_nests);
    struct nest_writer writer = {.nest = nest,
                                 .output = output,
                                 .bodies = bodies.of,
                                 .prefix = prefix,
                                 .is_compact = planned->is_compact};
    TRY(write_nest(&writer, translation->plan->shapes.items[planned->shape].loops.tree));
    output_move_to(output, nest->range.end - 1);
    output_text(output, "}");
    return NULL;
}

/* Copies the source from `*copied` up to `end`. */
static void copy_until(struct xfor_output *output, const char **copied, const char *end)
{
    output_bytes(output, *copied, end - *copied);
    *copied = end;
}

static const char *end_of(const struct token *token)
{
    return token->text + token->length;
}

/* A compiler that skips a branch of an #if skips its #line too, but counts its generated lines. */
static void restore_line(struct xfor_output *output, const char **copied,
                         const struct token *directive)
{
    struct token end = directive_next(*directive), whole = *directive;
    whole.length = end.text - whole.text;
    end.line = token_last_line(&whole);
    end.column = 1;
    copy_until(output, copied, end.text);
    output_move_to(output, &end);
}

static struct error *translate_range(struct translation *translation, struct token_range range,
                                     struct xfor_output *output)
{
    const char *copied = range.start->text;
    int conditionals = 0, with_nests = 0; /* Those that are open, and how many of them hold one */
    for (const struct token *token = range.start; token < range.end; token++) {
        if (xfor_starts_at(token)) {
            const struct planned_nest *planned =
                translation->plan->nests.items[translation->next_nest++];
            copy_until(output, &copied, max(copied, planned->nest.range.start->text));
            TRY(translate_nest(translation, planned, output));
            if (output->is_full)
                return refuse_size(token);
            token = planned->nest.range.end - 1;
            copied = end_of(token);
            with_nests = conditionals;
        } else if (token->kind == TOKEN_DIRECTIVE) {
            int nesting = directive_nesting(token);
            bool ends_branch = nesting < 0 || directive_is_alternative(token);
            if (ends_branch && with_nests > 0 && with_nests == conditionals)
                restore_line(output, &copied, token);
            conditionals += nesting;
            with_nests = min(with_nests, conditionals);
        }
    }
    copy_until(output, &copied, max(copied, end_of(range.end - 1)));
    return output->is_full ? refuse_size(range.end - 1) : NULL;
}

struct error *xfor_translate(const struct xfor_source *source, bool is_compact,
                             struct xfor_output *output)
{
    CLEANUP(xfor_plan_deinit) struct xfor_plan plan = {0};
    TRY(xfor_plan_parse(&plan, source, is_compact));
    TRY(xfor_plan_schedule(&plan));
    output->source = source;
    output_bytes(output, source->text, source->mark_bytes);
    output_text(output, "/* Generated by objgrind xfor: edit the file that #line names. */\n");
    output_text(output, xfor_macros);
    output_mark(output, source->name, 1);
    return translate_range(&(struct translation){.plan = &plan}, source_range(source), output);
}
