/* The control-flow graph of a function and its cold parts, and the loops in it. */
#pragma once

#include <Zydis/Zydis.h>

#include "objgrind/binary/internal.h"

enum flow_kind {
    FLOW_NEXT,
    FLOW_PADDING,
    FLOW_CALL,
    FLOW_BRANCH, /* Conditional */
    FLOW_JUMP,
    FLOW_INDIRECT_JUMP,
    FLOW_RETURN,
    FLOW_TRAP,
};

struct flow_instruction {
    uint64_t address;
    uint64_t target; /* Of a call or jump, or the slot that holds it; what `lea` yields; or 0 */
    uint32_t block;
    uint8_t bytes;
    uint8_t kind;
    bool is_leader;
};

struct flow_block {
    uint32_t first, count; /* Instructions. The dispatch block has none */
    uint32_t first_edge, edge_count;
    uint32_t header; /* Of the innermost loop around it, not counting its own */
    bool is_header;
};

struct flow_graph {
    VECTOR(const struct binary_function *) parts; /* The function comes first */
    VECTOR(struct flow_instruction) instructions; /* Sorted */
    VECTOR(struct flow_block) blocks;
    VECTOR(uint32_t) successors;
    uint32_t entry;
};

/* decode.c */
struct instruction {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

ZydisDecoder new_decoder(bool minimal);
bool decode_operands(const struct binary *binary, uint64_t address,
                     struct instruction *instruction);
/* Bytes that are no instruction come back as a trap. */
struct flow_instruction decode_flow(const struct binary *binary, uint64_t address, uint64_t limit);
struct flow_instruction decode_with_zydis(const uint8_t *code, size_t bytes, uint64_t address);
/* The symbol that a call or jump leads to, through a stub or a slot if need be, or NULL. */
const char *target_symbol(struct binary *binary, uint64_t target);
bool call_returns(struct binary *binary, uint64_t target);

/* operation.c: the general register that this is a part of, as operation.h numbers them. */
uint8_t general_number(ZydisRegister name);

/* quick_decode.c. It may read the longest instruction's bytes. False for all but the usual ones. */
bool decode_quickly(const uint8_t *code, uint64_t address, struct flow_instruction *result);

/* flow.c */
void flow_graph_init(struct flow_graph *graph, struct binary *binary,
                     const struct binary_function *function);
void flow_graph_deinit(struct flow_graph *graph);
/* The function that a cold part jumps back into, or else the part itself. */
const struct binary_function *fragment_owner(struct binary *binary,
                                             const struct binary_function *fragment);

/* nesting.c: sets `header` and `is_header` in every block. */
void find_loop_headers(struct flow_graph *graph);
