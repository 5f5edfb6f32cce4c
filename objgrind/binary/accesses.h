/* Works out, from the registers at an interrupt, which address the last instruction touched. */
#pragma once

#include "objgrind/base/index_map.h"
#include "objgrind/base/vector.h"
#include "objgrind/binary/binary.h"

enum {
    GENERAL_REGISTERS = 16, /* In the processor's own order: rax, rcx, rdx, rbx, rsp, rbp, ... */
    BASE_IS_IMAGE = GENERAL_REGISTERS, /* Where the file is loaded */
    NO_REGISTER,
};

/* base + index * scale + displacement lies in the object that the instruction touched. */
struct address_recipe {
    uint64_t instruction;
    int64_t displacement;
    uint8_t base, index, scale;
};

/* The recipes of one binary, found a function at a time. A zeroed one is empty. */
struct address_recipes {
    VECTOR(struct address_recipe) all;
    struct index_map by_next_address, known_functions;
};

/* NULL if what ran just before `address` is unsure, touched no memory, or destroyed the evidence.
 */
const struct address_recipe *address_recipe_before(struct address_recipes *recipes,
                                                   struct binary *binary, uint64_t address);
void address_recipes_deinit(struct address_recipes *recipes);
