/* The objects to place: what each costs, and how a running program can tell it. Zeroed is empty. */
#pragma once

#include "objgrind/profile/profile.h"
#include "placement/solver/memories.h"

#define FOREVER UINT64_MAX

struct workload_module {
    const char *path, *build_id; /* Either may be NULL */
};

/* A return address, or a static's address, as in the module's ELF file. */
struct module_address {
    uint32_t module; /* NO_INDEX for code outside any file */
    uint64_t address;
};

/* A context starts at each frame of depth 0, the allocator's caller, and runs outwards. */
struct context_frame {
    uint32_t depth;
    struct module_address at;
    struct source_position source;
    uint64_t least_bytes; /* Of the blocks that the context is for */
};

enum {
    START_PHASE = 0, /* Until the program marks another */
    MAX_RANGES = 4096,
};

#define START_PHASE_NAME "(start)"

struct phase {
    const char *name;
    uint64_t first, last; /* When it first began, and when it last ended */
};

struct transition {
    uint32_t from, to;
    uint64_t count;
};

/* An object's traffic in one phase, and in the range at `offset` if it has ranges. */
struct heat {
    uint32_t phase;
    uint64_t offset;
    uint64_t load_misses, stores;
};

/* In one phase, the bytes of a block from `offset` up to that phase's next stay. */
struct stay {
    uint32_t phase;
    uint64_t offset;
    unsigned memory;
};

struct workload_object {
    const char *name;
    enum object_kind kind;
    uint64_t bytes;
    uint64_t pages; /* Each rank's share is rounded up by itself */
    uint64_t load_misses;
    uint64_t stores;     /* Lines written to its memory */
    uint64_t born, died; /* It is alive at both */
    unsigned pin;        /* The memory that it must lie in, or NO_INDEX */

    VECTOR(struct heat) heat; /* A profile's adds up to the two counts above */
    uint64_t range_bytes;     /* 0 if it cannot be split */

    struct module_address symbol; /* A static's */
    VECTOR(struct context_frame) frames;

    /* In a plan. Stays are for an object that is split or moves; each phase's begin at 0. */
    VECTOR(struct stay) stays;
    uint64_t planned_cycles; /* Its stalls under the plan */
    /* Unless `period` is 0, blocks begin at these offsets past a multiple of it, each in turn. */
    uint64_t period;
    VECTOR(uint64_t) offsets;
};

struct workload {
    VECTOR(struct workload_object) objects; /* Numbered as `names` */
    VECTOR(struct workload_module) modules;
    VECTOR(struct phase) phases; /* May be empty if there is only the start */
    VECTOR(struct transition) transitions;
    bool has_heat;
    bool has_write_backs;  /* Then they are the `stores`, and the heat is exact */
    uint64_t instructions; /* 0 if unknown */
    uint64_t ranks;
    bool incomplete;
    const char *sample_meaning, *sample_estimate; /* Sentences, if the misses come from samples */
    struct string_table names, strings;
};

static inline uint64_t pages_for(uint64_t bytes, uint64_t page)
{
    return bytes / page + (bytes % page != 0);
}

static inline bool object_meets_phase(const struct workload_object *object,
                                      const struct phase *phase)
{
    return object->born <= phase->last && phase->first <= object->died;
}

/* The object of that name. A new one is empty, unpinned and alive throughout. */
struct workload_object *workload_object(struct workload *workload, const char *name);
void workload_object_grow(struct workload_object *object, uint64_t bytes, uint64_t page);
uint32_t workload_module(struct workload *workload, const char *path, const char *build_id);

/* The number of the phase that a mark of this name begins. */
uint32_t workload_phase(struct workload *workload, const char *name);
/* "HBM", which is `memory` unless it has stays, or "HBM+DDR". */
const char *object_memories_text(struct arena *arena, const struct workload_object *object,
                                 const struct memories *memories, unsigned memory);

/* The profiles are ranks. Their objects are merged, since one plan serves every rank. */
MUST_CHECK struct error *workload_read_profiles(struct workload *workload, char *const *paths,
                                                size_t count, uint64_t page);
/* One that is at hand. Objects keep their numbers; the profile's `total_bytes` are spoilt. */
void workload_take_profile(struct workload *workload, struct profile *profile, uint64_t page);
/* The last step of reading profiles. */
void workload_import_traffic(struct workload *workload, const struct profile *profile);
MUST_CHECK struct error *workload_read_csv(struct workload *workload, const char *path,
                                           const struct memories *memories);

/* Whether an allocator can move it: stacks, for one, lie where the system puts them. */
bool object_is_movable(const struct workload_object *object);
/* Pins what is not movable to the default memory, as far as that has room. */
void workload_pin_immovable(struct workload *workload, const struct memories *memories);
/* "OBJECT=MEMORY", where OBJECT is a name or else a shell pattern. */
MUST_CHECK struct error *workload_pin(struct workload *workload, const struct memories *memories,
                                      const char *request);
/* Takes every object to be alive throughout. */
void workload_forget_lifetimes(struct workload *workload);
void workload_deinit(struct workload *workload);
