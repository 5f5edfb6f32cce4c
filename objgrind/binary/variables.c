/*
 * Static variables as the source has them.
 *
 * DWARF has no index of data. But a variable's address stands in its unit's bytes, or in its part
 * of .debug_addr, so one quick pass over those yields hints of which units are worth reading.
 */
#include "objgrind/binary/type_entries.h"

static Elf_Data *debug_section(struct debug_info *info, const char *name)
{
    GElf_Shdr header;
    return elf_getdata(elf_section_named(dwarf_getelf(info->dwarf), name, &header), NULL);
}

/* Finds the expressions that have this length and begin with this operation on eight bytes. */
static void hint_expressions(struct debug_info *info, uint8_t length, uint8_t operation,
                             uint64_t flag)
{
    Elf_Data *data = debug_section(info, ".debug_info");
    if (!data || data->d_size <= length)
        return;
    const uint8_t *start = data->d_buf, *end = start + data->d_size - length;
    for (const uint8_t *at = start; (at = memchr(at, length, end - at)); at++) {
        uint64_t address;
        memcpy(&address, at + 2, sizeof(address));
        if (at[1] == operation && address >> 40 == 0)
            vector_push(&info->static_hints,
                        {address | flag, 0, unit_index_at_offset(info, at - start)});
    }
}

static bool is_data_address(const struct binary *binary, uint64_t address)
{
    const struct binary_symbol *symbol = data_symbol_at(binary, address);
    return symbol && symbol->address == address;
}

static void hint_address_tables(struct binary *binary, struct debug_info *info)
{
    Elf_Data *data = debug_section(info, ".debug_addr");
    if (!data)
        return;
    AUTO_FREE range_vector tables = {0};
    vector_for_each (unit, &info->units) {
        uint64_t base = entry_number(&unit->top, DW_AT_addr_base,
                                     entry_number(&unit->top, DW_AT_GNU_addr_base, UINT64_MAX));
        vector_push(&tables, {base, UINT64_MAX, unit - info->units.items});
    }
    vector_sort(&tables, compare_leading_address);
    for (uint64_t offset = 0, address; offset + sizeof(address) <= data->d_size;
         offset += sizeof(address)) {
        memcpy(&address, (const char *)data->d_buf + offset, sizeof(address));
        const struct address_range *table = range_at(&tables, offset);
        if (table && is_data_address(binary, address))
            vector_push(&info->static_hints, {address, 0, table->index});
        if (table &&
            (address < binary->tls.bytes || address - binary->tls.address < binary->tls.bytes))
            vector_push(&info->static_hints, {address | THREAD_LOCAL_KEY, 0, table->index});
    }
}

static const struct static_entry *find_static(struct binary *binary, uint64_t key)
{
    struct debug_info *info = debug_info_of(binary);
    if (info->units.count && !info->has_static_hints) {
        hint_expressions(info, 9, DW_OP_addr, 0);
        if (binary->tls_symbols.count)
            hint_expressions(info, 10, DW_OP_const8u, THREAD_LOCAL_KEY);
        hint_address_tables(binary, info);
        vector_sort(&info->static_hints, compare_leading_address);
        info->has_static_hints = true;
    }
    const struct address_range *hints = info->static_hints.items,
                               *last = vector_floor(&info->static_hints, key);
    for (size_t i = last ? last - hints + 1 : 0; i-- > 0 && hints[i].low == key;) {
        const struct static_entry *found = unit_static(&info->units.items[hints[i].index], key);
        if (found)
            return found;
    }
    return NULL;
}

static uint64_t symbol_key(const struct binary *binary, const struct binary_symbol *symbol)
{
    bool is_thread_local = (uintptr_t)symbol - (uintptr_t)binary->tls_symbols.items <
                           binary->tls_symbols.count * sizeof(*symbol);
    return symbol->address | (is_thread_local ? THREAD_LOCAL_KEY : 0);
}

