/* What our generated code shares: its ways in and out, calls to C, and the guest's flags. */
#include "objgrind/tool/codegen/conventions.h"

#define STATE(offset) ((offset) - STATE_BIAS)(%rbp)
/* Valgrind counts blocks to end a time slice. A stage of words is charged as so many. */
#define BLOCKS_PER_PAUSE 32
#define MOST_STACK_BYTES 32768
#define DEFAULT_MXCSR 0x1f80

.macro routine name
    .globl \name
    .type \name, @function
    .p2align 4
\name:
.endm

.macro save_pinned
    .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    mov %r\n, STATE(STATE_INTEGERS + 8 * (\n - 8))
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
    vmovups %xmm\n, STATE(STATE_VECTORS + 32 * \n)
    .endr
    mov %rbx, sender_cursor(%rip)
.endm

.macro load_pinned
    .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    mov STATE(STATE_INTEGERS + 8 * (\n - 8)), %r\n
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
    vmovups STATE(STATE_VECTORS + 32 * \n), %xmm\n
    .endr
    mov sender_cursor(%rip), %rbx
.endm

/* Back to VEX's conventions, about to run the guest's code at rax. */
.macro leave_ours
    mov %rax, STATE(STATE_RIP)
    save_pinned
    mov stack_base(%rip), %rsp
    lea STATE(0), %rbp
.endm

    .bss
    .globl valgrind_look_up, valgrind_assist
    .p2align 3
valgrind_look_up: .quad 0
valgrind_assist: .quad 0
stack_base: .quad 0
chosen_mxcsr: .long 0

    .section .rodata
default_mxcsr: .long DEFAULT_MXCSR

    .text
/* From Valgrind or one of VEX's blocks, to our code at rax. */
routine routine_enter
    lea STATE_BIAS(%rbp), %rbp
    mov %rsp, stack_base(%rip)
    push $routine_return_missed
    load_pinned
    movl $sender_stage + STAGE_BYTES, STATE(STATE_LIMIT)
    cmpl $0, STATE(STATE_COUNTER)
    jg 1f
    movl $0, STATE(STATE_LIMIT)
1:  jmp *%rax

/* To the guest's code at rax, which Valgrind finds or has translated. */
routine routine_leave
    leave_ours
    jmp *valgrind_look_up(%rip)

/* Likewise, after Valgrind has done what edx says, such as a system call. */
routine routine_leave_assisted
    leave_ours
    mov %edx, %ebp
    jmp *valgrind_assist(%rip)

/*
 * Called at the start of the block for the guest's code at rax, once the cursor is at the limit.
 * Leaving also drops the return addresses of calls that never returned.
 */
routine routine_pause
    cmp $sender_stage + STAGE_BYTES, %rbx
    jb 1f
    push %rax
    mov $sender_flush, %eax
    call routine_call
    pop %rax
1:  subl $BLOCKS_PER_PAUSE, STATE(STATE_COUNTER)
    jle 2f
    lea MOST_STACK_BYTES(%rsp), %rdx
    cmp stack_base(%rip), %rdx
    jb routine_leave
    movl $sender_stage + STAGE_BYTES, STATE(STATE_LIMIT)
    ret
2:  movl $-1, STATE(STATE_COUNTER)
    leave_ours
    jmp *STATE_ON_EXPIRY(%rbp)

/*
 * Calls the C function at rax with the arguments on the stack, and changes only rax and the
 * cursor. If the function flushed, or ended the thread's turn, the next block that can will pause.
 */
routine routine_call
    push %rcx
    push %rdx
    push %rsi
    push %rdi
    sub $5 * 16, %rsp
    .irp n, 10, 11, 12, 13, 14
    vmovups %xmm\n, 16 * (\n - 10)(%rsp)
    .endr
    save_pinned
    .set argument, 5 * 16 + 5 * 8
    .irp name, rdi, rsi, rdx, rcx, r8, r9
    mov argument(%rsp), %\name
    .set argument, argument + 8
    .endr
    mov %rsp, %r12
    and $-16, %rsp
    call *%rax
    mov %r12, %rsp
    cmp sender_cursor(%rip), %rbx
    ja 1f
    cmpl $0, STATE(STATE_COUNTER)
    jg 2f
1:  movl $0, STATE(STATE_LIMIT)
2:  load_pinned
    .irp n, 10, 11, 12, 13, 14
    vmovups 16 * (\n - 10)(%rsp), %xmm\n
    .endr
    add $5 * 16, %rsp
    pop %rdi
    pop %rsi
    pop %rdx
    pop %rcx
    ret

/* To the guest's code at rax, which is not in the cache of targets. */
routine routine_find
    push %rax
    mov $links_find, %eax
    call routine_call
    mov %rax, %rdx
    pop %rax
    jmp *%rdx

/*
 * The guest has returned to rax, and not to the latest call. That call's address, or the one at
 * the bottom of the stack, goes back where it was.
 */
routine routine_return_missed
    sub $8, %rsp
    jmp *links_shared_jump(%rip)

