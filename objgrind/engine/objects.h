/* The memory objects seen so far, with their sizes and lifetimes. */
#pragma once

#include "objgrind/binary/binary.h"
#include "objgrind/profile/profile.h"

/* Object 0 stands for one not looked up yet. */
enum {
    UNKNOWN_OBJECT,
    OTHER_OBJECT,
    ALLOCATOR_OBJECT,
    MAX_OBJECTS = 1 << 24
};

struct code_place {
    uint32_t module;
    uint64_t address; /* As in the ELF file */
};

struct object {
    enum object_kind kind;
    bool is_thread_stack;
    const char *name; /* NULL while `symbol` or `context` must name it */
    uint32_t module;  /* NO_INDEX unless it has a symbol or is a section */
    const struct binary_symbol *symbol;
    uint32_t context; /* An allocated object's group, among the allocation sites; else NO_INDEX */

    uint64_t live_bytes, peak_bytes, total_bytes, blocks;
    uint64_t born, died;
};

struct objects {
    VECTOR(struct object) all;
    struct string_table names;
    struct index_map by_name; /* Kind and name */
    uint64_t clock;           /* Instructions since the start */
};

void objects_init(struct objects *objects);
void objects_deinit(struct objects *objects);

/* Past MAX_OBJECTS, these give OTHER_OBJECT. */
uint32_t objects_add(struct objects *objects, enum object_kind kind);
/* The one object of this kind and name. */
uint32_t objects_named(struct objects *objects, enum object_kind kind, const char *name);

static inline void objects_grow(struct objects *objects, uint32_t index, uint64_t bytes)
{
    struct object *object = &objects->all.items[index];
    if (!object->blocks++)
        object->born = objects->clock;
    object->total_bytes += bytes;
    object->live_bytes += bytes;
    object->peak_bytes = max(object->peak_bytes, object->live_bytes);
}

static inline void objects_shrink(struct objects *objects, uint32_t index, uint64_t bytes)
{
    objects->all.items[index].live_bytes -= bytes;
    objects->all.items[index].died = objects->clock;
}
