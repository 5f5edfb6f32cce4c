/*
 * An ELF image in memory that holds a file's compressed debug sections, expanded.
 *
 * libdw would expand all of them at once with zlib, and cannot read zstd.
 */
#pragma once

#include "objgrind/binary/internal.h"

struct dwarf_image {
    Elf *original, *elf;
    uint8_t *memory;
    size_t bytes;
    size_t pending_offset; /* Where the location lists belong, until they are expanded */
};

/* The ELF to hand to libdw: `original` itself if nothing in it is compressed. */
Elf *dwarf_image_init(struct dwarf_image *image, Elf *original);
/* Location lists read as empty until this is called. */
void dwarf_image_expand_locations(struct dwarf_image *image);
void dwarf_image_deinit(struct dwarf_image *image);
