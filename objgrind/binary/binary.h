/*
 * What an ELF file and its debug information say of its code and data.
 *
 * Addresses are those in the file. Strings and results live as long as the binary. Debug
 * information is read when first needed, a unit at a time. One thread uses a binary at a time.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "objgrind/base/error.h"

struct binary;

/* Reads headers and symbols only. The file may then be deleted or replaced. */
MUST_CHECK struct error *binary_open(const char *path, struct binary **binary);
void binary_close(struct binary *binary);

/* Hexadecimal, or NULL. */
const char *binary_build_id(const struct binary *binary);
bool binary_has_debug_info(struct binary *binary);
/* When the file was last written before it was opened, in nanoseconds. */
int64_t binary_file_time(const struct binary *binary);

/* A PT_LOAD header. */
struct binary_segment {
    uint64_t address, memory_bytes;
    uint64_t file_offset, file_bytes;
    bool executable;
};

size_t binary_segments(const struct binary *binary, const struct binary_segment **segments);

/* The PT_TLS header, whose `bytes` are 0 if there is none. */
struct binary_tls {
    uint64_t address, bytes, alignment;
};

const struct binary_tls *binary_tls(const struct binary *binary);

/* An allocated section. */
struct binary_section {
    const char *name;
    uint64_t address, bytes;
};

size_t binary_sections(const struct binary *binary, const struct binary_section **sections);

/* A place in the source. NULL and 0 are unknown. */
struct binary_position {
    const char *file; /* With its folder */
    uint32_t line;
};

/* Code with one entry, known from a symbol, from unwind tables or as a PLT stub. */
struct binary_function {
    uint64_t address, bytes;
    const char *symbol; /* The alias that a user would know, or NULL */
    bool is_stub;       /* A PLT entry; `symbol` is what it leads to */
    bool is_fragment;   /* A .cold part, which is jumped to and not called */
};

/* The function that covers `address`, or NULL. Quick: it reads no debug information. */
const struct binary_function *binary_function_at(struct binary *binary, uint64_t address);
/* Demangled, without clone suffixes or parameters: "Mesh::update", "puts@plt", "0x1a2b0". */
const char *binary_function_name(struct binary *binary, const struct binary_function *function);
struct binary_position binary_function_source(struct binary *binary,
                                              const struct binary_function *function);

/* The line table's answer. */
struct binary_position binary_line_at(struct binary *binary, uint64_t address);

/* A loop of the source. All its copies in functions of one name give the same pointer. */
struct binary_loop {
    const struct binary_loop *parent;
    const char *owner; /* The function in whose source it stands, which may be inlined */
    uint64_t address;  /* Of its first instruction */
    struct binary_position source;
};

/* The innermost loop around an instruction, or NULL. */
const struct binary_loop *binary_loop_at(struct binary *binary, uint64_t address);

/* A data symbol with a size. They come sorted and do not overlap. */
struct binary_symbol {
    const char *symbol;
    uint64_t address, bytes; /* A thread-local one's address is its offset in the TLS block */
    const struct binary_variable *variable; /* Set for those that only debug information has */
};

/* Quick: these read no debug information. */
size_t binary_data_symbols(struct binary *binary, const struct binary_symbol **symbols);
size_t binary_tls_symbols(struct binary *binary, const struct binary_symbol **symbols);

/* The members of a Fortran COMMON block, sorted; none for any other symbol. */
size_t binary_common_members(struct binary *binary, const struct binary_symbol *symbol,
                             const struct binary_symbol **members);

/* A variable as the source has it. Only `name` is always known. */
struct binary_variable {
    const char *name; /* "u", "grid::stat", "solve::cache" */
    const char *type; /* "double[512][512]" */
    struct binary_position source;
    const char *function;             /* That it is local to */
    const struct binary_type *layout; /* See type.h */
};

struct binary_variable binary_symbol_variable(struct binary *binary,
                                              const struct binary_symbol *symbol);

/* An address in a frame, which may have been realigned. */
struct frame_place {
    int64_t bias;
    uint64_t mask;
    int64_t offset;
};

static inline uint64_t frame_address(struct frame_place place, uint64_t return_slot)
{
    return ((return_slot + place.bias) & place.mask) + place.offset;
}

enum {
    LARGE_LOCAL_BYTES = 4096
};

struct binary_locals {
    size_t count;
    struct binary_local {
        const struct binary_symbol *symbol;
        struct frame_place place;
    } items[];
};

/*
 * The variables of a fixed size from LARGE_LOCAL_BYTES up in a function's frame, or NULL. Quick
 * for a function whose frame is smaller, and for the system's libraries, which give none.
 */
const struct binary_locals *binary_large_locals(struct binary *binary,
                                                const struct binary_function *function);
