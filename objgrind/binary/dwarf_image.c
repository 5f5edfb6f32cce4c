#include "objgrind/binary/dwarf_image.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2,
    /* A header that claims more than deflate can reach is damaged. */
    LARGEST_RATIO = 1032,
    ALIGNMENT = 16,
    PAGE_BYTES = 4096,
};

#define LOCATION_LISTS ".debug_loclists"

/* Sections that are never read, such as .debug_macro, are left out. */
static const char *const wanted[] = {
    ".debug_info",  ".debug_abbrev", ".debug_aranges",     ".debug_line",   ".debug_line_str",
    ".debug_str",   ".debug_addr",   ".debug_str_offsets", ".debug_ranges", ".debug_rnglists",
    ".debug_types", ".debug_loc",    ".gnu_debugaltlink",  LOCATION_LISTS,
};

struct stored_section {
    const uint8_t *contents;
    size_t stored_bytes, bytes;
    uint32_t compression; /* 0 for none */
};

static struct stored_section find_stored(Elf *elf, const char *name)
{
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_section_named(elf, name, &header), NULL);
    if (!data)
        return (struct stored_section){0};
    if (!(header.sh_flags & SHF_COMPRESSED))
        return (struct stored_section){data->d_buf, data->d_size, data->d_size, 0};
    Elf64_Chdr prefix;
    if (data->d_size < sizeof(prefix))
        return (struct stored_section){0};
    memcpy(&prefix, data->d_buf, sizeof(prefix));
    return (struct stored_section){
        (const uint8_t *)data->d_buf + sizeof(prefix), data->d_size - sizeof(prefix),
        min(prefix.ch_size, data->d_size * LARGEST_RATIO), prefix.ch_type};
}

/* A damaged section reads as zeros, which is to say empty. */
static void expand(const struct stored_section *section, uint8_t *out)
{
    /* One call maps the pages far more cheaply than a fault for each. */
    madvise(out - (uintptr_t)out % PAGE_BYTES, section->bytes, MADV_POPULATE_WRITE);
    bool whole = true;
    if (section->compression == COMPRESSED_WITH_ZSTD) {
        whole = ZSTD_decompress(out, section->bytes, section->contents, section->stored_bytes) ==
                section->bytes;
    } else if (section->compression) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        whole = inflater &&
                libdeflate_zlib_decompress(inflater, section->contents, section->stored_bytes, out,
                                           section->bytes, NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    } else {
        memcpy(out, section->contents, section->bytes);
    }
    if (!whole)
        memset(out, 0, section->bytes);
}

struct image_head {
    Elf64_Ehdr file;
    Elf64_Shdr sections[2 + ARRAY_SIZE(wanted)]; /* The null section and the names come first */
    char names[32 * ARRAY_SIZE(wanted)];
};

static void fill_image(struct dwarf_image *image, const struct stored_section *stored)
{
    struct image_head *head = (struct image_head *)image->memory;
    head->file = *elf64_getehdr(image->original);
    head->file.e_phoff = head->file.e_phnum = 0;
    head->file.e_shoff = offsetof(struct image_head, sections);
    head->file.e_shstrndx = 1;
    head->file.e_shnum = 2;
    head->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                     .sh_offset = offsetof(struct image_head, names),
                                     .sh_size = sizeof(head->names)};
    char *name = head->names + 1;
    size_t offset = round_up(sizeof(*head), ALIGNMENT);
    for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
        if (stored[i].bytes == 0)
            continue;
        head->sections[head->file.e_shnum++] = (Elf64_Shdr){.sh_name = name - head->names,
                                                            .sh_type = SHT_PROGBITS,
                                                            .sh_offset = offset,
                                                            .sh_size = stored[i].bytes,
                                                            .sh_addralign = 1};
        name = stpcpy(name, wanted[i]) + 1;
        if (strcmp(wanted[i], LOCATION_LISTS) == 0)
            image->pending_offset = offset;
        else
            expand(&stored[i], image->memory + offset);
        offset += round_up(stored[i].bytes, ALIGNMENT);
    }
}

Elf *dwarf_image_init(struct dwarf_image *image, Elf *original)
{
    *image = (struct dwarf_image){.original = original,
                                  .bytes = round_up(sizeof(struct image_head), ALIGNMENT)};
    struct stored_section stored[ARRAY_SIZE(wanted)];
    bool any_compressed = false;
    for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
        stored[i] = find_stored(original, wanted[i]);
        any_compressed |= stored[i].compression != 0;
        image->bytes += round_up(stored[i].bytes, ALIGNMENT);
    }
    if (!any_compressed)
        return original;
    image->memory = sparse_alloc(image->bytes);
    madvise(image->memory, image->bytes, MADV_HUGEPAGE);
    fill_image(image, stored);
    return image->elf = elf_memory((char *)image->memory, image->bytes);
}

void dwarf_image_expand_locations(struct dwarf_image *image)
{
    if (!image->pending_offset)
        return;
    struct stored_section section = find_stored(image->original, LOCATION_LISTS);
    expand(&section, image->memory + image->pending_offset);
    image->pending_offset = 0;
}

void dwarf_image_deinit(struct dwarf_image *image)
{
    elf_end(image->elf);
    if (image->memory)
        sparse_free(image->memory, image->bytes);
}
