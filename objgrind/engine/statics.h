/* The objects inside a loaded image: its symbols and, between them, its sections. */
#pragma once

#include "objgrind/engine/modules.h"

/* Objects are made when first looked up, since most symbols are never touched. */
struct statics {
    struct modules *modules;
    struct objects *objects;
    struct index_map by_origin; /* A symbol's or section's address in memory of ours */
};

/* An object, and a range around some address that is all its own. */
struct span {
    uint32_t object;
    uint64_t low, high;
};

/* A symbol's one object. Only a static has a block from the start. */
uint32_t statics_object(struct statics *statics, enum object_kind kind, uint32_t module,
                        const struct binary_symbol *symbol);

/* Each narrows `span`, which holds `address`, and sets its object. */
void statics_find(struct statics *statics, const struct image *image, uint64_t address,
                  struct span *span);
/* `block` is where a thread's copy of the module's thread-local variables starts. */
void statics_find_thread_local(struct statics *statics, uint32_t module, uint64_t block,
                               uint64_t address, struct span *span);
/* Counts the start or the end of one thread's copy of them. */
void statics_count_thread_locals(struct statics *statics, uint32_t module, bool is_born);

void statics_deinit(struct statics *statics);
