/* Finds the lines that each loop statement spans, with no more parsing than that takes. */
#include <ctype.h>
#include <strings.h>

#include "objgrind/binary/source.h"

/* Brackets and the semicolon stand for themselves. */
enum {
    TOKEN_FOR = 256,
    TOKEN_WHILE,
    TOKEN_DO,
    TOKEN_LOOP,
    TOKEN_IF,
    TOKEN_SWITCH,
    TOKEN_ELSE,
    TOKEN_IN,
    TOKEN_ZERO,
    TOKEN_OTHER,
    TOKEN_END,
};

enum {
    MOST_STEPS = 4096 /* Tokens of one loop outside all brackets. It bounds the recursion too */
};

struct token {
    uint32_t kind, line;
    uint32_t last; /* The bracket that closes it, or else itself */
};

/* An #if that has not ended. */
struct conditional {
    size_t open_count;
    bool is_dead;
};

struct scanner {
    VECTOR(struct token) tokens;
    VECTOR(uint32_t) open;
    VECTOR(struct conditional) conditionals;
    bool is_rust, in_comment, is_unbalanced;
};

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r");
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static bool begins_with_word(const char *text, const char *word)
{
    return word_length(text) == strlen(word) && strncasecmp(text, word, strlen(word)) == 0;
}

bool is_test_or_block_end(const char *text)
{
    static const char *const words[] = {"if", "else", "switch", "case", "end", "enddo", "continue"};
    text = skip_blanks(text);
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (begins_with_word(text, words[i]))
            return true;
    return *text == '}';
}

/* Compilers give a shared loop's control the line of its directive. */
static void add_loop(statement_vector *loops, const char *const *lines, uint32_t line,
                     uint32_t last)
{
    uint32_t first = line;
    for (uint32_t above = line - 1; above > 0; above--) {
        const char *text = skip_blanks(lines[above - 1]);
        if ((*text == '#' && strstr(text, "pragma omp")) || strncasecmp(text, "!$omp", 5) == 0) {
            first = above;
            break;
        }
        if (above == 1 || !strchr(lines[above - 2], '\\'))
            break;
    }
    vector_push(loops, {.line = line, .first = first, .last = last});
}

static uint32_t word_kind(const char *text, size_t length)
{
    static const char *const words[] = {"for",    "while", "do", "loop", "if",
                                        "switch", "else",  "in", "0"};
    for (uint32_t i = 0; i < ARRAY_SIZE(words); i++)
        if (*text == *words[i] && strlen(words[i]) == length && starts_with(text, words[i]))
            return TOKEN_FOR + i;
    return TOKEN_OTHER;
}

static void add_token(struct scanner *scanner, uint32_t kind, uint32_t line)
{
    if (scanner->is_rust ? kind == TOKEN_DO : kind == TOKEN_LOOP)
        kind = TOKEN_OTHER;
    uint32_t index = vector_push(&scanner->tokens, {kind, line, scanner->tokens.count});
    if (kind == '(' || kind == '{')
        vector_push(&scanner->open, index);
    if (kind != ')' && kind != '}')
        return;
    if (scanner->open.count)
        scanner->tokens.items[scanner->open.items[--scanner->open.count]].last = index;
    else
        scanner->is_unbalanced = true;
}

static const char *skip_literal(const char *text)
{
    char quote = *text++;
    /* A Rust lifetime, or a separator between digits. */
    if (quote == '\'' && *text != '\\' && (!*text || text[1] != '\''))
        return text;
    for (; *text && *text != quote; text++)
        text += *text == '\\' && text[1];
    return text + (*text != '\0');
}

static void scan_line(struct scanner *scanner, const char *text, uint32_t line)
{
    while (*text) {
        size_t length = word_length(text);
        if (scanner->in_comment) {
            const char *end = strstr(text, "*/");
            if (!end)
                return;
            scanner->in_comment = false;
            text = end + 2;
        } else if (length) {
            add_token(scanner, word_kind(text, length), line);
            text += length;
        } else if (*text == '/' && text[1] == '/') {
            return;
        } else if (*text == '/' && text[1] == '*') {
            scanner->in_comment = true;
            text += 2;
        } else if (*text == '"' || *text == '\'') {
            text = skip_literal(text);
        } else if (strchr("(){};", *text++)) {
            add_token(scanner, (unsigned char)text[-1], line);
        }
    }
}

/* A line that is no code may still open a comment. */
static void skip_line(struct scanner *scanner, const char *text)
{
    struct scanner aside = {.in_comment = scanner->in_comment};
    scan_line(&aside, text, 0);
    scanner->in_comment = aside.in_comment;
    vector_free(&aside.tokens);
    vector_free(&aside.open);
}

/* Each branch of an #if may open or close the same bracket, so each starts where the first did. */
static void follow_conditional(struct scanner *scanner, const char *word)
{
    struct conditional *inner =
        scanner->conditionals.count ? vector_last(&scanner->conditionals) : NULL;
    if (starts_with(word, "if")) {
        bool in_dead_code = inner && inner->is_dead;
        vector_push(&scanner->conditionals,
                    {scanner->open.count, in_dead_code || starts_with(word, "if 0")});
    } else if (inner && starts_with(word, "el")) {
        scanner->open.count = inner->open_count;
        inner->is_dead = inner > scanner->conditionals.items && inner[-1].is_dead;
    } else if (inner && starts_with(word, "endif")) {
        scanner->conditionals.count--;
    }
}

