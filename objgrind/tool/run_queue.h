/*
 * The lock that lets one thread run at a time, in place of Valgrind's fair one. With that, a thread
 * asks for its next turn only after it has woken its successor, who often takes its processor. On a
 * busy machine it then misses whole rounds. Here the order of turns is not left to the kernel.
 */
#pragma once

#include "objgrind/tool/valgrind.h"

/* What the running thread does when Valgrind next has it let go. */
enum parting {
    PARTING_LEAVES,  /* It asks again later, if at all */
    PARTING_REJOINS, /* It goes to the back of the queue, and lets go by waiting there */
    PARTING_STAYS,   /* It runs on */
    PARTING_LINGERS, /* It runs on, unless it falls asleep and the next takes over */
};

/* Call before Valgrind's scheduler starts. */
void run_queue_enable(void);

/* PARTING_REJOINS and PARTING_STAYS promise that the thread asks for the lock again at once. */
void run_queue_set_parting(enum parting parting);

/*
 * So many more threads are about to ask for a turn, or with -1, one of those is running. No thread
 * rejoins the queue ahead of them.
 */
void run_queue_expect(Int threads);
