/* Works out, from the registers at an interrupt, which address the last instruction touched. */
#pragma once

#include "objgrind/base/index_map.h"
#include "objgrind/base/vector.h"
#include "objgrind/binary/operation.h"

/* After the general registers. */
enum {
    BASE_IS_IMAGE = NO_REGISTER + 1, /* Where the file is loaded */
};

/* base + index * scale + displacement lies in the object that the instruction touched. */
struct address_recipe {
    uint64_t instruction;
    int64_t displacement;
    uint8_t base, index, scale;
    bool is_exact; /* It gives the very address, or the same field of another node */
};

typedef VECTOR(struct swept_instruction {
    uint64_t address;
    uint8_t kind; /* An enum flow_kind */
    bool is_target;
}) sweep;

/* The recipes of one binary, each found when first needed. A zeroed one is empty. */
struct address_recipes {
    VECTOR(struct address_recipe) all; /* Where there is none, `instruction` is 0 */
    VECTOR(sweep) functions;
    struct index_map by_next_address, function_numbers;
};

/* NULL if what ran just before `address` is unsure, touched no memory, or lost the evidence. */
const struct address_recipe *address_recipe_before(struct address_recipes *recipes,
                                                   struct binary *binary, uint64_t address);
/* How many bytes the instruction at `address` reads or writes, or 0. */
unsigned access_bytes(const struct binary *binary, uint64_t address, bool *writes);
void address_recipes_deinit(struct address_recipes *recipes);
