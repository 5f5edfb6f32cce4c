#include "objgrind/engine/delays.h"

#include "objgrind/engine/code.h"

void delay_finder_init(struct delay_finder *finder, const struct machine *machine,
                       const struct segment_store *segments)
{
    finder->machine = machine;
    finder->segments = segments;
    for (unsigned level = 0; level < TLB_LEVELS; level++)
        tlb_init(&finder->tlbs[level], machine->tlbs[level]);
    finder->prefetcher.line_shift = __builtin_ctz(machine->caches[CACHE_D1].line);
}

void delay_finder_deinit(struct delay_finder *finder)
{
    for (unsigned level = 0; level < TLB_LEVELS; level++)
        tlb_deinit(&finder->tlbs[level]);
}

/* For a word that the first TLB's hint did not find. */
NEVER_INLINE static void translate(struct delay_finder *finder, size_t word, uint32_t tag)
{
    static const uint16_t kinds[] = {
        [TLB_HIT] = DELAY_SECOND_TLB, [TLB_EVICTS] = DELAY_WALK, [TLB_FILLS] = DELAY_FIRST_WALK};
    if (tlb_look_up(&finder->tlbs[0], tag) != TLB_HIT)
        finder->delays[finder->count++] =
            (struct delay){word, kinds[tlb_look_up(&finder->tlbs[1], tag)]};
}

void delays_of_words(struct delay_finder *finder, const uint64_t *words, size_t from, size_t to)
{
    struct tlb *first = &finder->tlbs[0];
    const uint32_t *tags = first->tags;
    uint16_t *marks = first->marks;
    unsigned page_shift = finder->machine->page_shift;
    uint32_t tag = finder->last_tag;
    while (!tag && from < to && word_is_fetch(words[from]))
        from++;
#pragma GCC unroll 2
    for (size_t i = from; i < to; i++) {
        /* A fetch repeats the last look-up, which changes nothing and costs less than a branch. */
        uint32_t own = tlb_tag(data_address(words[i]), page_shift);
        __asm__("test %2, %2; cmovns %1, %0" : "+r"(tag) : "r"(own), "r"(words[i]) : "cc");
        uint32_t slot = *tlb_hint(first, tag);
        if (likely(tags[slot] == tag))
            marks[slot] = true;
        else
            translate(finder, i, tag);
    }
    finder->last_tag = tag;
}

/* Valgrind unrolls loops, so one instruction may have many sites. They share an entry. */
static unsigned stride_entry_of(struct delay_finder *finder, const uint64_t *words, size_t word)
{
    size_t start = fetch_before(words, word);
    if (unlikely(start == word))
        return 0;
    uint32_t number = fetch_segment(words[start]);
    unsigned access = min(word - start, SEGMENT_MAX_ACCESSES) - 1;
    uint32_t site = site_of(number, access);
    struct known_site *known = &finder->sites[site % ARRAY_SIZE(finder->sites)];
    if (unlikely(known->site != site + 1)) {
        const struct segment *segment = segment_at(finder->segments, number);
        struct segment_access made = segment->accesses[access];
        /* A string move has two streams. */
        uint64_t key = 2 * segment_instruction_address(segment, made.instruction) +
                       (made.flags & ACCESS_READS);
        *known = (struct known_site){site + 1, prefetcher_entry(key)};
    }
    return known->entry;
}

static enum supplier supplier_of(const struct machine *machine, outcome_t outcome)
{
    if (outcome_class(outcome, 2))
        return SUPPLIER_MEMORY;
    return outcome_class(outcome, 1) || !machine->caches[CACHE_L2].bytes ? SUPPLIER_LL
                                                                         : SUPPLIER_L2;
}

/* Lines fetched early would evict one another, or be taken by another core, all the same. */
static bool defeats_prefetching(outcome_t outcome)
{
    return (outcome_class(outcome, 0) >= MISS_CONFLICT) |
           (outcome_class(outcome, 1) >= MISS_CONFLICT);
}

void delays_of_misses(struct delay_finder *finder, const uint64_t *words, const struct miss *miss,
                      const struct miss *end, bool stand_for_words)
{
    for (; miss < end; miss++) {
        uint64_t word = words[miss->word], address = data_address(word);
        if (word_is_fetch(word))
            continue;
        if (stand_for_words)
            translate(finder, miss->word, tlb_tag(address, finder->machine->page_shift));
        enum pattern pattern = prefetcher_take(&finder->prefetcher,
                                               stride_entry_of(finder, words, miss->word), address);
        if (defeats_prefetching(miss->outcome))
            pattern = max(pattern, PATTERN_REGULAR);
        /* No instruction waits for a write. */
        if (data_is_write(word))
            pattern = min(pattern, PATTERN_REGULAR);
        finder->delays[finder->count++] = (struct delay){
            miss->word, supplier_of(finder->machine, miss->outcome) * PATTERN_COUNT + pattern};
    }
}

/* The stream does not show whether an irregular read waits for the last, so half are taken to. */
static uint64_t miss_cycles(const uint32_t *cycles, enum pattern pattern)
{
    return pattern == PATTERN_IRREGULAR ? (cycles[PATTERN_REGULAR] + cycles[pattern]) / 2
                                        : cycles[pattern];
}

void costs_add_delays(struct costs *costs, const struct machine *machine,
                      const uint64_t counts[DELAY_KINDS])
{
    const struct latencies *latencies = &machine->latencies;
    uint64_t prefetched = 0;
    for (size_t supplier = SUPPLIER_COUNT; supplier--;) {
        const uint64_t *by_pattern = counts + supplier * PATTERN_COUNT;
        for (unsigned pattern = 0; pattern < PATTERN_COUNT; pattern++)
            costs->of[EVENT_STALL] +=
                by_pattern[pattern] * miss_cycles(latencies->misses[supplier], pattern);
        prefetched += by_pattern[PATTERN_PREFETCHED];
        if (supplier != SUPPLIER_LL || machine->caches[CACHE_L2].bytes)
            costs->of[EVENT_D1PREF + supplier] += prefetched;
    }
    uint64_t walks = counts[DELAY_WALK] + counts[DELAY_FIRST_WALK];
    costs->of[EVENT_TLB1M] += counts[DELAY_SECOND_TLB] + walks;
    costs->of[EVENT_TLBM] += walks;
    costs->of[EVENT_STALL] +=
        counts[DELAY_SECOND_TLB] * latencies->tlbs[0] + walks * latencies->tlbs[1];
}
