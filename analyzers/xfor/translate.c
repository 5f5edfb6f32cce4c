#include "analyzers/xfor/translate.h"

#include "analyzers/xfor/writer.h"

/* Nests in the labelled statements of other nests. */
enum {
    MAX_ENCLOSING_NESTS = 8
};

struct translation {
    bool is_compact;
    unsigned enclosing_nests;
};

static struct error *translate_range(struct translation translation, struct token_range range,
                                     struct xfor_output *output);

static bool has_unique_use(const struct xfor_nest *nest)
{
    for (unsigned number = 0; number < nest->statement_count; number++) {
        if (nest->statements[number].unique_use)
            return true;
    }
    return false;
}

struct bodies {
    struct xfor_output of[XFOR_MAX_STATEMENTS];
};

static void bodies_deinit(struct bodies *bodies)
{
    for (unsigned number = 0; number < XFOR_MAX_STATEMENTS; number++)
        output_deinit(&bodies->of[number]);
}

static struct error *translate_bodies(struct translation translation, const struct xfor_nest *nest,
                                      const struct xfor_source *source, struct bodies *bodies)
{
    translation.enclosing_nests++;
    for (unsigned number = 0; number < nest->statement_count; number++) {
        struct xfor_output *body = &bodies->of[number];
        body->source = source;
        output_text(body, "\n");
        output_move_to(body, nest->statements[number].body.start);
        TRY(translate_range(translation, nest->statements[number].body, body));
    }
    return NULL;
}

static struct error *translate_nest(struct translation translation, const struct xfor_nest *nest,
                                    struct xfor_output *output)
{
    if (translation.enclosing_nests == MAX_ENCLOSING_NESTS)
        return token_error(nest->levels[0]->keyword,
                           "at most %d nests may stand in one another's statements",
                           MAX_ENCLOSING_NESTS);
    CLEANUP(bodies_deinit) struct bodies bodies = {0};
    TRY(translate_bodies(translation, nest, output->source, &bodies));
    CLEANUP(xfor_loops_deinit) struct xfor_loops loops = {0};
    bool is_compact = translation.is_compact || has_unique_use(nest);
    TRY(xfor_schedule(&loops, nest, is_compact));
    AUTO_FREE char *prefix = xformat("xfor%.0u_", translation.enclosing_nests);
    struct nest_writer writer = {.nest = nest,
                                 .output = output,
                                 .bodies = bodies.of,
                                 .prefix = prefix,
                                 .is_compact = is_compact};
    TRY(write_nest(&writer, loops.tree));
    output_move_to(output, nest->range.end - 1);
    output_text(output, "}");
    return NULL;
}

static struct error *check_size(const struct xfor_output *output, const struct token *place)
{
    if (!output->is_full)
        return NULL;
    return token_error(place, "the output passes its limit of %d MiB here", XFOR_MAX_OUTPUT_MIB);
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

static struct error *translate_range(struct translation translation, struct token_range range,
                                     struct xfor_output *output)
{
    const char *copied = range.start->text;
    int conditionals = 0, with_nests = 0; /* Those that are open, and how many of them hold one */
    for (const struct token *token = range.start; token < range.end; token++) {
        if (xfor_starts_at(token)) {
            CLEANUP(xfor_nest_deinit) struct xfor_nest nest = {0};
            TRY(xfor_parse(&nest, token));
            copy_until(output, &copied, max(copied, nest.range.start->text));
            TRY(translate_nest(translation, &nest, output));
            TRY(check_size(output, token));
            token = nest.range.end - 1;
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
    return check_size(output, range.end - 1);
}

struct error *xfor_translate(const struct xfor_source *source, bool is_compact,
                             struct xfor_output *output)
{
    output->source = source;
    output_bytes(output, source->text, source->mark_bytes);
    output_text(output, "/* Generated by objgrind xfor: edit the file that #line names. */\n");
    output_text(output, xfor_macros);
    output_mark(output, source->name, 1);
    struct token_range all = {source->tokens.items, vector_last(&source->tokens) + 1};
    return translate_range((struct translation){.is_compact = is_compact}, all, output);
}
