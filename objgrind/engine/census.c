#include "objgrind/engine/census.h"

#include "objgrind/base/cpu.h"
#include "objgrind/engine/windows.h"

enum {
    TRIAL_WORDS = 64 * STRETCH_WORDS,
    REST_WORDS = 7 * TRIAL_WORDS,
    /* In units of what a path saves on a transfer or a group of strays. */
    LOSS_WITHOUT_PATH = 6,
    WORDS_PER_LOSS = 64,
};

typedef uint32_t eight_ints __attribute__((vector_size(32), aligned(4)));
typedef uint64_t four_longs __attribute__((vector_size(32), aligned(8)));

AVX2_CODE static inline void copy_eight_transfers(struct stretch *stretch, size_t to,
                                                  uint64_t weight, const struct path *path,
                                                  size_t from)
{
    *(eight_ints *)&stretch->edges[to] = *(const eight_ints *)&path->edges[from];
    const four_longs *transfers = (const four_longs *)&path->transfers[from];
    *(four_longs *)&stretch->transfers[to] = transfers[0] + weight;
    *(four_longs *)&stretch->transfers[to + 4] = transfers[1] + weight;
}

/* Counts windows for as long as they are their paths, and gives the first that is not. */
AVX2_CODE NEVER_INLINE static struct window *count_paths(struct path *all, struct stretch *stretch,
                                                         struct window *window, bool is_calling)
{
    const struct window *end = stretch->windows + stretch->window_count;
    uint64_t weight = stretch->weight;
    size_t transfers = stretch->transfer_count;
    struct strays *strays = stretch->strays + stretch->stray_count;
    for (; window < end && !(window->misfits & all[window->path].fetches); window++) {
        struct path *path = &all[window->path];
        uint32_t bits = window->misfits & path->accesses;
        *strays = (struct strays){window->start, path_watch(window->path, 0), bits};
        strays += bits != 0;
        /* Where calls are frequent, copying nothing is cheaper than guessing. */
        if (path->transfer_count | is_calling) {
            copy_eight_transfers(stretch, transfers, weight, path, 0);
            if (unlikely(path->transfer_count > 8))
                copy_eight_transfers(stretch, transfers + 8, weight, path, 8);
            transfers += path->transfer_count;
        }
        weight += path->weight;
        path->runs++;
    }
    stretch->weight = weight;
    stretch->transfer_count = transfers;
    stretch->stray_count = strays - stretch->strays;
    return window;
}

static void count_windows(struct census *census, struct stretch *stretch, bool is_calling)
{
    struct path *all = census->paths->all;
    struct window *window = stretch->windows, *end = window + stretch->window_count;
    while ((window = count_paths(all, stretch, window, is_calling)) < end) {
        for (; window < end && window->misfits & all[window->path].fetches; window++) {
            window->path = 0;
            census->gain -= LOSS_WITHOUT_PATH;
            if (paths_want(census->paths, window->hash))
                census->wanted[census->wanted_count++] = *window;
        }
        census_count_runs(census, stretch, window->start);
    }
    census->paths->credit += end->start;
}

/*
 * Paths pay in a tight loop, and wherever runs have many strays and transfers. In other code there
 * are so many that they come from L2 or beyond, while its segments would stay in L1.
 */
static void judge_paths(struct census *census, const struct stretch *stretch)
{
    census->gain += (int64_t)(stretch->transfer_count + stretch->stray_count);
    census->trial_words += (int64_t)weight_words(stretch->weight);
    if (census->trial_words < TRIAL_WORDS)
        return;
    if (census->gain < TRIAL_WORDS / WORDS_PER_LOSS && windows_vary(stretch))
        census->resting_words = REST_WORDS;
    census->trial_words = census->gain = 0;
}

static void take_by_paths(struct census *census, struct stretch *stretch, size_t limit,
                          bool is_calling)
{
    windows_match(census->paths, stretch, limit);
    count_windows(census, stretch, is_calling);
    if (stretch->windows[stretch->window_count].start < limit)
        census_count_runs(census, stretch, stretch->room);
    judge_paths(census, stretch);
}

/* Ends where the windows would, so that collectors sample alike either way. */
static void take_by_runs(struct census *census, struct stretch *stretch, size_t limit)
{
    stretch->window_count = stretch->windows[0].start = 0;
    /* Most are counted first, which brings their words in. */
    if (limit < stretch->room)
        census_count_runs(census, stretch, run_before(stretch->words + limit) - stretch->words);
    size_t end = windows_end(stretch, limit);
    census_count_runs(census, stretch, end < limit ? stretch->room : end);
    census->resting_words -= (int64_t)weight_words(stretch->weight);
}

void census_take(struct census *census, struct stretch *stretch, size_t limit)
{
    bool is_calling = stretch->transfer_count > stretch->window_count / 8;
    stretch->weight = stretch->stray_count = stretch->transfer_count = census->wanted_count = 0;
    if (census->use_avx2 && census->resting_words <= 0)
        take_by_paths(census, stretch, limit, is_calling);
    else
        take_by_runs(census, stretch, limit);
}

static void retract_runs(const struct census *census, const uint64_t *run, const uint64_t *end)
{
    for (; run < end; run += 1 + fetch_accesses(*run))
        census->code->states[fetch_segment(*run)].runs--;
}

void census_retract(struct census *census, struct stretch *stretch, size_t kept)
{
    const uint64_t *words = stretch->words;
    const struct window *window = stretch->windows;
    for (; window < stretch->windows + stretch->window_count; window++) {
        if (window->path)
            census->paths->all[window->path].runs--;
        else
            retract_runs(census, words + window->start, words + window[1].start);
    }
    retract_runs(census, words + window->start, words + weight_words(stretch->weight));
    stretch->weight = stretch->stray_count = stretch->transfer_count = stretch->window_count = 0;
    census_count_runs(census, stretch, kept);
}
