/*
 * The program's half of an agent. It starts no thread, keeps no file open, leaves errno alone and
 * never waits; whatever fails only turns the taps off. It is linked into users' programs, and so
 * uses nothing but libc.
 *
 * SPDX-License-Identifier: 0BSD
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "objgrind/include/objgrind.h"
#include "objgrind/include/objgrind_tap.h"
#include "objgrind/tap/rings.h"

static struct {
    pthread_mutex_t lock;
    pthread_key_t thread_key;
    bool is_monitored, is_simulated;
    unsigned ring_slots, ring_count, uses_tsc;
    struct sockaddr_un address;
    _Atomic int64_t clock_offset;
    uint32_t tap_count;
    /* A process hands in its rings at its first event, so that fork and exec alone cost nothing. */
    _Atomic bool has_tried;
    struct rings *_Atomic rings;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct tap_name names[MAX_TAPS];

static __thread struct {
    struct ring_writer writer;
    bool has_tried;
    pid_t id;
    uint64_t blocks[MAX_TAPS / 64]; /* A bit for each that it has been in */
} thread;

/* Signals wait too, since a handler may tap. */
static __thread sigset_t signals_before_lock;

static void lock(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &signals_before_lock);
    pthread_mutex_lock(&process.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&process.lock);
    pthread_sigmask(SIG_SETMASK, &signals_before_lock, NULL);
}

static size_t mapped_bytes(void)
{
    return rings_bytes_before(process.ring_count, process.ring_slots, process.ring_count);
}

static void begin_child(void)
{
    if (process.rings)
        munmap(process.rings, mapped_bytes());
    process.rings = NULL;
    process.has_tried = false;
    memset(&thread, 0, sizeof(thread));
    unlock();
}

static void end_thread(void *unused)
{
    (void)unused;
    for (uint32_t id = 1; id < MAX_TAPS; id++) {
        if (thread.blocks[id / 64] >> id % 64 & 1)
            objgrind_block_record((objgrind_block){{id}}, OBJGRIND_ABSENT);
    }
    struct ring *ring = thread.writer.ring;
    memset(&thread, 0, sizeof(thread));
    if (ring)
        ring->is_taken = false;
}

/* A library that holds this code may be unloaded before its threads end. */
__attribute__((destructor)) static void forget_threads(void)
{
    if (process.is_monitored)
        pthread_key_delete(process.thread_key);
}

static void configure(void)
{
    const char *setting = secure_getenv(RINGS_VARIABLE);
    const char *offset = secure_getenv(CLOCK_OFFSET_VARIABLE);
    process.address.sun_family = AF_UNIX;
    process.is_simulated = setting && strcmp(setting, RINGS_SIMULATED) == 0;
    process.is_monitored =
        setting &&
        (process.is_simulated ||
         sscanf(setting, "%u %u %u %107[^\n]", &process.ring_slots, &process.ring_count,
                &process.uses_tsc, process.address.sun_path) == 4) &&
        pthread_key_create(&process.thread_key, end_thread) == 0 &&
        pthread_atfork(lock, unlock, begin_child) == 0;
    process.clock_offset = offset ? strtoll(offset, NULL, 10) : 0;
}

static bool is_monitored(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, configure);
    errno = saved_errno;
    return process.is_monitored;
}

/* Under a limit on memory or file size, makes do with fewer rings. */
static struct rings *map_rings(int file)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_FSIZE, &limit);
    for (;; process.ring_count /= 2) {
        size_t bytes = mapped_bytes();
        void *memory = bytes <= limit.rlim_cur && ftruncate(file, bytes) == 0
                           ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                           : MAP_FAILED;
        if (memory != MAP_FAILED) {
            madvise(memory, bytes, MADV_DONTDUMP);
            return memory;
        }
        if (!process.ring_count)
            return NULL;
    }
}

static bool send_file(int connection, int file)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(file))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(file)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &file, sizeof(file));
    return sendmsg(connection, &message, MSG_NOSIGNAL) == 1;
}

static void hand_in_rings(int connection)
{
    int file = memfd_create("objgrind-taps", MFD_CLOEXEC);
    struct rings *rings = file >= 0 ? map_rings(file) : NULL;
    if (rings) {
        rings->version = RINGS_VERSION;
        rings->ring_count = process.ring_count;
        rings->ring_slots = process.ring_slots;
        rings->uses_tsc = process.uses_tsc;
        rings->first_clock_offset = process.clock_offset;
        memcpy(rings->names, names, (process.tap_count + 1) * sizeof(*names));
        if (send_file(connection, file))
            process.rings = rings;
        else
            munmap(rings, mapped_bytes());
    }
    close(file);
}

static void attach_process(void)
{
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connect(connection, (struct sockaddr *)&process.address, sizeof(process.address)) == 0)
        hand_in_rings(connection);
    close(connection);
    process.has_tried = true;
}

