/* The program's side of the heap log. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#include "objgrind/sampler/preload.h"

static struct heap_log *heap_log;

static THREAD_LOCAL struct {
    bool is_busy; /* For good, once it has no ring to write to */
    struct heap_ring *ring;
    uint64_t *words;
    uint64_t written, room_until;
} self;

static void start_child(void)
{
    self.ring = NULL;
    self.room_until = 0;
}

/* Only the parts in use are accessible, or else mlockall would fill the whole log. */
static bool open_up(void *start, size_t bytes)
{
    size_t lead = (uintptr_t)start % 4096;
    return mprotect((char *)start - lead, lead + bytes, PROT_READ | PROT_WRITE) == 0;
}

/* Past our own mmap, and with no trace in the program's core dumps. */
static void attach(void)
{
    const char *path = getenv(HEAP_LOG_VARIABLE);
    int descriptor = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    void *log = MAP_FAILED;
    if (lseek(descriptor, 0, SEEK_END) == sizeof(*heap_log))
        log = (void *)syscall(SYS_mmap, NULL, sizeof(*heap_log), PROT_NONE, MAP_SHARED, descriptor,
                              0);
    close(descriptor);
    if (log == MAP_FAILED || !open_up(log, offsetof(struct heap_log, words)))
        return;
    madvise(log, sizeof(*heap_log), MADV_DONTDUMP);
    pthread_atfork(NULL, NULL, start_child);
    heap_log = log;
}

/* A ring that has this owner already is the thread's own, from before an exec. */
static uint32_t claim_ring(uint64_t owner)
{
    uint32_t used = __atomic_load_n(&heap_log->rings_used, __ATOMIC_RELAXED);
    for (uint32_t i = 0; i < min(used, HEAP_RINGS); i++) {
        if (__atomic_load_n(&heap_log->rings[i].owner, __ATOMIC_RELAXED) == owner)
            return i;
    }
    for (uint32_t i = 0; i < HEAP_RINGS; i++) {
        uint64_t none = 0;
        if (!__atomic_compare_exchange_n(&heap_log->rings[i].owner, &none, owner, false,
                                         __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            continue;
        while (used <= i && !__atomic_compare_exchange_n(&heap_log->rings_used, &used, i + 1, false,
                                                         __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            continue;
        return i;
    }
    __atomic_fetch_add(&heap_log->unlogged_threads, 1, __ATOMIC_RELAXED);
    return NO_INDEX;
}

static bool take_ring(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach);
    uint32_t index = heap_log ? claim_ring(key_pair(getpid(), gettid())) : NO_INDEX;
    if (index == NO_INDEX || !open_up(heap_log->words[index], sizeof(heap_log->words[index])))
        return false;
    self.ring = &heap_log->rings[index];
    self.words = heap_log->words[index];
    self.written = self.ring->written;
    return true;
}

/* Waits for the sampler, as long as there is one. */
static bool find_room(void)
{
    for (;;) {
        self.room_until = __atomic_load_n(&self.ring->read, __ATOMIC_ACQUIRE) + HEAP_RING_WORDS -
                          MOST_ENTRY_WORDS;
        if (self.written < self.room_until)
            return true;
        if (__atomic_load_n(&heap_log->is_closed, __ATOMIC_RELAXED) ||
            (kill(heap_log->sampler_pid, 0) != 0 && errno == ESRCH))
            return false;
        /* Unlike nanosleep, this is no point of cancellation. */
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000}, NULL);
    }
}

NEVER_INLINE static bool prepare_ring(void)
{
    int saved = errno;
    bool is_ready = (self.ring || take_ring()) && find_room();
    errno = saved;
    return is_ready;
}

ALWAYS_INLINE uint64_t *begin_entry(void)
{
    if (unlikely(self.is_busy))
        return NULL;
    self.is_busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (unlikely(self.written >= self.room_until) && !prepare_ring())
        return NULL;
    return &self.words[self.written % HEAP_RING_WORDS];
}

ALWAYS_INLINE void end_entry(uint64_t *entry, enum incident_kind kind, uint64_t words)
{
    entry[0] = kind | words << 8;
    entry[1] = __rdtsc();
    /* The sampler's core holds the lines ahead, since it read them last. */
    __builtin_prefetch(entry + 64, 1);
    __atomic_store_n(&self.ring->written, self.written += words, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    self.is_busy = false;
}

__attribute__((constructor)) void log_thread(void)
{
    uint64_t *entry = begin_entry();
    if (!entry)
        return;
    pthread_attr_t attributes;
    void *low = NULL;
    size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &bytes);
        pthread_attr_destroy(&attributes);
    }
    entry[2] = (uintptr_t)low;
    entry[3] = bytes;
    entry[4] = pthread_self(); /* On x86-64 this is the thread pointer */
    end_entry(entry, INCIDENT_THREAD, ENTRY_FIXED_WORDS);
}

struct logged_walk {
    uint64_t hash;
    uint64_t *addresses;
    unsigned depth;
};

static inline bool log_caller(void *context, uintptr_t return_address)
{
    struct logged_walk *walk = context;
    walk->addresses[walk->depth++] = return_address;
    walk->hash = hash_mix(walk->hash, return_address);
    return walk->depth < MOST_FRAMES &&
           __atomic_load_n(whole_chain_slot(heap_log, walk->hash), __ATOMIC_RELAXED) != walk->hash;
}

void log_allocation(enum incident_kind kind, const void *block, size_t bytes, const void *replaces,
                    const struct frame *frame)
{
    uint64_t *entry = block ? begin_entry() : NULL;
    if (!entry)
        return;
    entry[2] = (uintptr_t)block;
    entry[3] = bytes;
    entry[4] = (uintptr_t)replaces;
    struct logged_walk walk = {chain_seed(kind, bytes), entry + ENTRY_FIXED_WORDS, 0};
    if (frame)
        visit_callers(frame, log_caller, &walk);
    end_entry(entry, kind, ENTRY_FIXED_WORDS + walk.depth);
}

void log_free(const void *block)
{
    uint64_t *entry = block ? begin_entry() : NULL;
    if (!entry)
        return;
    entry[2] = (uintptr_t)block;
    end_entry(entry, INCIDENT_FREE, FREE_ENTRY_WORDS);
}
