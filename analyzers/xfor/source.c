#include "analyzers/xfor/source.h"

#include <ctype.h>
#include <stdio.h>

#include "objgrind/base/printable.h"

struct error *token_error(const struct token *token, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *cause = xvformat(format, arguments);
    va_end(arguments);
    CLEANUP(arena_deinit) struct arena arena = {0};
    return error_new("%s:%u:%u: %s", printable(&arena, token->file), token->line, token->column,
                     printable(&arena, cause));
}

bool token_is(const struct token *token, const char *words)
{
    for (const char *word = words, *end; *word; word = end + (*end == ' ')) {
        end = strchrnul(word, ' ');
        if (end - word == token->length && memcmp(word, token->text, token->length) == 0)
            return true;
    }
    return false;
}

const struct token *range_find(struct token_range range, const char *words)
{
    const struct token *token = range.start;
    while (token < range.end && !token_is(token, words))
        token = token_skip(token);
    return min(token, range.end);
}

const char *range_text(struct arena *arena, struct token_range range)
{
    size_t bytes = 1;
    for (const struct token *token = range.start; token < range.end; token++)
        bytes += token->length + 1;
    char *text = arena_alloc(arena, bytes), *end = text;
    for (const struct token *token = range.start; token < range.end; token++) {
        if (token > range.start && token[-1].text + token[-1].length != token->text)
            *end++ = ' ';
        end = mempcpy(end, token->text, token->length);
    }
    return text;
}

static size_t newline_bytes(const char *at)
{
    return *at == '\r' ? 1 + (at[1] == '\n') : *at == '\n';
}

/* A backslash that continues its line. Compilers allow spaces after it. */
static size_t splice_bytes(const char *at)
{
    if (*at != '\\')
        return 0;
    size_t before = 1 + strspn(at + 1, " \t"), newline = newline_bytes(at + before);
    return newline ? before + newline : 0;
}

/* Stops at `quote`, or at the end of the line: an apostrophe in #error closes nothing. */
static const char *skip_until(const char *at, char quote)
{
    while (*at && *at != quote && !newline_bytes(at)) {
        bool is_escape = quote && *at == '\\' && at[1];
        at += splice_bytes(at) ?: 1U + is_escape;
    }
    return at;
}

/* Spaces and comments, up to the end of the line. */
static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\f\v");
        if (splice_bytes(at)) {
            at += splice_bytes(at);
        } else if (at[0] == '/' && at[1] == '/') {
            at = skip_until(at, 0);
        } else if (at[0] == '/' && at[1] == '*') {
            for (at += 2; *at && !(at[0] == '*' && at[1] == '/');)
                at++;
            at += *at ? 2 : 0;
        } else {
            return at;
        }
    }
}

