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

    struct module_address symbol; /* A static's */
    VECTOR(struct context_frame) frames;
};

struct workload {
    VECTOR(struct workload_object) objects; /* Numbered as `names` */
    VECTOR(struct workload_module) modules;
    uint64_t instructions; /* 0 if unknown */
    uint64_t ranks;
    bool incomplete;
    struct string_table names, strings;
};

static inline uint64_t pages_for(uint64_t bytes, uint64_t page)
{
    return bytes / page + (bytes % page != 0);
}

/* The object of that name. A new one is empty, unpinned and alive throughout. */
struct workload_object *workload_object(struct workload *workload, const char *name);
void workload_object_grow(struct workload_object *object, uint64_t bytes, uint64_t page);
uint32_t workload_module(struct workload *workload, const char *path, const char *build_id);

/* The profiles are ranks. Their objects are merged, since one plan serves every rank. */
MUST_CHECK struct error *workload_read_profiles(struct workload *workload, char *const *paths,
                                                size_t count, uint64_t page);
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
