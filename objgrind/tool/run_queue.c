#include "objgrind/tool/run_queue.h"

#include <stdatomic.h>

enum {
    FAIR_SCHEDULING = 1,
    /* Only threads whose tickets are so far apart wake each other in vain. */
    SLOTS = 256,
    /* An expected thread may never come, as when it was an io_uring that waited. */
    PATIENCE_NANOSECONDS = 500 * 1000 * 1000,
    /* An absence that spans such a nap is looked into. */
    NAP_NANOSECONDS = 200 * 1000,
};

static struct run_queue {
    atomic_uint issued;         /* Tickets so far */
    atomic_uint awaited;        /* The owner sleeps until so many have been issued */
    atomic_uint granted[SLOTS]; /* The latest ticket to be served, by its remainder */
    atomic_ullong absence;      /* The owner and a serial number while it lingers, or else 0 */
    atomic_int owner;           /* The kernel's id of the thread, or 0 */

    /* The owner's alone: */
    UInt serving, absences;
    Int rejoined, expected; /* Threads that have yet to run */
    enum parting parting;
} queue;

/* False if the time ran out. */
static Bool sleep_while(atomic_uint *word, UInt value, const struct vki_timespec *limit)
{
    return raw_syscall(__NR_futex, (UWord)word, VKI_FUTEX_WAIT | VKI_FUTEX_PRIVATE_FLAG, value,
                       (UWord)limit) != -ERROR_TIMED_OUT;
}

static void wake_all(atomic_uint *word)
{
    raw_syscall(__NR_futex, (UWord)word, VKI_FUTEX_WAKE | VKI_FUTEX_PRIVATE_FLAG, VG_N_THREADS, 0);
}

static void await_expected(void)
{
    static const struct vki_timespec patience = {0, PATIENCE_NANOSECONDS};
    queue.awaited = queue.serving + 1 + queue.rejoined + queue.expected;
    for (UInt issued; queue.expected && (Int)(queue.awaited - (issued = queue.issued)) > 0;) {
        if (!sleep_while(&queue.issued, issued, &patience))
            queue.expected = 0;
    }
}

static void set_slot(UInt ticket, UInt value)
{
    queue.granted[ticket % SLOTS] = value;
    if (queue.issued != ticket)
        wake_all(&queue.granted[ticket % SLOTS]);
}

static void pass_on(void)
{
    UInt next = ++queue.serving;
    queue.owner = 0;
    set_slot(next, next);
}

/* The owner and the next in line may both try, and only one succeeds. */
static Bool end_absence(ULong absence)
{
    return absence && atomic_compare_exchange_strong(&queue.absence, &absence, 0);
}

static Bool is_runnable(Int thread)
{
    HChar path[48], status[64] = "";
    VG_(sprintf)(path, "/proc/self/task/%d/stat", thread);
    Int file = VG_(fd_open)(path, VKI_O_RDONLY, 0);
    if (file < 0)
        return False;
    VG_(read)(file, status, sizeof(status) - 1);
    VG_(close)(file);
    const HChar *end_of_name = VG_(strrchr)(status, ')');
    return end_of_name && end_of_name[2] == 'R';
}

/*
 * An owner that only lacks a processor keeps its turn. It is shut out while the file is open, whose
 * number the program could clash with. If it comes back just then it queues, and the next look ends
 * its absence.
 */
static void take_over_if_asleep(ULong absence)
{
    if (!end_absence(absence))
        return;
    if (is_runnable((Int)absence))
        queue.absence = absence;
    else
        pass_on();
}

static void await_turn(UInt ticket, Int thread)
{
    static const struct vki_timespec nap = {0, NAP_NANOSECONDS};
    atomic_uint *slot = &queue.granted[ticket % SLOTS];
    for (UInt granted; (granted = *slot) != ticket;) {
        ULong absence = queue.absence;
        if (!sleep_while(slot, granted, granted == ticket - 1 ? &nap : NULL))
            take_over_if_asleep(absence);
    }
    queue.owner = thread;
}

/* The owner's ticket in the next slot tells whoever waits there to keep watch. */
static void linger(void)
{
    if (queue.granted[(queue.serving + 1) % SLOTS] != queue.serving)
        set_slot(queue.serving + 1, queue.serving);
    queue.absence = (ULong)++queue.absences << 32 | atomic_exchange(&queue.owner, 0);
}

static void acquire(void *lock)
{
    Int thread = VG_(gettid)();
    ULong absence = queue.absence;
    if ((Int)absence == thread && end_absence(absence))
        queue.owner = thread;
    if (queue.owner == thread)
        return;
    UInt ticket = queue.issued++;
    if (ticket + 1 == queue.awaited)
        wake_all(&queue.issued);
    await_turn(ticket, thread);
}

static void rejoin(void)
{
    await_expected();
    if (queue.issued == queue.serving + 1)
        return;
    Int thread = queue.owner;
    UInt ticket = queue.issued++;
    queue.rejoined++;
    pass_on();
    await_turn(ticket, thread);
    queue.rejoined--;
}

static void release(void *lock)
{
    enum parting parting = queue.parting;
    queue.parting = PARTING_LEAVES;
    if (parting == PARTING_LEAVES)
        pass_on();
    else if (parting == PARTING_REJOINS)
        rejoin();
    else if (parting == PARTING_LINGERS)
        linger();
}

static const HChar *name(void)
{
    return "objgrind's queue";
}

/* The child of a fork destroys the lock and creates it again. */
static void *create(void)
{
    return &queue;
}

static void destroy(void *lock)
{
    VG_(memset)(&queue, 0, sizeof(queue));
}

static Int owner(void *lock)
{
    return queue.owner;
}

/* A `struct sched_lock_ops`. As it is defined here, the linker leaves Valgrind's in its archive. */
const struct {
    const HChar *(*name)(void);
    void *(*create)(void);
    void (*destroy)(void *lock);
    Int (*owner)(void *lock);
    void (*acquire)(void *lock), (*release)(void *lock);
} vgModuleLocal_linux_ticket_lock_ops = {name, create, destroy, owner, acquire, release};

void run_queue_enable(void)
{
    VG_(clo_fair_sched) = FAIR_SCHEDULING;
}

void run_queue_set_parting(enum parting parting)
{
    queue.parting = parting;
}

void run_queue_expect(Int threads)
{
    queue.expected = max(queue.expected + threads, 0);
}
