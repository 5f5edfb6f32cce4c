/* Follows a new block through a function, from the call that yields it to the returns. */
#pragma once

#include "objgrind/binary/allocation.h"
#include "objgrind/binary/function_code.h"
#include "objgrind/binary/symbolic.h"

/* A way to the block from whatever pointer has this symbol. */
struct trail {
    uint32_t symbol;
    struct pointer_path path;
};

typedef VECTOR(struct trail) trail_vector;

/* The same way, for a pointer that lies `offset` bytes further on. */
struct pointer_path path_from(struct pointer_path path, int64_t offset);
/* The way through a pointer that is stored at `offset`. False if that is too long. */
bool path_prepend(struct pointer_path *path, int64_t offset);

struct flow_observer {
    /* Sees each instruction up to the call, with it last. May give a container's address. */
    void (*approach)(struct flow_observer *observer, const struct machine *machine,
                     const struct flow_instruction *step, struct value *container);
    /* Sees the state before each later instruction, on each path. */
    void (*follow)(struct flow_observer *observer, const struct machine *machine, uint64_t address,
                   const trail_vector *trails);
};

struct pointer_flow {
    struct handover handover;
    bool is_returned;    /* The block itself, in rax */
    bool is_stored;      /* Elsewhere than on the stack, in itself or through an out-parameter */
    bool is_conditional; /* The function can return sooner without making the call */
    bool frees_other;    /* One of the next calls frees another block, as when an array grows */
    bool is_filled;      /* The function sets fields of it */
    uint64_t static_address; /* Of a pointer in the file's data that leads to it, or 0 */
    struct pointer_path static_path;
};

struct pointer_flow follow_pointer(struct binary *binary, struct function_code *code,
                                   uint64_t return_address, const struct handover *received,
                                   struct flow_observer *observer);
void handover_add(struct handover *handover, struct route route);
