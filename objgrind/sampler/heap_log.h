/*
 * The memory that the sampler shares with the library that it preloads: a ring for each thread,
 * in which the thread logs its allocations. It is backed only where it is touched.
 *
 * An entry is a header word (kind, and its length in words above 8 bits), the time-stamp counter,
 * an address, and then, but for a free: a size, a third value, and return addresses.
 */
#pragma once

#include "objgrind/base/index_map.h"
#include "objgrind/sampler/incident.h"

#define PRELOAD_NAME "objgrind-sample.so"
#define HEAP_LOG_VARIABLE "OBJGRIND_HEAP_LOG"

enum {
    HEAP_RINGS = 4096,
    HEAP_RING_WORDS = 1 << 20,
    FREE_ENTRY_WORDS = 3,
    ENTRY_FIXED_WORDS = 5,
    MOST_FRAMES = 32,
    MOST_ENTRY_WORDS = ENTRY_FIXED_WORDS + MOST_FRAMES,
    KNOWN_CHAINS = 1 << 14,
};

/* Counts are of words, and never wrap. */
struct heap_ring {
    _Alignas(128) uint64_t written;
    uint64_t owner; /* key_pair(pid, tid); 0 while it is free */
    _Alignas(128) uint64_t read;
};

struct heap_log {
    int32_t sampler_pid;
    uint32_t is_closed;
    uint32_t rings_used;       /* None from here on has been claimed */
    uint32_t unlogged_threads; /* That found no ring */
    /* Hashes of the chains that were enough to name a block, so that unwinding can stop there. */
    _Alignas(128) uint64_t whole_chains[KNOWN_CHAINS];
    struct heap_ring rings[HEAP_RINGS];
    /* An entry that starts near the end runs on into the margin, rather than wrap. */
    uint64_t words[HEAP_RINGS][HEAP_RING_WORDS + MOST_ENTRY_WORDS];
};

/* How far a chain is followed depends on the call, and on whether the block is large. */
static inline uint64_t chain_seed(enum incident_kind kind, uint64_t bytes)
{
    return key_pair(kind, __builtin_clzll(bytes | 1));
}

static inline uint64_t *whole_chain_slot(struct heap_log *log, uint64_t hash)
{
    return &log->whole_chains[hash % KNOWN_CHAINS];
}
