/* Writes x86-64 instructions. Code and the tool's variables all lie below 2 GiB. */
#pragma once

#include "objgrind/tool/codegen/conventions.h"

/* A register, or else memory. */
struct operand {
    signed char reg, base, index;
    UChar scale; /* As a shift */
    Int displacement;
};

enum condition {
    IF_BELOW = 2,
    IF_NOT_BELOW,
    IF_EQUAL,
    IF_NOT_EQUAL,
    IF_NOT_ABOVE,
    IF_LESS = 12,
    IF_NOT_GREATER = 14,
};

static inline unsigned opposite(unsigned condition)
{
    return condition ^ 1;
}

/* As the instruction set numbers them. */
enum operation {
    ADD = 0,
    OR = 1,
    AND = 4,
    SUBTRACT,
    XOR,
    COMPARE,
};

enum shift {
    SHIFT_LEFT = 4,
    SHIFT_RIGHT,
    SHIFT_SIGNED = 7,
};

/* Each is the form for words. Where there is one for bytes, it is one less. */
enum opcode {
    OP_MOVSXD = 0x63,
    OP_IMUL_CONSTANT = 0x69,
    OP_TEST = 0x85,
    OP_STORE = 0x89,
    OP_LOAD = 0x8b,
    OP_LEA = 0x8d,
    OP_PUSHF = 0x9c,
    OP_LAHF = 0x9f,
    OP_SHIFT = 0xc1,
    OP_RET = 0xc3,
    OP_STORE_CONSTANT = 0xc7,
    OP_CALL = 0xe8,
    OP_JMP = 0xe9,
    OP_LOCK = 0xf0,
    OP_UNARY = 0xf7,
    OP_INDIRECT = 0xff,
    OP_CMOV = 0x0f40,
    OP_JCC = 0x0f80,
    OP_SET = 0x0f90,
    OP_FENCE = 0x0fae,
    OP_IMUL = 0x0faf,
    OP_CMPXCHG = 0x0fb1,
    OP_MOVZX = 0x0fb7,
    OP_MOVSX = 0x0fbf,
    OP_TZCNT = 0xf30fbc,
    OP_LZCNT = 0xf30fbd,
};

/* What stands for a register in OP_UNARY and OP_INDIRECT. */
enum {
    UNARY_TEST = 0,
    UNARY_MUL = 4,
    UNARY_IMUL,
    UNARY_DIV,
    UNARY_IDIV,
    INDIRECT_CALL = 2,
    INDIRECT_JMP = 4,
    INDIRECT_PUSH = 6,
};

/* An instruction with a VEX prefix is its opcode and these. */
enum {
    MAP_0F = 1 << 8,
    MAP_0F38 = 2 << 8,
    MAP_0F3A = 3 << 8,
    PREFIX_66 = 1 << 10,
    PREFIX_F3 = 2 << 10,
    PREFIX_F2 = 3 << 10,
    WIDE = 1 << 12,
};

/* The end of the code that usually runs, and of that which seldom does. Writes go to the first. */
extern UChar *code_end, *other_code_end;

static inline void swap_code_ends(void)
{
    UChar *end = code_end;
    code_end = other_code_end;
    other_code_end = end;
}

static inline struct operand in_register(int reg)
{
    return (struct operand){.reg = (signed char)reg};
}

static inline struct operand in_memory(int base, Int displacement)
{
    return (struct operand){NO_REGISTER, (signed char)base, NO_REGISTER, 0, displacement};
}

static inline struct operand in_state(unsigned offset)
{
    return in_memory(RBP, (Int)offset - STATE_BIAS);
}

static inline struct operand in_variable(const void *variable)
{
    return in_memory(NO_REGISTER, (Int)(Addr)variable);
}

/* Entry number `index` of a table of words. */
static inline struct operand in_table(const void *table, int index)
{
    return (struct operand){NO_REGISTER, NO_REGISTER, (signed char)index, 3, (Int)(Addr)table};
}

static inline Bool fits_32_bits(Long value)
{
    return value == (Int)value;
}

/* May write up to 8 bytes. */
static inline void encode_bytes(ULong value, unsigned count)
{
    __builtin_memcpy(code_end, &value, sizeof(value));
    code_end += count;
}

/* With operands of 1, 2, 4 or 8 bytes. */
void encode(unsigned bytes, unsigned opcode, int reg, struct operand other);
void encode_with_constant(unsigned bytes, unsigned opcode, int reg, struct operand other,
                          Long value);
void encode_vex(unsigned code, int reg, int second, struct operand other);

void encode_operation(unsigned bytes, enum operation operation, int reg, struct operand other);
void encode_operation_on(unsigned bytes, enum operation operation, struct operand other,
                         Long value);
void encode_shift(unsigned bytes, enum shift shift, int reg, unsigned count);

/* These leave the flags alone. A narrow load fills the rest of its register with zeros. */
void encode_constant(int reg, ULong value);
void encode_load(unsigned bytes, int reg, struct operand from);
void encode_store(unsigned bytes, struct operand to, int reg);
void encode_copy(int reg, struct operand from);

/* OP_CALL, OP_JMP, or OP_JCC plus a condition. */
void encode_jump(unsigned opcode, const UChar *target);
/* Changes the target of the jump that ends at `end`. */
void retarget_jump(UChar *end, const UChar *target);
const UChar *target_of_jump(const UChar *end);
