#include "objgrind/profile/events.h"

#include <emmintrin.h>
#include <string.h>

_Static_assert(EVENT_COUNT < 64, "an event_set has a bit for each event");

static const struct {
    const char *name; /* Letters and digits only, as the callgrind format requires */
    const char *description;
} events[EVENT_COUNT] = {
    [EVENT_IR] = {"Ir", "Instructions"},
    [EVENT_DR] = {"Dr", "Data reads"},
    [EVENT_DW] = {"Dw", "Data writes"},
    [EVENT_I1MR] = {"I1mr", "L1 instruction misses"},
    [EVENT_D1MR] = {"D1mr", "L1 data read misses"},
    [EVENT_D1MW] = {"D1mw", "L1 data write misses"},
    [EVENT_D1COLD] = {"D1cold", "L1 cold misses"},
    [EVENT_D1CAP] = {"D1cap", "L1 capacity misses"},
    [EVENT_D1CONF] = {"D1conf", "L1 conflict misses"},
    [EVENT_D1COH] = {"D1coh", "L1 coherence misses"},
    [EVENT_I2MR] = {"I2mr", "L2 instruction misses"},
    [EVENT_D2MR] = {"D2mr", "L2 data read misses"},
    [EVENT_D2MW] = {"D2mw", "L2 data write misses"},
    [EVENT_D2COLD] = {"D2cold", "L2 cold misses"},
    [EVENT_D2CAP] = {"D2cap", "L2 capacity misses"},
    [EVENT_D2CONF] = {"D2conf", "L2 conflict misses"},
    [EVENT_D2COH] = {"D2coh", "L2 coherence misses"},
    [EVENT_ILMR] = {"ILmr", "LL instruction misses"},
    [EVENT_DLMR] = {"DLmr", "LL data read misses"},
    [EVENT_DLMW] = {"DLmw", "LL data write misses"},
    [EVENT_DLCOLD] = {"DLcold", "LL cold misses"},
    [EVENT_DLCAP] = {"DLcap", "LL capacity misses"},
    [EVENT_DLCONF] = {"DLconf", "LL conflict misses"},
    [EVENT_DLCOH] = {"DLcoh", "LL coherence misses"},
    [EVENT_BC] = {"Bc", "Conditional branches"},
    [EVENT_BCM] = {"Bcm", "Conditional branches mispredicted"},
    [EVENT_BI] = {"Bi", "Indirect branches"},
    [EVENT_BIM] = {"Bim", "Indirect branches mispredicted"},
    [EVENT_VEC] = {"Vec", "Vector instructions"},
    [EVENT_SAMPLES] = {"Samples", "Samples"},
    [EVENT_LATENCY] = {"Latency", "Cycles that the sampled accesses took"},
    [EVENT_D1PREF] = {"D1pref", "L1 data misses that a prefetcher would hide"},
    [EVENT_D2PREF] = {"D2pref", "L2 data misses that a prefetcher would hide"},
    [EVENT_DLPREF] = {"DLpref", "LL data misses that a prefetcher would hide"},
    [EVENT_TLB1M] = {"TLB1m", "First-level data TLB misses"},
    [EVENT_TLBM] = {"TLBm", "Data TLB misses that walk the page table"},
    [EVENT_STALL] = {"Stall", "Estimated stall cycles"},
};

const char *event_name(enum event event)
{
    return events[event].name;
}

const char *event_description(enum event event)
{
    return events[event].description;
}

enum event event_by_name(const char *name)
{
    enum event event = 0;
    while (event < EVENT_COUNT && strcmp(events[event].name, name) != 0)
        event++;
    return event;
}

const char *level_name(unsigned level)
{
    static const char *const names[EVENT_LEVELS] = {"L1", "L2", "LL"};
    return names[level];
}

static const event_set kind_events =
    1ULL << EVENT_BC | 1ULL << EVENT_BCM | 1ULL << EVENT_BI | 1ULL << EVENT_BIM | 1ULL << EVENT_VEC;

event_set stall_events(void)
{
    return 2 * event_bit(EVENT_STALL) - event_bit(EVENT_D1PREF);
}

event_set self_only_events(void)
{
    return kind_events | stall_events();
}

event_set fetch_events(void)
{
    event_set set = kind_events | event_bit(EVENT_IR);
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        set |= event_bit(event_at_level(EVENT_I1MR, level));
    return set;
}

/* Four counts at a time: packing saturates, so each half that was not zero stays so. */
event_set costs_nonzero(const struct costs *costs)
{
    const __m128i zero = _mm_setzero_si128();
    event_set zeros = 0;
    unsigned event = 0;
#pragma GCC unroll 16
    for (; event + 4 <= EVENT_COUNT; event += 4) {
        const __m128i *pairs = (const __m128i *)&costs->of[event];
        __m128i halves = _mm_packs_epi32(_mm_loadu_si128(pairs), _mm_loadu_si128(pairs + 1));
        zeros |= (event_set)_mm_movemask_ps((__m128)_mm_cmpeq_epi32(halves, zero)) << event;
    }
    for (; event < EVENT_COUNT; event++)
        zeros |= (event_set)!costs->of[event] << event;
    return ~zeros & (event_bit(EVENT_COUNT) - 1);
}
