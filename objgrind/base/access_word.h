/*
 * One 64-bit word for each thing that the program does to memory. Needs no libc.
 *
 *   data:   0 | counts as write | modifies | size - 1 (5) | address (56)
 *   fetch:  1 | segment (26) | code address / 32 (32) | further granules (2) | accesses (3)
 *
 * A fetch word begins a run of a segment, and the run's data words follow it. Both kinds keep
 * their address in the same bits, so that the first-level caches can treat them alike.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    ACCESS_MAX_BYTES = 32,
    DATA_TAG_SHIFT = 56,
    DATA_TAG_MODIFIES = 1 << 5,
    /* Not set for a write to what the instruction has just read: the two are one read. */
    DATA_TAG_WRITE = 1 << 6,
    FETCH_GRANULE = 32,
    FETCH_SEGMENT_SHIFT = 37,
    MAX_SEGMENTS = 1 << 26,
};

/* Valgrind keeps a program below this, unless it insists on an address. */
#define NEAR_ADDRESS_LIMIT (1ULL << FETCH_SEGMENT_SHIFT)

static inline bool word_is_fetch(uint64_t word)
{
    return (int64_t)word < 0;
}

static inline uint64_t data_word(uint64_t address, unsigned bytes, unsigned tag_flags)
{
    return address | (uint64_t)((bytes - 1) | tag_flags) << DATA_TAG_SHIFT;
}

static inline uint64_t data_address(uint64_t word)
{
    return word & ((1ULL << DATA_TAG_SHIFT) - 1);
}

static inline uint64_t data_last_address(uint64_t word)
{
    return data_address(word) + (word >> DATA_TAG_SHIFT) % ACCESS_MAX_BYTES;
}

static inline bool data_is_write(uint64_t word)
{
    return word >> DATA_TAG_SHIFT & DATA_TAG_WRITE;
}

/* Also true of the write of a read-modify-write. */
static inline bool word_modifies(uint64_t word)
{
    return !word_is_fetch(word) && word >> DATA_TAG_SHIFT & DATA_TAG_MODIFIES;
}

/* Fetches [start, end), which touches four granules at most. Far code goes by its low bits. */
static inline uint64_t fetch_word(uint32_t segment, uint64_t start, uint64_t end, unsigned accesses)
{
    uint64_t further = (end - 1) / FETCH_GRANULE - start / FETCH_GRANULE;
    return 1ULL << 63 | (uint64_t)segment << FETCH_SEGMENT_SHIFT |
           (start & (NEAR_ADDRESS_LIMIT - FETCH_GRANULE)) | further << 3 | accesses;
}

static inline uint32_t fetch_segment(uint64_t word)
{
    return word << 1 >> (FETCH_SEGMENT_SHIFT + 1);
}

static inline unsigned fetch_accesses(uint64_t word)
{
    return word & 7;
}

/* Of the first granule, and of the last. */
static inline uint64_t fetch_address(uint64_t word)
{
    return word & (NEAR_ADDRESS_LIMIT - FETCH_GRANULE);
}

static inline uint64_t fetch_last_address(uint64_t word)
{
    return fetch_address(word) + (word >> 3 & 3) * FETCH_GRANULE;
}
