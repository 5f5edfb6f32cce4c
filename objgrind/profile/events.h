/* The events that a profile can count. Files name them, so the order here is free to change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum event {
    EVENT_IR,
    EVENT_DR,
    EVENT_DW,
    /* For each level: fetch, read and write misses, then the classes of the data misses. */
    EVENT_I1MR,
    EVENT_D1MR,
    EVENT_D1MW,
    EVENT_D1COLD,
    EVENT_D1CAP,
    EVENT_D1CONF,
    EVENT_D1COH,
    EVENT_I2MR,
    EVENT_D2MR,
    EVENT_D2MW,
    EVENT_D2COLD,
    EVENT_D2CAP,
    EVENT_D2CONF,
    EVENT_D2COH,
    EVENT_ILMR,
    EVENT_DLMR,
    EVENT_DLMW,
    EVENT_DLCOLD,
    EVENT_DLCAP,
    EVENT_DLCONF,
    EVENT_DLCOH,
    EVENT_BC,
    EVENT_BCM,
    EVENT_BI,
    EVENT_BIM,
    EVENT_VEC,
    EVENT_SAMPLES,
    EVENT_LATENCY,
    EVENT_D1PREF, /* And the next two levels' */
    EVENT_D2PREF,
    EVENT_DLPREF,
    EVENT_TLB1M,
    EVENT_TLBM,
    EVENT_STALL,
    EVENT_COUNT,
};

/* Levels are numbered 0 (L1), 1 (L2) and 2 (the last level). */
enum {
    EVENT_LEVELS = 3,
    EVENTS_PER_LEVEL = EVENT_I2MR - EVENT_I1MR
};

/* The counterpart at `level` of a first-level event: (EVENT_D1CONF, 2) is EVENT_DLCONF. */
static inline enum event event_at_level(enum event first_level, unsigned level)
{
    return first_level + level * EVENTS_PER_LEVEL;
}

/* A bit for each event. */
typedef uint64_t event_set;

static inline bool event_set_has(event_set set, enum event event)
{
    return set >> event & 1;
}

static inline event_set event_bit(enum event event)
{
    return (event_set)1 << event;
}

/* Declares `event` as each member of the set in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `event` is a declarator */
#define event_set_for_each(event, set)                                                             \
    for (event_set rest_ = (set), event; rest_ && (event = __builtin_ctzll(rest_), true);          \
         rest_ &= rest_ - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

struct costs {
    uint64_t of[EVENT_COUNT];
};

static inline void costs_add(struct costs *sum, const struct costs *more)
{
    typedef uint64_t four __attribute__((vector_size(32), aligned(8), may_alias));
    unsigned event = 0;
#pragma GCC unroll 16
    for (; event + 4 <= EVENT_COUNT; event += 4)
        *(four *)&sum->of[event] += *(const four *)&more->of[event];
    for (; event < EVENT_COUNT; event++)
        sum->of[event] += more->of[event];
}

/* For hot loops: an initializer becomes a string instruction, which is slow to start. */
static inline void costs_clear(struct costs *costs)
{
#pragma GCC unroll 64
    for (unsigned event = 0; event < EVENT_COUNT; event++)
        ((volatile uint64_t *)costs->of)[event] = 0;
}

static inline uint64_t costs_accesses(const struct costs *costs)
{
    return costs->of[EVENT_DR] + costs->of[EVENT_DW];
}

/* Read and write misses together. */
static inline uint64_t costs_data_misses(const struct costs *costs, unsigned level)
{
    return costs->of[event_at_level(EVENT_D1MR, level)] +
           costs->of[event_at_level(EVENT_D1MW, level)];
}

/* "D1mr". */
const char *event_name(enum event event);
/* "L1 data read misses". */
const char *event_description(enum event event);
/* EVENT_COUNT if there is none of that name. */
enum event event_by_name(const char *name);
/* "L1", "L2" or "LL". */
const char *level_name(unsigned level);
/* Instructions, accesses, and every level's misses. */
static inline event_set cache_events(void)
{
    return event_bit(EVENT_DLCOH + 1) - 1;
}

/* The events of instructions themselves, which belong to no object. */
event_set fetch_events(void);
/* Stall, and the events of the TLBs and the prefetcher that it comes from. */
event_set stall_events(void);
/* The events that a call has no inclusive count of. */
event_set self_only_events(void);
event_set costs_nonzero(const struct costs *costs);

/* Packed costs are the set of the events that are not zero, and then the count of each. */
enum {
    PACKED_COSTS_MAX_WORDS = 1 + EVENT_COUNT
};

/* Returns the number of words that it filled. */
static inline unsigned costs_pack_some(const struct costs *costs, event_set nonzero,
                                       uint64_t *packed)
{
    unsigned words = 1;
    packed[0] = nonzero;
    event_set_for_each (event, nonzero)
        packed[words++] = costs->of[event];
    return words;
}

static inline unsigned costs_pack(const struct costs *costs, uint64_t *packed)
{
    return costs_pack_some(costs, costs_nonzero(costs), packed);
}

static inline void costs_add_packed(struct costs *sum, const uint64_t *packed)
{
    event_set_for_each (event, *packed)
        sum->of[event] += *++packed;
}

/*
 * For reading packed costs in the order of the events, any of which may be passed over. `*left`
 * begins as their first word, and `*packed` as its address.
 */
static inline uint64_t packed_costs_take(const uint64_t **packed, event_set *left, enum event event)
{
    for (; *left & (event_bit(event) - 1); *left &= *left - 1)
        ++*packed;
    if (!event_set_has(*left, event))
        return 0;
    *left &= *left - 1;
    return *++*packed;
}
