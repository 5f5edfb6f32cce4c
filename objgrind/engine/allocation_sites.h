/*
 * Decides which object a new block belongs to, from the calls that led to its allocation.
 *
 * The first function that does more than pass the pointer on is the block's keeper. Small blocks
 * group by keeper. A large block is followed further out, to the variable that owns it.
 */
#pragma once

#include "objgrind/binary/allocation.h"
#include "objgrind/engine/modules.h"
#include "objgrind/engine/options.h"

enum {
    LARGE_BLOCK_BYTES = 1024
};

/* Gives return addresses from the allocator's caller outwards, until it gives false. */
struct call_chain {
    bool (*next)(struct call_chain *chain, struct code_place *return_address);
};

enum block_source {
    BLOCK_RETURNED,
    BLOCK_BY_ARGUMENT, /* As by posix_memalign */
    BLOCK_MAPPED,
    BLOCK_FROM_POOL, /* The chain begins at a client request */
    BLOCK_SOURCE_COUNT
};

/* A chain of return addresses, by its outermost. Contexts share their inner parts. */
struct allocation_context {
    uint32_t inner; /* Below BLOCK_SOURCE_COUNT for the allocator's caller */
    bool is_kept, is_last;
    bool is_recursive;
    bool is_in_loader; /* Every frame is */
    uint8_t depth;
    uint32_t
        loader_user;    /* The module, not of the run-time library, that called the loader; or 0 */
    uint32_t groups[2]; /* Of its small and its large blocks; 0 until there has been one */
    uint64_t bytes;     /* Of all its blocks */
    struct code_place return_address;
    const struct allocation_frame *frame;
    const struct block_holder *keeper, *owner;
    const struct binary_type *element, *likely_element;
};

/* The blocks of one object. */
struct block_group {
    uint32_t object;
    uint32_t keeper;        /* Among the keepers */
    uint32_t context;       /* The one that gives it its name */
    uint32_t typed_context; /* The one with most bytes, which gives it its type */
    bool has_owner;
    uint64_t largest_block, largest_typed_block;
};

struct block_keeper {
    uint32_t shared_group; /* For small blocks, and those with no owner; 0 until needed */
    uint32_t first_owned_group;
    uint32_t owned_groups;
};

/* Zero all but the first three. */
struct allocation_sites {
    struct modules *modules;
    struct objects *objects;
    const pattern_list *wrapper_functions;

    VECTOR(struct allocation_context) contexts;
    VECTOR(struct block_group) groups; /* An object's `context` is its index here */
    VECTOR(struct block_keeper) keepers;
    VECTOR(const struct allocation_frame *) frames;
    struct index_map context_by_key, frame_by_key, keeper_by_key, group_by_owner;
    struct allocation_reader reader;
    struct arena arena;
};

uint32_t allocation_sites_object(struct allocation_sites *sites, struct call_chain *chain,
                                 uint64_t bytes, enum block_source source);
/* Its two halves, for a caller that remembers the contexts of chains. */
uint32_t allocation_sites_context(struct allocation_sites *sites, struct call_chain *chain,
                                  enum block_source source, bool is_large);
uint32_t allocation_sites_object_in(struct allocation_sites *sites, uint32_t index, uint64_t bytes,
                                    enum object_kind kind);
/* 0 for a mapping that the run-time library makes for itself. */
uint32_t allocation_sites_mapping(struct allocation_sites *sites, struct call_chain *chain,
                                  uint64_t bytes);
/* For a block that replaces one of `object`. It stays there, unless it outgrows a shared object. */
uint32_t allocation_sites_resized(struct allocation_sites *sites, struct call_chain *chain,
                                  uint64_t bytes, uint32_t object);
void allocation_sites_deinit(struct allocation_sites *sites);

/* allocation_contexts.c */
void allocation_contexts_init(struct allocation_sites *sites);
/* The context that goes one frame further out. */
uint32_t allocation_context_add(struct allocation_sites *sites, uint32_t inner,
                                struct code_place place);
/* The function that holds a context's outermost call. */
const char *allocation_context_function(struct allocation_sites *sites,
                                        const struct allocation_context *context);
/* The name of the file whose code called the allocator. */
const char *allocating_file(const struct allocation_sites *sites,
                            const struct allocation_context *context);
/* Whether a module is the C, C++, Fortran, Rust or OpenMP run-time library, or the loader. */
bool is_runtime_library(const struct modules *modules, uint32_t module);

/*
 * The type of a variable, or of a heap object's largest block: `double[512][512]` is an array
 * with its dimensions. NULL if unknown. It lasts as long as the sites and the modules.
 */
const struct binary_type *object_type(struct allocation_sites *sites, uint32_t number);
