#include "objgrind/binary/expression.h"

#include <stdio.h>
#include <strings.h>

enum {
    DEEPEST_TYPE = 64
};

static void append(struct expression *expression, const char *text)
{
    size_t length = strlen(expression->text);
    snprintf(expression->text + length, sizeof(expression->text) - length, "%s", text);
}

struct expression expression_of(struct binary *binary, Dwarf_Die *variable)
{
    struct expression expression = {.variable = *variable};
    if (!entry_type(variable, &expression.type))
        expression.type = *variable;
    /* Only a symbol has the module, class or namespace. */
    const char *symbol = entry_string(variable, DW_AT_linkage_name);
    const char *name =
        symbol && *symbol == '_' ? source_name(binary, symbol) : entry_string(variable, DW_AT_name);
    append(&expression, name ?: "?");
    return expression;
}

bool is_object_parameter(Dwarf_Die *variable)
{
    const char *name = entry_string(variable, DW_AT_name);
    return name && dwarf_tag(variable) == DW_TAG_formal_parameter &&
           (strcmp(name, "this") == 0 || strcmp(name, "self") == 0);
}

static Dwarf_Die bare(Dwarf_Die *type)
{
    Dwarf_Die peeled;
    return dwarf_peel_type(type, &peeled) == 0 ? peeled : *type;
}

bool pointer_target(Dwarf_Die *type, Dwarf_Die *target)
{
    Dwarf_Die pointer = bare(type);
    if (dwarf_hasattr(&pointer, DW_AT_data_location)) {
        *target = pointer;
        return true;
    }
    if (!is_pointer_tag(dwarf_tag(&pointer)))
        return false;
    Dwarf_Die peeled;
    if (!entry_type(&pointer, target) || dwarf_peel_type(target, &peeled) != 0)
        *target = (Dwarf_Die){0};
    return true;
}

bool type_argument(Dwarf_Die *record, Dwarf_Die *argument)
{
    for_each_child (child, record)
        if (dwarf_tag(child) == DW_TAG_template_type_parameter)
            return entry_type(child, argument);
    return false;
}

static bool has_name_among(Dwarf_Die *type, const char *const *prefixes)
{
    const char *name = dwarf_diename(type);
    for (; name && *prefixes; prefixes++)
        if (starts_with(name, *prefixes))
            return true;
    return false;
}

static bool is_smart_pointer(Dwarf_Die *type)
{
    return has_name_among(
        type, (const char *[]){"unique_ptr<", "shared_ptr<", "Rc<", "Arc<", "Option<", NULL});
}

/* Rust gives its types no file, and clang leaves std::string a mere declaration. */
static bool is_container(struct binary *binary, Dwarf_Die *record)
{
    const char *file = entry_position(binary, record).file;
    if (file)
        return is_system_file(file) && !has_name_among(record, (const char *[]){"array<", NULL});
    return is_smart_pointer(record) ||
           has_name_among(record,
                          (const char *[]){"Vec<", "VecDeque<", "HashMap<", "HashSet<", "BTreeMap<",
                                           "BTreeSet<", "BinaryHeap<", "LinkedList<", "String",
                                           "basic_string<", "alloc::boxed::Box<", NULL});
}

static void enter_member(struct expression *expression, Dwarf_Die *record, Dwarf_Die *member)
{
    const char *name = dwarf_tag(member) == DW_TAG_member ? dwarf_diename(member) : NULL;
    if (name && !expression->container.addr) {
        append(expression, entry_is_fortran(member)         ? "%"
                           : expression->is_through_pointer ? "->"
                                                            : ".");
        expression->is_through_pointer = false;
        if (dwarf_diename(record) || !expression->record.addr) {
            expression->record = *record;
            expression->member_start = strlen(expression->text);
        }
        append(expression, name);
    }
    entry_type(member, &expression->type);
}

static void enter_element(struct expression *expression)
{
    append(expression, entry_is_fortran(&expression->type) ? "(:)" : "[]");
    expression->is_through_pointer = false;
    expression->is_element = true;
}

