/*
 * Follows the memory of every process in a sampled run.
 *
 * They share one address space's objects, modules and allocation sites, so that the same array in
 * two of them is one object. Its ranges are those of the current process; the others' are set
 * aside.
 */
#pragma once

#include "objgrind/engine/address_space.h"
#include "objgrind/engine/thread_locals.h"
#include "objgrind/sampler/mappings.h"
#include "objgrind/sampler/young_blocks.h"

struct process {
    struct range_set layers[LAYER_COUNT], loaded; /* Empty while it is current */
    /* Its parent's at the fork. They are kept apart so as not to count towards sizes again. */
    struct range_set inherited_blocks, inherited_mappings;
    struct thread_locals thread_locals;
    struct index_map thread_numbers; /* By thread id */
    uint32_t threads_made, threads_alive;
    bool has_heap_log;
};

enum {
    KNOWN_CHAIN_SLOTS = 4096
};

/* Return addresses that were met lately. */
struct known_chain {
    uint64_t hash; /* Also of the process, of how many images had been loaded, and of the call */
    uint32_t context, depth;
};

/* It must not move once it is initialised. */
struct processes {
    struct address_space space;
    struct young_blocks young;
    struct known_images known_images;
    VECTOR(struct process) all;
    struct index_map by_pid;
    uint32_t current, current_pid;
    uint32_t most_threads;  /* That any one process has made */
    VECTOR(uint32_t) ended; /* Emptied only if another starts, to spare the work at the end */
    struct known_chain *chains;
};

void processes_init(struct processes *processes, const pattern_list *wrapper_functions);
void processes_deinit(struct processes *processes);

/* Makes the incident's process the current one, and gives the number of its thread. */
uint32_t processes_enter_thread(struct processes *processes, const struct incident *incident);
/* For any incident but a sample. Gives how many of its return addresses decided its object. */
uint32_t processes_apply(struct processes *processes, const struct incident *incident);
/* The same for the commonest two, in the process of the last incident. Not for realloc. */
uint32_t processes_allocate(struct processes *processes, enum incident_kind kind,
                            const struct heap_change *change);
void processes_free(struct processes *processes, uint64_t address);
/* The owner of an address in the current process, and its block. */
struct span processes_block_at(struct processes *processes, uint64_t address);
