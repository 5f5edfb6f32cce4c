#include <inttypes.h>

#include "objgrind/binary/type_entries.h"

static const struct binary_type void_type = {.name = "void", .alignment = 1};

bool entry_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    if (!entry_reference(entry, DW_AT_type, type))
        return false;
    entry_reference(type, DW_AT_signature, type); /* With -fdebug-types-section */
    return true;
}

bool entry_bare_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    return entry_type(entry, type) && dwarf_peel_type(type, type) == 0;
}

bool is_pointer_tag(int tag)
{
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

bool is_record_tag(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* A member inherits no attribute, and its abbreviation tells at once of one that it lacks. */
static uint64_t member_number(Dwarf_Die *member, unsigned attribute, uint64_t otherwise)
{
    return dwarf_hasattr(member, attribute) ? entry_number(member, attribute, otherwise)
                                            : otherwise;
}

bool member_offset(Dwarf_Die *member, uint64_t *offset)
{
    int tag = dwarf_tag(member);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(member, DW_AT_declaration))
        return false;
    *offset = member_number(member, DW_AT_data_bit_offset, 0) / 8;
    Dwarf_Attribute place;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(member, DW_AT_data_member_location, &place))
        return true;
    /* dwarf_getlocation takes constants too, but keeps a node of a tree for each. */
    if (dwarf_whatform(&place) != DW_FORM_sec_offset && dwarf_formudata(&place, offset) == 0)
        return true;
    if (dwarf_getlocation(&place, &operations, &count) != 0 || count != 1 ||
        operations->atom != DW_OP_plus_uconst)
        return false;
    *offset = operations->number;
    return true;
}

static const struct binary_type *target_of(struct binary *binary, Dwarf_Die *entry)
{
    Dwarf_Die target;
    return entry_type(entry, &target) ? type_of(binary, &target) : &void_type;
}

static void *copy_items(struct binary *binary, const void *items, size_t bytes)
{
    return bytes ? memcpy(arena_alloc(&binary->arena, bytes), items, bytes) : NULL;
}

static bool constant_bound(Dwarf_Die *range, unsigned attribute, int64_t *bound)
{
    Dwarf_Attribute value;
    if (dwarf_whatform(dwarf_attr_integrate(range, attribute, &value)) == DW_FORM_sdata)
        return dwarf_formsdata(&value, bound) == 0;
    return dwarf_formudata(dwarf_attr_integrate(range, attribute, &value), (Dwarf_Word *)bound) ==
           0;
}

static uint64_t dimension_of(Dwarf_Die *range, bool is_fortran)
{
    int64_t count, lower = is_fortran, upper;
    if (constant_bound(range, DW_AT_count, &count))
        return max(count, 0);
    if (!constant_bound(range, DW_AT_upper_bound, &upper) ||
        (dwarf_hasattr(range, DW_AT_lower_bound) &&
         !constant_bound(range, DW_AT_lower_bound, &lower)))
        return 0;
    return upper < lower ? 0 : (uint64_t)upper - (uint64_t)lower + 1;
}

static const char *array_name(struct arena *arena, const struct binary_type *array)
{
    const char *name = array->element->name;
    for (size_t i = 0; i < array->dimension_count; i++) {
        uint64_t count = array->dimensions[i];
        const char *extent = count                    ? arena_format(arena, "%" PRIu64, count)
                             : array->is_column_major ? ":"
                                                      : "";
        if (array->is_column_major)
            name = arena_format(arena, "%s%c%s%s", name, i ? ',' : '(', extent,
                                i + 1 == array->dimension_count ? ")" : "");
        else
            name = arena_format(arena, "%s[%s]", name, extent);
    }
    return name;
}

const struct binary_type *fuller_element(const struct binary_type *first,
                                         const struct binary_type *second)
{
    if (!first || !second)
        return first ? first : second;
    bool is_shaped = second->kind == BINARY_TYPE_ARRAY && first->kind != BINARY_TYPE_ARRAY;
    return is_shaped || second->bytes > first->bytes ? second : first;
}

