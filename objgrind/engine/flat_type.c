#include "objgrind/engine/flat_type.h"

#include "objgrind/base/search.h"
#include "objgrind/base/text.h"

#include <ctype.h>
#include <inttypes.h>

static const struct {
    const char *fortran, *c;
} fortran_types[] = {
    {"real(kind=4)", "float"},
    {"real(kind=8)", "double"},
    {"integer(kind=1)", "signed char"},
    {"integer(kind=2)", "short"},
    {"integer(kind=4)", "int"},
    {"integer(kind=8)", "long"},
    {"logical(kind=4)", "int"},
    {"complex(kind=4)", "float _Complex"},
    {"complex(kind=8)", "double _Complex"},
};

/* The insides of a library's class, such as std::string, are not the user's to move. */
static bool is_library_class(const struct binary_type *type)
{
    bool is_library = false;
    for (size_t i = 0; i < type->member_count; i++) {
        const char *name = type->members[i].name ?: type->members[i].type->name;
        is_library |=
            starts_with(name, "_M_") || starts_with(name, "_Vector_") || starts_with(name, "__");
    }
    return is_library && (strchr(type->name, '<') || strcmp(type->name, "string") == 0);
}

/* NULL for a type that has no name in C, nor in the C++ that it came from. */
static const char *name_in_c(const struct binary_type *type, struct arena *arena)
{
    for (size_t i = 0; i < ARRAY_SIZE(fortran_types); i++) {
        if (strcmp(type->name, fortran_types[i].fortran) == 0)
            return fortran_types[i].c;
    }
    if (is_library_class(type))
        return arena_format(arena, "std::%s", type->name);
    if (!strpbrk(type->name, "{([") && !starts_with(type->name, "__vtbl") &&
        strcmp(type->name, "character") != 0 && !starts_with(type->name, "function *"))
        return type->name;
    return type->kind == BINARY_TYPE_POINTER ? "void *" : NULL;
}

/* "double x[3];" in C, whatever the program's language. */
static const char *declare_in_c(const struct binary_type *type, const char *name,
                                struct arena *arena);

static const char *declare_member(const struct binary_member *member, const char *name,
                                  struct arena *arena)
{
    return declare_in_c(member->type,
                        member->bits ? arena_format(arena, "%s : %u", name, member->bits) : name,
                        arena);
}

static const char *declare_record(const struct binary_type *type, const char *name,
                                  struct arena *arena)
{
    const char *text = type->kind == BINARY_TYPE_UNION ? "union {" : "struct {";
    for (size_t i = 0; i < type->member_count; i++) {
        const struct binary_member *member = &type->members[i];
        text =
            arena_format(arena, "%s %s", text, declare_member(member, member->name ?: "", arena));
    }
    return arena_format(arena, "%s }%s%s;", text, *name ? " " : "", name);
}

static const char *declare_in_c(const struct binary_type *type, const char *name,
                                struct arena *arena)
{
    if (type->element) {
        for (size_t i = 0, count = type->dimension_count; i < count; i++)
            name = arena_format(arena, "%s[%" PRIu64 "]", name,
                                type->dimensions[type->is_column_major ? count - 1 - i : i]);
        return declare_in_c(type->element, name, arena);
    }
    if (strcmp(type->name, "function *") == 0)
        return arena_format(arena, "void (*%s)();", name);
    const char *own = name_in_c(type, arena);
    if (own)
        return arena_format(arena, "%s%s%s;", own,
                            type->kind == BINARY_TYPE_POINTER && strpbrk(own, "*&") ? "" : " ",
                            name);
    if (type->member_count)
        return declare_record(type, name, arena);
    if (starts_with(type->name, "enum ") && type->bytes == sizeof(int))
        return arena_format(arena, "int %s;", name);
    return arena_format(arena, "_Alignas(%" PRIu64 ") char %s[%" PRIu64 "];", type->alignment, name,
                        type->bytes);
}