/* Has SSE round as the low two bits of eax say. */
routine routine_set_rounding
    and $3, %eax
    shl $13, %eax
    or $DEFAULT_MXCSR, %eax
    mov %eax, chosen_mxcsr(%rip)
    vldmxcsr chosen_mxcsr(%rip)
    ret

routine routine_reset_rounding
    vldmxcsr default_mxcsr(%rip)
    ret

/*
 * VEX keeps the flags as a thunk: an operation's number and three operands. These routines, by
 * number, set the host's flags from the thunk at rdx. They change rax and rdx.
 */
#define FIRST 8(%rdx)
#define SECOND 16(%rdx)
#define OLD_FLAGS 24(%rdx)

.macro table_entry address, count=1
    .pushsection .rodata.flags, "a"
    .rept \count
    .quad \address
    .endr
    .popsection
.endm

.macro flags_of_sum suffix, accumulator, data, top
    mov FIRST, %rax
    add SECOND, \accumulator
.endm

.macro flags_of_difference suffix, accumulator, data, top
    mov FIRST, %rax
    cmp SECOND, \accumulator
.endm

/* The second operand has been exclusive-ored with the old carry. */
.macro flags_with_carry operation, accumulator, data
    mov OLD_FLAGS, %rax
    and $1, %eax
    xor SECOND, %rax
    btl $0, OLD_FLAGS
    mov FIRST, %rdx
    \operation \accumulator, \data
.endm

.macro flags_of_carried_sum suffix, accumulator, data, top
    flags_with_carry adc, \accumulator, \data
.endm

.macro flags_of_borrowed_difference suffix, accumulator, data, top
    flags_with_carry sbb, \accumulator, \data
.endm

/* VEX sets the flags that the processor leaves undefined by the product's low half. */
.macro flags_of_product operation, accumulator
    mov FIRST, %rax
    \operation SECOND
    seto %dl
    cmp $0, \accumulator
    lahf
    or %dl, %ah
    add $0x7f, %dl
    sahf
.endm

.macro flags_of_unsigned_product suffix, accumulator, data, top
    flags_of_product mul\suffix, \accumulator
.endm

.macro flags_of_signed_product suffix, accumulator, data, top
    flags_of_product imul\suffix, \accumulator
.endm

.macro flags_of_logic suffix, accumulator, data, top
    cmp\suffix $0, FIRST
.endm

/* The first operand of these is their result. */
.macro flags_of_step undo, redo, accumulator
    mov FIRST, %rax
    \undo %rax
    btl $0, OLD_FLAGS
    \redo \accumulator
.endm

.macro flags_of_increment suffix, accumulator, data, top
    flags_of_step dec, inc, \accumulator
.endm

.macro flags_of_decrement suffix, accumulator, data, top
    flags_of_step inc, dec, \accumulator
.endm

/* The second operand is the value before the last step of the shift. */
.macro flags_of_shift suffix, top, carried
    mov FIRST, %rax
    xor SECOND, %rax
    shr $\top, %rax
    and $1, %eax
    cmp\suffix $0, FIRST
    lahf
    btq $\carried, SECOND
    adc $0, %ah
    add $0x7f, %al
    sahf
.endm

.macro flags_of_left_shift suffix, accumulator, data, top
    flags_of_shift \suffix, \top, \top
.endm

.macro flags_of_right_shift suffix, accumulator, data, top
    flags_of_shift \suffix, \top, 0
.endm

.macro flags_of_width operation, suffix, accumulator, data, top
    table_entry \operation\()_\suffix
    .p2align 4
\operation\()_\suffix:
    \operation \suffix, \accumulator, \data, \top
    ret
.endm

.macro flags_of_each_width operation
    flags_of_width \operation, b, %al, %dl, 7
    flags_of_width \operation, w, %ax, %dx, 15
    flags_of_width \operation, l, %eax, %edx, 31
    flags_of_width \operation, q, %rax, %rdx, 63
.endm

flags_by_vex:
    push OLD_FLAGS
    push SECOND
    push FIRST
    push (%rdx)
    mov $amd64g_calculate_rflags_all, %eax
    call routine_call
    add $4 * 8, %rsp
    jmp 1f
flags_as_given:
    mov FIRST, %eax
1:  mov %eax, %edx
    shl $8, %eax
    shr $4, %edx
    and $0x80, %edx
    add %dl, %dl
    sahf
    ret

    .section .rodata.flags, "a"
    .globl routines_for_flags
    .p2align 3
routines_for_flags:
    .text
    table_entry flags_as_given
    flags_of_each_width flags_of_sum
    flags_of_each_width flags_of_difference
    flags_of_each_width flags_of_carried_sum
    flags_of_each_width flags_of_borrowed_difference
    flags_of_each_width flags_of_logic
    flags_of_each_width flags_of_increment
    flags_of_each_width flags_of_decrement
    flags_of_each_width flags_of_left_shift
    flags_of_each_width flags_of_right_shift
    table_entry flags_by_vex, 8 /* Rotations */
    flags_of_each_width flags_of_unsigned_product
    flags_of_each_width flags_of_signed_product
    table_entry flags_by_vex, 203 /* Up to 255 */

    .section .note.GNU-stack, "", @progbits
