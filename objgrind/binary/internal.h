/* The state of an open binary, and what the files of this folder share of its ELF side. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <sys/stat.h>

#include "objgrind/base/search.h"
#include "objgrind/base/string_table.h"
#include "objgrind/base/text.h"
#include "objgrind/binary/copies.h"

struct elf_file {
    int descriptor;
    Elf *elf;           /* NULL if there is no such file */
    struct stat status; /* When it was opened */
    bool is_installed;  /* By the system's packages */
};

struct function {
    struct binary_function public;
    const char *name; /* These four are found when first needed */
    const struct binary_locals *locals;
    struct loop_map *loops;
    enum {
        RETURN_UNKNOWN,
        RETURNS,
        NEVER_RETURNS
    } ending;
    enum {
        FROM_STUB = -1,
        FROM_SYMBOL,
        FROM_UNWIND_TABLE
    } rank; /* The lowest wins an address */
};

typedef VECTOR(struct binary_symbol) symbol_vector;

/* A slot of the global offset table, and the function whose address the loader puts there. */
struct import {
    uint64_t slot;
    const char *symbol;
};

struct binary {
    struct elf_file file, debug_file;
    binary_copies copies; /* If it was opened from copies, no source is read from the disk */
    const uint8_t *image;
    size_t image_bytes;
    const char *build_id;
    bool has_own_debug_info; /* Not the system's, which is too large to read during a run */
    struct binary_tls tls;
    VECTOR(struct binary_segment) segments;
    VECTOR(struct binary_section) sections;
    VECTOR(struct function) functions; /* Sorted, not overlapping */
    VECTOR(struct import) imports;     /* Sorted */
    symbol_vector data_symbols, tls_symbols;
    const struct binary_function *last_looped;
    VECTOR(struct loop *) loops;
    struct index_map loop_numbers;
    struct debug_info *debug_info;
    struct source_files *source_files;
    struct string_table strings;
    struct arena arena;
};

static inline struct function *function_state(const struct binary_function *function)
{
    return (struct function *)function;
}

static inline bool function_covers(const struct binary_function *function, uint64_t address)
{
    return address - function->address < function->bytes;
}

static inline int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* For sorted arrays whose items begin with their address: the last at or below `address`. */
#define array_floor(items, count, address)                                                         \
    ({                                                                                             \
        uint64_t limit_ = (address);                                                               \
        size_t below_ = partition_point(item_, items, count, *(const uint64_t *)item_ <= limit_);  \
        below_ ? (items) + below_ - 1 : NULL;                                                      \
    })
#define vector_floor(vector, address) array_floor((vector)->items, (vector)->count, address)
int compare_leading_address(const void *left, const void *right);

/* The named section, if it has contents. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
/* The file's contents for `bytes` at `address`, or NULL. */
const uint8_t *binary_bytes_at(const struct binary *binary, uint64_t address, uint64_t bytes);

/* symbols.c */
void read_symbols(struct binary *binary);
/* The one that covers `address`, or NULL. */
const struct binary_symbol *data_symbol_at(const struct binary *binary, uint64_t address);
/* stubs.c */
void read_imports(struct binary *binary);
void add_stubs(struct binary *binary);
const char *import_at(const struct binary *binary, uint64_t slot);
/* unwind.c */
void add_unwound_functions(struct binary *binary);
/* names.c: a symbol as the source has it. */
const char *source_name(struct binary *binary, const char *symbol);
