/*
 * The memory that a tapped process shares with its agent: the taps' names, and a ring of events
 * for each thread. The agent is another process, so what was tapped outlives a crash or an exec.
 *
 * SPDX-License-Identifier: 0BSD
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>
#include <x86intrin.h>

/* "RING_SLOTS RING_COUNT USE_TSC SOCKET": where a process hands in its rings, and their shape. */
#define RINGS_VARIABLE "OBJGRIND_RINGS"
/* Its value when the taps go to the Valgrind tool instead. */
#define RINGS_SIMULATED "simulated"
/* Nanoseconds to add to CLOCK_MONOTONIC for the monitor's time. */
#define CLOCK_OFFSET_VARIABLE "OBJGRIND_CLOCK_OFFSET"
#define POP_SUFFIX ".pop"

enum {
    RINGS_VERSION = 1,
    MAX_TAPS = 1024,
    MAX_TAP_NAME = 120,
    TAP_BITS = 16,
    CLOCK_TAP = 0, /* Its value is a new clock offset */
    STATE_BITS = 2 /* A block's value is a thread's id above its state */
};

enum tap_kind {
    TAP_EDGE,
    TAP_QUEUE,
    TAP_BLOCK,
};

struct tap_name {
    char text[MAX_TAP_NAME + sizeof(POP_SUFFIX)];
    uint8_t kind;
};

struct tap_loss {
    _Atomic uint64_t count, first_ticks;
};

struct slot {
    uint64_t ticks_and_tap; /* The agent restores the high bits of the ticks */
    int64_t value;
};

struct ring {
    /* Twice the events written, plus one while another is being timed and stored */
    _Alignas(128) _Atomic uint64_t progress;
    _Alignas(128) _Atomic uint64_t read;
    _Atomic bool is_taken;
};

struct rings {
    uint32_t version, ring_count, ring_slots, uses_tsc;
    int64_t first_clock_offset;
    _Atomic uint32_t rings_used;
    struct tap_name names[MAX_TAPS];
    struct tap_loss losses[MAX_TAPS];
    struct ring ring[];
};

/* A thread's private view of its ring. */
struct ring_writer {
    struct ring *ring;
    struct slot *slots;
    uint64_t mask, room_until;
    bool uses_tsc;
};

static inline size_t rings_bytes_before(uint32_t ring_count, uint32_t ring_slots, uint32_t ring)
{
    return sizeof(struct rings) + ring_count * sizeof(struct ring) +
           (size_t)ring * ring_slots * sizeof(struct slot);
}

static inline int64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline uint64_t read_ticks(bool uses_tsc)
{
    return __builtin_expect(uses_tsc, 1) ? __rdtsc() : (uint64_t)monotonic_ns();
}

/*
 * RDTSC may run before the load that found an item in a queue, or room. A lock-free queue then
 * seems to hold -1 items, or one too many, in about 1 event of 6,000. RDTSCP waits for the load.
 */
static inline uint64_t read_ticks_in_order(bool uses_tsc)
{
    unsigned core;
    return __builtin_expect(uses_tsc, 1) ? __rdtscp(&core) : (uint64_t)monotonic_ns();
}

/* False if the ring is full, or if this is a signal handler that interrupted a write. */
static inline bool ring_write(struct ring_writer *writer, uint32_t tap, int64_t value,
                              bool is_ordered)
{
    struct ring *ring = writer->ring;
    uint64_t progress = atomic_load_explicit(&ring->progress, memory_order_relaxed);
    if (progress & 1)
        return false;
    /* One instruction, so that no handler can write between the read and the mark. */
    progress = 1;
    __asm__ volatile("xaddq %0, %1" : "+r"(progress), "+m"(ring->progress)::"memory");
    uint64_t written = progress / 2;
    if (__builtin_expect(written >= writer->room_until, 0))
        writer->room_until =
            atomic_load_explicit(&ring->read, memory_order_acquire) + writer->mask + 1;
    bool has_room = written < writer->room_until;
    if (has_room) {
        struct slot *slot = &writer->slots[written & writer->mask];
        uint64_t ticks = (is_ordered ? read_ticks_in_order : read_ticks)(writer->uses_tsc);
        *slot = (struct slot){ticks << TAP_BITS | tap, value};
    }
    atomic_store_explicit(&ring->progress, progress + (has_room ? 2 : 0), memory_order_release);
    return has_room;
}
