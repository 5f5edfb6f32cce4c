/*
 * Reads the stream in the order that Valgrind ran it, and fills an agenda: each thread's words,
 * and between them only those waits that the program itself needs.
 */
#pragma once

#include "objgrind/engine/agenda.h"
#include "objgrind/stream/records.h"

struct ordering_wait {
    uint64_t address;
    uint64_t bytes; /* That a spinning thread reads; 0 for a futex */
    struct milestone began;
    uint32_t last_releaser;
    uint32_t words_since;
};

struct spinner {
    struct milestone arrival; /* Zeroed if the thread does not spin */
    bool still_waits;
};

/* A lock or a semaphore. */
struct ordering_object {
    uint32_t holds;
    struct milestone announced; /* No later holder of the lock comes before this */
    VECTOR(struct milestone) posts;
    size_t taken_posts;
};

enum {
    SPIN_FILTER_SLOTS = 4096
};

/* A zeroed one is ready, with thread 0 running. */
struct ordering {
    struct agenda agenda;
    uint32_t running;
    bool running_may_wait;    /* If not, none of its waits is a sleep */
    uint32_t further_threads; /* Alive, beside one */
    VECTOR(struct ordering_wait) waits;
    VECTOR(struct spinner) spinners; /* By thread, as of the last write that ended a spin */
    VECTOR(struct ordering_object) objects;
    struct index_map object_by_address, thread_by_pointer;
    uint32_t spin_count;
    uint16_t spins_by_slot[SPIN_FILTER_SLOTS];
};

void ordering_deinit(struct ordering *ordering);

/* Whether the running thread's words up to this record must be added before it. */
static inline bool ordering_wants(const struct record *record)
{
    return record->kind == RECORD_SYNC || record->kind == RECORD_THREAD_POINTER ||
           (record->kind >= RECORD_THREAD_CREATE && record->kind <= RECORD_THREAD_EXIT);
}

void ordering_add_words(struct ordering *ordering, const uint64_t *words, struct stint stint);
void ordering_add_record(struct ordering *ordering, const struct record *record);

/* False if no thread can run, or if one that is not known to wait has run out of tasks. */
bool ordering_can_go_on(const struct ordering *ordering);
