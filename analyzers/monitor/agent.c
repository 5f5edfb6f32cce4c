#include "analyzers/monitor/agent.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analyzers/monitor/network.h"
#include "analyzers/monitor/uplink.h"

enum {
    /* A thread's mark that it is timing an event may take this many ticks to be seen. */
    VISIBILITY_TICKS = 20000,
    LONGEST_RUN = 4096, /* Events between the times that a ring's room is given back */
    LONGEST_SLEEP_MS = 8
};

struct reader {
    struct ring *ring;
    const struct slot *slots;
    uint64_t read, written;
    uint64_t next_ticks;
};

struct agent {
    struct uplink uplink;
    struct rings *rings;
    size_t bytes;
    struct rings_shape {
        uint32_t count, slots;
    } shape; /* A copy, since the program could overwrite its own */
    struct clock_pair origin, now;
    double tick_length;
    int64_t clock_offset;
    uint64_t safe_ticks; /* No event before this is still to be written */
    VECTOR(struct reader) heap;
    struct tap *taps[MAX_TAPS];
    uint64_t losses_told[MAX_TAPS];
};

/* The tightest of a few tries, since an interrupt may fall between the readings. */
struct clock_pair read_both_clocks(bool uses_tsc)
{
    struct clock_pair best = {0};
    int64_t narrowest = INT64_MAX;
    for (int i = 0; i < 4; i++) {
        int64_t before = monotonic_ns();
        uint64_t ticks = read_ticks(uses_tsc);
        int64_t width = monotonic_ns() - before;
        if (width < narrowest)
            best = (struct clock_pair){ticks, uses_tsc ? before + width / 2 : (int64_t)ticks};
        narrowest = min(narrowest, width);
    }
    return best;
}

static int64_t time_of(const struct agent *agent, uint64_t ticks)
{
    int64_t since = (double)(int64_t)(ticks - agent->now.ticks) * agent->tick_length;
    return agent->now.nanoseconds + since + agent->clock_offset;
}

static const struct slot *slot_at(const struct agent *agent, const struct reader *reader,
                                  uint64_t position)
{
    return &reader->slots[position & (agent->shape.slots - 1)];
}

static uint64_t ticks_of(const struct agent *agent, const struct slot *slot)
{
    uint64_t now = agent->now.ticks;
    return now + ((int64_t)(((slot->ticks_and_tap >> TAP_BITS) - now) << TAP_BITS) >> TAP_BITS);
}

static struct tap *tap_of(struct agent *agent, uint32_t id)
{
    if (unlikely(!agent->taps[id])) {
        struct tap_name name = agent->rings->names[id];
        name.text[sizeof(name.text) - 1] = 0;
        agent->taps[id] =
            observer_declare(&agent->uplink.observer, name.text, min(name.kind, TAP_BLOCK));
    }
    return agent->taps[id];
}

