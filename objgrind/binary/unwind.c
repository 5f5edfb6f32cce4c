/* Functions that have no symbol, found in .eh_frame. */
#include <dwarf.h>

#include "objgrind/binary/internal.h"

/* All that compilers for x86-64 emit outside the large code model. */
#define USUAL_ENCODING (DW_EH_PE_pcrel | DW_EH_PE_sdata4)

static bool has_usual_encoding(const Dwarf_CIE *cie)
{
    /* 'R' is the last letter that has data. */
    return cie->augmentation[0] == 'z' && strchr(cie->augmentation, 'R') &&
           cie->augmentation_data_size > 0 &&
           cie->augmentation_data[cie->augmentation_data_size - 1] == USUAL_ENCODING;
}

/* A cold part begins with its function's frame already built. */
static bool begins_inside_frame(const uint8_t *augmentation, const uint8_t *end)
{
    const uint8_t *first = augmentation + 1 + *augmentation;
    return first < end && (*first == DW_CFA_def_cfa_offset || *first == DW_CFA_def_cfa);
}

static void add_described(struct binary *binary, size_t named, const Dwarf_FDE *fde, uint64_t place)
{
    struct {
        int32_t distance;
        uint32_t bytes;
    } extent;
    if (fde->end - fde->start <= (ptrdiff_t)sizeof(extent))
        return;
    memcpy(&extent, fde->start, sizeof(extent));
    uint64_t address = place + extent.distance;
    const struct function *known = array_floor(binary->functions.items, named, address);
    if (extent.bytes == 0 || (known && function_covers(&known->public, address)))
        return;
    bool is_fragment = begins_inside_frame(fde->start + sizeof(extent), fde->end);
    vector_push(&binary->functions, {.public = {address, extent.bytes, .is_fragment = is_fragment},
                                     .rank = FROM_UNWIND_TABLE});
}

void add_unwound_functions(struct binary *binary)
{
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_section_named(binary->file.elf, ".eh_frame", &header), NULL);
    if (!data)
        return;
    size_t named = binary->functions.count;
    CLEANUP(index_map_deinit) struct index_map usual = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next;
         dwarf_next_cfi(binary->image, data, true, offset, &next, &entry) == 0; offset = next) {
        if (dwarf_cfi_cie_p(&entry))
            index_map_put(&usual, offset, has_usual_encoding(&entry.cie));
        else if (index_map_get(&usual, entry.fde.CIE_pointer) == true)
            add_described(binary, named, &entry.fde,
                          header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf));
    }
}
