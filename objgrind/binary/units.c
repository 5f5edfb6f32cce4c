/* Opens the debug information, and finds the unit for an address. */
#include "objgrind/binary/debug_info.h"

const struct address_range *range_at(const range_vector *ranges, uint64_t address)
{
    const struct address_range *range = vector_floor(ranges, address);
    return range && address < range->high ? range : NULL;
}

static void add_range(range_vector *ranges, uint64_t low, uint64_t high, uint32_t index)
{
    /* Linkers move the code that they discard to 0 or 1. */
    if (low > 1 && low < high)
        vector_push(ranges, {low, high, index});
}

void add_entry_ranges(range_vector *ranges, Dwarf_Die *entry, uint32_t index)
{
    Dwarf_Addr base, low, high;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &low, &high)) > 0;)
        add_range(ranges, low, high, index);
}

uint32_t unit_index_at_offset(struct debug_info *info, Dwarf_Off offset)
{
    size_t begun = partition_point(unit, info->units.items, info->units.count,
                                   dwarf_dieoffset(&unit->top) <= offset);
    return max(begun, 1) - 1;
}

static void read_units(struct debug_info *info)
{
    Dwarf_Off next;
    size_t header_bytes;
    Dwarf_Die top;
    for (Dwarf_Off offset = 0;
         dwarf_nextcu(info->dwarf, offset, &next, &header_bytes, NULL, NULL, NULL) == 0;
         offset = next)
        if (dwarf_offdie(info->dwarf, offset + header_bytes, &top))
            vector_push(&info->units, {.top = top});
}

/* .debug_aranges spares reading each unit, but clang does not write it. */
static void read_unit_ranges(struct debug_info *info)
{
    AUTO_FREE bool *listed = xcalloc(info->units.count, sizeof(*listed));
    Dwarf_Aranges *table;
    size_t count;
    if (dwarf_getaranges(info->dwarf, &table, &count) != 0)
        count = 0;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr low;
        Dwarf_Word bytes;
        Dwarf_Off offset;
        dwarf_getarangeinfo(dwarf_onearange(table, i), &low, &bytes, &offset);
        uint32_t index = unit_index_at_offset(info, offset);
        listed[index] = true;
        add_range(&info->unit_ranges, low, low + bytes, index);
    }
    for (size_t i = 0; i < info->units.count; i++)
        if (!listed[i])
            add_entry_ranges(&info->unit_ranges, &info->units.items[i].top, i);
    vector_sort(&info->unit_ranges, compare_leading_address);
}

static Elf *elf_with_debug_info(const struct binary *binary)
{
    Elf *elf = binary->debug_file.elf ? binary->debug_file.elf : binary->file.elf;
    GElf_Shdr header;
    return elf_section_named(elf, ".debug_info", &header) ||
                   elf_section_named(elf, ".zdebug_info", &header)
               ? elf
               : NULL;
}

bool binary_has_debug_info(struct binary *binary)
{
    return elf_with_debug_info(binary);
}

struct debug_info *debug_info_of(struct binary *binary)
{
    if (likely(binary->debug_info))
        return binary->debug_info;
    struct debug_info *info = binary->debug_info = xcalloc(1, sizeof(*info));
    Elf *elf = elf_with_debug_info(binary);
    if (elf && (elf = dwarf_image_init(&info->image, elf)))
        info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (info->dwarf)
        read_units(info);
    if (info->units.count)
        read_unit_ranges(info);
    return info;
}

struct unit *unit_at(struct binary *binary, uint64_t address)
{
    struct debug_info *info = debug_info_of(binary);
    const struct address_range *range = range_at(&info->unit_ranges, address);
    return range ? &info->units.items[range->index] : NULL;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    vector_for_each (unit, &info->units) {
        vector_free(&unit->functions);
        vector_free(&unit->function_ranges);
        vector_free(&unit->statics);
    }
    vector_for_each (members, &info->commons)
        vector_free(members);
    vector_free(&info->commons);
    vector_free(&info->locals);
    index_map_deinit(&info->common_numbers);
    index_map_deinit(&info->local_numbers);
    vector_free(&info->units);
    vector_free(&info->unit_ranges);
    vector_free(&info->static_hints);
    vector_free(&info->types);
    index_map_deinit(&info->paths);
    index_map_deinit(&info->type_numbers);
    scope_map_deinit(&info->scope_map);
    dwarf_end(info->dwarf);
    dwarf_image_deinit(&info->image);
    free(info);
}
