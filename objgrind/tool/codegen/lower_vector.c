/* A vector of 256 bits is two of 128. As in VEX, only conversions heed the rounding mode. */
#include "objgrind/tool/codegen/lower.h"

enum {
    PS = MAP_0F,
    PD = MAP_0F | PREFIX_66,
    SS = MAP_0F | PREFIX_F3,
    SD = MAP_0F | PREFIX_F2,
    SSE2 = PD,
    SSE4 = MAP_0F38 | PREFIX_66,
    SSE4_WITH_BYTE = MAP_0F3A | PREFIX_66 | HAS_BYTE,

    VMOVSS = SS | 0x10,
    VMOVSD = SD | 0x10,
    VCVTSI2SD = SD | 0x2a,
    VCVTTSD2SI = SD | 0x2c,
    VCVTSD2SI = SD | 0x2d,
    VCVTSS2SD = SS | 0x5a,
    VCVTSD2SS = SD | 0x5a,
    VPUNPCKLQDQ = SSE2 | 0x6c,
    VMOVD_IN = SSE2 | 0x6e,
    VPSHUFD = SSE2 | HAS_BYTE | 0x70,
    VPCMPEQD = SSE2 | 0x76,
    VMOVD_OUT = SSE2 | TO_OTHER | 0x7e,
    VMOVQ = SS | 0x7e,
    VPMOVMSKB = SSE2 | 0xd7,
    VPXOR = SSE2 | 0xef,
    VFMADD213SS = SSE4 | 0xa9,
    VPEXTRD = SSE4_WITH_BYTE | TO_OTHER | 0x16,
    VINSERTPS = SSE4_WITH_BYTE | 0x21,
    VPINSRD = SSE4_WITH_BYTE | 0x22,

    DOUBLE_COMPARISON_FLAGS = 0x45,
};

enum form {
    UNKNOWN,
    BINARY,
    SWAPPED,
    UNARY,
    UNARY_ON_BOTTOM,
    SHIFT,
};

struct rule {
    UChar form;
    UChar detail; /* The byte after a comparison, or what extends a shift's opcode */
    UInt code;
};

