/* The nodes that test, call or jump. */
#include "objgrind/tool/codegen/emit.h"
#include "objgrind/tool/codegen/links.h"
#include "objgrind/tool/codegen/registers.h"

#include <libvex_trc_values.h>

static void test_integers(const struct node *test)
{
    struct node *left = test->inputs[0], *right = test->inputs[1];
    Bool compares = test->code == TEST_COMPARE;
    if (compares && is_zero(right) && left->registers) {
        encode(test->bytes, OP_TEST, register_of(left), operand_of(left));
    } else if (!is_immediate(right, test->bytes)) {
        int reg = register_of(left);
        if (compares)
            encode_operation(test->bytes, COMPARE, reg, operand_of(right));
        else
            encode(test->bytes, OP_TEST, reg, operand_of(right));
    } else if (compares) {
        encode_operation_on(test->bytes, COMPARE, operand_of(left), right->constant);
    } else { /* Only whether it gives zero is asked. */
        encode_with_constant(right->bits <= 8 ? 1 : test->bytes, OP_UNARY, UNARY_TEST,
                             operand_of(left), right->constant);
    }
}

static void test_thunk(const struct node *test)
{
    static ULong thunk[4];
    for (unsigned i = 0; test->code == TEST_THUNK && i < ARRAY_SIZE(thunk); i++) {
        copy_value(RAX, test->inputs[i]);
        encode_store(8, in_variable(&thunk[i]), RAX);
    }
    claim_register(RDX);
    encode(8, OP_LEA, RDX,
           test->code == TEST_THUNK ? in_variable(thunk) : in_state(GUEST_OFFSET(CC_OP)));
    encode_load(1, RAX, in_memory(RDX, 0));
    encode(4, OP_INDIRECT, INDIRECT_CALL, in_table(routines_for_flags, RAX));
}

void emit_test(const struct node *condition)
{
    enum {
        VUCOMISD = MAP_0F | PREFIX_66 | 0x2e
    };
    if (condition->code == TEST_DOUBLES) {
        int left = register_of(condition->inputs[0]);
        encode_vex(VUCOMISD, left, NO_REGISTER, operand_of(condition->inputs[1]));
    } else if (condition->code >= TEST_THUNK) {
        test_thunk(condition);
    } else {
        test_integers(condition);
    }
    release_inputs(condition);
}

/* Moves no value, and so may be skipped. */
static void call_function(const struct node *call)
{
    Int pushed = 0;
    for (unsigned i = MAX_INPUTS; i-- > 0;) {
        const struct node *argument = call->inputs[i];
        if (!argument)
            continue;
        if (is_constant(argument))
            copy_value(RAX, argument);
        encode(4, OP_INDIRECT, INDIRECT_PUSH,
               is_constant(argument) ? in_register(RAX) : place_of(argument));
        pushed += sizeof(ULong);
    }
    encode_constant(RAX, call->constant);
    encode_jump(OP_CALL, routine_call);
    if (pushed)
        encode(8, OP_LEA, RSP, in_memory(RSP, pushed));
    release_inputs(call);
}

void emit_call(const struct node *call)
{
    claim_register(CURSOR_REGISTER);
    if (call->guard) {
        emit_test(call->guard);
        encode_jump(OP_JCC + call->guard->condition, other_code_end);
        swap_code_ends();
    }
    call_function(call);
    if (call->guard) {
        encode_jump(OP_JMP, other_code_end);
        swap_code_ends();
    }
}

/* What Valgrind is to do on such an exit, or 0 if it is an ordinary one. */
static unsigned assistance_for(IRJumpKind kind)
{
    switch (kind) {
    case Ijk_Sys_syscall:
        return VEX_TRC_JMP_SYS_SYSCALL;
    case Ijk_ClientReq:
        return VEX_TRC_JMP_CLIENTREQ;
    case Ijk_Yield:
        return VEX_TRC_JMP_YIELD;
    case Ijk_SigSEGV:
        return VEX_TRC_JMP_SIGSEGV;
    default:
        return 0;
    }
}

Bool can_emit_exit(IRJumpKind kind, Bool is_last)
{
    return kind == Ijk_Boring || assistance_for(kind) ||
           (is_last && (kind == Ijk_Call || kind == Ijk_Ret));
}

static void ask_valgrind(const struct node *exit)
{
    copy_value(RAX, exit->inputs[0]);
    encode_constant(RDX, assistance_for(exit->code));
    encode_jump(OP_JMP, routine_leave_assisted);
}

static void exit_if(const struct node *exit)
{
    emit_test(exit->guard);
    if (exit->code == Ijk_Boring) {
        links_add_branch(exit->guard->condition, exit->inputs[0]->constant);
        return;
    }
    encode_jump(OP_JCC + exit->guard->condition, other_code_end);
    swap_code_ends();
    ask_valgrind(exit);
    swap_code_ends();
}

/* The host's return has come here, with the guest's target in rax. */
static void check_return(Addr expected)
{
    if (fits_32_bits((Long)expected)) {
        encode_operation_on(8, COMPARE, in_register(RAX), (Long)expected);
    } else {
        encode_constant(RDX, expected);
        encode_operation(8, COMPARE, RAX, in_register(RDX));
    }
    links_end_block_or(IF_EQUAL, expected, routine_return_missed);
}

/* The guest's calls and returns are the host's too, for its predictor, unless VEX hides some. */
void emit_exit(const struct node *exit)
{
    const struct node *target = exit->inputs[0];
    IRJumpKind kind = VG_(clo_vex_control).guest_chase ? Ijk_Boring : exit->code;
    if (exit->guard) {
        exit_if(exit);
    } else if (assistance_for(exit->code)) {
        ask_valgrind(exit);
    } else if (kind == Ijk_Ret) {
        copy_value(RAX, target);
        encode_bytes(OP_RET, 1);
    } else if (!is_constant(target)) {
        copy_value(RAX, target);
        links_jump_indirectly(kind == Ijk_Call ? INDIRECT_CALL : INDIRECT_JMP);
    } else if (kind == Ijk_Call) {
        links_add_call(target->constant);
    } else {
        links_end_block(target->constant);
    }
    if (kind == Ijk_Call)
        check_return(graph.return_address);
    release_inputs(exit);
}
