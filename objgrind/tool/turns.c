#include "objgrind/tool/turns.h"

#include "objgrind/stream/records.h"

enum {
    FAIR_SCHEDULING = 1,
    GRACE_CHUNKS = 2,
    /* A nap is this times the square of the turns that a thread is late, up to the longest. */
    NAP_NANOSECONDS = 25 * 1000,
    LONGEST_NAP_NANOSECONDS = 1000 * 1000,
    /* After so many turns in vain, a thread is no longer waited for. */
    MOST_LATE_TURNS = 40,
};

static Bool is_enabled, is_threaded, is_held;
static UInt live = 1, number, chunks;
static ThreadId highest_id;
static Bool has_just_created;
static ThreadId in_mid_code; /* The last to run, unless it has come to a system call since */

/* Times are in turns that have been ended here, from 1. */
static ULong ended_turns = 1, woken_since;
static ULong *ready_since; /* By thread; 0 unless it is known to want a turn */
static Int woken;

void turns_enable(void)
{
    is_enabled = True;
    VG_(clo_fair_sched) = FAIR_SCHEDULING;
    ready_since = VG_(calloc)("objgrind.turns", VG_N_THREADS, sizeof(*ready_since));
}

Bool turns_are_taken(void)
{
    return is_threaded;
}

void turns_note_creation(ThreadId parent, ThreadId child)
{
    if (!is_enabled)
        return;
    is_threaded = True;
    live++;
    has_just_created = True;
    highest_id = max(highest_id, max(parent, child));
    ready_since[child] = ended_turns;
}

void turns_note_exit(ThreadId tid)
{
    if (!is_threaded)
        return;
    live--;
    in_mid_code = in_mid_code == tid ? VG_INVALID_THREADID : in_mid_code;
    ready_since[tid] = 0;
}

void turns_note_switch(void)
{
    number++;
    chunks = 0;
}

void turns_note_woken(Int threads)
{
    woken += threads;
    woken_since = ended_turns;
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

/* By how many turns a thread that was ready then has missed its place, while it is waited for. */
static ULong lateness(ULong since)
{
    ULong turns = ended_turns - since - live;
    return since && turns <= MOST_LATE_TURNS ? turns : 0;
}

/* On a busy machine the kernel may keep a thread from asking for its turn for many rounds. */
static void pass_turn(void)
{
    ready_since[VG_(get_running_tid)()] = ++ended_turns;
    if (ended_turns - woken_since > live + MOST_LATE_TURNS)
        woken = 0;
    ULong late = woken > 0 ? lateness(woken_since) : 0;
    for (ThreadId tid = 1; tid <= highest_id; tid++)
        late = max(late, lateness(ready_since[tid]));
    struct vki_timespec nap = {0,
                               (long)min(late * late * NAP_NANOSECONDS, LONGEST_NAP_NANOSECONDS)};
    if (late)
        raw_syscall(__NR_nanosleep, (UWord)&nap, 0, 0, 0);
    turns_end();
}

void turns_note_running(ThreadId tid)
{
    if (!is_threaded)
        return;
    /* Valgrind ends turns too. */
    if (in_mid_code && !ready_since[in_mid_code])
        ready_since[in_mid_code] = ended_turns;
    in_mid_code = tid;
    ready_since[tid] = 0;
}

/* It may sleep there, even if its turn had just been ended. */
void turns_note_system_call(void)
{
    if (is_threaded)
        ready_since[VG_(get_running_tid)()] = 0;
    in_mid_code = VG_INVALID_THREADID;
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
    pass_turn();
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
