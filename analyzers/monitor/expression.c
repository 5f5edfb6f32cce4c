#include "analyzers/monitor/expression.h"

#include <ctype.h>
#include <math.h>

#include "objgrind/base/printable.h"
#include "objgrind/profile/events.h"

#define DIGITS "0123456789"
#define MAX_INDEX 1000000000000000LL

struct parser {
    const char *text, *at;
    const struct language *language;
    struct expression *expression;
    postfix *steps;
    unsigned nesting;
};

enum precedence {
    OR_LEVEL,
    AND_LEVEL,
    COMPARISON_LEVEL,
    SUM_LEVEL,
    PRODUCT_LEVEL,
    UNARY_LEVEL,
};

/* Longer spellings first. Rules get pasted from documents, so the typeset signs count too. */
static const struct {
    const char *spelling;
    enum precedence level;
    enum operation operation;
} operators[] = {
    {"or", OR_LEVEL, OP_OR},
    {"||", OR_LEVEL, OP_OR},
    {"and", AND_LEVEL, OP_AND},
    {"&&", AND_LEVEL, OP_AND},
    {"<=", COMPARISON_LEVEL, OP_AT_MOST},
    {"\u2264", COMPARISON_LEVEL, OP_AT_MOST},
    {">=", COMPARISON_LEVEL, OP_AT_LEAST},
    {"\u2265", COMPARISON_LEVEL, OP_AT_LEAST},
    {"==", COMPARISON_LEVEL, OP_EQUAL},
    {"!=", COMPARISON_LEVEL, OP_UNEQUAL},
    {"<", COMPARISON_LEVEL, OP_LESS},
    {">", COMPARISON_LEVEL, OP_GREATER},
    {"+", SUM_LEVEL, OP_ADD},
    {"-", SUM_LEVEL, OP_SUBTRACT},
    {"\u2212", SUM_LEVEL, OP_SUBTRACT},
    {"\u2013", SUM_LEVEL, OP_SUBTRACT},
    {"*", PRODUCT_LEVEL, OP_MULTIPLY},
    {"/", PRODUCT_LEVEL, OP_DIVIDE},
};

static const char *const operand_names[] = {
    [OPERAND_LENGTH_NOW] = "L",    [OPERAND_EVENTS_NOW] = "n",    [OPERAND_WORKING] = "working",
    [OPERAND_STARVED] = "starved", [OPERAND_BLOCKED] = "blocked", [OPERAND_COUNT] = "count",
    [OPERAND_RATE] = "rate"};

static void skip_blanks(struct parser *parser)
{
    while (*parser->at == ' ' || strncmp(parser->at, "\u00a0", 2) == 0)
        parser->at += *parser->at == ' ' ? 1 : 2;
}

static struct error *fail_at(const struct parser *parser, const char *at, const char *problem)
{
    return error_new("column %zu: %s", utf8_width(parser->text, at - parser->text) + 1, problem);
}

static struct error *expected(struct parser *parser, const char *what)
{
    skip_blanks(parser);
    struct arena *arena = &parser->expression->arena;
    const char *found = *parser->at ? arena_format(arena, "'%.12s'", parser->at) : "the end";
    return fail_at(parser, parser->at,
                   arena_format(arena, "expected %s, found %s", what, printable(arena, found)));
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static bool accept(struct parser *parser, const char *spelling)
{
    skip_blanks(parser);
    size_t length = strlen(spelling);
    if (strncmp(parser->at, spelling, length) != 0 ||
        (is_word_character(spelling[length - 1]) && is_word_character(parser->at[length])))
        return false;
    parser->at += length;
    return true;
}

static struct error *expect(struct parser *parser, const char *spelling)
{
    if (accept(parser, spelling))
        return NULL;
    return expected(parser, arena_format(&parser->expression->arena, "'%s'", spelling));
}

static bool accept_operator(struct parser *parser, enum precedence level, enum operation *found)
{
    for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
        if (operators[i].level == level && accept(parser, operators[i].spelling)) {
            *found = operators[i].operation;
            return true;
        }
    }
    return false;
}

static struct error *emit(struct parser *parser, enum operation operation)
{
    parser->expression->has_fractions |= operation == OP_DIVIDE || operation == OP_MULTIPLY;
    vector_push(parser->steps, (struct step){.operation = operation});
    return NULL;
}

