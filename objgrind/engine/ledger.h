/* Charges what each batch did to instructions, objects and calls. */
#pragma once

#include "objgrind/engine/address_space.h"
#include "objgrind/engine/batch.h"
#include "objgrind/engine/calls.h"
#include "objgrind/engine/tally.h"

/* What a thread ran last, which says whether the next function is called or jumped to. */
struct last_run {
    uint32_t segment; /* NO_INDEX if none */
    uint64_t last_address;
};

struct thread {
    struct call_stack *stack;
    struct last_run last;
    VECTOR(struct interruption {
        struct last_run last;
        struct call_stack *stack;
    }) interrupted;
};

/* How far into the batch at hand each kind of bookkeeping has come. */
struct progress {
    uint32_t clock_run, clock_miss, clock_fetch_miss;
    uint32_t charged_run, charged_fetch_miss;
};

/* It must not move once it is initialised. */
struct ledger {
    struct address_space space;
    struct code code;
    struct calls calls;
    struct tally accesses;     /* Keys: object << TAG_BITS | tag */
    struct tally fetch_misses; /* Keys: segment << 16 | instruction << 9 | outcome */
    VECTOR(struct thread) threads;
    uint32_t thread;

    bool switched_on;         /* By option or request; toggling functions invert it */
    uint32_t toggling_frames; /* In all threads */
    bool collecting;
    bool use_avx2;

    const struct batch *batch;
    struct progress progress;
    uint32_t weights_before[BATCH_RUNS + 1];
    uint16_t transfers[BATCH_RUNS + 1]; /* The runs that enter or leave a function */
};

void ledger_init(struct ledger *ledger, const struct engine_options *options,
                 const struct segment_store *segments);
void ledger_deinit(struct ledger *ledger);

void ledger_take(struct ledger *ledger, const struct batch *batch);
/* Forgets every count, and keeps the objects and the stacks. */
void ledger_zero(struct ledger *ledger);
