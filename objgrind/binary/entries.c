/* Attributes of debug entries, and each unit's index of its functions and static variables. */
#include "objgrind/binary/debug_info.h"

const char *entry_string(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attr_integrate(entry, attribute, &value));
}

uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise)
{
    Dwarf_Attribute value;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &value), &number) ? otherwise
                                                                                    : number;
}

bool entry_reference(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target)
{
    Dwarf_Attribute value;
    return dwarf_formref_die(dwarf_attr_integrate(entry, attribute, &value), target);
}

bool entry_is_fortran(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    int language = dwarf_srclang(dwarf_diecu(entry, &unit, NULL, NULL));
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

bool operation_address(Dwarf_Attribute *location, Dwarf_Op *operation, uint64_t *address)
{
    Dwarf_Attribute indexed;
    *address = operation->number;
    if (operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index)
        return dwarf_getlocation_attr(location, operation, &indexed) == 0 &&
               dwarf_formaddr(&indexed, address) == 0;
    return operation->atom == DW_OP_addr;
}

static bool thread_local_key(Dwarf_Attribute *location, Dwarf_Op *operations, uint64_t *key)
{
    if (operations[1].atom != DW_OP_form_tls_address &&
        operations[1].atom != DW_OP_GNU_push_tls_address)
        return false;
    Dwarf_Attribute indexed;
    *key = operations[0].number;
    if (dwarf_getlocation_attr(location, operations, &indexed) == 0)
        dwarf_formudata(&indexed, key);
    *key |= THREAD_LOCAL_KEY;
    return true;
}

bool static_key(Dwarf_Die *entry, uint64_t *key)
{
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(entry, DW_AT_location, &location) ||
        dwarf_whatform(&location) == DW_FORM_sec_offset ||
        dwarf_getlocation(&location, &operations, &count) != 0)
        return false;
    bool adds = count == 2 && operations[1].atom == DW_OP_plus_uconst;
    if ((count != 1 && !adds) || !operation_address(&location, operations, key))
        return count == 2 && thread_local_key(&location, operations, key);
    *key += adds ? operations[1].number : 0;
    return true;
}

static void index_static(struct unit *unit, Dwarf_Die *placed, Dwarf_Die *entry,
                         const Dwarf_Die *function)
{
    uint64_t key;
    if (static_key(placed, &key))
        vector_push(&unit->statics, {key, *entry, *function});
}

static void index_function(struct unit *unit, Dwarf_Die *entry)
{
    size_t known = unit->function_ranges.count;
    add_entry_ranges(&unit->function_ranges, entry, unit->functions.count);
    if (unit->function_ranges.count > known)
        vector_push(&unit->functions, *entry);
}

static void index_children(struct unit *unit, Dwarf_Die *parent, const Dwarf_Die *function)
{
    bool all = unit->indexed == INDEXED_ALL;
    for_each_child (child, parent) {
        switch (dwarf_tag(child)) {
        case DW_TAG_subprogram:
            index_function(unit, child);
            if (all)
                index_children(unit, child, child);
            break;
        case DW_TAG_variable:
            index_static(unit, child, child, function);
            break;
        case DW_TAG_common_block: /* Only its members have addresses */
            for_each_child (member, child)
                index_static(unit, member, child, function);
            break;
        case DW_TAG_namespace:
        case DW_TAG_module:
            index_children(unit, child, function);
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
        case DW_TAG_enumeration_type:
            if (all)
                index_children(unit, child, function);
            break;
        default:
            break;
        }
    }
}

/* Most searches end among a unit's outer entries. Returns false when all are indexed already. */
static bool index_deeper(struct unit *unit)
{
    if (unit->indexed == INDEXED_ALL)
        return false;
    unit->indexed++;
    unit->functions.count = unit->function_ranges.count = unit->statics.count = 0;
    Dwarf_Die split = split_unit(unit);
    index_children(unit, split.addr ? &split : &unit->top, &(Dwarf_Die){0});
    vector_sort(&unit->function_ranges, compare_leading_address);
    vector_sort(&unit->statics, compare_leading_address);
    return true;
}

bool function_entry_at(struct binary *binary, uint64_t address, Dwarf_Die *entry)
{
    struct unit *unit = unit_at(binary, address);
    if (!unit)
        return false;
    const struct address_range *range;
    while (!(range = range_at(&unit->function_ranges, address)))
        if (!index_deeper(unit))
            return false;
    *entry = unit->functions.items[range->index];
    return true;
}

const struct static_entry *unit_static(struct unit *unit, uint64_t key)
{
    do {
        const struct static_entry *found = vector_floor(&unit->statics, key);
        if (found && found->key == key)
            return found;
    } while (index_deeper(unit));
    return NULL;
}