static void scan_lines(struct scanner *scanner, const char *const *lines, size_t count)
{
    bool continues = false;
    for (uint32_t i = 0; i < count; i++) {
        const char *text = skip_blanks(lines[i]), *slash = strrchr(text, '\\');
        bool begins = !continues && *text == '#' && !scanner->in_comment && !scanner->is_rust;
        if (begins)
            follow_conditional(scanner, skip_blanks(text + 1));
        bool is_directive = begins || continues;
        if (is_directive ||
            (scanner->conditionals.count && vector_last(&scanner->conditionals)->is_dead))
            skip_line(scanner, text);
        else
            scan_line(scanner, text, i + 1);
        continues = is_directive && slash && !*skip_blanks(slash + 1);
    }
    add_token(scanner, TOKEN_END, count);
    vector_free(&scanner->conditionals);
}

/* The last token of the C statement that begins at `at`, or of as much as `steps` allow. */
static uint32_t statement_end(const struct token *tokens, uint32_t at, unsigned *steps)
{
    for (;; at = tokens[at].last + 1) {
        if (!*steps)
            return at - 1;
        --*steps;
        switch (tokens[at].kind) {
        case TOKEN_END:
        case '}':
            return at - 1;
        case ';':
        case '{':
            return tokens[at].last;
        case TOKEN_DO:
            at = statement_end(tokens, at + 1, steps);
            break;
        case TOKEN_IF:
            at = statement_end(tokens, at + 1, steps);
            if (tokens[at + 1].kind != TOKEN_ELSE)
                return at;
            break;
        default:
            break;
        }
    }
}

/* The last token of the C loop that begins at `at`, or NO_INDEX. */
static uint32_t c_loop_end(struct token *tokens, uint32_t at, unsigned *steps)
{
    bool is_do = tokens[at].kind == TOKEN_DO;
    uint32_t end = statement_end(tokens, at + is_do, steps);
    if (!is_do)
        return end;
    struct token *test = &tokens[end + 1];
    if (test->kind != TOKEN_WHILE || test[1].kind != '(')
        return NO_INDEX;
    test->kind = TOKEN_OTHER;
    return test[2].kind == TOKEN_ZERO && test[3].kind == ')' ? NO_INDEX : test[1].last;
}

/* `impl Trait for Type` has no `in`. */
static uint32_t rust_loop_end(const struct token *tokens, uint32_t at, unsigned *steps)
{
    bool is_loop = tokens[at].kind != TOKEN_FOR;
    for (; tokens[at].kind != '{'; at = tokens[at].last + 1) {
        if (tokens[at].kind == TOKEN_END || tokens[at].kind == ';' || !--*steps)
            return NO_INDEX;
        is_loop |= tokens[at].kind == TOKEN_IN;
    }
    return is_loop ? tokens[at].last : NO_INDEX;
}

void scan_braced_loops(const char *const *lines, size_t count, bool is_rust,
                       statement_vector *loops)
{
    struct scanner scanner = {.is_rust = is_rust};
    scan_lines(&scanner, lines, count);
    struct token *tokens = scanner.tokens.items;
    bool is_understood = !scanner.is_unbalanced && scanner.open.count == 0;
    for (uint32_t i = 0; is_understood && i < scanner.tokens.count; i++) {
        if (tokens[i].kind < TOKEN_FOR || tokens[i].kind > TOKEN_LOOP)
            continue;
        unsigned steps = MOST_STEPS;
        uint32_t end = is_rust ? rust_loop_end(tokens, i, &steps) : c_loop_end(tokens, i, &steps);
        is_understood = steps;
        if (is_understood && end != NO_INDEX)
            add_loop(loops, lines, tokens[i].line, tokens[end].line);
    }
    vector_free(&scanner.tokens);
    vector_free(&scanner.open);
}

/* Steps over a statement's label, which is 0 if it has none, and over its construct's name. */
static const char *fortran_statement(const char *text, unsigned long *label)
{
    char *rest;
    *label = strtoul(text, &rest, 10);
    text = skip_blanks(rest);
    const char *after = skip_blanks(text + word_length(text));
    return after[0] == ':' && after[1] != ':' ? skip_blanks(after + 1) : text;
}

static bool is_end_do(const char *text)
{
    return begins_with_word(text, "enddo") ||
           (begins_with_word(text, "end") && begins_with_word(skip_blanks(text + 3), "do"));
}

void scan_fortran_loops(const char *const *lines, size_t count, statement_vector *loops)
{
    struct open_loop {
        size_t index;
        unsigned long label; /* Of its last statement, or 0 */
    };
    AUTO_VECTOR(struct open_loop, open);
    for (uint32_t line = 1; line <= count; line++) {
        unsigned long label;
        const char *text = fortran_statement(lines[line - 1], &label);
        if (begins_with_word(text, "do") && *skip_blanks(text + 2) != '=') {
            vector_push(&open, {loops->count, strtoul(text + 2, NULL, 10)});
            add_loop(loops, lines, line, line);
        } else if (open.count && !vector_last(&open)->label && is_end_do(text)) {
            loops->items[open.items[--open.count].index].last = line;
        }
        while (label && open.count && vector_last(&open)->label == label)
            loops->items[open.items[--open.count].index].last = line;
    }
}
