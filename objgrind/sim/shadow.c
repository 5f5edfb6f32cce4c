#include "objgrind/sim/shadow.h"

#include <immintrin.h>

#include "objgrind/base/cpu.h"
#include "objgrind/base/radix_sort.h"

#define DIRECTORY_SIZE ((1ULL << 32) / LEAF_LINES)

/* The search for a live time may look one block past the window. */
static size_t dead_bytes(const struct shadow *shadow)
{
    return shadow->window + 2 * SHADOW_BLOCK;
}

static uint64_t live_bits(const uint8_t *dead)
{
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < SHADOW_BLOCK; i += 16)
        bits |= (uint64_t)_mm_movemask_epi8(_mm_load_si128((const __m128i *)(dead + i))) << i;
    return ~bits;
}

static void start_window(struct shadow *shadow, uint32_t epoch)
{
    shadow->epoch = shadow->block = epoch;
    shadow->live = ~0ULL;
    shadow->now = epoch + shadow->lines;
}

void shadow_init(struct shadow *shadow, uint32_t lines, uint32_t most, enum footprint footprint)
{
    bool is_lean = footprint == FOOTPRINT_LEAN;
    *shadow = (struct shadow){.lines = lines,
                              .window = 4 * lines + (is_lean ? most : max(most, 1U << 17)),
                              .time_capacity = 1 << 20,
                              .leaf_budget =
                                  is_lean ? max(1U << 11, lines / 16) : max(1U << 15, lines / 2),
                              .epoch_limit = 1U << 30,
                              .use_avx2 = cpu_has_avx2()};
    shadow->dead = sparse_alloc(dead_bytes(shadow));
    shadow->owners = sparse_alloc(shadow->window * sizeof(*shadow->owners));
    shadow->times = sparse_alloc(shadow->time_capacity * sizeof(uint32_t));
    if (!is_lean)
        sparse_use_huge_pages(shadow->times, shadow->time_capacity * sizeof(uint32_t));
    shadow->directory = sparse_alloc(DIRECTORY_SIZE * sizeof(*shadow->directory));
    shadow->used = sparse_alloc(DIRECTORY_SIZE * sizeof(*shadow->used));
    vector_push(&shadow->leaves, 0);
    start_window(shadow, SHADOW_BLOCK);
}

void shadow_deinit(struct shadow *shadow)
{
    sparse_free(shadow->dead, dead_bytes(shadow));
    sparse_free(shadow->owners, shadow->window * sizeof(*shadow->owners));
    sparse_free(shadow->times, shadow->time_capacity * sizeof(uint32_t));
    sparse_free(shadow->directory, DIRECTORY_SIZE * sizeof(*shadow->directory));
    sparse_free(shadow->used, DIRECTORY_SIZE * sizeof(*shadow->used));
    vector_free(&shadow->leaves);
}

NEVER_INLINE uint32_t shadow_add_leaf(struct shadow *shadow, uint32_t key)
{
    uint32_t place = key / LEAF_LINES, first = vector_push(&shadow->leaves, place) * LEAF_LINES;
    if (first == shadow->time_capacity) {
        size_t bytes = shadow->time_capacity * sizeof(uint32_t);
        shadow->times = sparse_grow(shadow->times, bytes, 2 * bytes);
        shadow->time_capacity *= 2;
    }
    uint32_t *times = shadow->times + first;
    for (unsigned half = 0; half < LEAF_LINES; half += 32) {
        typedef uint32_t four_lines __attribute__((vector_size(16), may_alias));
        four_lines used = (four_lines){0} + (uint32_t)(shadow->used[place] >> half);
        for (unsigned line = 0; line < 32; line += 4, used >>= 4)
            *(four_lines *)(times + half + line) =
                ((used & (four_lines){1, 2, 4, 8}) != 0) & USED_LONG_AGO;
    }
    shadow->directory[place] = first;
    return first + key % LEAF_LINES;
}