static void take_ring(struct rings *rings)
{
    for (uint32_t i = 0; i < process.ring_count; i++) {
        if (atomic_exchange(&rings->ring[i].is_taken, true))
            continue;
        if (i >= rings->rings_used)
            rings->rings_used = i + 1;
        char *slots = (char *)rings + rings_bytes_before(process.ring_count, process.ring_slots, i);
        thread.writer = (struct ring_writer){&rings->ring[i], (struct slot *)slots,
                                             process.ring_slots - 1, 0, process.uses_tsc};
        return;
    }
}

static void attach_thread(void)
{
    int saved_errno = errno, cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    lock();
    if (!process.has_tried && !process.is_simulated)
        attach_process();
    if (process.rings && !thread.has_tried)
        take_ring(process.rings);
    thread.has_tried = true;
    pthread_setspecific(process.thread_key, &thread);
    unlock();
    pthread_setcancelstate(cancellation, NULL);
    errno = saved_errno;
}

__attribute__((noinline)) static void record_slowly(uint32_t id, int64_t value)
{
    if (!thread.has_tried)
        attach_thread();
    if (process.is_simulated)
        OBJGRIND_REQUEST(TAP, id, value, 0);
    if (!process.rings || (thread.writer.ring && ring_write(&thread.writer, id, value, true)))
        return;
    struct tap_loss *loss = &process.rings->losses[id];
    if (!loss->first_ticks)
        atomic_compare_exchange_strong(&loss->first_ticks, &(uint64_t){0},
                                       read_ticks(process.uses_tsc));
    loss->count++;
}

void objgrind_tap_record(objgrind_tap tap, int64_t value)
{
    if (!thread.writer.ring || !ring_write(&thread.writer, tap.id, value, false))
        record_slowly(tap.id, value);
}

void objgrind_queue_record(objgrind_tap tap)
{
    if (!thread.writer.ring || !ring_write(&thread.writer, tap.id, 0, true))
        record_slowly(tap.id, 0);
}

void objgrind_block_record(objgrind_block block, enum objgrind_state state)
{
    if (!thread.id)
        thread.id = gettid();
    thread.blocks[block.states.id / 64] |= 1ULL << block.states.id % 64;
    objgrind_tap_record(block.states, (int64_t)thread.id << STATE_BITS | state);
}

/* Names stand between quotation marks in rules, and between tabs in the protocol. */
static struct tap_name clean_name(const char *text, const char *suffix, enum tap_kind kind)
{
    struct tap_name name = {.kind = kind};
    snprintf(name.text, sizeof(name.text), "%.*s%s", MAX_TAP_NAME, text && *text ? text : "_",
             suffix);
    for (char *at = name.text; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == '"')
            *at = '_';
    }
    return name;
}

static objgrind_tap open_tap(const char *text, const char *suffix, enum tap_kind kind)
{
    if (!is_monitored())
        return (objgrind_tap){0};
    struct tap_name name = clean_name(text, suffix, kind);
    lock();
    uint32_t id = 1;
    while (id <= process.tap_count && memcmp(&names[id], &name, sizeof(name)) != 0)
        id++;
    if (id >= MAX_TAPS - 1) {
        id = MAX_TAPS - 1;
        name = clean_name("(taps past the limit)", "", TAP_EDGE);
    }
    if (id > process.tap_count) {
        names[++process.tap_count] = name;
        if (process.rings)
            process.rings->names[id] = name;
        if (process.is_simulated)
            OBJGRIND_REQUEST(TAP, id, name.kind, name.text);
    }
    unlock();
    return (objgrind_tap){id};
}

objgrind_tap objgrind_tap_open(const char *name)
{
    return open_tap(name, "", TAP_EDGE);
}

objgrind_queue objgrind_queue_open(const char *name)
{
    return (objgrind_queue){open_tap(name, "", TAP_QUEUE), open_tap(name, POP_SUFFIX, TAP_QUEUE)};
}

objgrind_block objgrind_block_open(const char *name)
{
    return (objgrind_block){open_tap(name, "", TAP_BLOCK)};
}

int64_t objgrind_clock_stamp(void)
{
    return is_monitored() && !process.is_simulated ? monotonic_ns() + process.clock_offset : 0;
}

/* Lamport's rule, on a clock that also keeps real time: it jumps to just after the stamp. */
void objgrind_clock_receive(int64_t stamp)
{
    /* More than the error with which an agent turns ticks into time. */
    const int64_t margin = 100;
    if (!stamp || !is_monitored())
        return;
    int64_t needed = stamp + margin - monotonic_ns(), offset = process.clock_offset;
    if (offset >= needed)
        return;
    /* First the record, so that no other thread relies on an offset that the agent lacks. */
    objgrind_tap_record((objgrind_tap){CLOCK_TAP}, needed);
    while (offset < needed && !atomic_compare_exchange_weak(&process.clock_offset, &offset, needed))
        continue;
}
