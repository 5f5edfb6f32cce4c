/* Finds a program's own operator new, which the allocator has to see through. */
#pragma once

#include <libelf.h>

#include "objgrind/base/vector.h"
#include "placement/runtime/table.h"

/* A zeroed one is closed. */
struct module_file {
    Elf *elf;
};

typedef VECTOR(uint64_t) address_list;

/* False, and closed, unless `path` is a file of that build. It may be NULL. */
bool module_file_open(struct module_file *file, const char *path, const char *build_id);
void module_file_close(struct module_file *file);

/* Every address to which a call in the file's own operator new might return. */
address_list module_file_operator_new(const struct module_file *file);