static const char *static_name(struct binary *binary, const struct binary_symbol *symbol,
                               struct static_entry *found)
{
    const char *name = entry_string(&found->entry, DW_AT_name),
               *demangled = source_name(binary, symbol->symbol);
    if (!name)
        return demangled;
    if (dwarf_tag(&found->entry) == DW_TAG_common_block)
        return arena_format(&binary->arena, "/%s/", strcmp(name, "__BLNK__") == 0 ? "" : name);
    const char *function =
        found->function.addr ? entry_function_name(binary, &found->function) : NULL;
    return function ? arena_format(&binary->arena, "%s::%s", function, name) : demangled;
}

struct binary_variable entry_variable(struct binary *binary, Dwarf_Die *entry)
{
    struct binary_variable variable = {.name = entry_string(entry, DW_AT_name),
                                       .source = entry_position(binary, entry)};
    Dwarf_Die type;
    if (entry_type(entry, &type)) {
        variable.layout = type_of(binary, &type);
        variable.type = variable.layout->name;
    }
    return variable;
}

struct binary_variable binary_symbol_variable(struct binary *binary,
                                              const struct binary_symbol *symbol)
{
    if (symbol->variable)
        return *symbol->variable;
    uint64_t key = symbol_key(binary, symbol);
    const struct static_entry *indexed = find_static(binary, key);
    /* In split DWARF, gcc gives a thread-local variable's address in place of its offset. */
    if (!indexed && key & THREAD_LOCAL_KEY)
        indexed = find_static(binary, key + binary->tls.address);
    if (!indexed)
        return (struct binary_variable){.name = source_name(binary, symbol->symbol)};
    struct static_entry found = *indexed;
    struct binary_variable variable = entry_variable(binary, &found.entry);
    variable.name = static_name(binary, symbol, &found);
    return variable;
}

struct binary_symbol described_symbol(struct binary *binary, struct binary_variable variable,
                                      uint64_t address, uint64_t bytes)
{
    struct binary_variable *kept = arena_alloc(&binary->arena, sizeof(*kept));
    *kept = variable;
    return (struct binary_symbol){variable.name, address, bytes, kept};
}

static int compare_symbols(const void *left, const void *right)
{
    const struct binary_symbol *a = left, *b = right;
    return compare_values(a->address, b->address) ?: compare_values(b->bytes, a->bytes);
}

static symbol_vector read_members(struct binary *binary, Dwarf_Die *block)
{
    AUTO_VECTOR(struct binary_symbol, all);
    for_each_child (child, block) {
        uint64_t address;
        struct binary_variable member = entry_variable(binary, child);
        if (member.name && member.layout && member.layout->bytes && static_key(child, &address))
            vector_push(&all, described_symbol(binary, member, address, member.layout->bytes));
    }
    vector_sort(&all, compare_symbols);
    /* EQUIVALENCE gives the same memory further names. */
    symbol_vector members = {0};
    vector_for_each (member, &all)
        if (!members.count ||
            member->address - vector_last(&members)->address >= vector_last(&members)->bytes)
            vector_push(&members, *member);
    return members;
}

size_t binary_common_members(struct binary *binary, const struct binary_symbol *symbol,
                             const struct binary_symbol **members)
{
    /* Fortran ends a block's symbol with an underscore, and C++ mangling may happen to. */
    if (!binary->has_own_debug_info || symbol->symbol[strlen(symbol->symbol) - 1] != '_' ||
        starts_with(symbol->symbol, "_Z"))
        return 0;
    struct debug_info *info = debug_info_of(binary);
    uint32_t index = index_map_intern(&info->common_numbers, symbol->address, info->commons.count);
    if (index == info->commons.count) {
        const struct static_entry *found = find_static(binary, symbol->address);
        Dwarf_Die block = found ? found->entry : (Dwarf_Die){0};
        bool is_common = found && dwarf_tag(&block) == DW_TAG_common_block;
        vector_push(&info->commons, is_common ? read_members(binary, &block) : (symbol_vector){0});
    }
    *members = info->commons.items[index].items;
    return info->commons.items[index].count;
}

bool symbol_entry(struct binary *binary, const struct binary_symbol *symbol, Dwarf_Die *entry)
{
    const struct static_entry *found = find_static(binary, symbol_key(binary, symbol));
    if (found)
        *entry = found->entry;
    return found;
}
