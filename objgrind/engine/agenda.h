/*
 * What each thread has yet to do, and the order in which cores would do it: threads that are free
 * to run take slices of equal length in turn. A lock goes to whoever asks first in that order.
 */
#pragma once

#include <stdbool.h>

#include "objgrind/base/index_map.h"
#include "objgrind/base/vector.h"

enum {
    /* About as much as a core does while a line travels to another. */
    SLICE_WORDS = 128,
};

/* Some words of one thread, within a piece that only the caller knows. */
struct stint {
    void *piece;
    uint32_t from, to;
};

/* The point at which a thread has done so many tasks. */
struct milestone {
    uint32_t thread;
    uint64_t tasks;
};

enum task_kind {
    TASK_RUN,
    TASK_AWAIT,
    TASK_LOCK,
    TASK_LOCK_SHARED,
    TASK_UNLOCK,
    TASK_EXIT,
};

/* A contended lock makes millions, so it is kept to two registers. */
struct task {
    union {
        void *piece;            /* TASK_RUN */
        uint64_t awaited_tasks; /* TASK_AWAIT */
        uint64_t serial;        /* Those of locks, in the order that they were added */
    };
    union {
        struct {
            uint16_t from, to;
        };
        uint32_t awaited_thread;
        uint32_t lock;
    };
    enum task_kind kind;
};

/* Threads, linked through `next`. A zeroed one is empty. */
struct thread_queue {
    uint32_t count, first, last;
};

struct agenda_thread {
    VECTOR(struct task) tasks;
    size_t head;
    uint64_t done;
    bool is_open, is_queued; /* The latter also while it runs */
    uint32_t next;
    uint32_t seat;                  /* NO_INDEX until it runs */
    uint32_t lost_lock, lost_depth; /* It must get that back before it runs, unless 0 deep */
    struct thread_queue watchers;
    uint64_t nearest_watch;
};

struct agenda_lock {
    uint32_t owner, depth, readers;
    struct thread_queue waiters;
};

/* A zeroed one is empty. */
struct agenda {
    VECTOR(struct agenda_thread) threads;
    VECTOR(uint32_t) open; /* Those that have not come to their exit */
    VECTOR(struct agenda_lock) locks;
    VECTOR(bool) taken_seats;
    struct thread_queue ready; /* The first is running */
    uint32_t used_words;       /* Of its slice */
    uint64_t lock_tasks;
    uint32_t slice_words; /* The caller may ask for more than SLICE_WORDS */
};

void agenda_deinit(struct agenda *agenda);

void agenda_run(struct agenda *agenda, uint32_t number, struct stint stint);
/* Locks are numbered by the caller. */
void agenda_use_lock(struct agenda *agenda, uint32_t number, enum task_kind kind, uint32_t lock);
void agenda_exit(struct agenda *agenda, uint32_t number);
/* From now on the thread counts as open, even if the milestone has been passed. */
void agenda_begin(struct agenda *agenda, uint32_t number, struct milestone milestone);
/* The point after all that has been added for a thread. */
struct milestone agenda_latest(struct agenda *agenda, uint32_t number);
/* Adds a task, unless the milestone has been passed or is the thread's own. */
void agenda_await(struct agenda *agenda, uint32_t thread, struct milestone milestone);

struct agenda_slice {
    uint32_t thread;
    uint32_t seat; /* The lowest number that no other thread had when it began */
    struct stint stint;
};

/*
 * False if no thread can run. With `presses_on`, the oldest request for a lock is then let in;
 * without, it is also false each time that a thread has run out of tasks.
 */
bool agenda_next(struct agenda *agenda, bool presses_on, struct agenda_slice *slice);
