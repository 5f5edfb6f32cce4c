/* The program's executable and libraries: where each is loaded, and its functions. */
#pragma once

#include "objgrind/base/range_set.h"
#include "objgrind/engine/objects.h"

/* Module 0 holds the code that is in no file, under its run-time addresses. */
enum {
    NO_FILE_MODULE
};

/* A file. Loading it again, at any address, gives the same module. */
struct module {
    char *path;
    struct binary *binary; /* NULL for NO_FILE_MODULE */
    uint32_t loose_code;   /* The function that stands for code in none, or NO_INDEX */
};

/* One loading of a module. */
struct image {
    uint32_t module;
    uint64_t bias; /* Run-time address less ELF address */
    uint64_t born, died;
};

struct function {
    uint32_t module;
    const struct binary_function *extent; /* NULL for a module's loose code */
};

struct modules {
    const struct trace *archive; /* Where the files are, if not on the disk */
    VECTOR(struct module) all;
    VECTOR(struct image) images;
    struct range_set loaded; /* Values are images */
    VECTOR(struct function) functions;
    struct index_map function_by_extent;
};

void modules_init(struct modules *modules);
void modules_deinit(struct modules *modules);

/*
 * Notes that part of a file has been mapped as code. If that loads an ELF image not yet known,
 * gives true and the image's range. `file_time` is when that file was written, or 0 for any time.
 */
bool modules_load(struct modules *modules, const char *path, int64_t file_time, uint64_t address,
                  uint64_t file_offset, uint64_t clock, struct range *range);
void modules_unload(struct modules *modules, uint64_t start, uint64_t end, uint64_t clock);

struct code_place modules_place(struct modules *modules, uint64_t address);
uint32_t modules_function_at(struct modules *modules, struct code_place place);
/* Lasts as long as the modules. */
const char *modules_function_name(const struct modules *modules, uint32_t index);

/* Neither the system's nor Valgrind's. */
bool module_is_users_own(const struct module *module);

static inline struct binary *modules_binary(const struct modules *modules, uint32_t module)
{
    return modules->all.items[module].binary;
}
