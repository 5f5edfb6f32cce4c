/* An instruction with its operands, in a fraction of the room that Zydis takes for one. */
#pragma once

#include "objgrind/base/arena.h"
#include "objgrind/binary/binary.h"

/* As DWARF numbers them. */
enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    GENERAL_REGISTERS = 16,
    NO_REGISTER = GENERAL_REGISTERS
};

enum operand_kind {
    OPERAND_OTHER,
    OPERAND_GENERAL,
    OPERAND_VECTOR, /* One of the first 16 */
    OPERAND_IMMEDIATE,
    OPERAND_MEMORY,
    OPERAND_THREAD_LOCAL, /* Memory that fs or gs points to */
};

struct operand {
    int64_t value; /* The immediate or the displacement, with rip added */
    uint16_t bits;
    uint8_t kind;
    uint8_t number, index; /* Registers; in memory, `number` is the base. NO_REGISTER is none */
    uint8_t scale;
    bool is_written : 1, is_read : 1;
    bool is_relative : 1; /* To rip */
    bool has_vector_index : 1;
};

struct operation {
    uint16_t mnemonic; /* ZYDIS_MNEMONIC_INVALID if the bytes are no instruction */
    uint8_t visible, count;
    bool sets_zero_flag, is_conditional_move;
    struct operand operands[];
};

const struct operation *operation_decode(struct arena *arena, const struct binary *binary,
                                         uint64_t address);
