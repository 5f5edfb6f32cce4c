#include <math.h>

#include "analyzers/monitor/expression.h"

ALWAYS_INLINE double combine(enum operation operation, double a, double b, double one)
{
    switch (operation) {
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b / one;
    case OP_DIVIDE:
        return a * one / b;
    case OP_MIN:
        return min(a, b);
    case OP_MAX:
        return max(a, b);
    case OP_LESS:
        return (a < b) * one;
    case OP_AT_MOST:
        return (a <= b) * one;
    case OP_GREATER:
        return (a > b) * one;
    case OP_AT_LEAST:
        return (a >= b) * one;
    case OP_EQUAL:
        return (a == b) * one;
    case OP_UNEQUAL:
        return (a != b) * one;
    case OP_AND:
        return (a && b) * one;
    default:
        return (a || b) * one;
    }
}

double postfix_evaluate(const postfix *steps, const double *operands, double one)
{
    double stack[MAX_STACK], *below = stack, top = 0;
    vector_for_each (step, steps) {
        if (step->operation <= OP_OPERAND) {
            *below++ = top;
            top = step->operation == OP_OPERAND ? operands[step->operand] : step->constant;
        } else if (step->operation >= OP_ADD) {
            top = combine(step->operation, *--below, top, one);
        } else if (step->operation == OP_NOT) {
            top = !top * one;
        } else {
            top = step->operation == OP_ABS ? fabs(top) : -top;
        }
    }
    return top;
}

bool expression_is_logical(const struct expression *expression)
{
    enum operation last = vector_last(&expression->value)->operation;
    return last == OP_NOT || last >= OP_LESS;
}
