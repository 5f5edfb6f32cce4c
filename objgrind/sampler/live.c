/* Merges the kernel's rings and the threads' heap logs by time, while the program runs. */
#include "objgrind/sampler/live.h"

#include <signal.h>

#include "objgrind/base/child.h"
#include "objgrind/engine/topology.h"
#include "objgrind/sampler/attribution.h"
#include "objgrind/sampler/heap_reader.h"
#include "objgrind/sampler/perf_rings.h"

enum {
    /* What is younger may still be on its way into another ring. */
    SETTLING_NANOSECONDS = 200000,
    LONGEST_RUN_NANOSECONDS = 50000, /* Whose allocations all take the time of the first */
    BUSY_ROUND = 1000,               /* Incidents, after which there is no waiting */
    SHORTEST_WAIT = 1,               /* Milliseconds */
    LONGEST_WAIT = 8,
};

/* A ring's next incident. The kernel's rings come first, and then the heap log's. */
struct head {
    bool is_held;
    struct incident incident;
};

struct session {
    struct sampling_plan plan;
    struct child program;
    struct perf_rings rings;
    struct heap_reader heap;
    struct attribution *attribution;
    VECTOR(struct head) heads;
    VECTOR(uint32_t) queue; /* Of the heads that are due: a binary heap, earliest first */
};

static void session_deinit(struct session *session)
{
    heap_reader_close(&session->heap);
    perf_rings_close(&session->rings);
    child_deinit(&session->program);
    vector_free(&session->plan.events);
    vector_free(&session->heads);
    vector_free(&session->queue);
}

static bool is_due(struct session *session, uint32_t ring, uint64_t limit)
{
    struct head *head = &session->heads.items[ring];
    size_t kernel_rings = session->rings.all.count;
    if (!head->is_held)
        head->is_held =
            ring < kernel_rings
                ? perf_ring_next(&session->rings.all.items[ring], &head->incident)
                : heap_reader_next(&session->heap, ring - kernel_rings, &head->incident);
    return head->is_held && head->incident.time <= limit;
}

static uint64_t time_at(const struct session *session, size_t position)
{
    return session->heads.items[session->queue.items[position]].incident.time;
}

static void sift_down(struct session *session, size_t at)
{
    uint32_t *queue = session->queue.items;
    for (size_t child; (child = 2 * at + 1) < session->queue.count; at = child) {
        child += child + 1 < session->queue.count &&
                 time_at(session, child + 1) < time_at(session, child);
        if (time_at(session, at) <= time_at(session, child))
            return;
        uint32_t held = queue[at];
        queue[at] = queue[child];
        queue[child] = held;
    }
}

static void release_heap_ring(struct session *session, const struct incident *exit)
{
    for (size_t first = session->rings.all.count, i = first; i < session->heads.count; i++) {
        if (!session->heads.items[i].is_held)
            heap_reader_release(&session->heap, i - first, exit);
    }
}

static void apply(struct session *session, const struct incident *incident)
{
    uint32_t depth = attribution_add(session->attribution, incident);
    if (depth && depth < incident->heap.depth)
        heap_reader_limit_depth(&session->heap, incident->kind, &incident->heap, depth);
    if (incident->kind == INCIDENT_EXIT)
        release_heap_ring(session, incident);
}

/* Allocations come in thousands between two samples, and need not be merged one by one. */
static size_t apply_run(struct session *session, uint32_t ring, uint64_t limit)
{
    limit = min(limit, time_at(session, 0) + LONGEST_RUN_NANOSECONDS);
    for (size_t rival = 1; rival < min(session->queue.count, 3); rival++)
        limit = min(limit, time_at(session, rival));
    struct heap_change changes[LONGEST_HEAP_RUN];
    struct processes *processes = &session->attribution->processes;
    size_t count = heap_reader_take_run(&session->heap, ring, limit, changes);
    for (const struct heap_change *change = changes; change < changes + count; change++) {
        if (!change->depth) {
            processes_free(processes, change->address);
            continue;
        }
        uint32_t depth = processes_allocate(processes, INCIDENT_ALLOCATE, change);
        if (depth < change->depth)
            heap_reader_limit_depth(&session->heap, INCIDENT_ALLOCATE, change, depth);
    }
    return count;
}

