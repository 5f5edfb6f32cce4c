/* The ELF file of a plan's module, for what neither a profile nor a plan holds. */
#pragma once

#include <gelf.h>

#include "objgrind/base/error.h"

/* Fails unless `path` is of that build, or `build_id` is NULL. No descriptor stays open. */
MUST_CHECK struct error *module_file_open(const char *path, const char *build_id, Elf **elf);
/* Safe on NULL, which it leaves. */
void module_file_close(Elf **elf);