static const char *identifier_for(const char *path, struct arena *arena)
{
    char *name = arena_strdup(arena, path);
    for (char *next = name; *next; next++)
        *next = isalnum((unsigned char)*next) ? *next : '_';
    return name;
}

/* An anonymous union goes by its members. */
static const char *member_names(const struct binary_type *type, struct arena *arena)
{
    const char *names = "";
    for (size_t i = 0; i < type->member_count; i++)
        names = arena_format(arena, "%s%s%s", names, i ? "|" : "",
                             type->members[i].name ?: member_names(type->members[i].type, arena));
    return names;
}

static void add_field(struct flat_type *flat, const struct binary_member *member, const char *path,
                      uint64_t offset, struct arena *arena)
{
    struct flat_field field = {
        .name = member->name ? path : member_names(member->type, arena),
        .declaration =
            declare_member(member, member->name ? identifier_for(path, arena) : "", arena),
        .offset = offset,
        .bytes = member->bits ? (member->bit_offset + member->bits + 7) / 8 : member->type->bytes,
        .alignment = member->type->alignment};
    if (field.bytes)
        vector_push(&flat->fields, field);
}

/* Such as the descriptor of an allocatable array. */
static void add_opaque_field(struct flat_type *flat, const char *path, uint64_t offset,
                             uint64_t bytes, struct arena *arena)
{
    struct binary_type opaque = {.name = "{...}", .bytes = bytes, .alignment = sizeof(void *)};
    add_field(flat, &(struct binary_member){.name = path, .type = &opaque}, path, offset, arena);
}

static void join_last_two(struct flat_type *flat, struct arena *arena)
{
    struct flat_field last = flat->fields.items[--flat->fields.count];
    struct flat_field *field = vector_last(&flat->fields);
    field->name = arena_format(arena, "%s|%s", field->name, last.name);
    field->declaration = arena_format(arena, "%s %s", field->declaration, last.declaration);
    field->bytes = last.offset + last.bytes - field->offset;
    field->alignment = max(field->alignment, last.alignment);
}

static void add_members(struct flat_type *flat, const struct binary_type *type, const char *prefix,
                        uint64_t base, struct arena *arena)
{
    for (size_t i = 0; i < type->member_count; i++) {
        const struct binary_member *member = &type->members[i];
        const char *path = prefix;
        if (member->name)
            path = arena_format(arena, "%s%s%s", prefix, *prefix ? "." : "", member->name);
        const struct binary_type *own = member->type;
        uint64_t end = i + 1 < type->member_count ? member[1].offset : type->bytes;
        if (own->is_column_major && !own->bytes && end > member->offset)
            add_opaque_field(flat, path, base + member->offset, end - member->offset, arena);
        else if (own->kind == BINARY_TYPE_STRUCT && !is_library_class(own))
            add_members(flat, member->type, path, base + member->offset, arena);
        else
            add_field(flat, member, path, base + member->offset, arena);
        if (i && member->bits && member[-1].bits)
            join_last_two(flat, arena);
    }
}

static int by_offset(const void *left, const void *right)
{
    return compare_values(((const struct flat_field *)left)->offset,
                          ((const struct flat_field *)right)->offset);
}

struct flat_type flatten_type(const struct binary_type *type, struct arena *arena)
{
    struct flat_type flat = {.type = type};
    if (is_library_class(type))
        add_opaque_field(&flat, "contents", 0, type->bytes, arena);
    else if (type->kind == BINARY_TYPE_STRUCT)
        add_members(&flat, type, "", 0, arena);
    vector_sort(&flat.fields, by_offset);
    return flat;
}

uint32_t flat_type_field_at(const struct flat_type *flat, uint64_t offset)
{
    return partition_point(field, flat->fields.items + 1, flat->fields.count - 1,
                           field->offset <= offset);
}

bool has_flexible_member(const struct binary_type *type)
{
    const struct binary_type *last =
        type->member_count ? type->members[type->member_count - 1].type : NULL;
    return last && last->element && !last->bytes && !last->is_column_major;
}
