/* Turns a block of flat IR into nodes. */
#pragma once

#include "objgrind/tool/codegen/nodes.h"

/* Fills `graph`. False if the block has anything that is left to VEX. */
Bool lower_block(const IRSB *block, Addr entry);

/* The rest is for the files that do it. */

/* Only integers of 128 bits and vectors of 256 have a high half. */
struct value {
    struct node *low, *high;
};

/* Each gives no `low` for an operation that is not its own. */
struct value lower_integer(IROp op, const struct value *operands);
struct value lower_vector(IROp op, const struct value *operands, unsigned count);

/* A condition that holds if the lowest bit of `truth` is set. */
struct node *guard_for(struct node *truth);

/* Of 16 bytes, each with all its bits set or none, by `mask`. */
struct node *vector_constant(UShort mask);
struct node *vector_from_integer(unsigned bytes, struct node *integer);
/* A part of 4 or 8 bytes. A floating-point part is the bottom of a vector. */
struct node *vector_part(struct node *vector, unsigned offset, unsigned bytes, Bool is_integer);
struct node *vector_with_part(struct node *vector, unsigned offset, unsigned bytes,
                              struct node *part);
/* The integer's vector, if it was taken from the bottom of one. Otherwise the integer. */
struct node *vector_behind(unsigned bytes, struct node *integer);

/* The guest's registers. A value is put and got as a whole word or lane, whatever the IR says. */
void state_begin_block(void);
struct value state_get(unsigned offset, IRType type);
void state_put(unsigned offset, IRType type, struct value value);
/* After a call that may have moved it. */
void state_forget_cursor(void);
Bool state_has_new_flags(void);

static inline Bool is_vector_type(IRType type)
{
    return type == Ity_V128 || type == Ity_V256 || type == Ity_F64 || type == Ity_F32;
}
