/* The shape of a nest: headers, braces and labels. */
#include "analyzers/xfor/parse.h"
#include "analyzers/xfor/pragma.h"

static struct error *check_bracket(const struct token *token)
{
    if (token->partner || !token_is(token, "( ) [ ] { }"))
        return NULL;
    return token_error(token, "this '%c' has no match", *token->text);
}

/* Checks all the brackets from `open` to its match, so that token_skip stays between them. */
static struct error *enter_brackets(const struct token *open, struct token_range *inside)
{
    for (const struct token *token = open; token <= open + open->partner; token++)
        TRY(check_bracket(token));
    *inside = (struct token_range){open + 1, open + open->partner};
    return NULL;
}

/* The keyword of an xfor that starts at `token`, its pragmas included; or NULL. */
static const struct token *level_starting_at(const struct token *token)
{
    const struct token *keyword = token;
    while (keyword->kind == TOKEN_DIRECTIVE)
        keyword++;
    return xfor_starts_at(keyword) && pragmas_before(keyword).start == token ? keyword : NULL;
}

static bool is_label(const struct token *token)
{
    return token->kind == TOKEN_NUMBER && token_is(token + 1, ":");
}

/* A label's statements reach to the next label, or to an xfor that follows a whole statement. */
static const struct token *find_statement_end(struct token_range rest)
{
    unsigned open_questions = 0;
    bool is_whole = false;
    for (const struct token *token = rest.start; token < rest.end; token = token_skip(token)) {
        if (is_label(token) && !open_questions)
            return token;
        if (is_whole && xfor_starts_at(token))
            return pragmas_before(token).start;
        if (token_is(token, "?"))
            open_questions++;
        else if (token_is(token, ":") && open_questions)
            open_questions--;
        if (token->kind != TOKEN_DIRECTIVE)
            is_whole = token_is(token, "; {");
    }
    return rest.end;
}

static struct error *parse_statement(struct xfor_nest *nest, const struct xfor_level *level,
                                     struct token_range *rest)
{
    const struct token *label = rest->start;
    if (!is_label(label))
        return token_error(label, "expected a label, as in '0:', or an xfor");
    char *digits_end;
    unsigned long loop = strtoul(label->text, &digits_end, 10);
    if (digits_end != label->text + label->length || loop >= level->loop_count)
        return token_error(label, "label %.*s names no loop: this xfor's labels are 0 to %u",
                           TOKEN_TEXT(label), level->loop_count - 1);
    if (nest->statement_count == XFOR_MAX_STATEMENTS)
        return token_error(label, "a nest may have at most %d labels", XFOR_MAX_STATEMENTS);
    rest->start = find_statement_end((struct token_range){label + 2, rest->end});
    if (rest->start == label + 2)
        return token_error(label, "label %lu has no statement", loop);
    struct xfor_statement *statement = &nest->statements[nest->statement_count++];
    *statement = (struct xfor_statement){
        .label = label, .body = {label + 2, rest->start}, .level = level, .loop = loop};
    return inspect_statement(nest, statement);
}

static struct error *parse_level(struct xfor_nest *nest, const struct xfor_level *parent,
                                 const struct token *keyword, const struct token **end);

/* Moves `rest` past the item. */
static struct error *parse_item(struct xfor_nest *nest, const struct xfor_level *level,
                                struct token_range *rest, struct xfor_item **result)
{
    struct xfor_item *item = *result = arena_alloc(&nest->arena, sizeof(*item));
    const struct token *keyword = level_starting_at(rest->start);
    if (!keyword) {
        item->statement = nest->statement_count;
        return parse_statement(nest, level, rest);
    }
    unsigned number = nest->level_count;
    TRY(parse_level(nest, level, keyword, &rest->start));
    item->level = nest->levels[number];
    return NULL;
}

static struct error *parse_body(struct xfor_nest *nest, struct xfor_level *level,
                                const struct token *start, const struct token **end)
{
    struct token_range rest = {start, start};
    if (level_starting_at(start)) {
        TRY(parse_item(nest, level, &rest, &level->items));
        *end = rest.start;
        return NULL;
    }
    if (!token_is(start, "{"))
        return token_error(start, "expected '{' or another xfor after the header");
    TRY(enter_brackets(start, &rest));
    for (struct xfor_item **next = &level->items; rest.start < rest.end; next = &(*next)->next)
        TRY(parse_item(nest, level, &rest, next));
    *end = rest.end + 1;
    return level->items ? NULL : token_error(start, "this xfor has no statement");
}

static struct error *parse_level(struct xfor_nest *nest, const struct xfor_level *parent,
                                 const struct token *keyword, const struct token **end)
{
    unsigned depth = parent ? parent->depth + 1 : 0;
    if (depth == XFOR_MAX_DEPTH)
        return token_error(keyword, "a nest may be at most %d deep", XFOR_MAX_DEPTH);
    if (nest->level_count == XFOR_MAX_HEADERS)
        return token_error(keyword, "a nest may have at most %d headers", XFOR_MAX_HEADERS);
    struct xfor_level *level = arena_alloc(&nest->arena, sizeof(*level));
    *level = (struct xfor_level){
        .keyword = keyword, .pragmas = pragmas_before(keyword), .parent = parent, .depth = depth};
    nest->levels[nest->level_count++] = level;
    struct token_range clauses;
    TRY(enter_brackets(keyword + 1, &clauses));
    for (const struct token *token = clauses.start; token < clauses.end; token++) {
        if (token->kind == TOKEN_DIRECTIVE)
            return token_error(token, "a directive cannot stand inside an xfor's header");
    }
    TRY(parse_header(nest, level, clauses));
    return parse_body(nest, level, clauses.end + 1, end);
}

struct error *xfor_parse(struct xfor_nest *nest, const struct token *keyword)
{
    TRY(parse_level(nest, NULL, keyword, &nest->range.end));
    nest->range.start = nest->levels[0]->pragmas.start;
    for (unsigned i = 0; i < nest->level_count; i++)
        TRY(pragmas_check(nest, nest->levels[i]));
    return NULL;
}