/* Gives how many incidents there were. */
static size_t apply_until(struct session *session, uint64_t limit)
{
    vector_resize(&session->heads, session->rings.all.count + heap_reader_rings(&session->heap));
    for (uint32_t ring = 0; ring < session->heads.count; ring++) {
        if (is_due(session, ring, limit))
            vector_push(&session->queue, ring);
    }
    for (size_t at = session->queue.count / 2; at-- > 0;)
        sift_down(session, at);
    size_t count = 0;
    for (; session->queue.count; count++) {
        uint32_t ring = session->queue.items[0];
        const struct incident *incident = &session->heads.items[ring].incident;
        apply(session, incident);
        if (incident->kind == INCIDENT_ALLOCATE || incident->kind == INCIDENT_FREE)
            count += apply_run(session, ring - session->rings.all.count, limit);
        session->heads.items[ring].is_held = false;
        if (!is_due(session, ring, limit))
            session->queue.items[0] = session->queue.items[--session->queue.count];
        sift_down(session, 0);
    }
    return count;
}

static void follow_program(struct session *session)
{
    for (int wait = SHORTEST_WAIT; !child_has_ended(&session->program);) {
        size_t count =
            apply_until(session, heap_reader_tick(&session->heap) - SETTLING_NANOSECONDS);
        wait = count > BUSY_ROUND / 10 ? SHORTEST_WAIT : min(2 * wait, LONGEST_WAIT);
        if (count >= BUSY_ROUND)
            continue;
        attribution_prepare(session->attribution);
        perf_rings_wait(&session->rings, wait);
    }
    apply_until(session, heap_reader_tick(&session->heap));
}

struct launch {
    const struct live_run *run;
    const char *heap_log;
};

static struct error *start_program(const void *context)
{
    const struct launch *launch = context;
    if (launch->run->preload) {
        preload_library(launch->run->preload);
        setenv(HEAP_LOG_VARIABLE, launch->heap_log, 1);
    }
    return exec_command(launch->run->command);
}

static struct error *describe_machine(struct profile *profile)
{
    struct topology topology;
    TRY(topology_read(NULL, &topology));
    if (topology.processor[0])
        profile->processor = string_table_intern(&profile->strings, topology.processor);
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++) {
        const struct cache_geometry *cache = &topology.machine.caches[name];
        if (cache->bytes && cache->ways && cache->line)
            vector_push(&profile->caches,
                        {string_table_intern(&profile->strings, cache_name_text(name)),
                         cache->bytes, cache->ways, .line = cache->line});
    }
    return NULL;
}

struct error *live_sample(struct live_run *run, struct profile *profile)
{
    CLEANUP(session_deinit) struct session session = {0};
    TRY(sampling_plan_init(&session.plan, "/sys", &run->request));
    TRY(heap_reader_open(&session.heap));
    AUTO_FREE char *heap_log = heap_reader_path(&session.heap);
    TRY(child_hold(&session.program, start_program, &(struct launch){run, heap_log}));
    TRY(perf_rings_open(&session.rings, &session.plan, session.program.pid));
    pass_signals_to(&session.program);
    TRY(child_release(&session.program));
    /* The samples are worth having without it. */
    error_free(describe_machine(profile));

    CLEANUP(attribution_deinit) struct attribution attribution;
    attribution_init(&attribution, session.plan.source, &run->wrapper_functions);
    session.attribution = &attribution;
    follow_program(&session);
    attribution_export(&attribution, profile);
    profile->pid = session.program.pid;
    profile->sample_period = session.plan.period;
    profile->counted = perf_rings_counts(&session.rings);
    run->exit_status = exit_status_of(session.program.status);
    profile->complete = run->exit_status != 128 + SIGKILL;
    run->saw_allocations = heap_reader_rings(&session.heap) > 0;
    run->unlogged_threads = session.heap.log->unlogged_threads;
    return NULL;
}
