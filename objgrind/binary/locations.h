/* The variables in scope at a call, and where their values are as a function runs. */
#pragma once

#include "objgrind/binary/symbolic.h"
#include "objgrind/binary/type_entries.h"

struct local_variable {
    Dwarf_Die entry, type;
    uint32_t level;   /* As given to frame_variables_add */
    uint32_t nesting; /* How many blocks lie around it */
    bool is_parameter;
};

/* Where one variable is, over a range of the code. */
struct location {
    uint64_t low, high;
    uint32_t variable;
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    bool is_at_entry; /* The registers are those at the function's entry */
};

typedef VECTOR(struct location) location_vector;

struct frame_variables {
    Dwarf_Die function; /* Not inlined: the one that has the frame */
    uint64_t entry_address;
    VECTOR(struct local_variable) variables;
    unsigned frame_base; /* The one operation that gives it, or 0 */
    location_vector locations;
    location_vector near; /* Those that meet the stretch of code that ends at `near_end` */
    uint64_t near_end;
};

void frame_variables_begin(struct frame_variables *locals, Dwarf_Die *function);
/* Adds the variables of a function or of an inlined call, but not of the calls inlined in it. */
void frame_variables_add(struct frame_variables *locals, Dwarf_Die *scope, uint32_t level);
void frame_variables_deinit(struct frame_variables *locals);

/* All the locations that cover `address`, and a few others. They last until the next call. */
const location_vector *locations_near(struct frame_variables *locals, uint64_t address);

/* A part of a variable: its value, or the address at which it lies. */
struct piece {
    uint64_t offset, bytes; /* In the variable; `bytes` is 0 for all of it */
    struct value value;
    bool is_in_memory;
};

enum {
    MOST_PIECES = 8
};

/* Gives the number of pieces that are known. */
size_t locate(const struct frame_variables *locals, const struct location *location,
              const struct machine *machine, struct piece pieces[MOST_PIECES]);