/* Fills in the one extent that is unknown, if the size tells it. */
static void complete_shape(struct binary_type *array, uint64_t *dimensions, uint64_t bytes)
{
    uint64_t *unknown = NULL, slice = array->element->bytes;
    for (size_t i = 0; i < array->dimension_count; i++) {
        if (!dimensions[i] && unknown)
            return;
        if (dimensions[i])
            slice *= dimensions[i];
        else
            unknown = &dimensions[i];
    }
    if (unknown && slice && bytes >= slice) {
        *unknown = bytes / slice;
        array->bytes = *unknown * slice;
    }
}

static bool has_open_end(const struct binary_type *type)
{
    const struct binary_type *last =
        type->member_count ? type->members[type->member_count - 1].type : NULL;
    return last && last->kind == BINARY_TYPE_ARRAY && last->element &&
           last->bytes <= last->element->bytes;
}

/* A pointer to a class with virtual functions may hold an object of a larger class. */
static bool is_polymorphic(const struct binary_type *type)
{
    const struct binary_member *first = type->member_count ? type->members : NULL;
    return first && (first->is_base ? is_polymorphic(first->type)
                                    : first->name && starts_with(first->name, "_vptr"));
}

static bool is_single(const struct binary_type *element, uint64_t bytes)
{
    enum {
        SURELY_MANY = 16
    }; /* Wrappers add padding, so an array's size need not divide */
    if (!element->bytes)
        return element->kind != BINARY_TYPE_ARRAY;
    uint64_t count = bytes / element->bytes, cookie = max(element->alignment, sizeof(uint64_t));
    return count < 2 || has_open_end(element) ||
           (count < SURELY_MANY && element->member_count &&
            ((bytes % element->bytes && bytes % element->bytes != cookie) ||
             is_polymorphic(element)));
}

const struct binary_type *block_type(struct arena *arena, const struct binary_type *element,
                                     uint64_t bytes)
{
    bool is_array = element->kind == BINARY_TYPE_ARRAY;
    if (is_single(element, bytes))
        return element;
    struct binary_type *array = arena_alloc(arena, sizeof(*array));
    *array = is_array ? *element
                      : (struct binary_type){BINARY_TYPE_ARRAY, .alignment = element->alignment,
                                             .element = element};
    /* A pointer to rows leaves out the first dimension; a descriptor or "T[]" has them all. */
    bool is_whole = is_array && (element->is_column_major ||
                                 (element->dimension_count == 1 && element->is_unbounded));
    array->dimension_count += !is_whole;
    uint64_t *dimensions = arena_alloc(arena, array->dimension_count * sizeof(*dimensions));
    for (size_t i = 0; i < element->dimension_count; i++)
        dimensions[i + !is_whole] = element->dimensions[i];
    array->dimensions = dimensions;
    complete_shape(array, dimensions, bytes);
    array->name = array_name(arena, array);
    return array;
}

static void describe_array(struct binary *binary, Dwarf_Die *entry, struct binary_type *type)
{
    const struct binary_type *element = target_of(binary, entry);
    AUTO_VECTOR(uint64_t, dimensions);
    type->is_column_major = entry_is_fortran(entry);
    type->bytes = element->bytes;
    for_each_child (range, entry) {
        vector_push(&dimensions, dimension_of(range, type->is_column_major));
        type->is_unbounded =
            !dwarf_hasattr(range, DW_AT_upper_bound) && !dwarf_hasattr(range, DW_AT_count);
        type->bytes *= *vector_last(&dimensions);
    }
    for (size_t i = 0; i < element->dimension_count; i++)
        vector_push(&dimensions, element->dimensions[i]);
    type->kind = BINARY_TYPE_ARRAY;
    type->element = element->element ? element->element : element;
    type->alignment =
        dwarf_hasattr(entry, DW_AT_GNU_vector) ? max(type->bytes, 1) : element->alignment;
    type->dimensions = copy_items(binary, dimensions.items, dimensions.count * sizeof(uint64_t));
    type->dimension_count = dimensions.count;
    type->name = array_name(&binary->arena, type);
}

static struct binary_member describe_member(struct binary *binary, Dwarf_Die *entry,
                                            uint64_t offset)
{
    struct binary_member member = {.name = dwarf_diename(entry),
                                   .type = target_of(binary, entry),
                                   .bits = member_number(entry, DW_AT_bit_size, 0),
                                   .is_base = dwarf_tag(entry) == DW_TAG_inheritance};
    uint64_t bit = member_number(entry, DW_AT_data_bit_offset, 8 * offset);
    /* The older form counts from the most significant bit of a storage unit. */
    if (dwarf_hasattr(entry, DW_AT_bit_offset))
        bit += 8 * entry_number(entry, DW_AT_byte_size, member.type->bytes) -
               entry_number(entry, DW_AT_bit_offset, 0) - member.bits;
    member.offset = bit / 8;
    member.bit_offset = bit % 8;
    return member;
}