/* Moves the live times, in order, to the start of a window beyond every other time. */
static void renumber(struct shadow *shadow)
{
    uint32_t old_epoch = shadow->epoch, end = shadow->now - old_epoch, rank = 0;
    uint32_t epoch = round_up(shadow->now, SHADOW_BLOCK);
    uint64_t live = shadow->live;
    for (uint32_t block = shadow->block - old_epoch; block < end;
         block += SHADOW_BLOCK, live = live_bits(shadow->dead + block)) {
        for (; live && rank < shadow->lines; live &= live - 1, rank++) {
            uint32_t owner = shadow->owners[block + __builtin_ctzll(live)];
            shadow->owners[rank] = owner;
            if (owner)
                shadow->times[owner] = epoch + rank;
        }
    }
    memset(shadow->dead, 0, end);
    start_window(shadow, epoch);
}

static uint32_t key_at(const struct shadow *shadow, uint32_t index)
{
    return shadow->leaves.items[index / LEAF_LINES] * LEAF_LINES + index % LEAF_LINES;
}

/* After renumber: keeps the leaves that live times need, and starts the times from 0 again. */
static void drop_leaves(struct shadow *shadow)
{
    AUTO_FREE uint32_t *keys = xcalloc(shadow->lines, sizeof(*keys));
    for (uint32_t rank = 0; rank < shadow->lines; rank++)
        keys[rank] = key_at(shadow, shadow->owners[rank]);
    for (size_t leaf = 1; leaf < shadow->leaves.count; leaf++) {
        const __m128i *times = (const __m128i *)(shadow->times + leaf * LEAF_LINES);
        uint64_t unused = 0;
        for (unsigned line = 0; line < LEAF_LINES; line += 4)
            unused |= (uint64_t)_mm_movemask_ps(
                          (__m128)_mm_cmpeq_epi32(times[line / 4], _mm_setzero_si128()))
                      << line;
        shadow->used[shadow->leaves.items[leaf]] = ~unused;
        shadow->directory[shadow->leaves.items[leaf]] = 0;
    }
    shadow->leaves.count = 1;
    start_window(shadow, SHADOW_BLOCK);
    for (uint32_t rank = 0; rank < shadow->lines; rank++) {
        if (!shadow->owners[rank])
            continue;
        uint32_t leaf = shadow->directory[keys[rank] / LEAF_LINES];
        uint32_t index =
            leaf ? leaf + keys[rank] % LEAF_LINES : shadow_add_leaf(shadow, keys[rank]);
        shadow->owners[rank] = index;
        shadow->times[index] = shadow->epoch + rank;
    }
    shadow->leaf_budget = max(shadow->leaf_budget, 2 * shadow->leaves.count);
}

static void make_room(struct shadow *shadow, size_t look_ups)
{
    bool too_many_leaves = shadow->leaves.count > shadow->leaf_budget;
    if (!too_many_leaves && shadow->now - shadow->epoch + look_ups <= shadow->window)
        return;
    renumber(shadow);
    if (too_many_leaves || shadow->epoch > shadow->epoch_limit)
        drop_leaves(shadow);
}

size_t shadow_stamp(struct shadow *shadow, const uint32_t *keys, size_t count, uint32_t *classes)
{
    const uint32_t *directory = shadow->directory;
    uint32_t *times = shadow->times, now = shadow->now;
    size_t done = 0;
#pragma GCC unroll 4
    for (; done < count; done++) {
        uint32_t leaf = directory[keys[done] / LEAF_LINES];
        if (unlikely(!leaf))
            break;
        uint32_t *time = &times[leaf + keys[done] % LEAF_LINES];
        classes[done] = *time == NEVER_USED ? MISS_COLD : NO_MISS;
        *time = now++;
    }
    shadow->now = now;
    return done;
}

void shadow_end_stamping(struct shadow *shadow, void (*visit)(void *context, uint32_t key),
                         void *context)
{
    size_t end = shadow->leaves.count * LEAF_LINES, count = 0;
    AUTO_FREE uint64_t *uses = xreallocarray(NULL, end, sizeof(*uses));
    for (size_t index = LEAF_LINES; index < end; index++) {
        if (shadow->times[index] != NEVER_USED)
            uses[count++] = (uint64_t)shadow->times[index] << 32 | index;
    }
    sort_by_high_half(uses, count);
    start_window(shadow, SHADOW_BLOCK);
    for (size_t i = 0, rank = shadow->lines - count; i < count; i++, rank++) {
        uint32_t index = shadow->owners[rank] = uses[i];
        shadow->times[index] = shadow->epoch + rank;
        visit(context, key_at(shadow, index));
    }
}

