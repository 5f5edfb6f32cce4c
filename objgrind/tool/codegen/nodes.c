#include "objgrind/tool/codegen/nodes.h"

struct graph graph;

struct node *node_new(enum node_kind kind, unsigned bytes, struct node *first, struct node *second)
{
    static const struct node empty = {.target = NO_REGISTER};
    struct node *node = &graph.nodes[graph.count];
    if (graph.count < MAX_NODES - 1)
        graph.count++;
    else
        graph.has_failed = True;
    *node = empty;
    node->kind = kind;
    node->bytes = bytes;
    node->bits = min(8 * bytes, 64);
    node->instruction = graph.instruction;
    node->inputs[0] = first;
    node->inputs[1] = second;
    return node;
}

struct node *node_unsupported(void)
{
    graph.has_failed = True;
    return node_constant(0);
}

struct node *node_constant(ULong value)
{
    struct node *node = node_new(NODE_CONSTANT, 8, NULL, NULL);
    node->constant = (Long)value;
    node->bits = value ? 64 - __builtin_clzll(value) : 0;
    return node;
}

static Bool can_fold(const struct node *node, enum node_kind kind)
{
    return node->kind == kind && !node->is_put;
}

struct address {
    struct node *base, *index;
    unsigned scale;
    Long displacement;
};

/* An address whose low `bytes` are those of the value. */
static struct address as_address(unsigned bytes, struct node *value)
{
    if (is_immediate(value, bytes))
        return (struct address){.displacement = (Int)value->constant};
    if (can_fold(value, NODE_SUM) && value->bytes >= bytes)
        return (struct address){value->inputs[BASE], value->inputs[INDEX], value->scale,
                                value->constant};
    if (can_fold(value, NODE_SHIFT) && value->bytes >= bytes && value->code == SHIFT_LEFT &&
        is_constant(value->inputs[1]) && value->inputs[1]->constant <= 3)
        return (struct address){.index = value->inputs[0], .scale = value->inputs[1]->constant};
    return (struct address){.base = value};
}

/* False, with `sum` as it was, if no instruction could hold the two. */
static Bool add_address(struct address *sum, struct address term)
{
    if (!fits_32_bits(sum->displacement + term.displacement) || (sum->index && term.index) ||
        (sum->base && term.base && (sum->index || term.index)))
        return False;
    sum->displacement += term.displacement;
    if (term.index) {
        sum->index = term.index;
        sum->scale = term.scale;
    }
    if (term.base)
        *(sum->base ? &sum->index : &sum->base) = term.base;
    return True;
}

static struct node *node_at(enum node_kind kind, unsigned bytes, struct address address)
{
    struct node *node = node_new(kind, bytes, address.base, address.index);
    node->scale = address.scale;
    node->constant = address.displacement;
    node->in_stream = address.base && address.base->in_stream;
    return node;
}

struct node *node_access(enum node_kind kind, unsigned bytes, struct node *address, Int offset)
{
    struct address folded = as_address(8, address);
    if (!add_address(&folded, (struct address){.displacement = offset}))
        folded = (struct address){.base = address, .displacement = offset};
    return node_at(kind, bytes, folded);
}

struct node *node_sum(unsigned bytes, struct node *left, struct node *right)
{
    bytes = max(bytes, 4);
    if (is_constant(left) && is_constant(right))
        return node_constant((ULong)left->constant + right->constant);
    struct address sum = as_address(bytes, left);
    /* An access's tag needs a register, so it may as well take the displacement along. */
    if (is_constant(right) && !is_immediate(right, bytes) && sum.base && !sum.index)
        return node_new(NODE_SUM, bytes, node_constant((ULong)right->constant + sum.displacement),
                        sum.base);
    if (!add_address(&sum, as_address(bytes, right))) {
        sum = (struct address){.base = left};
        if (!add_address(&sum, as_address(bytes, right)))
            sum.index = right;
    }
    return node_at(NODE_SUM, bytes, sum);
}

struct node *node_operation(enum operation operation, unsigned bytes, struct node *left,
                            struct node *right)
{
    bytes = max(bytes, 4);
    if (operation == SUBTRACT && is_constant(right))
        return node_sum(bytes, left, node_constant(-(ULong)right->constant));
    if (operation != SUBTRACT && is_constant(left) && !is_constant(right))
        return node_operation(operation, bytes, right, left);
    unsigned bits = operation == SUBTRACT ? 64
                    : operation == AND    ? min(left->bits, right->bits)
                                          : max(left->bits, right->bits);
    if (operation == AND && is_constant(right) && right->constant == 0xff)
        return node_zero_extend(1, left);
    struct node *node = node_new(NODE_OPERATION, bits <= 32 ? 4 : bytes, left, right);
    node->code = operation;
    node->bits = min(bits, node->bits);
    return node;
}

