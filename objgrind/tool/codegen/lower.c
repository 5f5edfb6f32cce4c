#include "objgrind/tool/codegen/lower.h"

#include "objgrind/tool/codegen/emit.h"
#include "objgrind/tool/ir.h"

enum {
    MAX_TEMPORARIES = 8192,
    ARITHMETIC_FLAGS = 0x8d5,
};

static struct value temporaries[MAX_TEMPORARIES];
static const IRTypeEnv *types;

static struct value lower_constant(const IRConst *constant)
{
    switch (constant->tag) {
    case Ico_U1:
        return (struct value){node_constant(constant->Ico.U1 & 1), NULL};
    case Ico_U8:
        return (struct value){node_constant(constant->Ico.U8), NULL};
    case Ico_U16:
        return (struct value){node_constant(constant->Ico.U16), NULL};
    case Ico_U32:
        return (struct value){node_constant(constant->Ico.U32), NULL};
    case Ico_U64:
        return (struct value){node_constant(constant->Ico.U64), NULL};
    case Ico_V128:
        return (struct value){vector_constant(constant->Ico.V128), NULL};
    case Ico_V256:
        return (struct value){vector_constant(constant->Ico.V256),
                              vector_constant(constant->Ico.V256 >> 16)};
    default:
        return (struct value){node_unsupported(), NULL};
    }
}

static struct value atom(const IRExpr *value)
{
    if (value->tag == Iex_RdTmp)
        return temporaries[value->Iex.RdTmp.tmp];
    if (value->tag == Iex_Const)
        return lower_constant(value->Iex.Const.con);
    return (struct value){node_unsupported(), NULL};
}

static struct node *word(const IRExpr *value)
{
    return atom(value).low;
}

struct node *guard_for(struct node *truth)
{
    if (truth->kind == NODE_CONDITION &&
        !(truth->code == TEST_STATE_THUNK && state_has_new_flags()))
        return truth;
    return node_condition(TEST_AND, IF_NOT_EQUAL, 4, truth, node_constant(1));
}

static Bool is_cursor(const IRExpr *address)
{
    return ir_constant(address) && ir_constant(address)->Ico.U64 == (Addr)&sender_cursor;
}

static struct node *load_part(IRType type, struct node *address, Int offset)
{
    struct node *load =
        node_access(NODE_LOAD, min(sizeofIRType(type), LANE_BYTES), address, offset);
    load->is_vector = is_vector_type(type);
    return load;
}

static struct value lower_load(IRType type, const IRExpr *address)
{
    if (is_cursor(address))
        return state_get(CURSOR_OFFSET, type);
    if (type == Ity_I128)
        return (struct value){node_unsupported(), NULL};
    struct node *low = load_part(type, word(address), 0);
    return (struct value){low,
                          type == Ity_V256 ? load_part(type, word(address), LANE_BYTES) : NULL};
}

static void store_part(unsigned bytes, struct node *address, Int offset, struct node *value)
{
    node_access(NODE_STORE, bytes, address, offset)->inputs[VALUE] = value;
}

static void lower_store(const IRExpr *address, const IRExpr *data)
{
    IRType type = typeOfIRExpr(types, data);
    struct value value = atom(data);
    unsigned bytes = min(sizeofIRType(type), LANE_BYTES);
    if (is_cursor(address))
        state_put(CURSOR_OFFSET, type, value);
    else if (type == Ity_I128)
        node_unsupported();
    else
        store_part(bytes, word(address), 0, vector_behind(bytes, value.low));
    if (type == Ity_V256)
        store_part(bytes, word(address), LANE_BYTES, value.high);
}

static void lower_swap(const IRCAS *swap)
{
    if (swap->dataHi) {
        node_unsupported();
        return;
    }
    struct node *value = word(swap->dataLo), *expected = word(swap->expdLo);
    struct node *node = node_access(NODE_SWAP, sizeofIRType(typeOfIRExpr(types, swap->dataLo)),
                                    word(swap->addr), 0);
    node->inputs[VALUE] = value;
    node->inputs[EXPECTED] = expected;
    node->bits = 64;
    temporaries[swap->oldLo] = (struct value){node, NULL};
}

