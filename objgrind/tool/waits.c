#include "objgrind/tool/waits.h"

#include "objgrind/tool/ir.h"
#include "objgrind/tool/locks.h"
#include "objgrind/tool/run_queue.h"
#include "objgrind/tool/sender.h"
#include "objgrind/tool/turns.h"

enum {
    LONGEST_ITERATION = SENDER_KEPT_WORDS - 8, /* In words */
    MOST_POLLS = 20,
    FUTEX_COMMAND_MASK = 127,
    CALL_FUTEX_WAITV = 449, /* Older Valgrinds have no name for it */
    POLL_WRITABLE = 4,
    WRITABLE_BYTES = 4096, /* That much then fits in a pipe */
};

/* A spin-wait's latest iteration. */
struct spin {
    SizeT words;
    uint64_t checksum;
    UInt turn;
    UInt read_count, sent_reads;
    uint64_t reads[MOST_POLLS]; /* The latest first */
};

static struct spin *spins; /* By thread */

static void send_polls(struct spin *spin, UInt most)
{
    for (; spin->sent_reads < min(spin->read_count, most); spin->sent_reads++) {
        uint64_t word = spin->reads[spin->sent_reads];
        SEND(RECORD_SYNC, sync_record, SYNC_SPIN, data_address(word),
             data_last_address(word) - data_address(word) + 1);
    }
}

/*
 * The records that this sends mark where the next iteration starts. One that repeats the last and
 * stores nothing is taken out of the stream, as how often it runs is Valgrind's doing. Before the
 * first repeat, only the last read is sure to be the loop's own.
 */
static void note_spin(void)
{
    uint64_t *from = sender_words_since_record();
    struct spin *spin = &spins[VG_(get_running_tid)()];
    SizeT words = sender_cursor - from;
    uint64_t checksum = 0;
    Bool stores = False;
    spin->read_count = 0;
    for (SizeT back = 1; back <= min(words, LONGEST_ITERATION); back++) {
        uint64_t word = *(sender_cursor - back);
        checksum = checksum * 31 + word;
        stores |= !word_is_fetch(word) && data_is_write(word);
        if (!word_is_fetch(word) && !data_is_write(word) && spin->read_count < MOST_POLLS)
            spin->reads[spin->read_count++] = word;
    }
    Bool repeats = checksum == spin->checksum;
    Bool is_dropped = repeats && words == spin->words && words <= LONGEST_ITERATION && !stores;
    if (is_dropped)
        sender_cursor = from;
    if (!is_dropped || spin->turn != turns_number())
        spin->sent_reads = 0;
    spin->words = words;
    spin->checksum = checksum;
    spin->turn = turns_number();
    send_polls(spin, repeats ? MOST_POLLS : 1);
}

/* Others run at once, so there may be no repeat to learn from. The poll may precede a `pause`. */
static void note_yield(void)
{
    struct spin *spin = &spins[VG_(get_running_tid)()], before = *spin;
    note_spin();
    send_polls(spin, MOST_POLLS);
    if (before.turn == spin->turn && spin->words <= LONGEST_ITERATION)
        send_polls(&before, MOST_POLLS);
    /* In code that is new, records of its segments hide the polls. It waits all the same. */
    if (!spin->read_count)
        SEND(RECORD_SYNC, sync_record, SYNC_SPIN, 0, 1);
}

static void note_busy_loop(void)
{
    note_spin();
    turns_end();
}

static Bool is_entry(const IRConst *target, Addr entry)
{
    return target->Ico.U64 == entry;
}

static Bool ends_at_entry(const IRSB *block, Addr entry)
{
    return block->jumpkind == Ijk_Boring && block->next->tag == Iex_Const &&
           is_entry(block->next->Iex.Const.con, entry);
}

static Bool writes_register(const IRSB *block, Int offset, Int bytes)
{
    for (Int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_Put && statement->Ist.Put.offset < offset + bytes &&
            offset < statement->Ist.Put.offset +
                         sizeofIRType(typeOfIRExpr(block->tyenv, statement->Ist.Put.data)))
            return True;
    }
    return False;
}

/* Whether running the block again can only do the same, until another thread writes. */
static Bool only_polls(const IRSB *block)
{
    Bool loads = False;
    for (Int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        IRStmtTag tag = statement->tag;
        if (tag == Ist_Store || tag == Ist_StoreG || tag == Ist_CAS || tag == Ist_Dirty ||
            tag == Ist_PutI)
            return False;
        const IRExpr *value = tag == Ist_WrTmp ? statement->Ist.WrTmp.data : NULL;
        if (value && value->tag == Iex_Get &&
            writes_register(block, value->Iex.Get.offset, sizeofIRType(value->Iex.Get.ty)))
            return False;
        loads |= value && value->tag == Iex_Load;
    }
    return loads;
}

