#include "objgrind/replay/stall_sample.h"

#include "objgrind/base/index_map.h"

enum {
    WINDOW_WORDS = 16 * 1024,
    WARMING_WORDS = 4 * 1024, /* Before a window */
    /* The start of a run is counted whole. Each time that its length doubles, the gaps do too. */
    WHOLE_WINDOWS = 512,
    THINNEST = 32, /* One window in so many */
};

void stall_sample_init(struct stall_sample *sample, const struct machine *machine,
                       const struct segment_store *segments)
{
    delay_finder_init(&sample->finder, machine, segments);
}

void stall_sample_deinit(struct stall_sample *sample)
{
    delay_finder_deinit(&sample->finder);
}

/* How many windows this one stands for; 0 if it is skipped. The hash keeps out of step with loops.
 */
static uint64_t weight_of(uint64_t window)
{
    uint64_t group = 1;
    while (group < THINNEST && window >= group * WHOLE_WINDOWS)
        group *= 2;
    return window % group == (hash_mix(group, window / group) >> 32) % group ? group : 0;
}

static const struct miss *first_miss_from(const struct observed_runs *runs, size_t word)
{
    const struct miss *miss = runs->misses;
    while (miss < runs->misses_end && miss->word < word)
        miss++;
    return miss;
}

static void take_words(struct stall_sample *sample, const struct observed_runs *runs, size_t from,
                       size_t to, uint64_t weight)
{
    struct delay_finder *finder = &sample->finder;
    finder->count = 0;
    delays_of_words(finder, runs->words, from, to);
    delays_of_misses(finder, runs->words, first_miss_from(runs, from), first_miss_from(runs, to),
                     false);
    for (size_t i = 0; runs->collecting && i < finder->count; i++)
        sample->seen.of[finder->delays[i].kind] += weight;
}

void stall_sample_take(struct stall_sample *sample, const struct observed_runs *runs)
{
    for (size_t from = runs->from, to; from < runs->to; from = to) {
        uint64_t window = sample->words / WINDOW_WORDS, weight = weight_of(window);
        uint64_t left = WINDOW_WORDS - sample->words % WINDOW_WORDS;
        bool is_near_end = left <= WARMING_WORDS;
        to = min(runs->to, from + left - (is_near_end ? 0 : WARMING_WORDS));
        if (weight || (is_near_end && weight_of(window + 1)))
            take_words(sample, runs, from, to, weight);
        sample->words += to - from;
    }
}

void stall_sample_zero(struct stall_sample *sample)
{
    sample->words = 0;
    sample->seen = (struct seen_delays){0};
}

void stall_sample_apply(const struct stall_sample *sample, struct costs *totals)
{
    const struct machine *machine = sample->finder.machine;
    struct seen_delays counts = sample->seen;
    memset(counts.of, 0, MISS_DELAYS * sizeof(*counts.of));
    estimate_miss_delays(machine, totals, &sample->seen, &sample->seen, counts.of);
    event_set_for_each (event, stall_events())
        totals->of[event] = 0;
    costs_add_delays(totals, machine, counts.of);
}
