/* Short ways to append flat IR to a block. */
#pragma once

#include "objgrind/tool/valgrind.h"

/*
 * VEX keeps the flags as a thunk of an operation and three operands. These are its numbers for some
 * operations, each at its narrowest.
 */
enum {
    THUNK_WORDS = 4,
    THUNK_BYTES = THUNK_WORDS * sizeof(ULong),
    THUNK_SUBTRACT = 5,
    THUNK_ADD_WITH_CARRY = 9,
    THUNK_LOGIC = 17,
    THUNK_INCREMENT = 21,
    THUNK_BIT_TRICKS = 53, /* ANDN, BLSI, BLSMSK and BLSR, in 32 and 64 bits */
};

static inline IRExpr *ir_word(ULong value)
{
    return IRExpr_Const(IRConst_U64(value));
}

/* NULL unless it is one. */
static inline const IRConst *ir_constant(const IRExpr *value)
{
    return value->tag == Iex_Const ? value->Iex.Const.con : NULL;
}

/* Assigns `value` to a new temporary, and gives that. */
static inline IRExpr *ir_assign(IRSB *block, IRExpr *value)
{
    IRTemp temporary = newIRTemp(block->tyenv, typeOfIRExpr(block->tyenv, value));
    addStmtToIRSB(block, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static inline IRExpr *ir_binop(IRSB *block, IROp op, IRExpr *left, IRExpr *right)
{
    return ir_assign(block, IRExpr_Binop(op, left, right));
}

static inline IRExpr *ir_register(IRSB *block, Int offset)
{
    return ir_assign(block, IRExpr_Get(offset, Ity_I64));
}

static inline IRExpr *ir_load(IRSB *block, const void *variable)
{
    return ir_assign(block, IRExpr_Load(Iend_LE, Ity_I64, ir_word((Addr)variable)));
}

#define IR_CALL_NAME "objgrind"

/* `guard` may be NULL. */
static inline void ir_call(IRSB *block, IRExpr *guard, void *function, IRExpr **arguments)
{
    IRDirty *call = unsafeIRDirty_0_N(0, IR_CALL_NAME, function, arguments);
    if (guard)
        call->guard = guard;
    addStmtToIRSB(block, IRStmt_Dirty(call));
}
