/* Spells the way from a variable to a block as the source would: "A->rows[]", "mesh.pressure". */
#pragma once

#include "objgrind/binary/allocation.h"
#include "objgrind/binary/type_entries.h"

enum {
    LONGEST_EXPRESSION = 200
};

struct expression {
    char text[LONGEST_EXPRESSION];
    Dwarf_Die variable;
    Dwarf_Die type;          /* Of what has been spelled so far */
    Dwarf_Die record;        /* The last of the user's records on the way; `addr` is NULL if none */
    Dwarf_Die container;     /* The library's type that it ends in, if any */
    Dwarf_Die target;        /* What the last pointer points at, if not void */
    uint16_t member_start;   /* Where the member of `record` begins in `text` */
    bool is_through_pointer; /* The next member takes "->" */
    bool is_element;
};

struct expression expression_of(struct binary *binary, Dwarf_Die *variable);

/* Extends it by offsets, the first of them within the variable. False if no pointer lies there. */
bool expression_follow(struct binary *binary, struct expression *expression,
                       const struct pointer_path *path);

/* These extend it by the source's words. */
bool expression_member(struct expression *expression, const char *name);
bool expression_element(struct expression *expression);
/* False unless it has come to a pointer or a container. */
bool expression_finish(struct binary *binary, struct expression *expression);

/* Whether it is a Fortran automatic array, which lies in a block that nothing points at. */
bool expression_automatic(struct binary *binary, struct expression *expression);
/* Moves from a container to its items, if they are pointers. */
void expression_stored_item(struct binary *binary, struct expression *expression);

bool type_argument(Dwarf_Die *record, Dwarf_Die *argument);
bool is_object_parameter(Dwarf_Die *variable);
/* A pointer, or a Fortran array with a descriptor. Gives void as a NULL `addr`. */
bool pointer_target(Dwarf_Die *type, Dwarf_Die *target);
