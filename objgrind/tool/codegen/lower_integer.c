#include <valgrind.h>

#include "objgrind/tool/codegen/lower.h"

enum form {
    UNKNOWN,
    SUM,
    OPERATION, /* code: enum operation */
    COMPLEMENT,
    PRODUCT,
    FULL_PRODUCT, /* code: UNARY_MUL or UNARY_IMUL */
    QUOTIENT,     /* code: UNARY_DIV or UNARY_IDIV */
    SHIFT,        /* code: enum shift */
    COMPARISON,   /* code: enum condition */
    LOW_HALF,
    HIGH_HALF,
    JOIN,
    ZERO_EXTEND,
    SIGN_EXTEND, /* code: the result's bytes */
    NEGATE_TRUTH,
    EXTEND_TRUTH,
    COUNT_ZEROS, /* code: the opcode */
};

struct rule {
    UChar form;
    UChar bytes; /* Of an operand, or of the narrower side of a conversion */
    UInt code;
};

#define RULE(name, ...) [Iop_##name - Iop_INVALID] = {__VA_ARGS__}
#define EACH_WIDTH(name, form, code)                                                               \
    RULE(name##8, form, 1, code), RULE(name##16, form, 2, code), RULE(name##32, form, 4, code),    \
        RULE(name##64, form, 8, code)

static const struct rule rules[Iop_LAST - Iop_INVALID] = {
    EACH_WIDTH(Add, SUM, 0),
    EACH_WIDTH(Sub, OPERATION, SUBTRACT),
    EACH_WIDTH(And, OPERATION, AND),
    EACH_WIDTH(Or, OPERATION, OR),
    EACH_WIDTH(Xor, OPERATION, XOR),
    EACH_WIDTH(Not, COMPLEMENT, 0),
    EACH_WIDTH(Mul, PRODUCT, 0),
    EACH_WIDTH(MullU, FULL_PRODUCT, UNARY_MUL),
    EACH_WIDTH(MullS, FULL_PRODUCT, UNARY_IMUL),
    RULE(DivModU64to32, QUOTIENT, 4, UNARY_DIV),
    RULE(DivModS64to32, QUOTIENT, 4, UNARY_IDIV),
    RULE(DivModU128to64, QUOTIENT, 8, UNARY_DIV),
    RULE(DivModS128to64, QUOTIENT, 8, UNARY_IDIV),
    EACH_WIDTH(Shl, SHIFT, SHIFT_LEFT),
    EACH_WIDTH(Shr, SHIFT, SHIFT_RIGHT),
    EACH_WIDTH(Sar, SHIFT, SHIFT_SIGNED),

    EACH_WIDTH(CmpEQ, COMPARISON, IF_EQUAL),
    EACH_WIDTH(CmpNE, COMPARISON, IF_NOT_EQUAL),
    EACH_WIDTH(CasCmpNE, COMPARISON, IF_NOT_EQUAL),
    RULE(ExpCmpNE32, COMPARISON, 4, IF_NOT_EQUAL),
    RULE(ExpCmpNE64, COMPARISON, 8, IF_NOT_EQUAL),
    RULE(CmpLT32S, COMPARISON, 4, IF_LESS),
    RULE(CmpLT64S, COMPARISON, 8, IF_LESS),
    RULE(CmpLE32S, COMPARISON, 4, IF_NOT_GREATER),
    RULE(CmpLE64S, COMPARISON, 8, IF_NOT_GREATER),
    RULE(CmpLT32U, COMPARISON, 4, IF_BELOW),
    RULE(CmpLT64U, COMPARISON, 8, IF_BELOW),
    RULE(CmpLE32U, COMPARISON, 4, IF_NOT_ABOVE),
    RULE(CmpLE64U, COMPARISON, 8, IF_NOT_ABOVE),

    RULE(64to1, LOW_HALF, 1, 0),
    RULE(16to8, LOW_HALF, 1, 0),
    RULE(32to8, LOW_HALF, 1, 0),
    RULE(64to8, LOW_HALF, 1, 0),
    RULE(32to16, LOW_HALF, 2, 0),
    RULE(64to16, LOW_HALF, 2, 0),
    RULE(64to32, LOW_HALF, 4, 0),
    RULE(128to64, LOW_HALF, 8, 0),
    RULE(16HIto8, HIGH_HALF, 1, 0),
    RULE(32HIto16, HIGH_HALF, 2, 0),
    RULE(64HIto32, HIGH_HALF, 4, 0),
    RULE(128HIto64, HIGH_HALF, 8, 0),
    RULE(8HLto16, JOIN, 1, 0),
    RULE(16HLto32, JOIN, 2, 0),
    RULE(32HLto64, JOIN, 4, 0),
    RULE(64HLto128, JOIN, 8, 0),
    RULE(8Uto16, ZERO_EXTEND, 1, 0),
    RULE(8Uto32, ZERO_EXTEND, 1, 0),
    RULE(8Uto64, ZERO_EXTEND, 1, 0),
    RULE(16Uto32, ZERO_EXTEND, 2, 0),
    RULE(16Uto64, ZERO_EXTEND, 2, 0),
    RULE(32Uto64, ZERO_EXTEND, 4, 0),
    RULE(8Sto16, SIGN_EXTEND, 1, 2),
    RULE(8Sto32, SIGN_EXTEND, 1, 4),
    RULE(8Sto64, SIGN_EXTEND, 1, 8),
    RULE(16Sto32, SIGN_EXTEND, 2, 4),
    RULE(16Sto64, SIGN_EXTEND, 2, 8),
    RULE(32Sto64, SIGN_EXTEND, 4, 8),

    RULE(And1, OPERATION, 1, AND),
    RULE(Or1, OPERATION, 1, OR),
    RULE(Not1, NEGATE_TRUTH, 1, 0),
    RULE(1Uto8, EXTEND_TRUTH, 1, 0),
    RULE(1Uto32, EXTEND_TRUTH, 1, 0),
    RULE(1Uto64, EXTEND_TRUTH, 1, 0),

#if __VALGRIND_MAJOR__ == 3 && __VALGRIND_MINOR__ < 25
    RULE(Clz64, COUNT_ZEROS, 8, OP_LZCNT),
    RULE(Ctz64, COUNT_ZEROS, 8, OP_TZCNT),
#endif
    RULE(ClzNat64, COUNT_ZEROS, 8, OP_LZCNT),
    RULE(CtzNat64, COUNT_ZEROS, 8, OP_TZCNT),
    RULE(CtzNat32, COUNT_ZEROS, 4, OP_TZCNT),
};

static struct value single(struct node *node)
{
    return (struct value){node, NULL};
}

static struct node *widen(Bool is_signed, unsigned bytes, struct node *value)
{
    if (bytes == 8)
        return value;
    return is_signed ? node_sign_extend(bytes, 8, value) : node_zero_extend(bytes, value);
}

static struct node *high_half(unsigned bytes, struct value whole)
{
    return whole.high ?: node_shift(SHIFT_RIGHT, whole.low, node_constant(8ULL * bytes));
}

static struct value join(unsigned bytes, struct node *high, struct node *low)
{
    if (bytes == 8)
        return (struct value){low, high};
    return single(node_operation(OR, 8, node_shift(SHIFT_LEFT, high, node_constant(8ULL * bytes)),
                                 node_zero_extend(bytes, low)));
}

static struct node *product(unsigned bytes, struct node *left, struct node *right)
{
    return is_constant(left) ? node_new(NODE_MULTIPLY, max(bytes, 4), right, left)
                             : node_new(NODE_MULTIPLY, max(bytes, 4), left, right);
}

/* What `mul` or `div` leaves in rdx and rax, joined. */
static struct value use_accumulator(const struct rule *rule, struct node *high, struct node *low,
                                    struct node *other)
{
    struct node *node = node_new(NODE_WIDE, rule->bytes, low, other);
    node->code = rule->code;
    node->inputs[2] = high;
    return join(rule->bytes, node_new(NODE_WIDE_HIGH, rule->bytes, node, NULL), node);
}

static struct value full_product(const struct rule *rule, struct node *left, struct node *right)
{
    if (rule->bytes == 8)
        return use_accumulator(rule, NULL, left, right);
    Bool is_signed = rule->code == UNARY_IMUL;
    return single(
        product(8, widen(is_signed, rule->bytes, left), widen(is_signed, rule->bytes, right)));
}

static struct node *shift(const struct rule *rule, struct node *value, struct node *count)
{
    if (rule->code != SHIFT_LEFT)
        value = widen(rule->code == SHIFT_SIGNED, rule->bytes, value);
    return node_shift(rule->code, value, count);
}

static struct node *negate_truth(struct node *truth)
{
    const struct node *test = guard_for(truth);
    struct node *negated = node_new(NODE_CONDITION, 0, NULL, NULL);
    *negated = *test;
    negated->is_put = False;
    negated->condition = opposite(test->condition);
    return negated;
}

static struct node *count_zeros(const struct rule *rule, struct node *value)
{
    struct node *count = node_new(NODE_UNARY, rule->bytes, value, NULL);
    count->code = rule->code;
    count->bits = 7;
    return count;
}

struct value lower_integer(IROp op, const struct value *operands)
{
    const struct rule *rule = &rules[op - Iop_INVALID];
    struct node *left = operands[0].low, *right = operands[1].low;
    unsigned bytes = rule->bytes;
    switch (rule->form) {
    case SUM:
        return single(node_sum(bytes, left, right));
    case OPERATION:
        return single(node_operation(rule->code, bytes, left, right));
    case COMPLEMENT:
        return single(node_operation(XOR, bytes, left, node_constant(~0ULL)));
    case PRODUCT:
        return single(product(bytes, left, right));
    case FULL_PRODUCT:
        return full_product(rule, left, right);
    case QUOTIENT:
        return use_accumulator(rule, high_half(bytes, operands[0]), left, right);
    case SHIFT:
        return single(shift(rule, left, right));
    case COMPARISON:
        return single(node_compare(rule->code, bytes, left, right));
    case LOW_HALF:
        return single(node_narrow(bytes, left));
    case HIGH_HALF:
        return single(high_half(bytes, operands[0]));
    case JOIN:
        return join(bytes, left, right);
    case ZERO_EXTEND:
        return single(node_zero_extend(bytes, left));
    case SIGN_EXTEND:
        return single(node_sign_extend(bytes, rule->code, left));
    case NEGATE_TRUTH:
        return single(negate_truth(left));
    case EXTEND_TRUTH:
        return single(left->bits <= 1 ? left : node_operation(AND, 4, left, node_constant(1)));
    case COUNT_ZEROS:
        return single(count_zeros(rule, left));
    default:
        return single(NULL);
    }
}
