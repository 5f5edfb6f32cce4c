/* Enters the mappings of sampled processes, and their programs and libraries, in an address space.
 */
#pragma once

#include "objgrind/engine/address_space.h"
#include "objgrind/sampler/incident.h"

/* Spares reading libc's symbols again for every process of a script. A zeroed one is empty. */
struct known_images {
    VECTOR(struct known_image {
        uint64_t address; /* Of the mapping that first loaded it */
        struct range range;
    }) all;
    struct index_map by_file;
};

void known_images_deinit(struct known_images *known);

/* With a heap log, the heap is the allocator's, and anonymous memory is left to the log. */
void add_kernel_mapping(struct address_space *space, struct known_images *known,
                        struct mapping mapping, bool has_heap_log);
void add_anonymous_mapping(struct address_space *space, uint64_t address, uint64_t bytes,
                           struct call_chain *chain);
