#include "objgrind/tool/dead_puts.h"

#include <stdint.h>

#include "objgrind/tool/codegen/conventions.h"
#include "objgrind/tool/dead_flags.h"
#include "objgrind/tool/ir.h"
#include "objgrind/tool/sender.h"
#include "objgrind/tool/syscalls.h"

/* A bit for each byte of guest state that is written again before it is read. */
struct overwritten {
    uint64_t bytes[sizeof(VexGuestAMD64State) / 64 + 2];
};

static unsigned __int128 mask_of(Int offset, Int size)
{
    return (((unsigned __int128)1 << size) - 1) << (offset % 64);
}

/* Marks or unmarks a register, and says whether all of it was marked before. */
static Bool mark(struct overwritten *set, Int offset, Int size, Bool marked)
{
    uint64_t *words = &set->bytes[offset / 64];
    unsigned __int128 mask = mask_of(offset, size);
    unsigned __int128 before = words[0] | (unsigned __int128)words[1] << 64;
    unsigned __int128 after = marked ? before | mask : before & ~mask;
    words[0] = after;
    words[1] = after >> 64;
    return (before & mask) == mask;
}

static Bool may_fault(const IRExpr *value)
{
    if (value->tag != Iex_Binop)
        return value->tag == Iex_Load;
    IROp op = value->Iex.Binop.op;
    return op == Iop_DivModU64to32 || op == Iop_DivModS64to32 || op == Iop_DivModU128to64 ||
           op == Iop_DivModS128to64;
}

/* VEX also writes the operands that an operation does not have. */
static void remove_unused_operands(IRSB *block, Int operation_index)
{
    const IRExpr *operation = block->stmts[operation_index]->Ist.Put.data;
    if (operation->tag != Iex_Const)
        return;
    ULong number = operation->Iex.Const.con->Ico.U64;
    Bool is_logic = number >= THUNK_LOGIC && number < THUNK_INCREMENT;
    if (!is_logic && number >= THUNK_ADD_WITH_CARRY)
        return;
    for (Int i = operation_index + 1; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        Int offset = statement->tag == Ist_Put ? statement->Ist.Put.offset : 0;
        if (statement->tag == Ist_IMark || offset == GUEST_OFFSET(CC_OP))
            return;
        if (offset == GUEST_OFFSET(CC_NDEP) || (is_logic && offset == GUEST_OFFSET(CC_DEP2)))
            block->stmts[i] = IRStmt_NoOp();
    }
}

/* What is dead on the way to `target`, which may be NULL, and also where the block goes on. */
static void leave_for(struct overwritten *set, const IRSB *block, IRJumpKind kind,
                      const IRConst *target)
{
    Bool flags_are_dead = mark(set, GUEST_OFFSET(CC_OP), THUNK_BYTES, False) && target &&
                          (kind == Ijk_Boring || kind == Ijk_Call) &&
                          flags_are_dead_at(target->Ico.U64);
    *set = (struct overwritten){0};
    mark(set, block->offsIP, sizeof(Addr), True);
    mark(set, GUEST_OFFSET(CC_OP), THUNK_BYTES, flags_are_dead);
}

/* Each result is best made in its own register, where that is the host's too. */
static void keep_pinned(struct overwritten *set)
{
    static struct overwritten pinned;
    static Bool is_known;
    for (Int offset = 0; !is_known && offset < (Int)sizeof(VexGuestAMD64State); offset++)
        mark(&pinned, offset, 1, pinned_register(offset) != NO_REGISTER);
    is_known = True;
    for (SizeT i = 0; i < ARRAY_SIZE(set->bytes); i++)
        set->bytes[i] &= ~pinned.bytes[i];
}

void remove_dead_puts(IRSB *block, Bool keeps_pinned)
{
    struct overwritten set = {0};
    mark(&set, GUEST_OFFSET(CC_OP), THUNK_BYTES, True);
    leave_for(&set, block, block->jumpkind, ir_constant(block->next));
    for (Int i = block->stmts_used - 1; i >= 0; i--) {
        IRStmt *statement = block->stmts[i];
        Bool faults = False, sees_all = False;
        switch (statement->tag) {
        case Ist_Put:
            if (mark(&set, statement->Ist.Put.offset,
                     sizeofIRType(typeOfIRExpr(block->tyenv, statement->Ist.Put.data)), True))
                block->stmts[i] = IRStmt_NoOp();
            else if (statement->Ist.Put.offset == GUEST_OFFSET(CC_OP))
                remove_unused_operands(block, i);
            break;
        case Ist_WrTmp: {
            const IRExpr *value = statement->Ist.WrTmp.data;
            if (value->tag == Iex_Get)
                mark(&set, value->Iex.Get.offset, sizeofIRType(value->Iex.Get.ty), False);
            sees_all = value->tag == Iex_GetI;
            faults = may_fault(value);
            break;
        }
        case Ist_Store:
        case Ist_StoreG:
        case Ist_LoadG:
            faults = True;
            break;
        case Ist_Exit:
            leave_for(&set, block, statement->Ist.Exit.jk, statement->Ist.Exit.dst);
            break;
        case Ist_Dirty:
            sees_all = statement->Ist.Dirty.details->cee->addr != sender_flush;
            break;
        case Ist_IMark:
            if (keeps_pinned)
                keep_pinned(&set);
            break;
        case Ist_NoOp:
        case Ist_AbiHint:
        case Ist_PutI:
            break;
        default:
            sees_all = True;
        }
        if (sees_all || (faults && syscalls_handles_faults()))
            set = (struct overwritten){0};
        else if (faults) /* Valgrind grows the stack only for faults near the stack pointer. */
            mark(&set, GUEST_OFFSET(RSP), sizeof(Addr), False);
    }
}