/* Sets the inputs of a node that has just been made, with arguments that add only constants. */
static struct node *with_arguments(struct node *node, IRExpr *const *arguments)
{
    for (unsigned i = 0; arguments[i]; i++) {
        if (i == MAX_INPUTS || !isIRAtom(arguments[i]) ||
            typeOfIRExpr(types, arguments[i]) != Ity_I64)
            return node_unsupported();
        node->inputs[i] = word(arguments[i]);
    }
    return node;
}

static Bool is_state_thunk(IRExpr *const *thunk)
{
    for (unsigned i = 0; i < THUNK_WORDS; i++) {
        if (word(thunk[i]) != state_get(GUEST_OFFSET(CC_OP) + i * sizeof(ULong), Ity_I64).low)
            return False;
    }
    return True;
}

static struct node *test_thunk(unsigned condition, IRExpr *const *thunk)
{
    ULong operation = ir_constant(thunk[0]) ? ir_constant(thunk[0])->Ico.U64 : 0;
    if (operation - THUNK_SUBTRACT < 4)
        return node_compare(condition, 1 << (operation - THUNK_SUBTRACT), word(thunk[1]),
                            word(thunk[2]));
    if (operation - THUNK_LOGIC < 4)
        return node_condition(TEST_COMPARE, condition, 1 << (operation - THUNK_LOGIC),
                              word(thunk[1]), node_constant(0));
    if (operation - THUNK_BIT_TRICKS < 8 && (condition == IF_EQUAL || condition == IF_NOT_EQUAL))
        return node_compare(condition, 4 << (operation - THUNK_BIT_TRICKS) % 2, word(thunk[1]),
                            node_constant(0));
    if (!state_has_new_flags() && is_state_thunk(thunk))
        return node_condition(TEST_STATE_THUNK, condition, 8, NULL, NULL);
    return with_arguments(node_condition(TEST_THUNK, condition, 8, NULL, NULL), thunk);
}

/* Any other call is quicker from VEX's code, which has fewer registers to save. */
static struct node *lower_pure_call(const IRCallee *callee, IRExpr *const *arguments)
{
    if (VG_STREQ(callee->name, "amd64g_calculate_condition") && ir_constant(arguments[0]))
        return test_thunk(ir_constant(arguments[0])->Ico.U64, arguments + 1);
    if (VG_STREQ(callee->name, "amd64g_calculate_rflags_c"))
        return test_thunk(IF_BELOW, arguments);
    if (VG_STREQ(callee->name, "amd64g_calculate_rflags_all"))
        return node_flags(test_thunk(IF_BELOW, arguments), ARITHMETIC_FLAGS);
    return node_unsupported();
}

/* Only the recorder's own are known to leave the guest's registers and translations alone. */
static void lower_call(const IRDirty *helper)
{
    if (helper->cee->addr == sender_flush) {
        graph.may_pause = True;
        return;
    }
    if (!VG_STREQ(helper->cee->name, IR_CALL_NAME)) {
        node_unsupported();
        return;
    }
    struct node *truth = word(helper->guard);
    struct node *guard = is_constant(truth) && truth->constant ? NULL : guard_for(truth);
    struct node *call = node_new(NODE_CALL, 8, NULL, NULL);
    call->guard = guard;
    call->constant = (Long)helper->cee->addr;
    with_arguments(call, helper->args);
    state_forget_cursor();
}

static struct node *select_node(struct node *guard, struct node *chosen, struct node *otherwise)
{
    struct node *node = node_new(NODE_SELECT, 8, chosen, otherwise);
    node->guard = guard;
    node->is_vector = chosen->is_vector;
    node->bits = max(chosen->bits, otherwise->bits);
    return node;
}

static struct value lower_select(const IRExpr *choice)
{
    struct value chosen = atom(choice->Iex.ITE.iftrue), otherwise = atom(choice->Iex.ITE.iffalse);
    struct node *guard = guard_for(word(choice->Iex.ITE.cond));
    return (struct value){select_node(guard, chosen.low, otherwise.low),
                          chosen.high ? select_node(guard, chosen.high, otherwise.high) : NULL};
}

