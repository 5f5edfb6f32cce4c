#include "objgrind/tool/codegen/encode.h"

enum {
    REX = 0x40,
    VMOVUPS = MAP_0F | 0x10,
    VMOVSS = PREFIX_F3 | VMOVUPS,
    VMOVSD = PREFIX_F2 | VMOVUPS,
    VMOVAPS = MAP_0F | 0x28,
};

UChar *code_end, *other_code_end;

static Bool fits_8_bits(Long value)
{
    return value == (signed char)value;
}

/* The R, X and B bits of a prefix. */
static unsigned high_bits(int reg, struct operand other)
{
    unsigned bits = (reg & 8) >> 1;
    if (other.reg != NO_REGISTER)
        return bits | (other.reg & 8) >> 3;
    return bits | (other.index >= R8) << 1 | (other.base >= R8);
}

static void encode_operands(int reg, struct operand other)
{
    enum {
        HAS_SIB = 4,
        NO_INDEX_BITS = 4,
        NO_BASE_BITS = 5
    };
    unsigned modrm = (reg & 7) << 3;
    if (other.reg != NO_REGISTER) {
        encode_bytes(0xc0 | modrm | (other.reg & 7), 1);
        return;
    }
    unsigned base = NO_BASE_BITS, displacement_bytes = 4;
    if (other.base != NO_REGISTER) {
        base = other.base & 7;
        if (other.displacement == 0 && base != NO_BASE_BITS)
            displacement_bytes = 0;
        else if (fits_8_bits(other.displacement))
            displacement_bytes = 1;
        modrm |= min(displacement_bytes, 2) << 6;
    }
    if (other.index == NO_REGISTER && other.base != NO_REGISTER && base != HAS_SIB) {
        encode_bytes(modrm | base, 1);
    } else {
        unsigned index =
            other.index == NO_REGISTER ? NO_INDEX_BITS : other.scale << 3 | (other.index & 7);
        encode_bytes(modrm | HAS_SIB | (index << 3 | base) << 8, 2);
    }
    encode_bytes(other.displacement, displacement_bytes);
}

static void encode_opcode(unsigned opcode)
{
    if (opcode >> 8)
        encode_bytes(opcode >> 8, 1);
    encode_bytes(opcode, 1);
}

/* Without a REX prefix, these would name ah to bh. */
static Bool is_new_byte_register(int reg)
{
    return reg >= RSP && reg <= RDI;
}

static void encode_exactly(unsigned bytes, Bool has_bytes, unsigned opcode, int reg,
                           struct operand other)
{
    if (bytes == 2)
        encode_bytes(0x66, 1);
    if (opcode >> 16)
        encode_bytes(opcode >> 16, 1);
    unsigned rex = (bytes == 8) << 3 | high_bits(reg, other);
    if (rex || (has_bytes && (is_new_byte_register(reg) || is_new_byte_register(other.reg))))
        encode_bytes(REX | rex, 1);
    encode_opcode(opcode & 0xffff);
    encode_operands(reg, other);
}

void encode(unsigned bytes, unsigned opcode, int reg, struct operand other)
{
    Bool widens_byte = opcode == OP_MOVZX - 1 || opcode == OP_MOVSX - 1;
    encode_exactly(bytes, bytes == 1 || widens_byte, opcode - (bytes == 1), reg, other);
}

void encode_with_constant(unsigned bytes, unsigned opcode, int reg, struct operand other,
                          Long value)
{
    encode(bytes, opcode, reg, other);
    encode_bytes(value, min(bytes, 4));
}

void encode_vex(unsigned code, int reg, int second, struct operand other)
{
    unsigned map = code >> 8 & 3, high = ~high_bits(reg, other) & 7;
    unsigned tail = (second == NO_REGISTER ? 15 : ~second & 15) << 3 | (code >> 10 & 3);
    if (map == 1 && !(code & WIDE) && (high & 3) == 3)
        encode_bytes(0xc5 | ((high & 4) << 5 | tail) << 8, 2);
    else
        encode_bytes(0xc4 | (high << 5 | map) << 8 | (!!(code & WIDE) << 7 | tail) << 16, 3);
    encode_bytes(code, 1);
    encode_operands(reg, other);
}

void encode_operation(unsigned bytes, enum operation operation, int reg, struct operand other)
{
    encode(bytes, operation << 3 | 3, reg, other);
}

void encode_operation_on(unsigned bytes, enum operation operation, struct operand other, Long value)
{
    enum {
        WITH_WORD = 0x81,
        WITH_BYTE = 0x83
    };
    if (bytes == 1 || !fits_8_bits(bytes == 4 ? (Int)value : value)) {
        encode_with_constant(bytes, WITH_WORD, operation, other, value);
        return;
    }
    encode(bytes, WITH_BYTE, operation, other);
    encode_bytes(value, 1);
}

void encode_shift(unsigned bytes, enum shift shift, int reg, unsigned count)
{
    encode(bytes, OP_SHIFT, shift, in_register(reg));
    encode_bytes(count, 1);
}

void encode_constant(int reg, ULong value)
{
    enum {
        MOV_CONSTANT = 0xb8
    };
    Bool is_wide = value != (UInt)value;
    if (is_wide && fits_32_bits((Long)value)) {
        encode_with_constant(8, OP_STORE_CONSTANT, 0, in_register(reg), (Long)value);
        return;
    }
    if (is_wide || reg >= R8)
        encode_bytes(REX | is_wide << 3 | (reg >= R8), 1);
    encode_bytes(MOV_CONSTANT | (reg & 7), 1);
    encode_bytes(value, is_wide ? 8 : 4);
}

static unsigned vector_load(unsigned bytes)
{
    return bytes == LANE_BYTES ? VMOVUPS : bytes == 8 ? VMOVSD : VMOVSS;
}

void encode_load(unsigned bytes, int reg, struct operand from)
{
    if (reg >= XMM0)
        encode_vex(vector_load(bytes), reg, NO_REGISTER, from);
    else if (bytes < 4)
        encode(4, OP_MOVZX - (bytes == 1), reg, from);
    else
        encode(bytes, OP_LOAD, reg, from);
}

void encode_store(unsigned bytes, struct operand to, int reg)
{
    if (reg >= XMM0)
        encode_vex(vector_load(bytes) + 1, reg, NO_REGISTER, to);
    else
        encode(bytes, OP_STORE, reg, to);
}

void encode_copy(int reg, struct operand from)
{
    if (reg == from.reg)
        return;
    if (from.reg >= XMM0)
        encode_vex(VMOVAPS, reg, NO_REGISTER, from);
    else
        encode_load(reg >= XMM0 ? LANE_BYTES : 8, reg, from);
}

void encode_jump(unsigned opcode, const UChar *target)
{
    encode_opcode(opcode);
    code_end += sizeof(Int);
    retarget_jump(code_end, target);
}

void retarget_jump(UChar *end, const UChar *target)
{
    Int distance = (Int)(target - end);
    __builtin_memcpy(end - sizeof(distance), &distance, sizeof(distance));
}

const UChar *target_of_jump(const UChar *end)
{
    Int distance;
    __builtin_memcpy(&distance, end - sizeof(distance), sizeof(distance));
    return end + distance;
}
