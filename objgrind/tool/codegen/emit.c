#include "objgrind/tool/codegen/emit.h"

#include "objgrind/tool/codegen/faults.h"
#include "objgrind/tool/codegen/plan.h"
#include "objgrind/tool/codegen/registers.h"

static int register_if_any(struct node *value)
{
    return value ? register_of(value) : NO_REGISTER;
}

static struct operand address_of(const struct node *node)
{
    struct operand address = in_memory(register_if_any(node->inputs[BASE]), (Int)node->constant);
    address.index = (signed char)register_if_any(node->inputs[INDEX]);
    address.scale = node->scale;
    return address;
}

static int finish_inputs(struct node *node, int preferred)
{
    release_inputs(node);
    return result_register(node, preferred);
}

static void emit_load(struct node *node)
{
    struct operand address = address_of(node);
    encode_load(node->bytes, finish_inputs(node, NO_REGISTER), address);
}

static void emit_sum(struct node *node)
{
    struct operand address = address_of(node);
    encode(node->bytes, OP_LEA, finish_inputs(node, NO_REGISTER), address);
}

static void emit_store(struct node *node)
{
    store_value(node->bytes, address_of(node), node->inputs[VALUE]);
    release_inputs(node);
}

static void emit_swap(struct node *node)
{
    struct operand address = address_of(node);
    int value = register_of(node->inputs[VALUE]);
    copy_value(RAX, node->inputs[EXPECTED]);
    encode_bytes(OP_LOCK, 1);
    encode(node->bytes, OP_CMPXCHG, value, address);
    encode_copy(finish_inputs(node, NO_REGISTER), in_register(RAX));
}

static void emit_with_constant(struct node *node)
{
    struct operand left = operand_of(node->inputs[0]);
    Long value = node->inputs[1]->constant;
    int result = finish_inputs(node, left.reg);
    if (node->kind == NODE_MULTIPLY) {
        encode_with_constant(node->bytes, OP_IMUL_CONSTANT, result, left, value);
        return;
    }
    encode_copy(result, left);
    if (node->kind == NODE_SHIFT)
        encode_shift(node->bytes, node->code, result, value);
    else
        encode_operation_on(node->bytes, node->code, in_register(result), value);
}

static void emit_variable_shift(struct node *node)
{
    unsigned prefix = node->code == SHIFT_LEFT    ? PREFIX_66
                      : node->code == SHIFT_RIGHT ? PREFIX_F2
                                                  : PREFIX_F3;
    struct operand value = operand_of(node->inputs[0]);
    int count = register_of(node->inputs[1]);
    encode_vex(MAP_0F38 | 0xf7 | prefix | WIDE, finish_inputs(node, NO_REGISTER), count, value);
}

static void emit_arithmetic(struct node *node)
{
    struct operand left = operand_of(node->inputs[0]), right = operand_of(node->inputs[1]);
    int result = finish_inputs(node, left.reg), work = result;
    if (result == right.reg && node->code == SUBTRACT) {
        work = RAX;
    } else if (result == right.reg) {
        right = left;
        left = in_register(result);
    }
    encode_copy(work, left);
    if (node->kind == NODE_MULTIPLY)
        encode(node->bytes, OP_IMUL, work, right);
    else
        encode_operation(node->bytes, node->code, work, right);
    encode_copy(result, in_register(work));
}

static void emit_binary(struct node *node)
{
    if (is_immediate(node->inputs[1], node->bytes))
        emit_with_constant(node);
    else if (node->kind == NODE_SHIFT)
        emit_variable_shift(node);
    else
        emit_arithmetic(node);
}

static void emit_unary(struct node *node)
{
    struct operand value = operand_of(node->inputs[0]);
    int result = finish_inputs(node, NO_REGISTER);
    if (node->kind == NODE_UNARY)
        encode(node->bytes, node->code, result, value);
    else if (!node->code)
        encode_load(node->constant, result, value);
    else if (node->constant == 4)
        encode(8, OP_MOVSXD, result, value);
    else
        encode(node->bytes, OP_MOVSX - (node->constant == 1), result, value);
}

static void emit_wide(struct node *node)
{
    struct node *high = node + 1;
    claim_register(RDX);
    struct operand other = operand_of(node->inputs[1]);
    copy_value(RAX, node->inputs[0]);
    if (node->inputs[2])
        copy_value(RDX, node->inputs[2]);
    encode(node->bytes, OP_UNARY, (int)node->code, other);
    assign_register(high, RDX);
    encode_copy(finish_inputs(node, NO_REGISTER), in_register(RAX));
}

static void emit_condition(struct node *node)
{
    emit_test(node);
    encode(4, OP_SET + node->condition, 0, in_register(RAX));
    encode_load(1, result_register(node, NO_REGISTER), in_register(RAX));
}

static void emit_flags(struct node *node)
{
    enum {
        POP_RAX = 0x58
    };
    emit_test(node->guard);
    if (node->constant <= 0xff) {
        encode_bytes(OP_LAHF, 1);
        encode_shift(4, SHIFT_RIGHT, RAX, 8);
    } else {
        encode_bytes(OP_PUSHF | POP_RAX << 8, 2);
    }
    encode_operation_on(4, AND, in_register(RAX), node->constant);
    encode_copy(result_register(node, NO_REGISTER), in_register(RAX));
}