struct shadow_queue shadow_start_queue(struct shadow *shadow, size_t count)
{
    make_room(shadow, count);
    return (struct shadow_queue){shadow, shadow->directory, shadow->times,
                                 shadow->owners + (shadow->now - shadow->epoch)};
}

/* Gives the queued lines their times, and says which they had. */
static void swap_times(struct shadow *shadow, size_t count, uint32_t *previous)
{
    const uint32_t *owners = shadow->owners + (shadow->now - shadow->epoch);
    uint32_t *times = shadow->times, now = shadow->now;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t *time = &times[owners[i]];
        previous[i] = *time;
        *time = now++;
    }
    shadow->now = now;
}

enum {
    GROUP = 8
};

/* The oldest live times, and what says which later ones are live. */
struct frontier {
    uint32_t block, epoch;
    uint64_t live;
    uint8_t *dead;
};

/* `previous` is the line's last time. */
static inline enum miss_class look_up(struct frontier *frontier, uint32_t previous)
{
    uint32_t age = previous - frontier->block, missed = age >> 31;
    if (unlikely(age < SHADOW_BLOCK)) {
        missed = !(frontier->live >> age & 1);
        frontier->live &= ~(1ULL << age);
    }
    frontier->dead[(previous - frontier->epoch) & (missed - 1)] = 0xff;
    for (frontier->live &= frontier->live - missed; unlikely(!frontier->live);) {
        frontier->block += SHADOW_BLOCK;
        frontier->live = live_bits(frontier->dead + (frontier->block - frontier->epoch));
    }
    return MISS_CONFLICT - missed - (previous == NEVER_USED);
}

/* Does a group at once, unless a time is so near the frontier that their order may matter. */
AVX2_CODE static inline bool look_up_group(struct frontier *frontier, uint32_t *entries)
{
    typedef int32_t lanes __attribute__((vector_size(32), aligned(4), may_alias));
    lanes times = *(lanes *)entries, ages = times - (int32_t)frontier->block;
    if (_mm256_movemask_ps((__m256)((ages - 2 * SHADOW_BLOCK) & ~ages)))
        return false;
    unsigned missed = _mm256_movemask_ps((__m256)ages), dying = __builtin_popcount(missed);
    if (dying >= (unsigned)__builtin_popcountll(frontier->live)) {
        uint64_t next =
            live_bits(frontier->dead + (frontier->block + SHADOW_BLOCK - frontier->epoch));
        dying -= __builtin_popcountll(frontier->live);
        if (dying >= (unsigned)__builtin_popcountll(next))
            return false;
        frontier->block += SHADOW_BLOCK;
        frontier->live = next;
    }
    frontier->live = _pdep_u64(~0ULL << dying, frontier->live);
    *(lanes *)entries = MISS_CONFLICT + (times == NEVER_USED) + (ages >> 31);
    if (missed == 0xff)
        return true;
    uint32_t places[GROUP];
    *(lanes *)places = (times - (int32_t)frontier->epoch) & ~(ages >> 31);
    __asm__("" : "+m"(places)); /* Loads are cheaper than taking the vector apart */
#pragma GCC unroll 8
    for (unsigned i = 0; i < GROUP; i++)
        frontier->dead[places[i]] = 0xff;
    return true;
}

/* Turns each entry from its line's last time into its class. */
ALWAYS_INLINE void classify(struct shadow *shadow, uint32_t *entries, size_t count,
                            __typeof__(look_up_group) *group)
{
    struct frontier frontier = {shadow->block, shadow->epoch, shadow->live, shadow->dead};
    for (size_t first = 0; first < count; first += GROUP) {
        if (group && first + GROUP <= count && group(&frontier, entries + first))
            continue;
        for (size_t i = first; i < min(first + GROUP, count); i++)
            entries[i] = look_up(&frontier, entries[i]);
    }
    shadow->block = frontier.block;
    shadow->live = frontier.live;
}

AVX2_VARIANT static void classify_avx2(struct shadow *shadow, uint32_t *entries, size_t count)
{
    classify(shadow, entries, count, look_up_group);
}

void shadow_run(struct shadow *shadow, size_t count, uint32_t *classes)
{
    swap_times(shadow, count, classes);
    if (shadow->use_avx2)
        classify_avx2(shadow, classes, count);
    else
        classify(shadow, classes, count, NULL);
}
