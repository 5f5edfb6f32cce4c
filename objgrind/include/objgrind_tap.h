/*
 * Taps for `objgrind monitor`, for C and C++. Link with -lobjgrind-tap.
 *
 * With no monitor every handle is null, and a tap is one test of it. With one, a tap stores 16
 * bytes and never waits. Handles may be copied, shared by threads and inherited by fork. Taps of
 * one name are one tap, in whichever thread or process they were opened.
 *
 * SPDX-License-Identifier: 0BSD
 * Unlike the rest of objgrind, this header and its library may be used, copied and changed for any
 * purpose, with no condition and no warranty.
 */
#ifndef OBJGRIND_TAP_H
#define OBJGRIND_TAP_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint32_t id;
} objgrind_tap;

typedef struct {
    objgrind_tap push, pop;
} objgrind_queue;

typedef struct {
    objgrind_tap states;
} objgrind_block;

enum objgrind_state {
    OBJGRIND_ABSENT,  /* Not in the block: before its first state, and after its thread ends */
    OBJGRIND_WORKING, /* Busy with an item */
    OBJGRIND_STARVED, /* Waiting for input */
    OBJGRIND_BLOCKED  /* Waiting for room for its output */
};

/* The name is copied, up to 120 bytes. Opening takes a lock, so keep the handle. */
objgrind_tap objgrind_tap_open(const char *name);
/* Its pushes are the tap NAME, and its pops NAME.pop. */
objgrind_queue objgrind_queue_open(const char *name);
objgrind_block objgrind_block_open(const char *name);

/*
 * A logical clock, for items that travel between hosts. Send a stamp with the item and give it to
 * the receiver's clock: all that the receiver then taps is later than all that the sender had.
 */
int64_t objgrind_clock_stamp(void);
void objgrind_clock_receive(int64_t stamp);

/* For the functions below. */
void objgrind_tap_record(objgrind_tap tap, int64_t value);
void objgrind_queue_record(objgrind_tap tap);
void objgrind_block_record(objgrind_block block, enum objgrind_state state);

/* An item passes, with a value such as its size. */
static __inline__ void objgrind_tap_value(objgrind_tap tap, int64_t value)
{
    if (__builtin_expect(tap.id != 0, 0))
        objgrind_tap_record(tap, value);
}

static __inline__ void objgrind_tap_event(objgrind_tap tap)
{
    objgrind_tap_value(tap, 0);
}

/* Call it before the consumer can see the item. */
static __inline__ void objgrind_queue_push(objgrind_queue queue)
{
    if (__builtin_expect(queue.push.id != 0, 0))
        objgrind_queue_record(queue.push);
}

static __inline__ void objgrind_queue_pop(objgrind_queue queue)
{
    if (__builtin_expect(queue.pop.id != 0, 0))
        objgrind_queue_record(queue.pop);
}

/* The calling thread's state. A block may have many threads. */
static __inline__ void objgrind_block_state(objgrind_block block, enum objgrind_state state)
{
    if (__builtin_expect(block.states.id != 0, 0))
        objgrind_block_record(block, state);
}

#ifdef __cplusplus
}
#endif

#endif
