#include "objgrind/sampler/perf_rings.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "objgrind/sampler/perf_record.h"

enum {
    RING_BYTES = 512 << 10, /* What the default perf_event_mlock_kb allows for each processor */
    HEAD_BYTES = 4096,
};

static const char *remedy_for(int number, enum sample_source source,
                              const struct perf_event_attr *attributes)
{
    bool is_denied = number == EACCES || number == EPERM;
    if (is_denied && !attributes->exclude_kernel)
        return "before Linux 6.14, IBS needs `sysctl kernel.perf_event_paranoid=1` or CAP_PERFMON";
    if (is_denied || number == ENOSYS)
        return "it needs `sysctl kernel.perf_event_paranoid=2` or less, and in a container a "
               "seccomp profile that allows perf_event_open (--cap-add=PERFMON)";
    if (number == EMFILE)
        return "raise `ulimit -n`";
    if (source == SOURCE_IBS)
        return "sampling one process with IBS needs Linux 6.2";
    return source == SOURCE_PEBS ? "a virtual machine needs PEBS passed through"
                                 : "it needs CONFIG_PERF_EVENTS";
}

struct error *explain_refusal(int number, enum sample_source source,
                              const struct perf_event_attr *attributes)
{
    return error_new("the kernel refused %s sampling (%s): %s%s", sample_source_names[source],
                     strerror(number), remedy_for(number, source, attributes),
                     source_is_hardware(source) ? "; or try --source=timer" : "");
}

static int open_event(struct perf_rings *rings, const struct perf_event_attr *attributes, pid_t pid,
                      int cpu, int leader)
{
    int descriptor =
        syscall(SYS_perf_event_open, attributes, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
    if (descriptor >= 0)
        vector_push(&rings->descriptors, descriptor);
    return descriptor;
}

static struct error *open_ring(struct perf_rings *rings, const struct sampling_plan *plan,
                               struct planned_event *event, pid_t pid)
{
    enum sample_source source = plan->source;
    size_t bytes = RING_BYTES >> plan->has_first_touches;
    int leader = -1;
    if (event->has_leader && (leader = open_event(rings, &event->leader, pid, event->cpu, -1)) < 0)
        return explain_refusal(errno, source, &event->leader);
    event->attributes.watermark = 1;
    event->attributes.wakeup_watermark = bytes / 8;
    int descriptor = open_event(rings, &event->attributes, pid, event->cpu, leader);
    if (descriptor < 0)
        return explain_refusal(errno, source, &event->attributes);
    void *page = mmap(NULL, HEAD_BYTES + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (page == MAP_FAILED)
        return error_errno(
            "cannot map the samples; raise `ulimit -l` or `sysctl kernel.perf_event_mlock_kb`");
    vector_push(&rings->all, {event, page, 0, xreallocarray(NULL, UINT16_MAX, 1)});
    vector_push(&rings->wakers, {.fd = descriptor, .events = POLLIN});
    return NULL;
}

/* A processor that lacks one of them leaves it uncounted. */
static void open_counters(struct perf_rings *rings, pid_t pid)
{
    enum {
        LOAD_MISSES = PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16
    };
    struct perf_event_attr counters[COUNTERS] = {
        inherited_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS),
        inherited_event(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D | LOAD_MISSES),
        inherited_event(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL | LOAD_MISSES),
    };
    for (unsigned i = 0; i < COUNTERS; i++) {
        counters[i].read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        rings->counters[i] = open_event(rings, &counters[i], pid, -1, -1);
    }
}

struct error *perf_rings_open(struct perf_rings *rings, struct sampling_plan *plan, pid_t pid)
{
    /* A large machine needs more descriptors than the usual soft limit. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    vector_for_each (event, &plan->events)
        TRY(open_ring(rings, plan, event, pid));
    open_counters(rings, pid);
    return NULL;
}

void perf_rings_close(struct perf_rings *rings)
{
    vector_for_each (ring, &rings->all) {
        munmap(ring->page, HEAD_BYTES + ring->page->data_size);
        free(ring->record);
    }
    vector_for_each (descriptor, &rings->descriptors)
        close(*descriptor);
    vector_free(&rings->all);
    vector_free(&rings->wakers);
    vector_free(&rings->descriptors);
}

static void copy_from_tail(const struct perf_ring *ring, void *to, size_t bytes)
{
    const uint8_t *data = (const uint8_t *)ring->page + ring->page->data_offset;
    size_t start = ring->tail & (ring->page->data_size - 1),
           first = min(bytes, ring->page->data_size - start);
    memcpy(mempcpy(to, data + start, first), data, bytes - first);
}

bool perf_ring_next(struct perf_ring *ring, struct incident *incident)
{
    while (ring->tail != __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE)) {
        struct perf_event_header header;
        copy_from_tail(ring, &header, sizeof(header));
        copy_from_tail(ring, ring->record, header.size);
        __atomic_store_n(&ring->page->data_tail, ring->tail += header.size, __ATOMIC_RELEASE);
        struct byte_cursor body = {ring->record + sizeof(header), ring->record + header.size,
                                   false};
        /* Before it had a filter, IBS sampled the kernel too. */
        if (!perf_record_decode(&ring->event->attributes, header, body, incident) ||
            !incident->kind ||
            (incident->kind == INCIDENT_SAMPLE && is_kernel_address(incident->sample.ip)))
            continue;
        if (incident->kind == INCIDENT_SAMPLE && ring->event->is_first_touch)
            incident->kind = INCIDENT_FIRST_TOUCH;
        return true;
    }
    return false;
}

void perf_rings_wait(struct perf_rings *rings, int milliseconds)
{
    poll(rings->wakers.items, rings->wakers.count, milliseconds);
}

/* Scaled up for the time in which other events had the counter, or another kind of core ran. */
static uint64_t read_counter(int descriptor)
{
    struct {
        uint64_t value, enabled, running;
    } count;
    if (descriptor <= 0 || read(descriptor, &count, sizeof(count)) != sizeof(count) ||
        !count.running)
        return 0;
    return (unsigned __int128)count.value * count.enabled / count.running;
}

struct counted_events perf_rings_counts(const struct perf_rings *rings)
{
    return (struct counted_events){read_counter(rings->counters[0]),
                                   read_counter(rings->counters[1]),
                                   read_counter(rings->counters[2])};
}
