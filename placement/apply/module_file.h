/* What the allocator needs from an ELF file in order to walk its frames in a few nanoseconds. */
#pragma once

#include <elfutils/libdw.h>

#include "objgrind/base/vector.h"
#include "placement/runtime/table.h"

/* A zeroed one is closed. */
struct module_file {
    Elf *elf;
    Dwarf_CFI *frames;
};

typedef VECTOR(uint64_t) address_list;

/* False, and closed, unless `path` is a file of that build. It may be NULL. */
bool module_file_open(struct module_file *file, const char *path, const char *build_id);
void module_file_close(struct module_file *file);

struct table_site module_file_site(const struct module_file *file, uint64_t return_address);
/* Every address to which a call in the file's own operator new might return. */
address_list module_file_operator_new(const struct module_file *file);
