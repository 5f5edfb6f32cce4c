#include "analyzers/split/layout.h"

#include <ctype.h>
#include <inttypes.h>

struct aligned_field {
    uint32_t field;
    uint64_t alignment;
};

static int most_aligned_first(const void *left, const void *right)
{
    const struct aligned_field *a = left, *b = right;
    return compare_values(b->alignment, a->alignment) ?: compare_values(a->field, b->field);
}

void part_add(struct part *part, const struct struct_profile *record, const index_list *fields)
{
    AUTO_VECTOR(struct aligned_field, order);
    vector_for_each (field, fields)
        vector_push(&order, {*field, record->fields.items[*field].alignment});
    vector_sort(&order, most_aligned_first);
    vector_for_each (next, &order) {
        uint64_t offset = round_up(part->end, next->alignment);
        vector_push(&part->fields, {next->field, offset});
        part->end = offset + record->fields.items[next->field].bytes;
        part->alignment = max(part->alignment, next->alignment);
    }
}

/* The type's name as an identifier: "node" for `struct node`. */
static const char *struct_tag(const struct struct_profile *record, struct arena *arena)
{
    const char *name = record->name ?: "";
    if (strncmp(name, "struct ", strlen("struct ")) == 0)
        name += strlen("struct ");
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return length ? arena_strndup(arena, name, length) : "element";
}

const char *declare_part(const struct struct_profile *record, const struct part *part,
                         const char *suffix, struct arena *arena)
{
    const char *tag = struct_tag(record, arena);
    AUTO_FREE char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    fprintf(stream, "struct %s%s%s { /* %" PRIu64 " bytes */\n", tag, *suffix ? "_" : "", suffix,
            part_bytes(part));
    if (part->has_pointer)
        fprintf(stream, "    struct %s_cold *cold;\n", tag);
    vector_for_each (placed, &part->fields)
        fprintf(stream, "    %s\n", record->fields.items[placed->field].declaration);
    fputs("};", stream);
    fclose(stream);
    return arena_strdup(arena, text);
}

const char *declare_groups(const struct struct_profile *record, struct arena *arena)
{
    const char *text = "";
    for (size_t group = 0; group < record->groups.count; group++) {
        AUTO_FREE struct part part = {0};
        part_add(&part, record, &record->groups.items[group].fields);
        text =
            arena_format(arena, "%s%s%s", text, group ? "\n" : "",
                         declare_part(record, &part, arena_format(arena, "%zu", group + 1), arena));
    }
    return text;
}
