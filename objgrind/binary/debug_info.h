/* DWARF, read a unit at a time: units, their functions and variables, lines and inline scopes. */
#pragma once

#include <dwarf.h>

#include "objgrind/binary/dwarf_image.h"

/* Addresses that belong to item `index` of some table. */
struct address_range {
    uint64_t low, high;
    uint32_t index;
};

typedef VECTOR(struct address_range) range_vector;

/* A variable with a fixed address, or a Fortran COMMON block. */
struct static_entry {
    uint64_t key; /* The address; for a thread-local one, the offset plus THREAD_LOCAL_KEY */
    Dwarf_Die entry;
    Dwarf_Die function; /* That it is local to; `addr` is NULL if none */
};

#define THREAD_LOCAL_KEY (1ULL << 63)

struct unit {
    Dwarf_Die top; /* With split DWARF, the skeleton */
    enum {
        INDEXED_NOTHING,
        INDEXED_OUTER,
        INDEXED_ALL
    } indexed;
    VECTOR(Dwarf_Die) functions;
    range_vector function_ranges;
    VECTOR(struct static_entry) statics;
};

/* A function, or one inlined call within it. */
struct scope {
    Dwarf_Die entry;
    const struct scope *parent;
    struct binary_position call;  /* In the parent */
    struct binary_position start; /* Of the function's text */
    bool is_system;
    uint32_t depth;
    uint64_t path; /* A hash of the calls that lead here, equal for copies of one call */
};

struct scope_map {
    const void *function; /* The `addr` of the entry that it describes */
    VECTOR(const struct scope *) scopes;
    range_vector ranges; /* Not overlapping; each has its innermost scope */
    struct arena arena;
};

/* The row of a line table that was last looked up. */
struct line_cursor {
    uint64_t low, high; /* Addresses that are known to be the row's */
    uint64_t limit;     /* Where the unit's range ends */
    struct binary_position position;
    struct unit *unit;
    Dwarf_Lines *rows;
    size_t index;
};

struct debug_info {
    Dwarf *dwarf; /* NULL if there is none */
    struct dwarf_image image;
    VECTOR(struct unit) units; /* In the order of the file */
    range_vector unit_ranges;
    range_vector static_hints; /* See variables.c */
    bool has_static_hints;
    struct index_map paths; /* From libdw's string to the number of ours */
    struct line_cursor line_cursor;
    struct scope_map scope_map;    /* Of the function last asked about */
    struct index_map type_numbers; /* From an entry's `addr` */
    VECTOR(struct binary_type *) types;
    struct index_map local_numbers;
    VECTOR(const struct binary_symbol *) locals;
    struct index_map common_numbers; /* From a block's address */
    VECTOR(symbol_vector) commons;
};

/* units.c */
struct debug_info *debug_info_of(struct binary *binary);
void debug_info_free(struct debug_info *info);
const struct address_range *range_at(const range_vector *ranges, uint64_t address);
void add_entry_ranges(range_vector *ranges, Dwarf_Die *entry, uint32_t index);
struct unit *unit_at(struct binary *binary, uint64_t address);
/* The index of the unit that holds this byte of .debug_info. */
uint32_t unit_index_at_offset(struct debug_info *info, Dwarf_Off offset);

/* split_copies.c */
/* The entry in the unit's .dwo file; its `addr` is NULL if there is none. */
Dwarf_Die split_unit(struct unit *unit);
void list_split_copies(struct binary *binary, binary_copies *copies);
/*
 * libdw looks for split units only on the disk, beside the file with their skeletons. This puts
 * them there, with that file, and gives its path; NULL if there are none. The other takes the path,
 * makes libdw open them all, and removes them.
 */
char *spread_split_copies(const binary_copies *copies, const struct binary_copy *skeletons);
void gather_split_copies(struct binary *binary, char *path);

/* entries.c */
#define for_each_child(child, parent)                                                              \
    for (Dwarf_Die child##_entry,                                                                  \
         *(child) = dwarf_child(parent, &child##_entry) ? NULL : &child##_entry;                   \
         (child); (child) = dwarf_siblingof(child, child) ? NULL : (child))

/* These three follow abstract origins and specifications. */
const char *entry_string(Dwarf_Die *entry, unsigned attribute);
uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise);
bool entry_reference(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target);
bool entry_is_fortran(Dwarf_Die *entry);
/* The number that DW_OP_addr or DW_OP_addrx pushes. */
bool operation_address(Dwarf_Attribute *location, Dwarf_Op *operation, uint64_t *address);
/* The key of a variable that has a fixed place. */
bool static_key(Dwarf_Die *entry, uint64_t *key);
bool function_entry_at(struct binary *binary, uint64_t address, Dwarf_Die *entry);
const struct static_entry *unit_static(struct unit *unit, uint64_t key);

/* lines.c. Equal paths are equal pointers. */
struct binary_position entry_position(struct binary *binary, Dwarf_Die *entry);
struct binary_position entry_call_position(struct binary *binary, Dwarf_Die *entry);
/* The first line from `floor` on in its file at which a statement begins in [low, high), or 0. */
uint32_t first_statement_line(struct binary *binary, uint64_t low, uint64_t high,
                              struct binary_position floor);
/* Whether a file belongs to the compiler or to an installed library. */
bool is_system_file(const char *path);

/* scopes.c. The result lasts until a call about another function. */
const struct scope *scope_at(struct binary *binary, uint64_t address);
/* Moves outwards to the first scope whose position is in the user's source, if there is one. */
bool leave_system_scopes(const struct scope **scope, struct binary_position *position);
void scope_map_deinit(struct scope_map *map);

/* variables.c */
bool symbol_entry(struct binary *binary, const struct binary_symbol *symbol, Dwarf_Die *entry);
struct binary_variable entry_variable(struct binary *binary, Dwarf_Die *entry);
struct binary_symbol described_symbol(struct binary *binary, struct binary_variable variable,
                                      uint64_t address, uint64_t bytes);

/* names.c */
bool entry_is_outlined(Dwarf_Die *entry);
const char *entry_function_name(struct binary *binary, Dwarf_Die *entry);
