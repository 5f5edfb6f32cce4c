/* Writes the code for the planned nodes, in one pass. */
#pragma once

#include "objgrind/tool/codegen/nodes.h"

void emit_graph(void);
Bool can_emit_exit(IRJumpKind kind, Bool is_last);

/* The rest is for the files that do it. */

/* Sets the host's flags as a condition says, and releases its inputs. */
void emit_test(const struct node *condition);
void emit_call(const struct node *call);
void emit_exit(const struct node *exit);
