/*
 * The rows of the finer measurements. Unless the profile has full detail, they count only what
 * bursts saw: use_scale, in uses.h, turns such counts into estimates for the whole run.
 */
#pragma once

#include "objgrind/profile/events.h"

struct seen_counts {
    uint64_t accesses;
    uint64_t misses[EVENT_LEVELS];
};

/* How one loop, or a function outside its loops, used one object. */
struct profile_use {
    uint32_t function, loop, object;
    struct seen_counts seen;
    uint64_t stride;          /* In bytes, up or down; 0 if no step prevails */
    uint64_t short_distances; /* L1 misses whose re-conflict distance is under sets / 8 */
    uint64_t fetched_lines;   /* Into L1 */
    uint64_t used_bytes;      /* Of those lines before they left, by any code */
};

/* A bar of a histogram of L1 misses: by set, or by distance from `at` to below twice that. */
struct profile_bar {
    uint32_t use, at;
    uint64_t misses;
};

/* A use's conflict misses on lines that one object had evicted. */
struct profile_eviction {
    uint32_t use, level;
    uint32_t by; /* NO_INDEX for code */
    uint64_t misses;
};

struct profile_type {
    const char *name; /* NULL if only strides tell of it. It then has no fields */
    uint64_t bytes, alignment;
};

/* Fields do not overlap: a union is one, and so are adjacent bit-fields. */
struct profile_field {
    uint32_t type;
    uint64_t offset, bytes, alignment;
    const char *name;        /* "position.x" */
    const char *declaration; /* In C: "double position_x;" */
};

/* An object's blocks are arrays, perhaps of one element, of this type. */
struct profile_element {
    uint32_t object, type;
};

/*
 * The bytes before a block's first element: C++'s new[] keeps its count there if the elements have
 * a destructor. A block that was rounded up to its own alignment only looks like that.
 */
static inline uint64_t array_cookie_bytes(uint64_t address, uint64_t bytes, uint64_t element_bytes,
                                          uint64_t alignment)
{
    uint64_t cookie = alignment > sizeof(uint64_t) ? alignment : sizeof(uint64_t);
    bool is_rounded = (address | bytes) % 32 == 0;
    return bytes % element_bytes == cookie && bytes > 2 * element_bytes && !is_rounded ? cookie : 0;
}

/* A use's accesses to these bytes of the elements: one field, or several at once. */
struct profile_field_use {
    uint32_t use;
    uint64_t offset, bytes;
    bool sweeps; /* The same instruction reached other fields too, as those of memcpy do */
    struct seen_counts seen;
};

/* An object's misses in one cache that sees every data access. Always exact. */
struct profile_curve_point {
    uint32_t object;
    uint32_t ways; /* 0 if it is fully associative */
    uint64_t bytes, misses;
};