static bool is_name_byte(unsigned char byte)
{
    return isalnum(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

static const char *skip_number(const char *at)
{
    for (at++; *at; at++) {
        bool is_sign = strchr("+-", *at) && strchr("eEpP", at[-1]);
        bool is_separator = *at == '\'' && is_name_byte(at[1]);
        if (!is_name_byte(*at) && *at != '.' && !is_sign && !is_separator)
            break;
    }
    return at;
}

/* GNU C's R"tag(...)tag", from its first quote. */
static const char *skip_raw_string(const char *at)
{
    char closer[20];
    snprintf(closer, sizeof(closer), ")%.*s\"", (int)min(strcspn(at + 1, "(\""), 16U), at + 1);
    const char *end = strstr(at, closer);
    return end ? end + strlen(closer) : strchr(at, 0);
}

static size_t punctuator_bytes(const char *at)
{
    static const char longer[][4] = {"<<=", ">>=", "->", "++", "--", "<<", ">>",
                                     "<=",  ">=",  "==", "!=", "&&", "||", "+=",
                                     "-=",  "*=",  "/=", "%=", "&=", "|=", "^="};
    for (size_t i = 0; i < ARRAY_SIZE(longer); i++) {
        if (at[0] == longer[i][0] && strncmp(at, longer[i], strlen(longer[i])) == 0)
            return strlen(longer[i]);
    }
    return 1;
}

/* Sets the text, length and kind of the first token from `at`: TOKEN_END if the line has no more.
 */
static void scan(struct token *token, const char *at)
{
    token->text = at = skip_blanks(at);
    if (!*at || newline_bytes(at)) {
        token->kind = TOKEN_END;
    } else if (isdigit((unsigned char)at[*at == '.'])) {
        token->kind = TOKEN_NUMBER;
        at = skip_number(at);
    } else if (is_name_byte(*at)) {
        while (is_name_byte(*at))
            at++;
        token->length = at - token->text;
        bool is_raw = *at == '"' && token_is(token, "R LR uR UR u8R");
        token->kind = is_raw ? TOKEN_LITERAL : TOKEN_NAME;
        at = is_raw ? skip_raw_string(at) : at;
    } else if (*at == '"' || *at == '\'') {
        token->kind = TOKEN_LITERAL;
        at = skip_until(at + 1, *at);
        at += *at == *token->text;
    } else {
        token->kind = TOKEN_PUNCTUATOR;
        at += punctuator_bytes(at);
    }
    token->length = at - token->text;
}

struct token directive_next(struct token word)
{
    scan(&word, word.text + word.length);
    return word;
}

struct token directive_name(const struct token *directive)
{
    struct token name = *directive;
    scan(&name, directive->kind == TOKEN_DIRECTIVE ? directive->text + 1 : "");
    return name;
}

int directive_nesting(const struct token *token)
{
    struct token name = directive_name(token);
    return token_is(&name, "if ifdef ifndef") - token_is(&name, "endif");
}

bool directive_is_alternative(const struct token *token)
{
    struct token name = directive_name(token);
    return token_is(&name, "else elif elifdef elifndef");
}

uint32_t token_last_line(const struct token *token)
{
    uint32_t line = token->line;
    for (const char *at = token->text; at < token->text + token->length; at++)
        line += newline_bytes(at) == 1;
    return line;
}

struct lexer {
    struct xfor_source *source;
    struct token place; /* The last token, whose start is known as a line and a column */
    unsigned hidden;    /* The depth of conditionals from an `#if 0` inwards */
    VECTOR(uint32_t) open_brackets;
};

/* Moves `place` to the next token, and makes one token of a whole directive. */
static void advance(struct lexer *lexer)
{
    struct token *token = &lexer->place;
    const char *from = token->text;
    bool starts_line = token->kind == TOKEN_END;
    for (scan(token, from + token->length); token->kind == TOKEN_END && *token->text;) {
        scan(token, token->text + 1);
        starts_line = true;
    }
    for (; from < token->text; from++) {
        bool ends_line = newline_bytes(from) == 1;
        token->line += ends_line;
        token->column = ends_line ? 1 : token->column + ((*from & 0xc0) != 0x80);
    }
    if (!starts_line || *token->text != '#')
        return;
    for (struct token word = *token; word.kind != TOKEN_END; word = directive_next(word))
        token->length = word.text + word.length - token->text;
    token->kind = TOKEN_DIRECTIVE;
}

static const char *unquote(struct arena *arena, const struct token *literal)
{
    char *text = arena_alloc(arena, literal->length), *end = text;
    for (uint32_t i = 1; i + 1 < literal->length; i++) {
        i += literal->text[i] == '\\';
        *end++ = literal->text[i];
    }
    return text;
}

/* `#line 7 "a.c"`, or the preprocessor's `# 7 "a.c"`. */
static void follow_line_directive(struct lexer *lexer)
{
    struct token *place = &lexer->place, number = directive_name(place);
    if (token_is(&number, "line"))
        number = directive_next(number);
    if (number.kind != TOKEN_NUMBER)
        return;
    place->line += strtoul(number.text, NULL, 10) - 1 - token_last_line(place);
    struct token file = directive_next(number);
    if (file.kind == TOKEN_LITERAL) {
        place->file = unquote(&lexer->source->arena, &file);
        lexer->source->renames_itself = true;
    }
}

/* Returns whether the token is hidden. The directives that bound the hidden part are not. */
static bool follow_if_zero(struct lexer *lexer, const struct token *token)
{
    if (lexer->hidden) {
        bool is_taken = lexer->hidden == 1 && directive_is_alternative(token);
        lexer->hidden += is_taken ? -1 : directive_nesting(token);
        return lexer->hidden;
    }
    if (token->kind == TOKEN_DIRECTIVE) {
        struct token name = directive_name(token), value = directive_next(name);
        lexer->hidden = token_is(&name, "if") && token_is(&value, "0") &&
                        directive_next(value).kind == TOKEN_END;
    }
    return false;
}

/* A brace gives up on the brackets left open inside it, so that an error names the right one. */
static void match_bracket(struct lexer *lexer, uint32_t index)
{
    static const char openers[] = "([{", closers[] = ")]}";
    struct token *tokens = lexer->source->tokens.items;
    if (strchr(openers, *tokens[index].text))
        vector_push(&lexer->open_brackets, index);
    const char *closer = strchr(closers, *tokens[index].text);
    while (closer && lexer->open_brackets.count) {
        uint32_t open = *vector_last(&lexer->open_brackets);
        bool matches = *tokens[open].text == openers[closer - closers];
        lexer->open_brackets.count -= matches || *closer == '}';
        if (matches) {
            tokens[open].partner = index - open;
            tokens[index].partner = -tokens[open].partner;
        }
        if (matches || *closer != '}')
            break;
    }
}

static void tokenize(struct xfor_source *source)
{
    struct lexer lexer = {.source = source,
                          .place = {source->text + source->mark_bytes, source->name, 0, 1, 1}};
    vector_push(&source->tokens, lexer.place);
    for (advance(&lexer); lexer.place.kind != TOKEN_END; advance(&lexer)) {
        if (follow_if_zero(&lexer, &lexer.place))
            continue;
        uint32_t index = vector_push(&source->tokens, lexer.place);
        if (lexer.place.kind == TOKEN_PUNCTUATOR)
            match_bracket(&lexer, index);
        else if (lexer.place.kind == TOKEN_DIRECTIVE)
            follow_line_directive(&lexer);
    }
    vector_push(&source->tokens, lexer.place);
    vector_free(&lexer.open_brackets);
}

static struct error *take_text(struct xfor_source *source, const char *name, const char *text,
                               size_t bytes)
{
    if (bytes > XFOR_MAX_SOURCE_MIB << 20)
        return error_new("%s is larger than the limit of %d MiB", name, XFOR_MAX_SOURCE_MIB);
    if (memchr(text, 0, bytes))
        return error_new("%s holds a zero byte: it is not C, or is saved as UTF-16, not UTF-8",
                         name);
    source->name = arena_strdup(&source->arena, name);
    source->text = arena_strndup(&source->arena, text, bytes);
    source->mark_bytes = strncmp(source->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    tokenize(source);
    return NULL;
}

struct error *xfor_source_read(struct xfor_source *source, const char *path)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_errno("cannot open %s", path);
    size_t room = (XFOR_MAX_SOURCE_MIB << 20) + 1;
    AUTO_FREE char *text = xreallocarray(NULL, room, 1);
    size_t bytes = fread(text, 1, room, stream);
    struct error *error = ferror(stream) ? error_errno("cannot read %s", path) : NULL;
    fclose(stream);
    return error ?: take_text(source, path, text, bytes);
}

void xfor_source_deinit(struct xfor_source *source)
{
    vector_free(&source->tokens);
    arena_deinit(&source->arena);
}
