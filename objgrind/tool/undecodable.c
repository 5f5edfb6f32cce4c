#include "objgrind/tool/undecodable.h"

#include "objgrind/tool/ir.h"

/* An EVEX prefix, or one of the VEX opcodes that work on mask registers. */
static Bool is_avx512(const UChar *code)
{
    while (*code == 0x64 || *code == 0x65 || *code == 0x67)
        code++;
    UChar opcode = *code == 0xc5 ? code[2] : *code == 0xc4 && (code[1] & 31) == 1 ? code[3] : 0;
    return *code == 0x62 || (opcode >= 0x41 && opcode <= 0x4b) ||
           (opcode >= 0x90 && opcode <= 0x99);
}

static void explain(Addr address)
{
    const HChar *function = "an unnamed function", *file = "the program";
    const HChar *found;
    if (VG_(get_objname)(VG_(current_DiEpoch)(), address, &found))
        file = found;
    if (VG_(get_fnname)(VG_(current_DiEpoch)(), address, &found))
        function = found;
    VG_(fmsg)("objgrind: %s, in %s, uses AVX-512, which Valgrind cannot run.\n", function, file);
    VG_(fmsg)("objgrind: rebuild it with -march=x86-64-v3 instead of -march=native.\n");
}

void explain_undecodable(IRSB *block)
{
    if (block->jumpkind == Ijk_NoDecode && block->next->tag == Iex_Const &&
        is_avx512((const UChar *)block->next->Iex.Const.con->Ico.U64))
        ir_call(block, NULL, explain, mkIRExprVec_1(block->next));
}
