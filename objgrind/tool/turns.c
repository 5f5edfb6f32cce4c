#include "objgrind/tool/turns.h"

#include "objgrind/stream/records.h"
#include "objgrind/tool/run_queue.h"

enum {
    GRACE_CHUNKS = 2
};

static Bool is_enabled, is_threaded, is_held;
static UInt live = 1, number, chunks;
static Bool has_just_created;

void turns_enable(void)
{
    is_enabled = True;
    run_queue_enable();
}

Bool turns_are_taken(void)
{
    return is_threaded;
}

void turns_note_creation(void)
{
    if (!is_enabled)
        return;
    /* The creator gets a whole turn, or its first child would start a turn ahead of the rest. */
    chunks = is_threaded ? chunks : 0;
    is_threaded = True;
    live++;
    has_just_created = True;
}

void turns_note_exit(void)
{
    if (is_threaded)
        live--;
}

void turns_note_switch(void)
{
    number++;
    chunks = 0;
}

UInt turns_number(void)
{
    return number;
}

void turns_end(void)
{
    static const UInt none;
    ThreadId tid = VG_(get_running_tid)();
    if (tid != VG_INVALID_THREADID)
        VG_(set_shadow_regs_area)
    (tid, 0, offsetof(VexGuestAMD64State, host_EvC_COUNTER), sizeof(none), (const UChar *)&none);
}

/*
 * The linker puts this in place of Valgrind's own, which stops a thread each time that it creates
 * one. The first would then get far ahead of the last.
 */
void __wrap_vgPlain_vg_yield(void), __real_vgPlain_vg_yield(void);
void __wrap_vgPlain_vg_yield(void)
{
    if (!has_just_created)
        __real_vgPlain_vg_yield();
    has_just_created = False;
}

static void end_turn_if_due(void)
{
    if (live <= 1 || chunks < turn_chunks(live) + (is_held ? GRACE_CHUNKS : 0))
        return;
    chunks = turn_chunks(live) - 1;
    turns_end();
}

void turns_note_chunk(void)
{
    chunks++;
    end_turn_if_due();
}

void turns_hold(Bool holding)
{
    is_held = holding;
    end_turn_if_due();
}
