/*
 * Keeps track of where each value is: in any number of registers, and perhaps at a home in memory.
 * It emits only moves, so the flags survive it.
 *
 * To emit a node: find its inputs, which holds them in place, release them, and then take the
 * register for the result, which may be that of any input.
 */
#pragma once

#include "objgrind/tool/codegen/nodes.h"

void registers_begin_block(void);
/* Lets go of what has been held. */
void registers_begin_node(const struct node *node);

int register_of(struct node *value);
struct operand operand_of(struct node *value);
/* Where it is now, with no code emitted. It must not be a constant. */
struct operand place_of(const struct node *value);
/* To a scratch register, or one that has been claimed. */
void copy_value(int reg, const struct node *value);
void release_inputs(const struct node *node);

/* `preferred` is taken if it is free and the node has no target. */
int result_register(struct node *node, int preferred);
/* Empties a register, and holds it. */
void claim_register(int reg);
void assign_register(struct node *node, int reg);

void get_from_state(struct node *get);
void put_to_state(const struct node *put);
void store_value(unsigned bytes, struct operand to, struct node *value);