long double scan_number(const char **text)
{
    static const struct {
        const char *name;
        long double factor;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"\u00b5s", 1e3}, {"ms", 1e6}, {"s", 1e9}, {NULL, 1}};
    char *end;
    long double number = strtold(*text, &end);
    struct parser parser = {.at = end};
    size_t unit = 0;
    while (units[unit].name && !accept(&parser, units[unit].name))
        unit++;
    *text = parser.at;
    return number * units[unit].factor;
}

static struct error *parse_number(struct parser *parser)
{
    double constant = scan_number(&parser->at) * parser->expression->one;
    parser->expression->has_fractions |= constant != floor(constant);
    vector_push(parser->steps, (struct step){OP_CONSTANT, .constant = constant});
    return NULL;
}

/* One of 3, i, 2*i, 2i and i*2. */
static struct error *parse_index_part(struct parser *parser, struct operand *operand, int sign)
{
    bool has_i = accept(parser, "i");
    int64_t number = 1;
    if (!has_i || accept(parser, "*")) {
        skip_blanks(parser);
        if (!isdigit((unsigned char)*parser->at))
            return expected(parser, has_i ? "a whole number" : "an index such as i, i+1 or 2*i");
        number = strtoll(parser->at, NULL, 10);
        if (number > MAX_INDEX)
            return fail_at(parser, parser->at, "this index is too large");
        parser->at += strspn(parser->at, DIGITS);
    }
    if (!has_i && accept(parser, "*")) {
        TRY(expect(parser, "i"));
        has_i = true;
    }
    *(has_i || accept(parser, "i") ? &operand->stride : &operand->offset) += sign * number;
    return NULL;
}

static struct error *parse_index(struct parser *parser, struct operand *operand)
{
    const char *start = parser->at;
    enum operation sign = OP_ADD;
    accept_operator(parser, SUM_LEVEL, &sign);
    do {
        TRY(parse_index_part(parser, operand, sign == OP_ADD ? 1 : -1));
        if (llabs(operand->stride) > 1000000000 || llabs(operand->offset) > MAX_INDEX)
            return fail_at(parser, start, "this index is too large");
    } while (accept_operator(parser, SUM_LEVEL, &sign));
    if (operand->stride < 0 || (operand->stride == 0 && operand->offset < 0))
        return fail_at(parser, start, "an index counts up from 0");
    return expect(parser, "]");
}

static struct error *parse_tap(struct parser *parser, struct operand *operand)
{
    bool is_quoted = accept(parser, "\"");
    size_t length = strcspn(parser->at, is_quoted ? "\"" : " \"[](),<>=");
    if (!length)
        return expected(parser, "the name of a tap");
    operand->tap = arena_strndup(&parser->expression->arena, parser->at, length);
    parser->at += length;
    return is_quoted ? expect(parser, "\"") : NULL;
}

static struct error *emit_operand(struct parser *parser, struct operand operand, const char *start)
{
    struct expression *expression = parser->expression;
    operand.text = arena_strndup(&expression->arena, start, parser->at - start);
    unsigned index = 0;
    while (index < expression->operand_count &&
           strcmp(expression->operands[index].text, operand.text) != 0)
        index++;
    if (index == MAX_OPERANDS)
        return fail_at(parser, start, "there are more than 32 terms");
    bool is_condition = parser->steps == &expression->condition;
    bool is_total = operand_is_total(&operand);
    if (is_condition ? is_total || (expression->is_total && operand.kind == OPERAND_TERM)
                     : expression->operand_count && is_total != expression->is_total)
        return fail_at(parser, start,
                       "count() and rate() are of the whole run, and mix only with each other");
    expression->is_total |= is_total;
    expression->is_indexed |= operand.kind == OPERAND_TERM;
    expression->operands[index] = operand;
    expression->operand_count = max(expression->operand_count, index + 1);
    vector_push(parser->steps, (struct step){OP_OPERAND, .operand = index});
    return NULL;
}