static struct node *new_shift(enum shift shift, unsigned bytes, struct node *value,
                              struct node *count)
{
    struct node *node = node_new(NODE_SHIFT, bytes, value, count);
    node->code = shift;
    return node;
}

static Bool is_short_count(const struct node *count)
{
    return is_constant(count) && count->constant < 32;
}

/* Of all 64 bits, by the low 6 of the count. */
struct node *node_shift(enum shift shift, struct node *value, struct node *count)
{
    if (is_constant(count))
        count = node_constant(count->constant & 63);
    if (is_zero(count))
        return value;
    if (shift == SHIFT_RIGHT && value->bits <= 32 && is_short_count(count))
        return new_shift(shift, 4, node_narrow(4, value), count);
    struct node *node = new_shift(shift, 8, value, count);
    if (shift == SHIFT_RIGHT)
        node->bits = is_constant(count) ? max(value->bits - count->constant, 0) : value->bits;
    return node;
}

struct node *node_narrow(unsigned bytes, struct node *value)
{
    while (can_fold(value, NODE_EXTEND) && value->constant >= bytes)
        value = value->inputs[0];
    return value;
}

static struct node *new_extension(Bool is_signed, unsigned from_bytes, unsigned to_bytes,
                                  struct node *value)
{
    struct node *node = node_new(NODE_EXTEND, to_bytes, node_narrow(from_bytes, value), NULL);
    node->code = is_signed;
    node->constant = from_bytes;
    node->bits = 8 * (is_signed ? to_bytes : from_bytes);
    return node;
}

/* VEX does these in 64 bits, and then takes the low half. NULL if `value` is not one of them. */
static struct node *redo_in_32_bits(struct node *value)
{
    if (can_fold(value, NODE_SUM))
        return node_at(NODE_SUM, 4, as_address(4, value));
    if (!can_fold(value, NODE_SHIFT) || !is_short_count(value->inputs[1]))
        return NULL;
    struct node *shifted = value->inputs[0];
    Bool is_signed_half = shifted->kind == NODE_EXTEND && shifted->code && shifted->bytes == 8;
    if (value->code == SHIFT_LEFT || (value->code == SHIFT_SIGNED && is_signed_half))
        return new_shift(value->code, 4, node_narrow(4, shifted), value->inputs[1]);
    return NULL;
}

struct node *node_zero_extend(unsigned from_bytes, struct node *value)
{
    if (value->bits <= 8 * from_bytes)
        return value;
    if (is_constant(value))
        return node_constant(value->constant & ((1ULL << 8 * from_bytes) - 1));
    struct node *redone = from_bytes == 4 ? redo_in_32_bits(value) : NULL;
    return redone ?: new_extension(False, from_bytes, 4, value);
}

struct node *node_sign_extend(unsigned from_bytes, unsigned to_bytes, struct node *value)
{
    if (value->bits < 8 * from_bytes)
        return value;
    return new_extension(True, from_bytes, max(to_bytes, 4), value);
}

struct node *node_condition(enum test test, unsigned condition, unsigned bytes, struct node *left,
                            struct node *right)
{
    struct node *node = node_new(NODE_CONDITION, bytes, left, right);
    node->code = test;
    node->condition = condition;
    node->bits = 1;
    return node;
}

struct node *node_compare(unsigned condition, unsigned bytes, struct node *left, struct node *right)
{
    left = node_narrow(bytes, left);
    if ((condition == IF_EQUAL || condition == IF_NOT_EQUAL) && is_zero(right)) {
        if (can_fold(left, NODE_OPERATION) && left->code == AND)
            return node_condition(TEST_AND, condition, min(bytes, left->bytes), left->inputs[0],
                                  left->inputs[1]);
        if (can_fold(left, NODE_EXTEND))
            return node_compare(condition, left->constant, left->inputs[0], right);
    }
    return node_condition(TEST_COMPARE, condition, bytes, left, node_narrow(bytes, right));
}

struct node *node_flags(struct node *condition, UInt mask)
{
    struct node *node = node_new(NODE_FLAGS, 4, NULL, NULL);
    node->guard = condition;
    node->constant = mask;
    return node;
}

struct node *node_vex(unsigned code, struct node *second, struct node *other)
{
    struct node *node = node_new(NODE_VEX, LANE_BYTES, second, other);
    node->code = code;
    node->is_vector = True;
    return node;
}