static void copy_if(unsigned condition, int reg, struct operand from)
{
    if (reg < XMM0) {
        encode(8, OP_CMOV + condition, reg, from);
        return;
    }
    encode_jump(OP_JCC + opposite(condition), NULL);
    UChar *skip = code_end;
    encode_copy(reg, from);
    retarget_jump(skip, code_end);
}

static void emit_select(struct node *node)
{
    emit_test(node->guard);
    registers_begin_node(node);
    struct operand chosen = operand_of(node->inputs[0]), otherwise = operand_of(node->inputs[1]);
    int result = finish_inputs(node, otherwise.reg);
    if (result == chosen.reg) {
        copy_if(opposite(node->guard->condition), result, otherwise);
    } else {
        encode_copy(result, otherwise);
        copy_if(node->guard->condition, result, chosen);
    }
}

static void encode_node(const struct node *node, int result, int second, int other)
{
    if (node->code & FROM_NOWHERE)
        encode_vex(node->code, result, XMM0, in_register(XMM0));
    else if (node->code & TO_OTHER)
        encode_vex(node->code, other, second, in_register(result));
    else if (node->code & TO_SECOND)
        encode_vex(node->code, node->scale, result, in_register(other));
    else
        encode_vex(node->code, result, second, in_register(other));
    if (node->code & HAS_BYTE)
        encode_bytes(node->constant, 1);
}

/* Changing the rounding mode is slow, so it is done apart, and only if it is not the default. */
static void emit_vex(struct node *node)
{
    int second = register_if_any(node->inputs[0]), other = register_if_any(node->inputs[1]);
    int rounding = register_if_any(node->inputs[2]);
    int result = finish_inputs(node, NO_REGISTER);
    if (rounding != NO_REGISTER) {
        encode(4, OP_TEST, rounding, in_register(rounding));
        encode_jump(OP_JCC + IF_NOT_EQUAL, other_code_end);
    }
    encode_node(node, result, second, other);
    if (rounding == NO_REGISTER)
        return;
    swap_code_ends();
    encode_copy(RAX, in_register(rounding));
    encode_jump(OP_CALL, routine_set_rounding);
    encode_node(node, result, second, other);
    encode_jump(OP_CALL, routine_reset_rounding);
    encode_jump(OP_JMP, other_code_end);
    swap_code_ends();
}

static void emit_fused(struct node *node)
{
    int factor = register_of(node->inputs[1]), term = register_of(node->inputs[2]);
    copy_value(XMM15, node->inputs[0]);
    encode_vex(node->code, XMM15, factor, in_register(term));
    encode_copy(finish_inputs(node, NO_REGISTER), in_register(XMM15));
}

static void emit_node(struct node *node)
{
    enum {
        MFENCE = 6
    };
    switch ((enum node_kind)node->kind) {
    case NODE_CONSTANT:
        return;
    case NODE_GET:
        return get_from_state(node);
    case NODE_LOAD:
        return emit_load(node);
    case NODE_SUM:
        return emit_sum(node);
    case NODE_OPERATION:
    case NODE_MULTIPLY:
    case NODE_SHIFT:
        return emit_binary(node);
    case NODE_EXTEND:
    case NODE_UNARY:
        return emit_unary(node);
    case NODE_WIDE:
        return emit_wide(node);
    case NODE_WIDE_HIGH:
        return release_inputs(node);
    case NODE_CONDITION:
        return emit_condition(node);
    case NODE_FLAGS:
        return emit_flags(node);
    case NODE_SELECT:
        return emit_select(node);
    case NODE_VEX:
        return emit_vex(node);
    case NODE_FUSED:
        return emit_fused(node);
    case NODE_PUT:
        return put_to_state(node);
    case NODE_STORE:
        return emit_store(node);
    case NODE_SWAP:
        return emit_swap(node);
    case NODE_FENCE:
        return encode(4, OP_FENCE, MFENCE, in_register(RAX));
    case NODE_CALL:
        return emit_call(node);
    case NODE_EXIT:
        return emit_exit(node);
    }
}

/* Any loop has a block that may pause, and so the stage cannot overflow. */
static void emit_pause(Addr entry)
{
    encode_operation(4, COMPARE, CURSOR_REGISTER, in_state(STATE_LIMIT));
    encode_jump(OP_JCC + IF_NOT_BELOW, other_code_end);
    swap_code_ends();
    encode_constant(RAX, entry);
    encode_jump(OP_CALL, routine_pause);
    encode_jump(OP_JMP, other_code_end);
    swap_code_ends();
}

void emit_graph(void)
{
    registers_begin_block();
    if (graph.may_pause)
        emit_pause(graph.entry);
    for (struct node *node = graph.nodes; node < graph.nodes + graph.count; node++) {
        if (!is_needed(node) || is_constant(node))
            continue;
        if (may_fault(node))
            faults_note_instruction(code_end, node->instruction);
        registers_begin_node(node);
        emit_node(node);
    }
}
