/* The language of rules and measures, compiled to postfix. docs/monitor.md has its grammar. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/error.h"
#include "objgrind/base/string_table.h"

/* An event is a vector of terms. These come first; a source of events may name more. */
enum term {
    TERM_TIME,
    TERM_VALUE,
    TERM_LENGTH, /* NO_LENGTH, unless the source knows better than to count pushes and pops */
    BASIC_TERMS,
    MAX_TERMS = 64
};
#define NO_LENGTH INT64_MIN

enum operand_kind {
    OPERAND_TERM, /* Of event number stride * i + offset */
    OPERAND_LENGTH_NOW,
    OPERAND_EVENTS_NOW,
    OPERAND_WORKING,
    OPERAND_STARVED,
    OPERAND_BLOCKED,
    OPERAND_COUNT, /* These two are of the whole run */
    OPERAND_RATE,
};

struct operand {
    enum operand_kind kind;
    const char *tap, *text;
    unsigned term;
    int64_t stride, offset;
};

enum operation {
    OP_CONSTANT,
    OP_OPERAND,
    OP_NEGATE,
    OP_ABS,
    OP_NOT,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_MIN,
    OP_MAX,
    OP_LESS, /* From here on they give true or false */
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AND,
    OP_OR,
};

struct step {
    enum operation operation;
    unsigned operand;
    double constant;
};

typedef VECTOR(struct step) postfix;

enum {
    MAX_OPERANDS = 32
};

struct expression {
    postfix value, condition; /* The condition is empty without `while` */
    struct operand operands[MAX_OPERANDS];
    unsigned operand_count;
    bool is_indexed, is_total, has_fractions;
    /* Numbers are held multiplied by this power of ten, so that 0.3 - 0.1 <= 0.2 is exact. */
    double one;
    struct arena arena;
};

struct language {
    struct string_table terms;
    unsigned decimals;
};

/* An error gives its column. Deinit the expression either way. */
MUST_CHECK struct error *expression_parse(struct expression *expression, const char *text,
                                          const struct language *language);
void expression_deinit(struct expression *expression);

/* Reads a number, in nanoseconds if it has a unit of time, and moves `text` past it. */
long double scan_number(const char **text);

bool expression_is_logical(const struct expression *expression);
double postfix_evaluate(const postfix *steps, const double *operands, double one);

static inline bool operand_is_total(const struct operand *operand)
{
    return operand->kind >= OPERAND_COUNT;
}

static inline bool operand_is_state(const struct operand *operand)
{
    return operand->kind >= OPERAND_WORKING && operand->kind <= OPERAND_BLOCKED;
}

static inline bool operand_is_length(const struct operand *operand)
{
    return operand->kind == OPERAND_LENGTH_NOW ||
           (operand->kind == OPERAND_TERM && operand->term == TERM_LENGTH);
}

/* Nesting that the parser allows, and the stack that is then enough. */
enum {
    MAX_NESTING = 40,
    MAX_STACK = 8 * (MAX_NESTING + 1)
};