IRSB *waits_instrument(const IRSB *original, IRSB *recording, Addr entry)
{
    if (!turns_are_taken())
        return recording;
    IRSB *out = deepCopyIRSBExceptStmts(recording);
    locks_instrument_entry(out, entry);
    for (Int i = 0; i < recording->stmts_used; i++) {
        IRStmt *statement = recording->stmts[i];
        if (statement->tag == Ist_Exit && statement->Ist.Exit.jk == Ijk_Boring &&
            is_entry(statement->Ist.Exit.dst, entry) && only_polls(original))
            ir_call(out, statement->Ist.Exit.guard, note_busy_loop, mkIRExprVec_0());
        addStmtToIRSB(out, statement);
    }
    if (ends_at_entry(out, entry) && only_polls(original))
        ir_call(out, NULL, note_busy_loop, mkIRExprVec_0());
    if (out->jumpkind == Ijk_Yield)
        ir_call(out, NULL, note_spin, mkIRExprVec_0());
    if (out->jumpkind == Ijk_Ret)
        locks_instrument_return(out);
    return out;
}

static Bool futex_waits(const UWord *arguments)
{
    UInt command = arguments[1] & FUTEX_COMMAND_MASK;
    return command == VKI_FUTEX_WAIT || command == VKI_FUTEX_WAIT_BITSET;
}

static Bool futex_wakes(const UWord *arguments)
{
    UInt command = arguments[1] & FUTEX_COMMAND_MASK;
    return command == VKI_FUTEX_WAKE || command == VKI_FUTEX_WAKE_BITSET;
}

/* An eventfd and its like have no type, and let a seek pass. */
static Bool is_stream(Int file)
{
    struct vg_stat status;
    return raw_syscall(__NR_lseek, file, 0, VKI_SEEK_CUR, 0) == -VKI_ESPIPE ||
           (VG_(fstat)(file, &status) == 0 && !(status.mode & VKI_S_IFMT));
}

static Bool sleeps(UInt number, const UWord *arguments)
{
    switch (number) {
    case __NR_read:
        return is_stream(arguments[0]);
    case __NR_nanosleep:
    case __NR_clock_nanosleep:
    case __NR_poll:
    case __NR_ppoll:
    case __NR_select:
    case __NR_pselect6:
    case __NR_epoll_wait:
    case __NR_epoll_pwait:
    case __NR_accept:
    case __NR_accept4:
    case __NR_recvfrom:
    case __NR_recvmsg:
    case __NR_rt_sigtimedwait:
        return True;
    default:
        return False;
    }
}

static Bool has_room(Int stream, SizeT bytes)
{
    struct vki_pollfd question = {stream, POLL_WRITABLE, 0};
    return bytes <= WRITABLE_BYTES && raw_syscall(__NR_poll, (UWord)&question, 1, 0, 0) == 1;
}

/* Valgrind would end a turn at each of these, so a thread that makes many would fall far behind. */
static Bool is_likely_quick(UInt number, const UWord *arguments)
{
    switch (number) {
    case __NR_write:
    case __NR_sendto:
        return has_room(arguments[0], arguments[2]) || !is_stream(arguments[0]);
    case __NR_writev:
        return !is_stream(arguments[0]);
    case __NR_read:
    case __NR_pread64:
    case __NR_preadv:
    case __NR_pwrite64:
    case __NR_pwritev:
    case __NR_open:
    case __NR_openat:
    case __NR_getdents64:
    case __NR_madvise:
        return True;
    default:
        return False;
    }
}

void waits_before_syscall(UInt number, const UWord *arguments)
{
    if (!turns_are_taken())
        return;
    if (number == __NR_sched_yield) {
        note_yield();
        run_queue_set_parting(PARTING_REJOINS);
    }
    if (sleeps(number, arguments))
        SEND(RECORD_SYNC, sync_record, SYNC_WAIT, 0, 0);
    else if (is_likely_quick(number, arguments))
        run_queue_set_parting(PARTING_LINGERS);
    if (number != __NR_futex)
        return;
    if (futex_waits(arguments) && locks_awaited(arguments[0]))
        SEND(RECORD_SYNC, sync_record, SYNC_WAIT, locks_awaited(arguments[0]), 0);
    if (futex_wakes(arguments)) {
        SEND(RECORD_SYNC, sync_record, SYNC_WAKE, arguments[0], (UInt)arguments[2]);
        /* It cannot sleep, and must count those that it wakes before one of them runs. */
        run_queue_set_parting(PARTING_STAYS);
    }
}

void waits_after_syscall(UInt number, const UWord *arguments, SysRes result)
{
    if (!turns_are_taken())
        return;
    if (!spins) {
        spins = VG_(calloc)("objgrind.spins", VG_N_THREADS, sizeof(*spins));
        discard_all_translations();
    }
    if (sleeps(number, arguments) || (sr_isError(result) && sr_Err(result) == ERROR_TIMED_OUT))
        SEND(RECORD_SYNC, sync_record, SYNC_AWAKE, 0, 0);
    if (number == CALL_FUTEX_WAITV && !sr_isError(result))
        run_queue_expect(-1);
    /* A futex that is not private may wake another process. */
    if (number == __NR_futex && !sr_isError(result) && (arguments[1] & VKI_FUTEX_PRIVATE_FLAG))
        run_queue_expect(futex_wakes(arguments) ? (Int)sr_Res(result) : -futex_waits(arguments));
}
