/* Decodes just enough of the commonest instructions to tell what they do to the flags. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/x86.h"

enum {
    LONGEST_INSTRUCTION = 24, /* As it is decoded here */
    MOST_PREFIXES = 4,
};

/* What an opcode does to the flags, and what follows it. Only common ones are known. */
enum effect {
    MAY_READ,
    SETS_ALL,
    SETS_UNLESS_CARRYING, /* Arithmetic by its ModRM byte, which may say ADC or SBB */
    JUMPS_BY_BYTE,
    JUMPS_BY_WORD,
    /* These leave the flags alone. */
    ALONE,
    WITH_OPERAND,
    WITH_OPERAND_AND_BYTE,
    WITH_OPERAND_AND_WORD,
    WITH_CONSTANT,
};

static const uint8_t plain_opcodes[256] = {
    [0x00 ... 0x05] = SETS_ALL,     [0x08 ... 0x0d] = SETS_ALL,     [0x20 ... 0x25] = SETS_ALL,
    [0x28 ... 0x2d] = SETS_ALL,     [0x30 ... 0x35] = SETS_ALL,     [0x38 ... 0x3d] = SETS_ALL,
    [0x50 ... 0x5f] = ALONE,        [0x63] = WITH_OPERAND,          [0x80] = SETS_UNLESS_CARRYING,
    [0x81] = SETS_UNLESS_CARRYING,  [0x83] = SETS_UNLESS_CARRYING,  [0x84 ... 0x85] = SETS_ALL,
    [0x88 ... 0x8b] = WITH_OPERAND, [0x8d] = WITH_OPERAND,          [0x90] = ALONE,
    [0x98 ... 0x99] = ALONE,        [0xa8 ... 0xa9] = SETS_ALL,     [0xb8 ... 0xbf] = WITH_CONSTANT,
    [0xc6] = WITH_OPERAND_AND_BYTE, [0xc7] = WITH_OPERAND_AND_WORD, [0xe8 ... 0xe9] = JUMPS_BY_WORD,
    [0xeb] = JUMPS_BY_BYTE,
};

/* After 0F, or a two-byte VEX prefix: moves, no-ops, and vector arithmetic. */
static const uint8_t escaped_opcodes[256] = {
    [0x10 ... 0x17] = WITH_OPERAND, [0x1e ... 0x1f] = WITH_OPERAND, [0x28 ... 0x2a] = WITH_OPERAND,
    [0x2e ... 0x2f] = SETS_ALL,     [0x51 ... 0x6f] = WITH_OPERAND, [0x7e ... 0x7f] = WITH_OPERAND,
    [0xb6 ... 0xb7] = WITH_OPERAND, [0xbe ... 0xbf] = WITH_OPERAND, [0xd6] = WITH_OPERAND,
    [0xef] = WITH_OPERAND,          [0xfa ... 0xfe] = WITH_OPERAND,
};

/* Gives the instruction's effect, and moves to the next to run if that is not settled. */
static inline enum effect flag_effect_step(const uint8_t **next)
{
    const uint8_t *code = *next;
    unsigned word_bytes = 4;
    for (; code < *next + MOST_PREFIXES; code++) {
        if (*code == 0x66)
            word_bytes = 2;
        else if (*code != 0xf2 && *code != 0xf3 && *code != 0x2e && *code != 0x64)
            break;
    }
    bool is_wide = *code >> 4 == 4 && *code++ & 8;
    const uint8_t *table = *code == 0x0f || *code == 0xc5 ? escaped_opcodes : plain_opcodes;
    code += *code == 0xc5 ? 2 : *code == 0x0f;
    enum effect effect = table[*code++];
    if (effect == SETS_UNLESS_CARRYING)
        return (*code >> 4 & 3) == 1 ? MAY_READ : SETS_ALL;
    if (effect == JUMPS_BY_BYTE)
        code += 1 + (int8_t)*code;
    else if (effect == JUMPS_BY_WORD)
        code += 4 + (int64_t)int32_at(code);
    else if (effect == WITH_CONSTANT)
        code += is_wide ? 8 : word_bytes;
    else if (effect > ALONE)
        code += modrm_bytes(code) + (effect == WITH_OPERAND_AND_BYTE) +
                (effect == WITH_OPERAND_AND_WORD ? (is_wide ? 4 : word_bytes) : 0);
    *next = code;
    return effect;
}
