/* Objects and memories, and their translation to and from a packing. */
#pragma once

#include "placement/solver/packing.h"
#include "placement/solver/workload.h"

/* A zeroed problem is empty. */
struct problem {
    struct memories memories;
    struct workload workload;
};

/* Bins are numbered as the memories. An object with no pages has no item. */
struct packing_model {
    struct packing packing;
    VECTOR(uint32_t) object_of_item;
};

/* Refuses figures whose sums would overflow. */
MUST_CHECK struct error *problem_check(const struct problem *problem);
void problem_deinit(struct problem *problem);

static inline uint64_t stall_cycles(const struct workload_object *object,
                                    const struct memory *memory)
{
    return object->load_misses * memory->load_latency + object->stores * memory->store_latency;
}

static inline uint64_t heat_cycles(const struct heat *heat, const struct memory *memory)
{
    return heat->load_misses * memory->load_latency + heat->stores * memory->store_latency;
}

/* With every object in the default memory, whether or not they fit there. */
uint64_t problem_baseline(const struct problem *problem);

void model_init(struct packing_model *model, const struct problem *problem);
/* Fills `memory_of`, which has a place for each object. */
void model_interpret(const struct packing_model *model, const struct problem *problem,
                     const uint8_t *bin_of, uint8_t *memory_of);
void model_deinit(struct packing_model *model);
