#include "objgrind/sampler/heap_reader.h"

#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "objgrind/base/memory.h"

/* The quickest of a few tries, in case one is interrupted. */
static struct clock_reading read_clocks(void)
{
    struct clock_reading best = {0};
    uint64_t shortest = UINT64_MAX;
    for (unsigned attempt = 0; attempt < 4; attempt++) {
        struct timespec now;
        uint64_t before = __rdtsc();
        clock_gettime(CLOCK_MONOTONIC_RAW, &now);
        uint64_t ticks = __rdtsc() - before;
        if (ticks < shortest)
            best = (struct clock_reading){before + ticks / 2,
                                          now.tv_sec * 1000000000ULL + now.tv_nsec};
        shortest = min(shortest, ticks);
    }
    return best;
}

struct error *heap_reader_open(struct heap_reader *reader)
{
    int descriptor = memfd_create("objgrind-heap-log", MFD_CLOEXEC);
    void *log = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, sizeof(struct heap_log)) == 0)
        log =
            mmap(NULL, sizeof(struct heap_log), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (log == MAP_FAILED) {
        struct error *error = error_errno("cannot make the log of allocations");
        close(descriptor);
        return error;
    }
    *reader = (struct heap_reader){.log = log,
                                   .descriptor = descriptor,
                                   .first = read_clocks(),
                                   .positions = xcalloc(HEAP_RINGS, sizeof(*reader->positions))};
    reader->log->sampler_pid = getpid();
    return NULL;
}

void heap_reader_close(struct heap_reader *reader)
{
    if (!reader->log)
        return;
    __atomic_store_n(&reader->log->is_closed, 1, __ATOMIC_RELAXED);
    munmap(take(reader->log), sizeof(struct heap_log));
    close(reader->descriptor);
    free(reader->positions);
}

/* Unlike an inherited descriptor, this outlives a launcher that closes them all. */
char *heap_reader_path(const struct heap_reader *reader)
{
    return xformat("/proc/%d/fd/%d", getpid(), reader->descriptor);
}

uint64_t heap_reader_tick(struct heap_reader *reader)
{
    reader->latest = read_clocks();
    reader->tick_nanoseconds = (double)(reader->latest.nanoseconds - reader->first.nanoseconds) /
                               (double)(reader->latest.ticks - reader->first.ticks);
    return reader->latest.nanoseconds;
}

uint32_t heap_reader_rings(const struct heap_reader *reader)
{
    uint32_t used = __atomic_load_n(&reader->log->rings_used, __ATOMIC_ACQUIRE);
    return min(used, HEAP_RINGS);
}

static bool has_entry(struct heap_reader *reader, uint32_t index)
{
    struct ring_position *position = &reader->positions[index];
    if (likely(position->read < position->written))
        return true;
    struct heap_ring *ring = &reader->log->rings[index];
    __atomic_store_n(&ring->read, position->read, __ATOMIC_RELEASE);
    position->written = __atomic_load_n(&ring->written, __ATOMIC_ACQUIRE);
    position->owner = __atomic_load_n(&ring->owner, __ATOMIC_RELAXED);
    return position->read < position->written;
}

bool heap_reader_next(struct heap_reader *reader, uint32_t ring, struct incident *incident)
{
    if (!has_entry(reader, ring))
        return false;
    struct ring_position *position = &reader->positions[ring];
    uint64_t *entry = &reader->log->words[ring][position->read % HEAP_RING_WORDS];
    __builtin_prefetch(entry + 128);
    /* The program can write anything here, so no length is trusted. */
    uint64_t header = entry[0], words = min(max(header >> 8, FREE_ENTRY_WORDS), MOST_ENTRY_WORDS);
    position->read += words;
    incident->kind = (uint8_t)header >= INCIDENT_THREAD ? (uint8_t)header : INCIDENT_NONE;
    incident->pid = position->owner >> 32;
    incident->tid = position->owner;
    int64_t ticks = entry[1] - reader->latest.ticks;
    incident->time =
        reader->latest.nanoseconds + (int64_t)((double)ticks * reader->tick_nanoseconds);
    if (incident->kind == INCIDENT_THREAD)
        incident->thread = (__typeof__(incident->thread)){entry[2], entry[3], entry[4]};
    else
        incident->heap =
            (struct heap_change){entry[2], entry[3], entry[4], entry + ENTRY_FIXED_WORDS,
                                 words - min(words, ENTRY_FIXED_WORDS)};
    return true;
}

size_t heap_reader_take_run(struct heap_reader *reader, uint32_t ring, uint64_t limit,
                            struct heap_change changes[LONGEST_HEAP_RUN])
{
    int64_t nanoseconds = limit - reader->latest.nanoseconds;
    uint64_t last_tick =
        reader->latest.ticks + (int64_t)((double)nanoseconds / reader->tick_nanoseconds);
    uint64_t read = reader->positions[ring].read, written = reader->positions[ring].written;
    size_t count = 0;
    for (; count < LONGEST_HEAP_RUN && read < written; count++) {
        uint64_t *entry = &reader->log->words[ring][read % HEAP_RING_WORDS], header = entry[0];
        uint32_t depth = (header >> 8) - ENTRY_FIXED_WORDS;
        __builtin_prefetch(entry + 128);
        if (entry[1] > last_tick)
            break;
        if ((uint8_t)header == INCIDENT_FREE) {
            changes[count] = (struct heap_change){.address = entry[2]};
            read += FREE_ENTRY_WORDS;
        } else if ((uint8_t)header == INCIDENT_ALLOCATE && !entry[4] && depth - 1 < MOST_FRAMES) {
            changes[count] =
                (struct heap_change){entry[2], entry[3], 0, entry + ENTRY_FIXED_WORDS, depth};
            read += ENTRY_FIXED_WORDS + depth;
        } else {
            break;
        }
    }
    reader->positions[ring].read = read;
    return count;
}

void heap_reader_limit_depth(struct heap_reader *reader, enum incident_kind kind,
                             const struct heap_change *change, uint32_t depth)
{
    uint64_t hash = chain_seed(kind, change->bytes);
    for (uint32_t i = 0; i < depth; i++)
        hash = hash_mix(hash, change->return_addresses[i]);
    __atomic_store_n(whole_chain_slot(reader->log, hash), hash, __ATOMIC_RELAXED);
}

void heap_reader_release(struct heap_reader *reader, uint32_t ring, const struct incident *ending)
{
    if (reader->positions[ring].owner == key_pair(ending->pid, ending->tid) &&
        !has_entry(reader, ring))
        __atomic_store_n(&reader->log->rings[ring].owner, 0, __ATOMIC_RELEASE);
}
