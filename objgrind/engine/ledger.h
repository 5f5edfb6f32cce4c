/* Charges what each batch did to instructions, objects and calls. */
#pragma once

#include "objgrind/engine/address_space.h"
#include "objgrind/engine/calls.h"
#include "objgrind/engine/census.h"
#include "objgrind/engine/charges.h"
#include "objgrind/engine/collector.h"
#include "objgrind/engine/locals.h"
#include "objgrind/engine/miss_sums.h"
#include "objgrind/engine/thread_locals.h"

/* What a thread ran last, which says whether the next function is called or jumped to. */
struct last_run {
    uint64_t fetch; /* 0 if nothing, or if the next run's entry has been dealt with */
    uint64_t word;  /* Its last */
};

struct thread {
    struct call_stack *stack, *signal_stack;
    struct last_run last;
    VECTOR(struct interruption {
        struct last_run last;
        struct call_stack *stack;
    }) interrupted;
};

/* It must not move once it is initialised. */
struct ledger {
    struct address_space space;
    struct code code;
    struct paths paths;
    struct census census;
    struct charges charges;
    struct calls calls;
    collector_list collectors;
    struct locals locals;
    struct thread_locals thread_locals;

    VECTOR(struct thread) threads;
    uint32_t thread; /* The running one. Its stack and last run are not in `threads` */
    struct last_run last;

    bool simulating;
    bool switched_on;         /* By option or request; toggling functions invert it */
    uint32_t toggling_frames; /* In all threads */
    bool collecting;          /* During this stretch */
    bool interrupted;         /* A frame has been noted, so the stretch must end */

    bool use_avx2;
    uint64_t words_since_sweep;
    size_t stretch_words; /* Fewer than the most, while stretches are being cut short */
    struct stretch stretch;
    struct passages passages;
    struct miss_sums miss_sums;
};

void ledger_init(struct ledger *ledger, const struct engine_options *options,
                 const struct segment_store *segments);
void ledger_deinit(struct ledger *ledger);

/* The misses are as simulate_lower_levels leaves them. */
void ledger_take(struct ledger *ledger, const struct chunk *chunk, const struct miss *misses);
/* Forgets every count, and keeps the objects and the stacks. */
void ledger_zero(struct ledger *ledger);

/* The parts of ledger_take that have files of their own: */

void ledger_apply_record(struct ledger *ledger, const struct record *record);
/*
 * Follows the stretch's calls and returns, with its misses from `miss` on. Stops early where a
 * frame changes what is collected or where objects lie. Gives the weight of the runs followed.
 */
uint64_t ledger_follow_calls(struct ledger *ledger, const struct miss *miss);
/* Call when a frame is pushed or popped. It takes effect from the next stretch. */
void ledger_note_frame(struct ledger *ledger, const struct frame *frame, bool pushed);