#define RULE(name, form, code, detail) [Iop_##name - Iop_INVALID] = {form, detail, code}
#define NARROW(name, form, code) RULE(name, form, code, 0)
#define BOTH(name, wide_name, code) NARROW(name, BINARY, code), NARROW(wide_name, BINARY, code)
#define BYTES(name, code) BOTH(name##x16, name##x32, code)
#define SHORTS(name, code) BOTH(name##x8, name##x16, code)
#define INTS(name, code) BOTH(name##x4, name##x8, code)
#define LONGS(name, code) BOTH(name##x2, name##x4, code)
#define FLOATS(name, opcode)                                                                       \
    INTS(name##32F, PS | (opcode)), LONGS(name##64F, PD | (opcode)),                               \
        NARROW(name##32F0x4, BINARY, SS | (opcode)), NARROW(name##64F0x2, BINARY, SD | (opcode))
#define COMPARISONS(name, predicate)                                                               \
    RULE(name##32Fx4, BINARY, PS | HAS_BYTE | 0xc2, predicate),                                    \
        RULE(name##64Fx2, BINARY, PD | HAS_BYTE | 0xc2, predicate),                                \
        RULE(name##32F0x4, BINARY, SS | HAS_BYTE | 0xc2, predicate),                               \
        RULE(name##64F0x2, BINARY, SD | HAS_BYTE | 0xc2, predicate)
#define SHIFTS(name, wide_name, opcode, extension)                                                 \
    RULE(name, SHIFT, SSE2 | (opcode), extension),                                                 \
        RULE(wide_name, SHIFT, SSE2 | (opcode), extension)

/* Those that are one instruction on each lane. */
static const struct rule rules[Iop_LAST - Iop_INVALID] = {
    FLOATS(Add, 0x58),
    FLOATS(Mul, 0x59),
    FLOATS(Sub, 0x5c),
    FLOATS(Min, 0x5d),
    FLOATS(Div, 0x5e),
    FLOATS(Max, 0x5f),
    COMPARISONS(CmpEQ, 0),
    COMPARISONS(CmpLT, 1),
    COMPARISONS(CmpLE, 2),
    COMPARISONS(CmpUN, 3),
    NARROW(Sqrt32Fx4, UNARY, PS | 0x51),
    NARROW(Sqrt32Fx8, UNARY, PS | 0x51),
    NARROW(Sqrt64Fx2, UNARY, PD | 0x51),
    NARROW(Sqrt64Fx4, UNARY, PD | 0x51),
    NARROW(Sqrt32F0x4, UNARY_ON_BOTTOM, SS | 0x51),
    NARROW(Sqrt64F0x2, UNARY_ON_BOTTOM, SD | 0x51),

    BOTH(AndV128, AndV256, SSE2 | 0xdb),
    BOTH(OrV128, OrV256, SSE2 | 0xeb),
    BOTH(XorV128, XorV256, VPXOR),
    BYTES(Add8, SSE2 | 0xfc),
    SHORTS(Add16, SSE2 | 0xfd),
    INTS(Add32, SSE2 | 0xfe),
    LONGS(Add64, SSE2 | 0xd4),
    BYTES(Sub8, SSE2 | 0xf8),
    SHORTS(Sub16, SSE2 | 0xf9),
    INTS(Sub32, SSE2 | 0xfa),
    LONGS(Sub64, SSE2 | 0xfb),
    BYTES(QAdd8U, SSE2 | 0xdc),
    SHORTS(QAdd16U, SSE2 | 0xdd),
    BYTES(QAdd8S, SSE2 | 0xec),
    SHORTS(QAdd16S, SSE2 | 0xed),
    BYTES(QSub8U, SSE2 | 0xd8),
    SHORTS(QSub16U, SSE2 | 0xd9),
    BYTES(QSub8S, SSE2 | 0xe8),
    SHORTS(QSub16S, SSE2 | 0xe9),
    SHORTS(Mul16, SSE2 | 0xd5),
    INTS(Mul32, SSE4 | 0x40),
    SHORTS(MulHi16U, SSE2 | 0xe4),
    SHORTS(MulHi16S, SSE2 | 0xe5),
    BYTES(Avg8U, SSE2 | 0xe0),
    SHORTS(Avg16U, SSE2 | 0xe3),
    BYTES(Min8U, SSE2 | 0xda),
    BYTES(Min8S, SSE4 | 0x38),
    SHORTS(Min16U, SSE4 | 0x3a),
    SHORTS(Min16S, SSE2 | 0xea),
    INTS(Min32U, SSE4 | 0x3b),
    INTS(Min32S, SSE4 | 0x39),
    BYTES(Max8U, SSE2 | 0xde),
    BYTES(Max8S, SSE4 | 0x3c),
    SHORTS(Max16U, SSE4 | 0x3e),
    SHORTS(Max16S, SSE2 | 0xee),
    INTS(Max32U, SSE4 | 0x3f),
    INTS(Max32S, SSE4 | 0x3d),
    BYTES(CmpEQ8, SSE2 | 0x74),
    SHORTS(CmpEQ16, SSE2 | 0x75),
    INTS(CmpEQ32, VPCMPEQD),
    LONGS(CmpEQ64, SSE4 | 0x29),
    BYTES(CmpGT8S, SSE2 | 0x64),
    SHORTS(CmpGT16S, SSE2 | 0x65),
    INTS(CmpGT32S, SSE2 | 0x66),
    LONGS(CmpGT64S, SSE4 | 0x37),
    SHIFTS(ShrN16x8, ShrN16x16, 0x71, 2),
    SHIFTS(SarN16x8, SarN16x16, 0x71, 4),
    SHIFTS(ShlN16x8, ShlN16x16, 0x71, 6),
    SHIFTS(ShrN32x4, ShrN32x8, 0x72, 2),
    SHIFTS(SarN32x4, SarN32x8, 0x72, 4),
    SHIFTS(ShlN32x4, ShlN32x8, 0x72, 6),
    SHIFTS(ShrN64x2, ShrN64x4, 0x73, 2),
    SHIFTS(ShlN64x2, ShlN64x4, 0x73, 6),

    NARROW(PermOrZero8x16, BINARY, SSE4 | 0x00),
    NARROW(InterleaveLO8x16, SWAPPED, SSE2 | 0x60),
    NARROW(InterleaveLO16x8, SWAPPED, SSE2 | 0x61),
    NARROW(InterleaveLO32x4, SWAPPED, SSE2 | 0x62),
    NARROW(InterleaveLO64x2, SWAPPED, VPUNPCKLQDQ),
    NARROW(InterleaveHI8x16, SWAPPED, SSE2 | 0x68),
    NARROW(InterleaveHI16x8, SWAPPED, SSE2 | 0x69),
    NARROW(InterleaveHI32x4, SWAPPED, SSE2 | 0x6a),
    NARROW(InterleaveHI64x2, SWAPPED, SSE2 | 0x6d),
    NARROW(QNarrowBin16Sto8Sx16, SWAPPED, SSE2 | 0x63),
    NARROW(QNarrowBin16Sto8Ux16, SWAPPED, SSE2 | 0x67),
    NARROW(QNarrowBin32Sto16Sx8, SWAPPED, SSE2 | 0x6b),
    NARROW(QNarrowBin32Sto16Ux8, SWAPPED, SSE4 | 0x2b),
};

static unsigned wide_if_8(unsigned bytes)
{
    return bytes == 8 ? WIDE : 0;
}

static struct node *with_byte(unsigned byte, struct node *node)
{
    node->constant = byte;
    return node;
}

static struct node *as_integer(unsigned bits, struct node *node)
{
    node->is_vector = False;
    node->bits = bits;
    return node;
}

struct node *vector_behind(unsigned bytes, struct node *integer)
{
    Bool is_bottom = integer->kind == NODE_VEX && (integer->code & ~WIDE) == VMOVD_OUT;
    return is_bottom && bytes >= 4 && 8 * bytes <= integer->bits ? integer->inputs[1] : integer;
}

struct node *vector_from_integer(unsigned bytes, struct node *integer)
{
    struct node *source = bytes == 8 ? vector_behind(bytes, integer) : integer;
    struct node *node =
        node_vex(source->is_vector ? VMOVQ : VMOVD_IN | wide_if_8(bytes), NULL, source);
    node->bytes = bytes;
    return node;
}

struct node *vector_part(struct node *vector, unsigned offset, unsigned bytes, Bool is_integer)
{
    if (is_integer) {
        unsigned code = (offset ? VPEXTRD : VMOVD_OUT) | wide_if_8(bytes);
        return as_integer(8 * bytes, with_byte(offset / bytes, node_vex(code, NULL, vector)));
    }
    unsigned first = offset / 4;
    return offset ? with_byte(first | (first + 1) % 4 << 2, node_vex(VPSHUFD, NULL, vector))
                  : vector;
}

struct node *vector_with_part(struct node *vector, unsigned offset, unsigned bytes,
                              struct node *part)
{
    part = vector_behind(bytes, part);
    if (!part->is_vector)
        return with_byte(offset / bytes, node_vex(VPINSRD | wide_if_8(bytes), vector, part));
    if (offset == 0)
        return node_vex(bytes == 8 ? VMOVSD : VMOVSS, vector, part);
    return bytes == 8 ? node_vex(VPUNPCKLQDQ, vector, part)
                      : with_byte(offset / 4 << 4, node_vex(VINSERTPS, vector, part));
}

static struct node *join(struct node *high, struct node *low)
{
    return vector_with_part(vector_from_integer(8, low), 8, 8, high);
}

struct node *vector_constant(UShort mask)
{
    if (mask == 0 || mask == 0xffff)
        return node_vex((mask ? VPCMPEQD : VPXOR) | FROM_NOWHERE, NULL, NULL);
    ULong halves[2] = {0};
    for (unsigned i = 0; i < LANE_BYTES; i++)
        halves[i / 8] |= (mask >> i & 1) * 0xffULL << i % 8 * 8;
    return join(node_constant(halves[1]), node_constant(halves[0]));
}

static struct node *apply(const struct rule *rule, struct node *left, struct node *right,
                          struct node *count)
{
    switch (rule->form) {
    case BINARY:
        return with_byte(rule->detail, node_vex(rule->code, left, right));
    case SWAPPED:
        return node_vex(rule->code, right, left);
    case UNARY:
        return node_vex(rule->code, NULL, right);
    case UNARY_ON_BOTTOM:
        return node_vex(rule->code, right, right);
    default:
        if (!is_constant(count))
            return node_unsupported();
        struct node *node = node_vex(rule->code | HAS_BYTE | TO_SECOND, NULL, left);
        node->scale = rule->detail;
        return with_byte(count->constant, node);
    }
}

static struct value apply_to_lanes(const struct rule *rule, struct value left, struct value right)
{
    struct value result = {apply(rule, left.low, right.low, right.low), NULL};
    if (left.high || right.high)
        result.high = apply(rule, left.high, right.high, right.low);
    return result;
}

static struct node *convert(unsigned code, struct node *rounding, struct node *rest,
                            struct node *value)
{
    struct node *node = node_vex(code, rest, value);
    node->inputs[2] = rounding && !is_zero(rounding) ? rounding : NULL;
    return node;
}

static struct node *double_to_integer(unsigned bytes, struct node *rounding, struct node *value)
{
    Bool truncates = is_constant(rounding) && (UInt)rounding->constant == Irrm_ZERO;
    return as_integer(8 * bytes, convert((truncates ? VCVTTSD2SI : VCVTSD2SI) | wide_if_8(bytes),
                                         truncates ? NULL : rounding, NULL, value));
}

static struct node *complement(struct node *vector)
{
    return node_vex(VPXOR, vector, vector_constant(0xffff));
}

static struct node *negate(unsigned bytes, struct node *number)
{
    return node_vex(VPXOR, number, vector_from_integer(8, node_constant(1ULL << (8 * bytes - 1))));
}

static struct node *multiply_and_add(unsigned bytes, const struct value *operands)
{
    struct node *node = node_vex(VFMADD213SS | wide_if_8(bytes), operands[1].low, operands[2].low);
    node->kind = NODE_FUSED;
    node->inputs[2] = operands[3].low;
    return node;
}

static struct node *lower_floating(IROp op, const struct value *operands)
{
    struct node *first = operands[0].low, *second = operands[1].low;
    switch (op) {
    case Iop_CmpF64:
        return node_flags(node_condition(TEST_DOUBLES, 0, 8, first, second),
                          DOUBLE_COMPARISON_FLAGS);
    case Iop_F32toF64:
        return convert(VCVTSS2SD, NULL, first, first);
    case Iop_F64toF32:
        return convert(VCVTSD2SS, first, second, second);
    case Iop_I32StoF64:
        return convert(VCVTSI2SD, NULL, vector_constant(0), first);
    case Iop_I64StoF64:
        return convert(VCVTSI2SD | WIDE, first, vector_constant(0), second);
    case Iop_F64toI32S:
        return double_to_integer(4, first, second);
    case Iop_F64toI64S:
        return double_to_integer(8, first, second);
    case Iop_NegF32:
        return negate(4, first);
    case Iop_NegF64:
        return negate(8, first);
    case Iop_MAddF32:
        return multiply_and_add(4, operands);
    case Iop_MAddF64:
        return multiply_and_add(8, operands);
    default:
        return NULL;
    }
}

static struct node *lower_to_one_node(IROp op, const struct value *operands)
{
    struct node *first = operands[0].low, *high = operands[0].high, *second = operands[1].low;
    switch (op) {
    case Iop_32UtoV128:
        return vector_from_integer(4, first);
    case Iop_64UtoV128:
        return vector_from_integer(8, first);
    case Iop_V128to64:
    case Iop_V256to64_0:
        return vector_part(first, 0, 8, True);
    case Iop_V128HIto64:
    case Iop_V256to64_1:
        return vector_part(first, 8, 8, True);
    case Iop_V256to64_2:
        return vector_part(high, 0, 8, True);
    case Iop_V256to64_3:
        return vector_part(high, 8, 8, True);
    case Iop_V256toV128_0:
        return first;
    case Iop_V256toV128_1:
        return high;
    case Iop_64HLtoV128:
        return join(first, second);
    case Iop_SetV128lo32:
        return vector_with_part(first, 0, 4, second);
    case Iop_SetV128lo64:
        return vector_with_part(first, 0, 8, second);
    case Iop_NotV128:
        return complement(first);
    case Iop_GetMSBs8x16:
        return as_integer(16, node_vex(VPMOVMSKB, NULL, first));
    default:
        return lower_floating(op, operands);
    }
}

struct value lower_vector(IROp op, const struct value *operands, unsigned count)
{
    const struct rule *rule = &rules[op - Iop_INVALID];
    if (rule->form != UNKNOWN) /* A rounding mode would come first. */
        return apply_to_lanes(rule, operands[max(count, 2) - 2], operands[count - 1]);
    switch (op) {
    case Iop_V128HLtoV256:
        return (struct value){operands[1].low, operands[0].low};
    case Iop_64x4toV256:
        return (struct value){join(operands[2].low, operands[3].low),
                              join(operands[0].low, operands[1].low)};
    case Iop_NotV256:
        return (struct value){complement(operands[0].low), complement(operands[0].high)};
    default:
        return (struct value){lower_to_one_node(op, operands), NULL};
    }
}
