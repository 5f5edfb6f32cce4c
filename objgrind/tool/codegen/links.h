/*
 * Holds our code, and joins its blocks. Every jump to a block of ours goes straight there, and
 * every other one leaves for Valgrind, which alone decides when a translation is made or dropped.
 */
#pragma once

#include "objgrind/tool/codegen/encode.h"

/* False if the system will not let the code run. */
Bool links_init(SizeT code_bytes);
Bool links_hold_code_at(Addr address);
Bool links_have_room(void);
/* Once Valgrind has dropped every translation. */
void links_clear(void);

/* The code for this address of the guest starts here. */
const UChar *links_begin_block(Addr entry);
void links_drop_block(Addr entry);

void links_add_branch(unsigned condition, Addr target);
void links_add_call(Addr target);
void links_end_block(Addr target);
void links_end_block_or(unsigned condition, Addr target, const UChar *otherwise);
/* To the guest's code at rax, by INDIRECT_JMP or INDIRECT_CALL. */
void links_jump_indirectly(unsigned how);

/* For routines.S: the code that goes on at `target`, and a copy of that indirect jump. */
const UChar *links_find(Addr target);
extern const UChar *links_shared_jump;
