/*
 * What our code keeps in the host's registers. routines.S includes this too.
 *
 *   r8 to r15        the guest's rax to rdi
 *   xmm0 to xmm9     the guest's own, without their upper halves
 *   rbx              the stream's cursor
 *   rbp              the guest state, plus STATE_BIAS
 *   rsp              the host's return addresses for the guest's calls
 *   rax, xmm15       scratch, within one node
 *   the rest         temporaries, within one block
 *
 * The first three are "pinned": their places in memory are out of date while our code runs.
 */
#pragma once

#define PINNED_INTEGERS 8
#define PINNED_VECTORS 10

/* Brings all the integer registers and the flags within a one-byte displacement. */
#define STATE_BIAS 128
#define STATE_ON_EXPIRY 0
#define STATE_COUNTER 8
#define STATE_LIMIT 12 /* Padding to VEX. A cursor that is not below it makes a block pause */
#define STATE_INTEGERS 16
#define STATE_RIP 184
#define STATE_VECTORS 224

#define STAGE_BYTES 4096

#ifndef __ASSEMBLER__

#include "objgrind/tool/sender.h"

#define STATE_OFFSET(member) __builtin_offsetof(VexGuestAMD64State, member)
_Static_assert(STATE_ON_EXPIRY == STATE_OFFSET(host_EvC_FAILADDR) &&
                   STATE_COUNTER == STATE_OFFSET(host_EvC_COUNTER) &&
                   STATE_LIMIT == STATE_OFFSET(pad0) && STATE_INTEGERS == STATE_OFFSET(guest_RAX) &&
                   STATE_RIP == STATE_OFFSET(guest_RIP) &&
                   STATE_VECTORS == STATE_OFFSET(guest_YMM0),
               "the guest state has changed");
_Static_assert(STAGE_BYTES == SENDER_STAGE_WORDS * sizeof(uint64_t), "the stage has changed");

enum host_register {
    NO_REGISTER = -1,
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    XMM0 = 16,
    XMM15 = 31,
    REGISTER_COUNT,
    CURSOR_REGISTER = RBX,
};

enum {
    LANE_BYTES = 16,
    VECTOR_BYTES = 2 * LANE_BYTES,
    /* The cursor is treated as a guest register, with an offset that no other has. */
    CURSOR_OFFSET = 0,
};

/* Where the register at this offset of the guest state is pinned, if it is. */
static inline int pinned_register(unsigned offset)
{
    if (offset - STATE_INTEGERS < PINNED_INTEGERS * sizeof(ULong))
        return R8 + (int)((offset - STATE_INTEGERS) / sizeof(ULong));
    unsigned within = offset - STATE_VECTORS;
    if (within < PINNED_VECTORS * VECTOR_BYTES && within % VECTOR_BYTES < LANE_BYTES)
        return XMM0 + (int)(within / VECTOR_BYTES);
    return offset == CURSOR_OFFSET ? CURSOR_REGISTER : NO_REGISTER;
}

/* routines.S says what each of these does. */
extern const UChar routine_enter[], routine_leave[], routine_leave_assisted[], routine_pause[],
    routine_call[], routine_find[], routine_return_missed[], routine_set_rounding[],
    routine_reset_rounding[];
extern const void *const routines_for_flags[];
extern const void *valgrind_look_up, *valgrind_assist;

#endif
