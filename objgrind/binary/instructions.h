/* What kind each instruction is, and how a function's instructions form basic blocks. */
#pragma once

#include "objgrind/base/vector.h"
#include "objgrind/binary/binary.h"

enum instruction_kind {
    INSTRUCTION_PLAIN,
    INSTRUCTION_CONDITIONAL, /* A branch, or a string instruction that repeats itself */
    INSTRUCTION_JUMP,
    INSTRUCTION_INDIRECT_JUMP,
    INSTRUCTION_INDIRECT_CALL,
    INSTRUCTION_VECTOR, /* Works on several elements of an SSE or AVX register */
};

/* `binary` may be NULL, for code that is in no file: that is all plain. */
enum instruction_kind binary_instruction_kind(const struct binary *binary, uint64_t address,
                                              unsigned bytes);

typedef VECTOR(struct listed_instruction {
    uint64_t address;
    uint8_t bytes;
    bool starts_block;
    bool is_padding;
}) instruction_list;

/* Appends the function's instructions in order, without those of its cold parts. */
void binary_list_instructions(struct binary *binary, const struct binary_function *function,
                              instruction_list *list);

/* The functions in order of address; NULL after the last. */
const struct binary_function *binary_nth_function(const struct binary *binary, size_t index);
/* Whether the file came with the system's packages. */
bool binary_is_installed(const struct binary *binary);