static uint64_t bytes_of(struct binary *binary, Dwarf_Die *type)
{
    Dwarf_Die peeled = bare(type);
    if (dwarf_hasattr(&peeled, DW_AT_data_location))
        return sizeof(void *);
    return dwarf_tag(&peeled) == DW_TAG_array_type || is_pointer_tag(dwarf_tag(&peeled))
               ? type_of(binary, &peeled)->bytes
               : entry_number(&peeled, DW_AT_byte_size, 0);
}

struct walk {
    struct binary *binary;
    const struct pointer_path *path;
    unsigned budget; /* Bounds the search through unions, and through types that are corrupt */
};

static bool descend(struct walk *walk, struct expression *expression, unsigned step,
                    uint64_t offset);

/* Of members that overlap, the first that leads to a pointer. */
static bool descend_members(struct walk *walk, struct expression *expression, Dwarf_Die *record,
                            unsigned step, uint64_t offset)
{
    for_each_child (member, record) {
        uint64_t start;
        Dwarf_Die type;
        int tag = dwarf_tag(member);
        if ((tag == DW_TAG_variant_part || tag == DW_TAG_variant) &&
            descend_members(walk, expression, member, step, offset))
            return true;
        if (!member_offset(member, &start) || start > offset || !entry_type(member, &type))
            continue;
        uint64_t bytes = bytes_of(walk->binary, &type);
        if (bytes ? offset - start >= bytes : offset != start)
            continue;
        struct expression inner = *expression;
        enter_member(&inner, record, member);
        if (descend(walk, &inner, step, offset - start)) {
            *expression = inner;
            return true;
        }
    }
    return false;
}

static bool descend_elements(struct walk *walk, struct expression *expression, Dwarf_Die *array,
                             unsigned step, uint64_t offset)
{
    if (!entry_type(array, &expression->type))
        return false;
    uint64_t bytes = bytes_of(walk->binary, &expression->type);
    enter_element(expression);
    return descend(walk, expression, step, bytes ? offset % bytes : offset);
}

/* Steps through the pointer that has been reached, to what the next offset picks. */
static bool descend_pointer(struct walk *walk, struct expression *expression, Dwarf_Die *pointer,
                            unsigned step)
{
    Dwarf_Die target = expression->target;
    int64_t offset = walk->path->offsets[step];
    if (!target.addr || offset < 0)
        return false;
    bool leaves_sequence = expression->container.addr && !is_smart_pointer(&expression->container);
    expression->container = expression->target = (Dwarf_Die){0};
    if (target.addr == pointer->addr)
        return descend_elements(walk, expression, &target, step, offset);
    Dwarf_Die peeled = bare(&target);
    uint64_t bytes = bytes_of(walk->binary, &target);
    bool is_beyond = bytes && (uint64_t)offset >= bytes,
         is_record = is_record_tag(dwarf_tag(&peeled));
    /* Past the end of an object lies a derived class more often than a neighbour. */
    if (is_beyond && (dwarf_tag(pointer) != DW_TAG_pointer_type ||
                      dwarf_hasattr(&peeled, DW_AT_containing_type)))
        return false;
    bool is_out_parameter = step == 1 && !walk->path->is_indexed &&
                            dwarf_tag(&expression->variable) == DW_TAG_formal_parameter &&
                            !expression->record.addr;
    expression->is_through_pointer =
        dwarf_tag(pointer) == DW_TAG_pointer_type && !dwarf_diename(pointer);
    if (leaves_sequence || is_beyond ||
        (dwarf_tag(pointer) == DW_TAG_pointer_type && !is_record && !is_out_parameter &&
         dwarf_tag(&peeled) != DW_TAG_array_type))
        enter_element(expression);
    expression->type = target;
    return descend(walk, expression, step, is_beyond ? offset % bytes : (uint64_t)offset);
}

