/* Types as DWARF has them, and their translation into the model of type.h. */
#pragma once

#include "objgrind/binary/debug_info.h"
#include "objgrind/binary/type.h"

/* The type of a variable, member or function, or a pointer's target. False for void. */
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);
/* The same, without typedefs and qualifiers. */
bool entry_bare_type(Dwarf_Die *entry, Dwarf_Die *type);
bool is_pointer_tag(int tag);
bool is_record_tag(int tag);
/* Whether an entry is a member or base class that has a fixed place in its record. */
bool member_offset(Dwarf_Die *member, uint64_t *offset);
const struct binary_type *type_of(struct binary *binary, Dwarf_Die *entry);