static void describe_record(struct binary *binary, Dwarf_Die *entry, struct binary_type *type)
{
    AUTO_VECTOR(struct binary_member, members);
    bool is_packed = false;
    type->alignment = 1;
    for_each_child (child, entry) {
        uint64_t offset;
        if (!member_offset(child, &offset))
            continue;
        struct binary_member member = describe_member(binary, child, offset);
        vector_push(&members, member);
        type->alignment =
            max(type->alignment, member_number(child, DW_AT_alignment, member.type->alignment));
        is_packed |= !member.bits && member.offset % member.type->alignment;
    }
    if (is_packed || type->bytes % type->alignment)
        type->alignment = 1;
    type->kind = dwarf_tag(entry) == DW_TAG_union_type ? BINARY_TYPE_UNION : BINARY_TYPE_STRUCT;
    type->members = copy_items(binary, members.items, members.count * sizeof(*members.items));
    type->member_count = members.count;
}

/* Names alone, so that a pointer does not pull in the layout of all that it can reach. */
static const char *type_name(struct binary *binary, Dwarf_Die *entry)
{
    Dwarf_Die other;
    const char *name = dwarf_diename(entry);
    int tag = dwarf_tag(entry), language = dwarf_srclang(dwarf_diecu(entry, &other, NULL, NULL));
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                language == DW_LANG_C11;
    if (is_record_tag(tag) || tag == DW_TAG_enumeration_type) {
        const char *keyword = tag == DW_TAG_union_type ? "union"
                              : is_record_tag(tag)     ? "struct"
                                                       : "enum";
        return name && !is_c
                   ? name
                   : arena_format(&binary->arena, "%s %s", keyword, name ? name : "{...}");
    }
    if (name)
        return name;
    if (tag == DW_TAG_array_type)
        return type_of(binary, entry)->name;
    if (tag == DW_TAG_subroutine_type || tag == DW_TAG_string_type)
        return tag == DW_TAG_string_type ? "character" : "function";
    name = entry_type(entry, &other) ? type_name(binary, &other) : "void";
    if (!is_pointer_tag(tag))
        return name;
    return arena_format(&binary->arena, "%s%s%c", name,
                        *name && name[strlen(name) - 1] == '*' ? "" : " ",
                        tag == DW_TAG_pointer_type ? '*' : '&');
}

static void describe(struct binary *binary, Dwarf_Die *entry, struct binary_type *type)
{
    int tag = dwarf_tag(entry);
    Dwarf_Die bare;
    if (tag == DW_TAG_array_type) {
        describe_array(binary, entry, type);
        return;
    }
    if (dwarf_peel_type(entry, &bare) == 0 && bare.addr != entry->addr) {
        *type = *target_of(binary, entry);
    } else {
        type->kind = is_pointer_tag(tag) ? BINARY_TYPE_POINTER : BINARY_TYPE_SCALAR;
        type->bytes =
            entry_number(entry, DW_AT_byte_size, is_pointer_tag(tag) ? sizeof(void *) : 0);
        bool is_complex = entry_number(entry, DW_AT_encoding, 0) == DW_ATE_complex_float;
        type->alignment = tag == DW_TAG_string_type ? 1 : max(type->bytes >> is_complex, 1);
        if (is_record_tag(tag))
            describe_record(binary, entry, type);
    }
    type->name = type_name(binary, entry);
    type->alignment = max(entry_number(entry, DW_AT_alignment, type->alignment), 1);
}

const struct binary_type *type_of(struct binary *binary, Dwarf_Die *entry)
{
    struct debug_info *info = binary->debug_info;
    uint32_t number =
        index_map_intern(&info->type_numbers, (uintptr_t)entry->addr, info->types.count);
    if (number < info->types.count)
        return info->types.items[number];
    struct binary_type *type = arena_alloc(&binary->arena, sizeof(*type));
    *type = void_type;
    vector_push(&info->types, type);
    describe(binary, entry, type);
    return type;
}
