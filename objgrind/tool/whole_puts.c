#include "objgrind/tool/whole_puts.h"

#include "objgrind/tool/ir.h"

enum {
    LANE_BYTES = 16,
    LANE_COUNT = 2 * 17
};

/* The value of each half of a vector register, where it is known. */
struct lanes {
    IRExpr *values[LANE_COUNT];
};

static Int lane_at(Int offset)
{
    Int within = offset - GUEST_OFFSET(YMM0);
    return within >= 0 && within < LANE_COUNT * LANE_BYTES ? within / LANE_BYTES : -1;
}

static Bool is_zero(const IRExpr *value)
{
    return value->tag == Iex_Const && value->Iex.Const.con->Ico.V128 == 0;
}

static IRExpr *unop(IRSB *out, IROp op, IRExpr *value)
{
    return ir_assign(out, IRExpr_Unop(op, value));
}

/* The lane with `part` written at `within`, or NULL if that has no quick form. */
static IRExpr *merge_into_lane(IRSB *out, IRExpr *old, Int start, Int within, IRExpr *part)
{
    IRType type = typeOfIRExpr(out->tyenv, part);
    if (type == Ity_V128)
        return within == 0 ? part : NULL;
    if (within == 0 && old && is_zero(old) && (type == Ity_I64 || type == Ity_I32))
        return unop(out, type == Ity_I64 ? Iop_64UtoV128 : Iop_32UtoV128, part);
    if (type != Ity_I64 || within % 8)
        return NULL;
    old = old ?: ir_assign(out, IRExpr_Get(start, Ity_V128));
    IRExpr *half = unop(out, Iop_64UtoV128, part);
    if (within)
        return ir_binop(out, Iop_InterleaveLO64x2, half, old);
    return ir_binop(out, Iop_InterleaveLO64x2, ir_binop(out, Iop_InterleaveHI64x2, old, old), half);
}

static IRStmt *widen_vector_put(IRSB *out, struct lanes *lanes, IRStmt *put)
{
    Int offset = put->Ist.Put.offset, lane = lane_at(offset);
    Int start = GUEST_OFFSET(YMM0) + lane * LANE_BYTES;
    IRExpr *whole =
        merge_into_lane(out, lanes->values[lane], start, offset - start, put->Ist.Put.data);
    Int last = lane_at(offset + sizeofIRType(typeOfIRExpr(out->tyenv, put->Ist.Put.data)) - 1);
    lanes->values[last] = NULL;
    lanes->values[lane] = whole;
    return whole ? IRStmt_Put(start, whole) : put;
}

static IRStmt *widen_integer_put(IRSB *out, IRStmt *put)
{
    Int offset = put->Ist.Put.offset;
    IRType type = typeOfIRExpr(out->tyenv, put->Ist.Put.data);
    if (offset < GUEST_OFFSET(RAX) || offset > GUEST_OFFSET(R15) || offset % 8 ||
        (type != Ity_I8 && type != Ity_I16))
        return put;
    IRExpr *kept = ir_binop(out, Iop_And64, ir_register(out, offset),
                            ir_word(type == Ity_I8 ? ~0xffULL : ~0xffffULL));
    IRExpr *part = unop(out, type == Ity_I8 ? Iop_8Uto64 : Iop_16Uto64, put->Ist.Put.data);
    return IRStmt_Put(offset, ir_binop(out, Iop_Or64, kept, part));
}

static IRStmt *forward_get(const struct lanes *lanes, IRStmt *assignment)
{
    const IRExpr *get = assignment->Ist.WrTmp.data;
    if (get->tag != Iex_Get || get->Iex.Get.ty != Ity_V128)
        return assignment;
    Int lane = lane_at(get->Iex.Get.offset);
    if (lane < 0 || !lanes->values[lane] ||
        get->Iex.Get.offset != GUEST_OFFSET(YMM0) + lane * LANE_BYTES)
        return assignment;
    return IRStmt_WrTmp(assignment->Ist.WrTmp.tmp, lanes->values[lane]);
}

IRSB *widen_puts(const IRSB *block)
{
    IRSB *out = deepCopyIRSBExceptStmts(block);
    struct lanes lanes = {0};
    for (Int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_Put)
            statement = lane_at(statement->Ist.Put.offset) >= 0
                            ? widen_vector_put(out, &lanes, statement)
                            : widen_integer_put(out, statement);
        else if (statement->tag == Ist_WrTmp)
            statement = forward_get(&lanes, statement);
        else if (statement->tag == Ist_Dirty)
            lanes = (struct lanes){0};
        addStmtToIRSB(out, statement);
    }
    return out;
}