static struct value lower_operation(IROp op, unsigned count, IRExpr *const *atoms)
{
    struct value operands[4] = {0};
    for (unsigned i = 0; i < count; i++)
        operands[i] = atom(atoms[i]);
    struct value result = lower_integer(op, operands);
    if (!result.low)
        result = lower_vector(op, operands, count);
    return result.low ? result : (struct value){node_unsupported(), NULL};
}

static struct value lower_expression(const IRExpr *value)
{
    switch (value->tag) {
    case Iex_Get:
        return state_get(value->Iex.Get.offset, value->Iex.Get.ty);
    case Iex_Load:
        return lower_load(value->Iex.Load.ty, value->Iex.Load.addr);
    case Iex_Unop:
        return lower_operation(value->Iex.Unop.op, 1, &value->Iex.Unop.arg);
    case Iex_Binop:
        return lower_operation(value->Iex.Binop.op, 2,
                               (IRExpr *[]){value->Iex.Binop.arg1, value->Iex.Binop.arg2});
    case Iex_Triop: {
        const IRTriop *of = value->Iex.Triop.details;
        return lower_operation(of->op, 3, (IRExpr *[]){of->arg1, of->arg2, of->arg3});
    }
    case Iex_Qop: {
        const IRQop *of = value->Iex.Qop.details;
        return lower_operation(of->op, 4, (IRExpr *[]){of->arg1, of->arg2, of->arg3, of->arg4});
    }
    case Iex_ITE:
        return lower_select(value);
    case Iex_CCall:
        return (struct value){lower_pure_call(value->Iex.CCall.cee, value->Iex.CCall.args), NULL};
    default:
        return atom(value);
    }
}

static void add_exit(struct node *guard, struct node *target, IRJumpKind kind)
{
    struct node *exit = node_new(NODE_EXIT, 8, target, NULL);
    exit->guard = guard;
    exit->code = kind;
    graph.has_failed |= !can_emit_exit(kind, !guard);
}

static void lower_statement(const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_IMark:
        /* Until now it has been the entry, which differs if the code is redirected. */
        if (graph.return_address)
            graph.instruction = statement->Ist.IMark.addr;
        graph.return_address = statement->Ist.IMark.addr + statement->Ist.IMark.len;
        break;
    case Ist_WrTmp:
        temporaries[statement->Ist.WrTmp.tmp] = lower_expression(statement->Ist.WrTmp.data);
        break;
    case Ist_Put:
        state_put(statement->Ist.Put.offset, typeOfIRExpr(types, statement->Ist.Put.data),
                  atom(statement->Ist.Put.data));
        break;
    case Ist_Store:
        lower_store(statement->Ist.Store.addr, statement->Ist.Store.data);
        break;
    case Ist_CAS:
        lower_swap(statement->Ist.CAS.details);
        break;
    case Ist_MBE:
        node_new(NODE_FENCE, 8, NULL, NULL);
        break;
    case Ist_Dirty:
        lower_call(statement->Ist.Dirty.details);
        break;
    case Ist_Exit:
        add_exit(guard_for(word(statement->Ist.Exit.guard)),
                 lower_constant(statement->Ist.Exit.dst).low, statement->Ist.Exit.jk);
        break;
    case Ist_NoOp:
    case Ist_AbiHint:
        break;
    default:
        node_unsupported();
    }
}

Bool lower_block(const IRSB *block, Addr entry)
{
    types = block->tyenv;
    graph.count = 0;
    graph.entry = graph.instruction = entry;
    graph.return_address = 0;
    graph.may_pause = False;
    graph.has_failed = types->types_used > MAX_TEMPORARIES;
    state_begin_block();
    for (Int i = 0; i < block->stmts_used && !graph.has_failed; i++)
        lower_statement(block->stmts[i]);
    if (!graph.has_failed)
        add_exit(NULL, word(block->next), block->jumpkind);
    return !graph.has_failed;
}
