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
    bool has_dropped_leaves;
    bool use_avx2;                     /* Either way the results are the same */
    uint32_t leaf_budget, epoch_limit; /* Past either, leaves without a live time are dropped */
};

/* `most` bounds the keys given to shadow_run. */
void shadow_init(struct shadow *shadow, uint32_t lines, uint32_t most);
void shadow_deinit(struct shadow *shadow);
/* For one of many: it is a little slower, and far smaller. The verdicts are the same. */
void shadow_save_memory(struct shadow *shadow);

/* Call first, and again if shadow_held_lines comes between. It may add to `leaves`. */
void shadow_prepare(struct shadow *shadow, const uint32_t *keys, size_t count);
/* Looks up each key. Its verdict is 0 if this is its first use, 2 if it hits, and otherwise 1. */
void shadow_run(struct shadow *shadow, size_t count, uint16_t *verdicts);

/* Calls `visit` with each line that it holds, the oldest first. */
void shadow_held_lines(struct shadow *shadow, void (*visit)(void *context, uint32_t key),
                       void *context);
