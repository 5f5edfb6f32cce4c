#include "objgrind/binary/parameters.h"

#include "objgrind/binary/debug_info.h"
#include "objgrind/binary/internal.h"

enum passing {
    AS_NOTHING, /* Void, or in a vector register */
    AS_INTEGER,
    AS_POINTER,
    AS_AGGREGATE, /* In some number of registers */
};

static enum passing passing_of(Dwarf_Die *entry, unsigned *bytes)
{
    Dwarf_Die type;
    if (!entry_reference(entry, DW_AT_type, &type) || dwarf_peel_type(&type, &type) != 0)
        return AS_NOTHING;
    *bytes = entry_number(&type, DW_AT_byte_size, 0);
    switch (dwarf_tag(&type)) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return AS_POINTER;
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type: {
        unsigned encoding = entry_number(&type, DW_AT_encoding, DW_ATE_signed);
        if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float)
            return AS_NOTHING;
        return *bytes && *bytes <= sizeof(uint64_t) ? AS_INTEGER : AS_AGGREGATE;
    }
    default:
        return AS_AGGREGATE;
    }
}

/* Optimised code says where each parameter is. Other code gives a stack slot, and keeps the ABI. */
static bool is_in_register(Dwarf_Die *parameter, uint64_t entry, unsigned position, bool by_abi)
{
    static const uint8_t operations[] = {DW_OP_reg5, DW_OP_reg4, DW_OP_reg1,
                                         DW_OP_reg2, DW_OP_reg8, DW_OP_reg9};
    Dwarf_Attribute location;
    Dwarf_Op *expression;
    size_t length;
    if (!dwarf_attr(parameter, DW_AT_location, &location) ||
        dwarf_getlocation_addr(&location, entry, &expression, &length, 1) != 1 || length != 1)
        return false;
    return expression->atom == DW_OP_fbreg ? by_abi : expression->atom == operations[position];
}

struct binary_parameter binary_parameter_in(struct binary *binary, uint64_t entry,
                                            unsigned position)
{
    Dwarf_Die function;
    /* Fortran passes even integers by reference. */
    if (!function_entry_at(binary, entry, &function) || entry_is_fortran(&function))
        return (struct binary_parameter){0};
    unsigned bytes, used = 0;
    bool can_count = passing_of(&function, &bytes) != AS_AGGREGATE;
    for_each_child (parameter, &function) {
        if (dwarf_tag(parameter) != DW_TAG_formal_parameter)
            continue;
        enum passing passing = passing_of(parameter, &bytes);
        if (passing == AS_INTEGER &&
            is_in_register(parameter, entry, position, can_count && used == position))
            return (struct binary_parameter){entry_string(parameter, DW_AT_name), bytes};
        can_count &= passing != AS_AGGREGATE;
        used += passing != AS_NOTHING;
    }
    return (struct binary_parameter){0};
}
