#include "objgrind/binary/locations.h"

static void add_location(struct frame_variables *locals, struct location location, Dwarf_Die *block)
{
    const struct local_variable *variable = &locals->variables.items[location.variable];
    if (location.high != UINT64_MAX) {
        vector_push(&locals->locations, location);
        /* What a caller passed stays known after the code has dropped it. */
        if (variable->is_parameter && block->addr == locals->function.addr &&
            location.low == locals->entry_address) {
            location.low = 0, location.high = UINT64_MAX, location.is_at_entry = true;
            vector_push(&locals->locations, location);
        }
        return;
    }
    Dwarf_Addr base;
    for (ptrdiff_t next = 0;
         (next = dwarf_ranges(block, next, &base, &location.low, &location.high)) > 0;)
        vector_push(&locals->locations, location);
}

static void add_variable(struct frame_variables *locals, struct local_variable variable,
                         Dwarf_Die *block)
{
    if (!entry_type(&variable.entry, &variable.type) || !entry_string(&variable.entry, DW_AT_name))
        return;
    struct location location = {.variable = vector_push(&locals->variables, variable)};
    if (!dwarf_attr(&variable.entry, DW_AT_location, &location.attribute))
        return;
    Dwarf_Addr base;
    for (ptrdiff_t next = 0;
         (next = dwarf_getlocations(&location.attribute, next, &base, &location.low, &location.high,
                                    &location.operations, &location.count)) > 0;)
        add_location(locals, location, block);
}

static void add_block(struct frame_variables *locals, Dwarf_Die *block, uint32_t level,
                      uint32_t nesting)
{
    for_each_child (child, block) {
        int tag = dwarf_tag(child);
        if (tag == DW_TAG_lexical_block)
            add_block(locals, child, level, nesting + 1);
        else if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
            add_variable(locals,
                         (struct local_variable){.entry = *child,
                                                 .level = level,
                                                 .nesting = nesting,
                                                 .is_parameter = tag == DW_TAG_formal_parameter},
                         block);
    }
}

void frame_variables_begin(struct frame_variables *locals, Dwarf_Die *function)
{
    Dwarf_Attribute base;
    Dwarf_Op *operations;
    size_t count;
    locals->function = *function;
    if (dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &base), &operations, &count) ==
            0 &&
        count == 1)
        locals->frame_base = operations->atom;
}

void frame_variables_add(struct frame_variables *locals, Dwarf_Die *scope, uint32_t level)
{
    add_block(locals, scope, level, 0);
}

void frame_variables_deinit(struct frame_variables *locals)
{
    vector_free(&locals->variables);
    vector_free(&locals->locations);
    vector_free(&locals->near);
}

const location_vector *locations_near(struct frame_variables *locals, uint64_t address)
{
    enum {
        STRETCH_BYTES = 128
    };
    uint64_t end = round_up(address + 1, STRETCH_BYTES);
    if (end == locals->near_end)
        return &locals->near;
    locals->near_end = end;
    locals->near.count = 0;
    vector_for_each (location, &locals->locations)
        if (location->low < end && location->high > end - STRETCH_BYTES)
            vector_push(&locals->near, *location);
    return &locals->near;
}

static struct value register_value(const struct machine *machine, unsigned number)
{
    enum {
        FIRST_VECTOR = 17
    };
    if (number - FIRST_VECTOR < ARRAY_SIZE(machine->vectors))
        return machine->vectors[number - FIRST_VECTOR][0];
    return number < GENERAL_REGISTERS ? machine->registers[number] : (struct value){0};
}

static struct value entry_value(unsigned number)
{
    return (struct value){.symbol =
                              number < GENERAL_REGISTERS ? SYMBOL_ENTRY + number : SYMBOL_NUMBER};
}

/* The call frame address lies above the return address. */
static const struct value call_frame = {SYMBOL_STACK, .offset = 8};

static struct value frame_base(const struct frame_variables *locals, const struct machine *machine)
{
    return locals->frame_base == DW_OP_call_frame_cfa
               ? call_frame
               : register_value(machine, locals->frame_base - DW_OP_reg0);
}

static struct value entry_value_operand(Dwarf_Attribute *location, Dwarf_Op *operation)
{
    Dwarf_Attribute inner;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_getlocation_attr(location, operation, &inner) != 0 ||
        dwarf_getlocation(&inner, &operations, &count) != 0 || count != 1)
        return (struct value){0};
    return entry_value(operations->atom - DW_OP_reg0);
}

/* Pointers need only the top of the stack. False for an operation that needs more. */
static bool apply(const struct frame_variables *locals, const struct location *location,
                  const struct machine *machine, Dwarf_Op *operation, struct piece *piece)
{
    Dwarf_Attribute attribute = location->attribute;
    unsigned atom = operation->atom;
    uint64_t address;
    if (atom >= DW_OP_reg0 && atom <= DW_OP_breg31) {
        unsigned number = (atom - DW_OP_reg0) % 32;
        piece->is_in_memory = atom >= DW_OP_breg0;
        piece->value = value_plus(location->is_at_entry ? entry_value(number)
                                                        : register_value(machine, number),
                                  piece->is_in_memory ? (int64_t)operation->number : 0);
    } else if (atom == DW_OP_fbreg) {
        piece->value = value_plus(frame_base(locals, machine), (int64_t)operation->number);
    } else if (operation_address(&attribute, operation, &address)) {
        piece->value = (struct value){SYMBOL_ABSOLUTE, .offset = (int64_t)address};
    } else if (atom == DW_OP_entry_value || atom == DW_OP_GNU_entry_value) {
        piece->value = entry_value_operand(&attribute, operation);
    } else if (atom == DW_OP_plus_uconst) {
        piece->value = value_plus(piece->value, (int64_t)operation->number);
    } else if (atom == DW_OP_deref) {
        piece->value = machine_peek(machine, piece->value);
    } else if (atom == DW_OP_stack_value) {
        piece->is_in_memory = false;
    } else {
        return false;
    }
    return true;
}

size_t locate(const struct frame_variables *locals, const struct location *location,
              const struct machine *machine, struct piece pieces[MOST_PIECES])
{
    size_t count = 0;
    struct piece piece = {.is_in_memory = true};
    bool is_known = true;
    for (size_t i = 0; i <= location->count && count < MOST_PIECES; i++) {
        Dwarf_Op *operation = i < location->count ? &location->operations[i] : NULL;
        if (operation && operation->atom != DW_OP_piece) {
            is_known &= apply(locals, location, machine, operation, &piece);
            continue;
        }
        piece.bytes = operation ? operation->number : 0;
        if (is_known && piece.value.symbol != SYMBOL_NUMBER)
            pieces[count++] = piece;
        piece = (struct piece){.offset = piece.offset + piece.bytes, .is_in_memory = true};
        is_known = true;
    }
    return count;
}
