#include "objgrind/engine/ordering.h"
#include "objgrind/sim/cores.h"
#include "tests/unit/unit.h"

enum {
    MOST_CORES = 70,
    LINES = 96, /* They fit every cache, so only a write takes one away */
    BASE = 1 << 20,
};

/* What each core holds, and which bytes others have written since it lost a line. */
struct naive_cores {
    bool holds[MOST_CORES][LINES], has_held[MOST_CORES][LINES];
    bool written[MOST_CORES][LINES][128];
};

static enum miss_class naive_access(struct naive_cores *naive, unsigned core, unsigned line,
                                    uint64_t word, unsigned line_bytes, bool *is_true)
{
    unsigned first = data_address(word) % line_bytes,
             bytes = data_last_address(word) - data_address(word) + 1;
    enum miss_class class = naive->holds[core][line]      ? NO_MISS
                            : naive->has_held[core][line] ? MISS_COHERENCE
                                                          : MISS_COLD;
    *is_true = memchr(&naive->written[core][line][first], true, bytes);
    naive->holds[core][line] = naive->has_held[core][line] = true;
    memset(naive->written[core][line], false, line_bytes);
    for (unsigned other = 0; data_is_write(word) && other < MOST_CORES; other++) {
        naive->holds[other][line] = other == core;
        memset(&naive->written[other][line][first], other != core, bytes);
    }
    return class;
}

