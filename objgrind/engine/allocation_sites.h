/* Decides which object a new block belongs to, from the calls that led to its allocation. */
#pragma once

#include "objgrind/engine/modules.h"
#include "objgrind/engine/options.h"

/* Gives return addresses from the allocator's caller outwards, until it gives false. */
struct call_chain {
    bool (*next)(struct call_chain *chain, struct code_place *return_address);
};

/* A chain of return addresses, by its outermost. Contexts share their inner parts. */
struct allocation_context {
    uint32_t inner; /* NO_INDEX for the allocator's caller */
    struct code_place return_address;
    bool passes_on;
    uint32_t object; /* 0 until a block has been given to it */
};

struct allocation_sites {
    struct modules *modules;
    struct objects *objects;
    const pattern_list *wrapper_functions;
    VECTOR(struct allocation_context) contexts;
    struct index_map context_by_key;
};

uint32_t allocation_sites_object(struct allocation_sites *sites, struct call_chain *chain,
                                 uint64_t bytes, bool by_argument);
void allocation_sites_deinit(struct allocation_sites *sites);