static void sift_down(struct agent *agent, size_t at)
{
    struct reader *heap = agent->heap.items, moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < agent->heap.count; at = child) {
        child +=
            child + 1 < agent->heap.count && heap[child + 1].next_ticks < heap[child].next_ticks;
        if (moved.next_ticks <= heap[child].next_ticks)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* A thread that is in the middle of an event holds the others back to its last one. */
static void survey_rings(struct agent *agent, bool has_ended)
{
    uint64_t safe = agent->now.ticks - VISIBILITY_TICKS;
    agent->heap.count = 0;
    for (uint32_t i = 0; i < min(agent->rings->rings_used, agent->shape.count); i++) {
        struct ring *ring = &agent->rings->ring[i];
        size_t offset = rings_bytes_before(agent->shape.count, agent->shape.slots, i);
        uint64_t progress = ring->progress;
        struct reader reader = {ring, (struct slot *)((char *)agent->rings + offset), ring->read,
                                progress / 2, 0};
        bool has_events = reader.written - reader.read - 1 < agent->shape.slots;
        if (progress & 1)
            safe = has_events
                       ? min(safe, ticks_of(agent, slot_at(agent, &reader, progress / 2 - 1)))
                       : 0;
        if (has_events) {
            reader.next_ticks = ticks_of(agent, slot_at(agent, &reader, reader.read));
            vector_push(&agent->heap, reader);
        }
    }
    agent->safe_ticks = has_ended ? UINT64_MAX : max(agent->safe_ticks, safe);
    for (size_t i = agent->heap.count / 2; i-- > 0;)
        sift_down(agent, i);
}

/* The first loss is told at once, and counts after it now and then. */
static void tell_losses(struct agent *agent, bool tells_all)
{
    for (uint32_t id = CLOCK_TAP + 1; id < MAX_TAPS; id++) {
        const struct tap_loss *loss = &agent->rings->losses[id];
        uint64_t count = loss->count, told = agent->losses_told[id];
        if (count > told && (tells_all || !told)) {
            uplink_lose(&agent->uplink, tap_of(agent, id), count - told,
                        time_of(agent, loss->first_ticks));
            agent->losses_told[id] = count;
        }
    }
}

static void read_run(struct agent *agent, struct reader *reader, uint64_t last_ticks)
{
    uint64_t stop = min(reader->written, reader->read + LONGEST_RUN);
    while (reader->read < stop && reader->next_ticks <= last_ticks) {
        struct slot slot = *slot_at(agent, reader, reader->read++);
        uint32_t id = slot.ticks_and_tap % MAX_TAPS;
        int64_t terms[BASIC_TERMS] = {time_of(agent, reader->next_ticks), slot.value, NO_LENGTH};
        if (likely(id != CLOCK_TAP))
            uplink_take(&agent->uplink, tap_of(agent, id), terms);
        else
            agent->clock_offset = max(agent->clock_offset, slot.value);
        if (reader->read < reader->written)
            reader->next_ticks = ticks_of(agent, slot_at(agent, reader, reader->read));
    }
    atomic_store_explicit(&reader->ring->read, reader->read, memory_order_release);
}

static void merge_rings(struct agent *agent)
{
    struct reader *heap = agent->heap.items;
    while (agent->heap.count && heap[0].next_ticks <= agent->safe_ticks) {
        uint64_t last_ticks = agent->safe_ticks;
        for (size_t child = 1; child < min(agent->heap.count, 3); child++)
            last_ticks = min(last_ticks, heap[child].next_ticks);
        read_run(agent, heap, last_ticks);
        if (heap[0].read == heap[0].written)
            heap[0] = heap[--agent->heap.count];
        sift_down(agent, 0);
    }
}

static void drain(struct agent *agent, bool has_ended)
{
    agent->now = read_both_clocks(agent->rings->uses_tsc);
    agent->tick_length = (double)(agent->now.nanoseconds - agent->origin.nanoseconds) /
                         (agent->now.ticks - agent->origin.ticks);
    survey_rings(agent, has_ended);
    tell_losses(agent, has_ended);
    merge_rings(agent);
    if (!has_ended && uplink_advance(&agent->uplink, time_of(agent, agent->safe_ticks)))
        tell_losses(agent, true);
}

/* Times the program's own code for a tap, on a ring that nobody reads. */
static double time_of_one_tap(bool uses_tsc, bool is_ordered)
{
    enum {
        SLOTS = 1024
    };
    AUTO_FREE struct slot *slots = xcalloc(SLOTS, sizeof(*slots));
    int64_t best = INT64_MAX;
    for (int round = 0; round < 3; round++) {
        struct ring ring = {0};
        struct ring_writer writer = {&ring, slots, SLOTS - 1, 0, uses_tsc};
        int64_t start = monotonic_ns();
        while (ring_write(&writer, 1, 0, is_ordered))
            continue;
        int64_t time = monotonic_ns() - start;
        best = min(best, time);
    }
    return (double)best / SLOTS;
}

static double time_in_taps(const struct agent *agent)
{
    double each[] = {time_of_one_tap(agent->rings->uses_tsc, false),
                     time_of_one_tap(agent->rings->uses_tsc, true)};
    double time = 0;
    vector_for_each (tap, &agent->uplink.observer.taps)
        time += (*tap)->count * each[(*tap)->kind == TAP_QUEUE || (*tap)->queue];
    return time;
}

static int receive_file(int socket)
{
    int file = -1;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(file))];
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};
    if (recvmsg(socket, &message, 0) == 1 && CMSG_FIRSTHDR(&message))
        memcpy(&file, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(file));
    return file;
}

static struct error *map_rings(struct agent *agent, int from_program)
{
    CLEANUP(close_descriptor) int file = receive_file(from_program);
    struct stat status;
    if (fstat(file, &status) != 0 || (size_t)status.st_size < sizeof(struct rings))
        return error_new("the program could not share memory for its taps");
    struct rings *rings = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (rings == MAP_FAILED)
        return error_errno("cannot map the program's taps");
    agent->rings = rings;
    agent->bytes = status.st_size;
    agent->shape = (struct rings_shape){rings->ring_count, rings->ring_slots};
    agent->clock_offset = rings->first_clock_offset;
    if (rings->version != RINGS_VERSION ||
        rings_bytes_before(agent->shape.count, agent->shape.slots, agent->shape.count) !=
            agent->bytes)
        return error_new("the program was linked with another version of libobjgrind-tap");
    return NULL;
}

static struct error *follow(struct agent *agent, int from_program)
{
    struct ucred peer = {0};
    getsockopt(from_program, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
    uplink_introduce(&agent->uplink, peer.pid);
    CLEANUP(close_descriptor) int process = syscall(SYS_pidfd_open, peer.pid, 0);
    if (process < 0 && errno != ESRCH)
        return error_errno("cannot follow process %d", peer.pid);
    TRY(map_rings(agent, from_program));
    agent->safe_ticks = agent->origin.ticks;
    bool has_ended = process < 0;
    for (int sleep = 1; !has_ended && agent->uplink.socket >= 0;) {
        uint64_t before = agent->uplink.observer.events;
        drain(agent, false);
        uint64_t events = agent->uplink.observer.events - before;
        sleep = events > agent->shape.slots / 8 ? 0
                : events > 100                  ? 1
                                                : min(sleep + 1, LONGEST_SLEEP_MS);
        has_ended = poll(&(struct pollfd){process, POLLIN, 0}, 1, sleep) > 0;
    }
    drain(agent, true);
    uplink_finish(&agent->uplink, time_of(agent, agent->now.ticks), time_in_taps(agent));
    return NULL;
}

struct error *agent_run(int from_program, int to_monitor, struct clock_pair origin)
{
    AUTO_FREE struct agent *agent = xcalloc(1, sizeof(*agent));
    agent->origin = origin;
    struct error *error = uplink_open(&agent->uplink, to_monitor) ?: follow(agent, from_program);
    if (error)
        uplink_fail(&agent->uplink, error->message);
    if (agent->rings)
        munmap(agent->rings, agent->bytes);
    vector_free(&agent->heap);
    uplink_deinit(&agent->uplink);
    return error;
}