static bool descend(struct walk *walk, struct expression *expression, unsigned step,
                    uint64_t offset)
{
    if (!walk->budget)
        return false;
    walk->budget--;
    Dwarf_Die type = bare(&expression->type);
    bool is_last = step + 1 == walk->path->steps;
    if (pointer_target(&type, &expression->target))
        return offset == 0 && (is_last ? !walk->path->is_container
                                       : descend_pointer(walk, expression, &type, step + 1));
    if (dwarf_tag(&type) == DW_TAG_array_type)
        return descend_elements(walk, expression, &type, step, offset);
    if (!is_record_tag(dwarf_tag(&type)))
        return false;
    if (!expression->container.addr && is_container(walk->binary, &type))
        expression->container = type;
    if (expression->container.addr && is_last && walk->path->is_container)
        return offset < max(bytes_of(walk->binary, &type), 1);
    return descend_members(walk, expression, &type, step, offset);
}

bool expression_follow(struct binary *binary, struct expression *expression,
                       const struct pointer_path *path)
{
    struct walk walk = {binary, path, DEEPEST_TYPE};
    uint64_t bytes = bytes_of(binary, &expression->type);
    return path->offsets[0] >= 0 && (uint64_t)path->offsets[0] < max(bytes, 1) &&
           descend(&walk, expression, 0, path->offsets[0]);
}

static bool enter_named_member(struct expression *expression, Dwarf_Die record, const char *name,
                               unsigned depth)
{
    if (!is_record_tag(dwarf_tag(&record)) || depth == DEEPEST_TYPE)
        return false;
    int (*compare)(const char *, const char *) = entry_is_fortran(&record) ? strcasecmp : strcmp;
    for_each_child (member, &record) {
        uint64_t offset;
        Dwarf_Die inner;
        if (!member_offset(member, &offset))
            continue;
        const char *own = dwarf_diename(member);
        if (own && compare(own, name) == 0) {
            enter_member(expression, &record, member);
            return true;
        }
        if (!own && entry_bare_type(member, &inner) &&
            enter_named_member(expression, inner, name, depth + 1))
            return true;
    }
    return false;
}

/* The source does not show where it goes through a reference. */
static Dwarf_Die referred_type(struct expression *expression)
{
    Dwarf_Die type = bare(&expression->type), target;
    bool is_reference =
        is_pointer_tag(dwarf_tag(&type)) && (dwarf_tag(&type) != DW_TAG_pointer_type ||
                                             has_name_among(&type, (const char *[]){"&", NULL}));
    return is_reference && entry_bare_type(&type, &target) ? target : type;
}

bool expression_member(struct expression *expression, const char *name)
{
    Dwarf_Die type = referred_type(expression), target;
    for (unsigned depth = 0; depth < 2; depth++) {
        if (!(is_smart_pointer(&type) ? type_argument(&type, &target)
                                      : pointer_target(&type, &target) && target.addr))
            break;
        type = bare(&target);
        expression->is_through_pointer = true;
    }
    return enter_named_member(expression, type, name, 0);
}

bool expression_element(struct expression *expression)
{
    Dwarf_Die type = referred_type(expression);
    enter_element(expression);
    return entry_type(&type, &expression->type) || type_argument(&type, &expression->type);
}

bool expression_finish(struct binary *binary, struct expression *expression)
{
    Dwarf_Die type = referred_type(expression);
    if (is_record_tag(dwarf_tag(&type)) && is_container(binary, &type))
        expression->container = type;
    return expression->container.addr || pointer_target(&type, &expression->target);
}

void expression_stored_item(struct binary *binary, struct expression *expression)
{
    if (!expression->container.addr || is_smart_pointer(&expression->container))
        return;
    struct expression item = *expression;
    item.container = (Dwarf_Die){0};
    if (expression_element(&item) && expression_finish(binary, &item))
        *expression = item;
}

bool expression_automatic(struct binary *binary, struct expression *expression)
{
    Dwarf_Die type = bare(&expression->type);
    if (dwarf_tag(&expression->variable) != DW_TAG_variable ||
        dwarf_tag(&type) != DW_TAG_array_type || !entry_is_fortran(&type) ||
        bytes_of(binary, &type))
        return false;
    expression->target = type;
    return true;
}
