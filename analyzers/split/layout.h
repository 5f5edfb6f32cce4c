/* New layouts for a struct's fields, laid out as a C compiler would, and their declarations. */
#pragma once

#include "analyzers/split/structs.h"

struct placed_field {
    uint32_t field;
    uint64_t offset;
};

/* A zeroed one is empty. */
struct part {
    VECTOR(struct placed_field) fields;
    uint64_t end, alignment;
    bool has_pointer; /* To the cold part, as its first member */
};

/* Appends the fields, the most aligned first, which leaves no hole between them. */
void part_add(struct part *part, const struct struct_profile *record, const index_list *fields);

static inline uint64_t part_bytes(const struct part *part)
{
    return round_up(part->end, max(part->alignment, 1));
}

/* `struct TAG_SUFFIX { ... };`, on several lines. An empty suffix keeps the tag. */
const char *declare_part(const struct struct_profile *record, const struct part *part,
                         const char *suffix, struct arena *arena);
/* A struct for each group, as the elements of parallel arrays. */
const char *declare_groups(const struct struct_profile *record, struct arena *arena);
