/* The one backward pass over the nodes. */
#pragma once

#include "objgrind/tool/codegen/nodes.h"

/* Counts the uses of each node, and gives a target to those that can be made where they are put. */
void plan_graph(void);

static inline Bool is_needed(const struct node *node)
{
    return node->uses || node->kind >= NODE_FIRST_EFFECT;
}
