/* The program's memory: follows its mappings, blocks, pools and stacks, and keeps the objects. */
#pragma once

#include "objgrind/engine/allocation_sites.h"
#include "objgrind/engine/late_tls.h"
#include "objgrind/stream/records.h"

struct pool {
    uint32_t object;         /* 0 for a pool without a name */
    struct index_map starts; /* Of its blocks, and of any that went with the memory beneath them */
};

/* It must not move once it is initialised. */
struct address_space {
    struct objects objects;
    struct modules modules;
    struct object_map map;
    struct allocation_sites sites;
    struct late_tls late_tls;
    uint64_t allocator_overhead;   /* The most that it has held beyond the live blocks */
    struct index_map pool_numbers; /* By the pool's address */
    VECTOR(struct pool) pools;
    /* The objects of blocks that realloc has remapped, by their old addresses, until it returns. */
    struct index_map remapped;
};

void address_space_init(struct address_space *space, const pattern_list *wrapper_functions);
void address_space_deinit(struct address_space *space);

/* Each `chain` holds the calls that led to the event. */
void address_space_map(struct address_space *space, const struct map_record *record,
                       struct call_chain *chain);
void address_space_unmap(struct address_space *space, uint64_t start, uint64_t bytes);
void address_space_allocate(struct address_space *space, const struct allocate_record *record,
                            struct call_chain *chain);
/* The object of a new block from that allocation context; 0 if it is not heap, and needs no more.
 */
uint32_t address_space_claim(struct address_space *space, uint32_t context, uint64_t address,
                             uint64_t bytes);
void address_space_free(struct address_space *space, uint64_t address);
void address_space_pool(struct address_space *space, const struct pool_record *record,
                        struct call_chain *chain);
void address_space_name(struct address_space *space, const struct name_record *record);
void address_space_stack(struct address_space *space, uint32_t thread, uint64_t start,
                         uint64_t bytes);
