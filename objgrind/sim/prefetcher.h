/*
 * Says which of L1's data misses hardware would have seen coming. It fetches nothing, so the
 * caches' counts keep their meaning.
 *
 * The stride prefetcher follows each instruction that misses at equal steps. The stream prefetcher
 * follows, within a page, misses that go on to nearby lines in one direction.
 */
#pragma once

#include <stdlib.h>

#include "objgrind/sim/geometry.h"

enum {
    PREFETCHER_TABLE_BITS = 8,
    STRIDE_REACH = 2048, /* In bytes: strides must be shorter */
    STREAM_REACH = 2,    /* In lines */
};

/* Start from a zeroed one, with `line_shift` set. */
struct prefetcher {
    unsigned line_shift;
    struct stride_entry {
        uint64_t address;
        int64_t step, stride; /* The last one, and the last that came twice in a row */
    } strides[1 << PREFETCHER_TABLE_BITS];
    struct stream_entry {
        uint64_t line;
        int direction; /* 0 until a page has two misses near each other */
    } streams[1 << PREFETCHER_TABLE_BITS];
};

/* The entry of either table for an instruction's address, or a page. */
static inline unsigned prefetcher_entry(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15ULL >> (64 - PREFETCHER_TABLE_BITS);
}

static inline bool follows_stream(struct prefetcher *prefetcher, uint64_t address)
{
    struct stream_entry *entry =
        &prefetcher->streams[prefetcher_entry(address >> SMALL_PAGE_SHIFT)];
    uint64_t line = address >> prefetcher->line_shift;
    int64_t step = line - entry->line;
    if (!step)
        return false;
    int direction = (llabs(step) <= STREAM_REACH) * (step > 0 ? 1 : -1);
    bool follows = direction * entry->direction > 0;
    *entry = (struct stream_entry){line, direction};
    return follows;
}

/* Takes a miss, by the instruction whose entry is `instruction`. */
static inline enum pattern prefetcher_take(struct prefetcher *prefetcher, unsigned instruction,
                                           uint64_t address)
{
    struct stride_entry *entry = &prefetcher->strides[instruction];
    int64_t step = address - entry->address;
    bool is_new_line = (address ^ entry->address) >> prefetcher->line_shift;
    int64_t stride = step == entry->step ? step : entry->stride;
    *entry = (struct stride_entry){address, step, stride};
    bool is_followed = (step == stride) & is_new_line & (llabs(step) < STRIDE_REACH);
    if (follows_stream(prefetcher, address) | is_followed)
        return PATTERN_PREFETCHED;
    return step == stride || !is_new_line ? PATTERN_REGULAR : PATTERN_IRREGULAR;
}
