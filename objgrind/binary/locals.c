/* The large variables in a function's frame. */
#include "objgrind/binary/prologue.h"
#include "objgrind/binary/type_entries.h"

struct frame_reader {
    struct binary *binary;
    struct frame_registers registers;
    struct frame_place base;
    VECTOR(struct binary_local) locals;
};

static struct frame_place operation_place(const struct frame_reader *reader,
                                          const Dwarf_Op *operation)
{
    struct frame_place place = {0};
    if (operation->atom == DW_OP_fbreg)
        place = reader->base;
    else if (operation->atom >= DW_OP_breg0 && operation->atom < DW_OP_breg0 + GENERAL_REGISTERS)
        place = reader->registers.of[operation->atom - DW_OP_breg0];
    place.offset += (int64_t)operation->number;
    return place;
}

static struct frame_place find_base(const struct frame_reader *reader, Dwarf_Die *function)
{
    Dwarf_Attribute base;
    Dwarf_Op *operation;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &base), &operation, &count) != 0)
        return (struct frame_place){0};
    /* LLVM adds a constant to the canonical frame address in frames that it probes. */
    bool adds = count == 3 && operation[1].atom == DW_OP_consts && operation[2].atom == DW_OP_plus;
    if ((count == 1 || adds) && operation->atom == DW_OP_call_frame_cfa)
        return (struct frame_place){.mask = UINT64_MAX,
                                    .offset = sizeof(uint64_t) + (adds ? operation[1].number : 0)};
    if (count == 1 && operation->atom >= DW_OP_reg0 &&
        operation->atom < DW_OP_reg0 + GENERAL_REGISTERS)
        return reader->registers.of[operation->atom - DW_OP_reg0];
    return (struct frame_place){0};
}

static struct frame_place find_place(const struct frame_reader *reader, Dwarf_Die *variable)
{
    Dwarf_Attribute location;
    Dwarf_Addr base, low, high;
    Dwarf_Op *operations;
    size_t count;
    dwarf_image_expand_locations(&reader->binary->debug_info->image);
    if (!dwarf_attr(variable, DW_AT_location, &location))
        return (struct frame_place){0};
    for (ptrdiff_t next = 0;
         (next = dwarf_getlocations(&location, next, &base, &low, &high, &operations, &count)) > 0;)
        if (count == 1 && operation_place(reader, operations).mask)
            return operation_place(reader, operations);
    return (struct frame_place){0};
}

/* Every inlined copy of a variable gives the same symbol. */
static const struct binary_symbol *intern_symbol(struct binary *binary,
                                                 struct binary_variable variable, uint64_t bytes)
{
    variable.name = string_table_intern(&binary->strings, variable.name);
    uint64_t key = hash_mix(hash_mix(0, (uintptr_t)variable.name), (uintptr_t)variable.source.file);
    key = hash_mix(hash_mix(key, variable.source.line), bytes);
    struct debug_info *info = binary->debug_info;
    uint32_t index = index_map_intern(&info->local_numbers, key, info->locals.count);
    if (index == info->locals.count) {
        struct binary_symbol *symbol = arena_alloc(&binary->arena, sizeof(*symbol));
        *symbol = described_symbol(binary, variable, 0, bytes);
        vector_push(&info->locals, symbol);
    }
    return info->locals.items[index];
}

static void add_local(struct frame_reader *reader, Dwarf_Die *entry, Dwarf_Die *function)
{
    Dwarf_Die type;
    Dwarf_Word bytes;
    if (!entry_string(entry, DW_AT_name) || !entry_type(entry, &type) ||
        dwarf_aggregate_size(&type, &bytes) != 0 || bytes < LARGE_LOCAL_BYTES)
        return;
    struct frame_place place = find_place(reader, entry);
    if (!place.mask)
        return;
    struct binary_variable variable = entry_variable(reader->binary, entry);
    variable.function = entry_function_name(reader->binary, function);
    vector_push(&reader->locals, {intern_symbol(reader->binary, variable, bytes), place});
}

static void add_locals(struct frame_reader *reader, Dwarf_Die *scope, Dwarf_Die *function)
{
    for_each_child (child, scope) {
        int tag = dwarf_tag(child);
        if (tag == DW_TAG_variable)
            add_local(reader, child, function);
        else if (tag == DW_TAG_lexical_block)
            add_locals(reader, child, function);
        else if (tag == DW_TAG_inlined_subroutine)
            add_locals(reader, child, child);
    }
}

static int compare_locals(const void *left, const void *right)
{
    const struct binary_local *a = left, *b = right;
    return compare_values(a->place.mask, b->place.mask)
               ?: compare_values(a->place.offset, b->place.offset)
               ?: compare_values(b->symbol->bytes, a->symbol->bytes);
}

static bool has_name(const char *names, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at += length)
        if ((at == names || at[-1] == '|') && (at[length] == '|' || !at[length]))
            return true;
    return false;
}

/* Variables whose scopes never meet may share their memory, which is then one object: "a|b". */
static void join_overlapping(struct frame_reader *reader)
{
    vector_sort(&reader->locals, compare_locals);
    size_t kept = 0;
    vector_for_each (local, &reader->locals) {
        struct binary_local *last = kept ? &reader->locals.items[kept - 1] : NULL;
        uint64_t distance = last ? local->place.offset - last->place.offset : 0;
        if (!last || last->place.mask != local->place.mask || distance >= last->symbol->bytes) {
            reader->locals.items[kept++] = *local;
            continue;
        }
        struct binary_variable both = *last->symbol->variable;
        if (!has_name(both.name, local->symbol->symbol))
            both.name =
                arena_format(&reader->binary->arena, "%s|%s", both.name, local->symbol->symbol);
        last->symbol = intern_symbol(reader->binary, both,
                                     max(last->symbol->bytes, distance + local->symbol->bytes));
    }
    reader->locals.count = kept;
}

static const struct binary_locals *read_locals(struct binary *binary,
                                               const struct binary_function *function)
{
    static const struct binary_locals none = {0};
    struct frame_reader reader = {.binary = binary};
    Dwarf_Die entry;
    if (!follow_large_prologue(binary, function, &reader.registers) ||
        !function_entry_at(binary, function->address, &entry))
        return &none;
    reader.base = find_base(&reader, &entry);
    add_locals(&reader, &entry, &entry);
    join_overlapping(&reader);
    struct binary_locals *locals = arena_alloc(
        &binary->arena, sizeof(*locals) + reader.locals.count * sizeof(*reader.locals.items));
    vector_for_each (local, &reader.locals)
        locals->items[locals->count++] = *local;
    vector_free(&reader.locals);
    return locals;
}

const struct binary_locals *binary_large_locals(struct binary *binary,
                                                const struct binary_function *function)
{
    if (!binary->has_own_debug_info || function->is_stub)
        return NULL;
    struct function *state = function_state(function);
    if (!state->locals)
        state->locals = read_locals(binary, function);
    return state->locals->count ? state->locals : NULL;
}