TEST_ROUNDS(coherence_misses_are_those_of_a_naive_protocol, 4)
{
    const unsigned core_count = (unsigned[]){2, 5, 3, MOST_CORES}[_i],
                   line_bytes = _i == 2 ? 128 : 64;
    const struct cache_geometry first = {.bytes = 32768, .ways = 8, .line = line_bytes};
    const struct machine machine = {.caches = {first, first}};
    AUTO_FREE struct naive_cores *naive = xcalloc(1, sizeof(*naive));
    CLEANUP(cores_deinit) struct cores cores;
    cores_init(&cores, &machine, (struct core_layout){1, 1, 1, 1}, first_level_new(&machine));
    AUTO_FREE handover_list handovers = {0};
    uint64_t seed = _i, words[2 * CHUNK_MARGIN_WORDS] = {0}, wrong = 0, losses[2] = {0};
    for (int step = 0; step < 60000; step++) {
        unsigned core = random_below(&seed, core_count), line = random_below(&seed, LINES);
        unsigned bytes = 2 << random_below(&seed, 3),
                 offset = random_below(&seed, line_bytes / bytes) * bytes;
        words[0] = data_word(BASE + line * line_bytes + offset, bytes,
                             random_below(&seed, 3) ? 0 : DATA_TAG_WRITE | DATA_TAG_MODIFIES);
        bool is_true;
        enum miss_class class = naive_access(naive, core, line, words[0], line_bytes, &is_true);
        struct miss misses[MAX_MISSES_PER_WORD];
        handovers.count = 0;
        bool missed = cores_run(&cores, &(struct slice){core, core, words, 0, 1}, misses,
                                &handovers) > misses;
        wrong += (missed ? misses[0].outcome : NO_MISS) != class;
        if (class == MISS_COHERENCE) {
            wrong += handovers.count != 1 || handovers.items[0].is_true != is_true;
            losses[is_true]++;
        }
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert(losses[false] > 1000 && losses[true] > 1000);
}

TEST(a_write_still_reaches_a_page_whose_leaf_has_gone)
{
    const struct cache_geometry first = {.bytes = 32768, .ways = 8, .line = 64};
    const struct machine machine = {.caches = {first, first}};
    CLEANUP(cores_deinit) struct cores cores;
    cores_init(&cores, &machine, (struct core_layout){1, 1, 1, 1}, first_level_new(&machine));
    AUTO_FREE handover_list handovers = {0};
    uint64_t words[2 * CHUNK_MARGIN_WORDS] = {0};
    struct miss misses[MAX_MISSES_PER_WORD];
#define ACCESS(core, address, flags)                                                               \
    (words[0] = data_word(address, 8, flags),                                                      \
     cores_run(&cores, &(struct slice){core, core, words, 0, 1}, misses, &handovers) - misses)
    ck_assert(ACCESS(0, BASE, 0) && ACCESS(1, BASE, 0));
    for (uint64_t page = 1; page <= DIRECTORY_LEAVES; page++)
        ck_assert(ACCESS(2, BASE + page * 4096, 0) && ACCESS(3, BASE + page * 4096, 0));
    ck_assert(!ACCESS(1, BASE + 8, DATA_TAG_WRITE | DATA_TAG_MODIFIES));
    ck_assert(ACCESS(0, BASE, 0) && misses[0].outcome == MISS_COHERENCE);
#undef ACCESS
}

/*
 * A script is the raw order: a digit switches to that thread, and '.' runs one slice. So does '!',
 * which begins with a write to what 's' polls; '?' polls something else. The result has the thread
 * of each slice in the new order.
 */
static void assert_order(const char *script, const char *wanted)
{
    uint64_t words[32 * SLICE_WORDS] = {0};
    static const char actions[] = "LSUptjwWsz";
    CLEANUP(ordering_deinit) struct ordering ordering = {0};
    uint16_t position = 0;
    for (const char *step = script; *step; step++) {
        union {
            struct record record;
            uint64_t words[4];
        } next = {.words = {RECORD_THREAD_SWITCH, *step - '0'}};
        if (*step == '.' || *step == '!') {
            words[position] = *step == '!' ? data_word(64, 8, DATA_TAG_MODIFIES) : 0;
            ordering_add_words(&ordering, words,
                               (struct stint){NULL, position, position + SLICE_WORDS});
            position += SLICE_WORDS;
            continue;
        }
        if (strchr(actions, *step))
            next = (__typeof__(next)){.words = {RECORD_SYNC, strchr(actions, *step) - actions, 64,
                                                *step == 'W' ? INT32_MAX : *step == 's'}};
        else if (*step == '?')
            next = (__typeof__(next)){.words = {RECORD_SYNC, SYNC_SPIN, 0, 1}};
        else if (*step == 'c')
            next = (__typeof__(next)){.words = {RECORD_THREAD_CREATE, *++step - '0'}};
        ordering_add_record(&ordering, &next.record);
    }
    char order[64] = "", *end = order;
    for (struct agenda_slice slice; agenda_next(&ordering.agenda, true, &slice);) {
        for (unsigned word = slice.stint.from; word < slice.stint.to; word++) {
            if (word % SLICE_WORDS == SLICE_WORDS - 1)
                *end++ = (char)('0' + slice.thread);
        }
    }
    ck_assert_str_eq(order, wanted);
}

TEST(free_threads_take_slices_in_turn)
{
    assert_order("0...1...2.", "0120101");
}

TEST(a_thread_begins_when_it_is_created)
{
    assert_order("0..c1...1..", "0010100");
}

TEST(critical_sections_do_not_overlap_and_the_rest_does)
{
    assert_order("0L...U1L...U", "000111");
    assert_order("0S...U1S...U", "010101");
    assert_order("0....LU1LU....", "01010101");
}

TEST(a_barrier_waits_for_the_thread_that_really_comes_last)
{
    assert_order("0....w1.W..0..", "010001010");
}

/* Thread 2 ends the spin of thread 1 alone, and what thread 0 polls is not known. */
TEST(all_who_spin_meet_at_the_write_that_ends_a_spin)
{
    assert_order("0....?1.s2!1..", "01000211");
    assert_order("0.?1.s2...!0..", "01222200");
}

TEST(a_semaphore_and_a_sleep_keep_their_order)
{
    assert_order("0...p1t..", "00011");
    assert_order("0...1z..", "00011");
}

/* Thread 1 gets the lock first, and then waits for what thread 0 does after using it. */
TEST(a_lock_that_would_deadlock_changes_hands)
{
    assert_order("0..L..Up1Lt..U", "000011");
}
