/*
 * Runs x86-64 code on symbols in place of numbers, to see where pointers go.
 *
 * It knows moves and address arithmetic. Any other result is just a number, and a call is taken to
 * change no memory.
 */
#pragma once

#include "objgrind/binary/function_code.h"

enum {
    SYMBOL_NUMBER,   /* Unknown, and no pointer */
    SYMBOL_ABSOLUTE, /* A constant, or an address in the file */
    SYMBOL_BLOCK,    /* The block that is being followed */
    SYMBOL_ENTRY,    /* Plus a register's number: what it held as the function began */
    SYMBOL_STACK = SYMBOL_ENTRY + RSP,
    SYMBOL_FIRST_FREE = SYMBOL_ENTRY + GENERAL_REGISTERS
};

struct value {
    uint32_t symbol;
    bool is_indexed; /* An unknown number has been added */
    int64_t offset;
};

/* Eight bytes of memory that may hold a pointer. */
struct cell {
    struct value address, content;
};

struct machine {
    struct value registers[GENERAL_REGISTERS];
    struct value vectors[16][4];
    VECTOR(struct cell) cells;
    uint32_t next_symbol;
    uint64_t moved_symbols; /* The bits of those that have been stored or overwritten */
    enum {
        ZERO_FLAG_UNKNOWN,
        ZERO_FLAG_SET,
        ZERO_FLAG_CLEAR
    } zero_flag;      /* Known only where it tells whether the allocation succeeded */
    uint32_t status;  /* A symbol that stands for 0, as posix_memalign's result does */
    bool fills_block; /* A field of the block has been written */
};

static inline struct value value_plus(struct value value, int64_t offset)
{
    value.offset = (int64_t)((uint64_t)value.offset + (uint64_t)offset);
    return value;
}

/* Several symbols share each. */
static inline uint64_t symbol_bit(uint32_t symbol)
{
    return 1ULL << (symbol < SYMBOL_FIRST_FREE
                        ? symbol
                        : SYMBOL_FIRST_FREE + symbol % (64 - SYMBOL_FIRST_FREE));
}

static inline bool is_argument_register(unsigned number)
{
    return number == RDI || number == RSI || number == RDX || number == RCX || number == R8 ||
           number == R9;
}

/* The state at a function's entry. */
void machine_init(struct machine *machine);
struct machine machine_copy(const struct machine *machine);
void machine_deinit(struct machine *machine);

bool machine_has_in_register(const struct machine *machine, uint32_t symbol);
/* What is known to be there, or else a number. */
struct value machine_peek(const struct machine *machine, struct value address);
/* Gives unknown content a symbol. */
struct value machine_load(struct machine *machine, struct value address);
void machine_store(struct machine *machine, struct value address, struct value content);

/* Gives the instruction's mnemonic. */
ZydisMnemonic machine_step(struct machine *machine, struct binary *binary,
                           struct function_code *code, const struct flow_instruction *step);
void machine_call(struct machine *machine, struct binary *binary, uint64_t target);
