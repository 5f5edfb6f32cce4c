/*
 * Each cost is the time of a walk whose lines lie in one level, less that of the same walk in L1.
 * The walks are in assembly, so that they do not depend on how this file is compiled.
 */
#include "objgrind/engine/calibration.h"

#include <math.h>
#include <sys/mman.h>

#include "objgrind/base/clock.h"
#include "objgrind/base/index_map.h"
#include "objgrind/base/memory.h"

enum {
    LINE = 64,
    SMALL_PAGE = 1 << SMALL_PAGE_SHIFT,
    HUGE_PAGE = 2 << 20,
    STEPS = 1 << 18,
    TRIES = 9,
    CHAINS = 8, /* About as many misses as a loop with some work in it keeps in flight */
    MOST_BYTES = 1 << 30,
};

/* Lines that each point to the next, in a random cycle. */
struct ring {
    char *mapping, *first;
    size_t mapped, count, spacing;
    void *places[CHAINS]; /* Evenly spread over it */
    size_t swept;         /* Lines, by the streaming walk */
};

/* Lines that are a page apart are staggered, or they would share one set. */
static void **line_at(const struct ring *ring, size_t index)
{
    return (void **)(ring->first + index * ring->spacing + index * LINE % ring->spacing);
}

static void ring_init(struct ring *ring, size_t count, size_t spacing, bool huge_pages)
{
    *ring =
        (struct ring){.mapped = count * spacing + HUGE_PAGE, .count = count, .spacing = spacing};
    ring->mapping = sparse_alloc(ring->mapped);
    ring->first = ring->mapping + -(uintptr_t)ring->mapping % HUGE_PAGE;
    madvise(ring->mapping, ring->mapped, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    AUTO_FREE uint32_t *order = xcalloc(count, sizeof(*order));
    for (size_t i = 0; i < count; i++) {
        size_t other = (hash_mix(hash_mix(0, i), i) >> 32) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < count; i++)
        *line_at(ring, order[i]) = line_at(ring, order[(i + 1) % count]);
    for (size_t chain = 0; chain < CHAINS; chain++)
        ring->places[chain] = line_at(ring, order[chain * count / CHAINS]);
}

static void ring_deinit(struct ring *ring)
{
    sparse_free(ring->mapping, ring->mapped);
}

/* Takes STEPS steps. */
typedef void walk_function(struct ring *ring);

/* A rotation takes one cycle on every x86-64 core, and none folds a chain of them. */
static void count_cycles(struct ring *ring)
{
    (void)ring;
    uint64_t value = 1;
    for (size_t step = 0; step < STEPS; step += 16)
        __asm__ volatile(".rept 16; rol $3, %0; .endr" : "+r"(value) : : "cc");
}

static void walk_dependent(struct ring *ring)
{
    void *place = ring->places[0];
    for (size_t step = 0; step < STEPS; step += 8)
        __asm__ volatile(".rept 8; mov (%0), %0; .endr" : "+r"(place) : : "memory");
    ring->places[0] = place;
}

static void walk_independent(struct ring *ring)
{
    void **places = ring->places;
    size_t rounds = STEPS / CHAINS;
    __asm__ volatile("1: .irp place, %1, %2, %3, %4, %5, %6, %7, %8\n"
                     "mov (\\place), \\place\n"
                     ".endr; dec %0; jnz 1b"
                     : "+r"(rounds), "+r"(places[0]), "+r"(places[1]), "+r"(places[2]),
                       "+r"(places[3]), "+r"(places[4]), "+r"(places[5]), "+r"(places[6]),
                       "+r"(places[7])
                     :
                     : "cc", "memory");
}

static void walk_in_order(struct ring *ring)
{
    size_t line = ring->swept, count = ring->count;
    const char *first = ring->first;
    for (size_t step = 0; step < STEPS; step += 4, line += 4) {
        line = line + 4 > count ? 0 : line;
        __asm__ volatile(".irp at, 0, 64, 128, 192; mov \\at(%0), %%rax; .endr"
                         :
                         : "r"(first + line * LINE)
                         : "rax", "memory");
    }
    ring->swept = line;
}

/* For one step. Other work on the host only ever adds time, so the least is taken. */
static double nanoseconds_of(walk_function *walk, struct ring *ring)
{
    double least = INFINITY;
    for (unsigned try = 0; try < TRIES; try++) {
        double start = seconds_now();
        walk(ring);
        least = fmin(least, seconds_now() - start);
    }
    return 1e9 * least / STEPS;
}

struct timings {
    double of[PATTERN_COUNT];
};

/* On huge pages, to leave the TLBs out. The chains go first, while they are evenly spread. */
static struct timings time_level(size_t bytes)
{
    CLEANUP(ring_deinit) struct ring ring;
    ring_init(&ring, bytes / LINE, LINE, true);
    struct timings timings;
    timings.of[PATTERN_REGULAR] = nanoseconds_of(walk_independent, &ring);
    timings.of[PATTERN_IRREGULAR] = nanoseconds_of(walk_dependent, &ring);
    timings.of[PATTERN_PREFETCHED] = nanoseconds_of(walk_in_order, &ring);
    return timings;
}

static double time_lines(size_t count, size_t spacing)
{
    CLEANUP(ring_deinit) struct ring ring;
    ring_init(&ring, count, spacing, spacing == LINE);
    return nanoseconds_of(walk_independent, &ring);
}

/* What it costs to have each of so many lines on a page of its own. */
static double time_pages(size_t count)
{
    return time_lines(count, SMALL_PAGE) - time_lines(count, LINE);
}

static uint32_t whole_cycles(const struct calibration *calibration, double nanoseconds)
{
    return lround(fmin(fmax(nanoseconds * calibration->gigahertz, 1), UINT16_MAX));
}

/* Each is well past the level above, and well within its own, of which others may use a part. */
static void choose_sizes(const struct machine *host, uint64_t bytes[SUPPLIER_COUNT])
{
    uint64_t first = host->caches[CACHE_D1].bytes, second = host->caches[CACHE_L2].bytes,
             last = host->caches[CACHE_LL].bytes;
    bytes[SUPPLIER_L2] = min(4 * first, second / 2);
    bytes[SUPPLIER_LL] = min(6 * max(first, second), last / 2);
    bytes[SUPPLIER_MEMORY] = min(8 * last, MOST_BYTES);
}

struct calibration calibration_measure(const struct machine *host)
{
    struct calibration result = {0};
    choose_sizes(host, result.bytes);
    struct timings hit = time_level(host->caches[CACHE_D1].bytes / 2);
    result.gigahertz = 1 / nanoseconds_of(count_cycles, NULL);
    for (unsigned supplier = 0; supplier < SUPPLIER_COUNT; supplier++) {
        if (!result.bytes[supplier])
            continue;
        struct timings miss = time_level(result.bytes[supplier]);
        /* Where bandwidth is the bound, a later pattern costs no less than an earlier one. */
        double nanoseconds = 0;
        for (unsigned pattern = 0; pattern < PATTERN_COUNT; pattern++) {
            nanoseconds = fmax(nanoseconds, miss.of[pattern] - hit.of[pattern]);
            result.latencies.misses[supplier][pattern] = whole_cycles(&result, nanoseconds);
        }
    }
    for (unsigned level = 0; level < TLB_LEVELS; level++)
        result.latencies.tlbs[level] =
            whole_cycles(&result, time_pages(4 * (size_t)host->tlbs[level].entries));
    return result;
}
