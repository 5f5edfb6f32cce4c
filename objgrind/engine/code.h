/* What the ledger knows of each segment: whose code it is, and how often it has run. */
#pragma once

#include "objgrind/engine/modules.h"
#include "objgrind/engine/options.h"
#include "objgrind/engine/segment_store.h"

enum segment_role {
    ROLE_ENTERS = 1, /* The first of a function, or code in no known function */
    ROLE_RETURNS = 2,
    ROLE_CALLS = 4,
    ROLE_STUB = 8,
    ROLE_TOGGLES = 16, /* Its function is named by --toggle-collect */
    ROLE_LOOSE = 32,   /* In no known function */
};

/* A weight is a segment's instructions, and above them its writes. A batch's sum fits too. */
enum {
    WEIGHT_WRITE_SHIFT = 17
};

struct segment_state {
    uint64_t runs;
    uint32_t weight;
    uint8_t roles;
    uint8_t write_mask; /* A bit for each access that counts as a write */
    uint32_t function;
    uint32_t last_edge; /* The call graph's; 0 if none */
    uint64_t address;   /* As in the ELF file */
};

struct code {
    const struct segment_store *segments;
    struct modules *modules;
    const pattern_list *toggle_functions;
    VECTOR(struct segment_state) states;
};

/* Takes in the segments up to `count`, as the modules now lie. */
void code_describe(struct code *code, uint32_t count);
/* Where an instruction of a segment is; its end for `instruction_count`. */
struct code_place code_place_of(const struct code *code, uint32_t segment, unsigned instruction);
struct code_place code_end_of(const struct code *code, uint32_t segment);
void code_deinit(struct code *code);
