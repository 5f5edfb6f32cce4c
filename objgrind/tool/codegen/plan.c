#include "objgrind/tool/codegen/plan.h"

/* The pinned registers that will be put before anything can see them, and with what. */
struct coming_puts {
    UInt registers;
    const struct node *values[REGISTER_COUNT];
};

static void use_inputs(const struct node *node)
{
    for (unsigned i = 0; i < MAX_INPUTS; i++) {
        if (node->inputs[i])
            node->inputs[i]->uses++;
    }
}

/* A number that is loaded only to be moved to a vector is loaded there. */
static void absorb_load(struct node *node)
{
    const struct node *load = node->inputs[1];
    if (node->kind != NODE_VEX || load != node - 1 || load->kind != NODE_LOAD || load->uses ||
        load->is_vector || load->bytes != node->bytes)
        return;
    struct node moved = *node;
    *node = *load;
    node->is_vector = True;
    node->uses = moved.uses;
    node->target = moved.target;
}

static void find_target(struct coming_puts *puts, struct node *node)
{
    int reg = (int)node->target;
    if (reg != NO_REGISTER && !(puts->registers >> reg & 1 && puts->values[reg] == node))
        node->target = NO_REGISTER;
    if (may_fault(node) || node->kind == NODE_EXIT || node->kind == NODE_CALL)
        puts->registers = 0;
    if (node->kind != NODE_GET && node->kind != NODE_PUT)
        return;
    reg = pinned_register(node->constant);
    if (reg == NO_REGISTER)
        return;
    puts->registers &= ~(1U << reg);
    if (node->kind == NODE_PUT) {
        puts->registers |= 1U << reg;
        puts->values[reg] = node->inputs[0];
        node->inputs[0]->target = (signed char)reg;
    }
}

void plan_graph(void)
{
    struct coming_puts puts;
    puts.registers = 0;
    for (unsigned i = graph.count; i-- > 0;) {
        struct node *node = &graph.nodes[i];
        if (!is_needed(node) || is_constant(node))
            continue;
        absorb_load(node);
        find_target(&puts, node);
        use_inputs(node);
        if (node->guard)
            use_inputs(node->guard);
    }
}