static struct error *parse_operand(struct parser *parser)
{
    const char *start = parser->at;
    struct arena *arena = &parser->expression->arena;
    size_t length = 0;
    while (is_word_character(start[length]))
        length++;
    if (!length)
        return expected(parser, "a number or a term such as t(A[i])");
    const char *name = arena_strndup(arena, start, length);
    struct operand operand = {.term = string_table_find(&parser->language->terms, name)};
    for (size_t kind = OPERAND_TERM + 1; kind < ARRAY_SIZE(operand_names); kind++)
        operand.kind = strcmp(name, operand_names[kind]) == 0 ? kind : operand.kind;
    if (operand.term == NO_INDEX && operand.kind == OPERAND_TERM)
        return fail_at(parser, start,
                       arena_format(arena,
                                    event_by_name(name) == EVENT_COUNT
                                        ? "'%s' is not a term, as t is in t(A[i])"
                                        : "%s is counted only with --simulate",
                                    name));
    parser->at += length;
    TRY(expect(parser, "("));
    TRY(parse_tap(parser, &operand));
    if (operand.term != NO_INDEX && accept(parser, "[")) {
        operand.kind = OPERAND_TERM;
        TRY(parse_index(parser, &operand));
    } else if (operand.kind == OPERAND_TERM) {
        return expected(parser, "'['");
    }
    TRY(expect(parser, ")"));
    return emit_operand(parser, operand, start);
}

static struct error *parse_level(struct parser *parser, enum precedence level);

static struct error *parse_nested(struct parser *parser, enum precedence level)
{
    if (++parser->nesting > MAX_NESTING)
        return fail_at(parser, parser->at, "this is nested too deeply");
    TRY(parse_level(parser, level));
    parser->nesting--;
    return NULL;
}

static struct error *parse_call(struct parser *parser, enum operation operation)
{
    TRY(expect(parser, "("));
    TRY(parse_nested(parser, OR_LEVEL));
    if (operation != OP_ABS)
        TRY(expect(parser, ",") ?: parse_nested(parser, OR_LEVEL));
    return expect(parser, ")") ?: emit(parser, operation);
}

static struct error *parse_unary(struct parser *parser)
{
    if (accept(parser, "-"))
        return parse_nested(parser, UNARY_LEVEL) ?: emit(parser, OP_NEGATE);
    if (accept(parser, "("))
        return parse_nested(parser, OR_LEVEL) ?: expect(parser, ")");
    if (accept(parser, "abs"))
        return parse_call(parser, OP_ABS);
    if (accept(parser, "min"))
        return parse_call(parser, OP_MIN);
    if (accept(parser, "max"))
        return parse_call(parser, OP_MAX);
    bool is_number = isdigit((unsigned char)parser->at[*parser->at == '.']);
    return is_number ? parse_number(parser) : parse_operand(parser);
}

static struct error *parse_level(struct parser *parser, enum precedence level)
{
    if (level == UNARY_LEVEL)
        return parse_unary(parser);
    if (level == COMPARISON_LEVEL && (accept(parser, "not") || accept(parser, "!")))
        return parse_nested(parser, level) ?: emit(parser, OP_NOT);
    TRY(parse_level(parser, level + 1));
    enum operation operation;
    for (unsigned count = 0;; count++) {
        skip_blanks(parser);
        const char *start = parser->at;
        if (!accept_operator(parser, level, &operation))
            return NULL;
        if (count && level == COMPARISON_LEVEL)
            return fail_at(parser, start, "comparisons do not chain; join them with 'and'");
        TRY(parse_level(parser, level + 1) ?: emit(parser, operation));
    }
}

struct error *expression_parse(struct expression *expression, const char *text,
                               const struct language *language)
{
    *expression = (struct expression){.one = pow(10, language->decimals)};
    struct parser parser = {text, text, language, expression, &expression->value, 0};
    TRY(parse_level(&parser, OR_LEVEL));
    if (accept(&parser, "while")) {
        parser.steps = &expression->condition;
        TRY(parse_level(&parser, OR_LEVEL));
    }
    skip_blanks(&parser);
    if (*parser.at)
        return expected(&parser, "an operator or the end");
    return expression->operand_count ? NULL : fail_at(&parser, text, "no tap is named");
}

void expression_deinit(struct expression *expression)
{
    vector_free(&expression->value);
    vector_free(&expression->condition);
    arena_deinit(&expression->arena);
}
