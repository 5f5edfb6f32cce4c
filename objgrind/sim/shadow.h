/*
 * The fully associative LRU cache that tells conflict from capacity below the first level.
 *
 * Each look-up has a time, and each line of memory remembers its last. A time is live while its
 * line is in this cache, so exactly `lines` times are live. A line whose time is not live misses,
 * and the oldest live time dies to make room. The cache starts full of times that no line owns.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/vector.h"
#include "objgrind/sim/outcome.h"

enum {
    SHADOW_BLOCK = 64,
    LEAF_LINES = 64
};

/* What a line remembers, if not a time. */
enum {
    NEVER_USED,
    USED_LONG_AGO
};

struct shadow {
    uint32_t lines, now;
    uint32_t block;  /* The first time of the oldest block that has a live one */
    uint64_t live;   /* That block's times */
    uint32_t *times; /* By line, in leaves. The first leaf stands in for all that are absent */

    /* These cover the window, which starts at `epoch`. */
    uint32_t epoch, window;
    uint8_t *dead;    /* 0xff or 0, for the times beyond the oldest block */
    uint32_t *owners; /* Indices into `times` */

    uint32_t *directory;     /* By key / LEAF_LINES: where its leaf starts */
    uint64_t *used;          /* Likewise: the lines that a dropped leaf had seen */
    VECTOR(uint32_t) leaves; /* Each one's place in the directory */
    size_t time_capacity;
    bool use_avx2;                     /* Either way the results are the same */
    uint32_t leaf_budget, epoch_limit; /* Past either, leaves without a live time are dropped */
};

/* The verdicts are the same with either. */
enum footprint {
    FOOTPRINT_ROOMY,
    FOOTPRINT_LEAN, /* For one among many: a little slower, and far smaller */
};

/* `most` bounds the keys given to shadow_run. */
void shadow_init(struct shadow *shadow, uint32_t lines, uint32_t most, enum footprint footprint);
void shadow_deinit(struct shadow *shadow);

/* Gives the key's index in `times`, which may move. */
__attribute__((cold)) uint32_t shadow_add_leaf(struct shadow *shadow, uint32_t key);

/* Look-ups that are on their way. */
struct shadow_queue {
    struct shadow *shadow;
    const uint32_t *directory, *times;
    uint32_t *owners;
};

struct shadow_queue shadow_start_queue(struct shadow *shadow, size_t count);

/* Makes the key's line the owner of a coming time, and starts to fetch its last. */
static inline void shadow_enqueue(struct shadow_queue queue, size_t place, uint32_t key)
{
    uint32_t leaf = queue.directory[key / LEAF_LINES];
    size_t index = likely(leaf) ? leaf + key % LEAF_LINES : shadow_add_leaf(queue.shadow, key);
    queue.owners[place] = index;
    __builtin_prefetch(queue.times + index);
}

/* Looks up the queued keys, and gives the class that each line would have if it missed. */
void shadow_run(struct shadow *shadow, size_t count, uint32_t *classes);

/*
 * A new shadow that is known to hold every line can just stamp them, which is far cheaper. Gives
 * NO_MISS or MISS_COLD for each, and their number; it stops at a key that has no leaf.
 */
size_t shadow_stamp(struct shadow *shadow, const uint32_t *keys, size_t count, uint32_t *classes);
/* Makes ready for shadow_run, and calls `visit` with each line, the oldest first. */
void shadow_end_stamping(struct shadow *shadow, void (*visit)(void *context, uint32_t key),
                         void *context);

static inline bool shadow_has_time_left(const struct shadow *shadow)
{
    return shadow->now < shadow->epoch_limit;
}
