/*
 * Who keeps a freshly allocated block, read from the code that follows each call.
 *
 * Ask about the allocator's caller first. Each answer holds the handover for the next frame out.
 */
#pragma once

#include "objgrind/base/index_map.h"
#include "objgrind/base/vector.h"
#include "objgrind/binary/binary.h"
#include "objgrind/binary/type.h"

enum {
    ROUTE_STEPS = 4,
    HANDOVER_ROUTES = 6
};

/* From a pointer to the block: at each step, add the offset and read the next pointer. */
struct pointer_path {
    int32_t offsets[ROUTE_STEPS];
    uint32_t may_have_cookie; /* The block is new[]'s, with perhaps a count before its elements */
    uint8_t steps;
    bool is_indexed;   /* Some step picks an element of an array */
    bool is_container; /* The last step reaches a container, with the block somewhere inside */
    bool is_interior;  /* It ends inside the block, not at its start */
};

struct route {
    struct pointer_path path;
    uint16_t start;     /* A register, as DWARF numbers them */
    uint16_t is_result; /* As the call left it, and not as it was passed */
};

/* How a caller can reach the block once the call returns. It has no padding, so may be hashed. */
struct handover {
    struct route routes[HANDOVER_ROUTES];
    uint32_t count;
    bool is_placed;    /* A member, element or global holds it: other pointers to it are borrowed */
    bool is_announced; /* By a client request, which does not show where the pointer is */
    bool is_kept;      /* An inner frame is its keeper; outer ones can only be its owner */
    bool returns_status; /* The result is 0 on success */
};

/* What an allocator does: it returns the pointer, or stores it through its first argument. */
struct handover allocator_handover(bool by_argument);

/* A variable or member that holds the block. */
struct block_holder {
    const char *key;        /* Equal for the same holder in any run. NULL if there is no holder */
    const char *growth_key; /* Of the code that replaces it by a larger block, or NULL */
    const char *name;       /* "u", "A->values", "mesh.pressure". NULL if unknown */
    const char *member;     /* "Mesh::pressure", where that is how its author would call it */
    const char *function;
    struct binary_position site;
    bool is_container, is_element, is_out_parameter;
    bool is_constructor; /* Its function returns the block, as a record that it has made */
    bool is_borrowed;    /* It is reached through a parameter, so a caller knows it better */
};

struct allocation_frame {
    struct block_holder keeper; /* The innermost function here that does more than pass it on */
    struct block_holder owner;  /* The outermost, which differs only through inlining */
    const struct binary_type *element;        /* What the pointer points at, or NULL */
    const struct binary_type *likely_element; /* Going by a container's template argument */
    bool is_system;                           /* The function belongs to the language's library */
    bool is_recursive;
    struct handover handover;
};

/* Zero it, then set `is_wrapper` if some functions must count as mere wrappers. */
struct allocation_reader {
    bool (*is_wrapper)(const void *context, const char *function);
    const void *context;
    VECTOR(struct function_code *) codes; /* Of the functions that were read lately */
    struct index_map code_numbers;
    size_t kept_instructions;
};

void allocation_reader_deinit(struct allocation_reader *reader);

/* Of a file of the language's run-time library, no debug information is read. */
struct call_site {
    struct binary *binary;
    const char *file_name;
    bool is_runtime_library;
    uint64_t return_address;
};

struct allocation_frame read_allocation_frame(struct allocation_reader *reader,
                                              const struct call_site *site,
                                              const struct handover *received);

/*
 * If the call leads to a function that ends by jumping to `callee`, the address after that jump,
 * which may be read as a frame of its own. Otherwise 0.
 */
uint64_t find_tail_call(struct binary *binary, uint64_t return_address,
                        const struct binary_function *callee);
