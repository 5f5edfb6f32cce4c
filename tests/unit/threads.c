#include "objgrind/engine/ordering.h"
#include "objgrind/sim/cores.h"
#include "tests/unit/unit.h"

enum {
    MOST_CORES = 70,
    LINES = 96, /* They fit every cache, so only a write takes one away */
    BASE = 1 << 20,
    LONGEST_SLICE = 600,
    WRITES = DATA_TAG_WRITE | DATA_TAG_MODIFIES,
};

/* What each core holds, and which bytes others have written since it lost a line. */
struct naive_cores {
    bool holds[MOST_CORES][LINES], has_held[MOST_CORES][LINES];
    bool written[MOST_CORES][LINES][128];
};

static enum miss_class naive_access(struct naive_cores *naive, unsigned core, uint64_t word,
                                    unsigned line_bytes, bool *is_true)
{
    unsigned line = (data_address(word) - BASE) / line_bytes;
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

/* Cores with a first level of 32K, and the slice that they ran last. */
struct rig {
    struct machine machine;
    struct cores cores;
    uint64_t words[LONGEST_SLICE + CHUNK_MARGIN_WORDS];
    struct miss misses[MAX_MISSES_PER_WORD * LONGEST_SLICE];
    handover_list handovers;
};

static void rig_init(struct rig *rig, unsigned line_bytes)
{
    const struct cache_geometry first = {.bytes = 32768, .ways = 8, .line = line_bytes};
    *rig = (struct rig){.machine.caches = {first, first}};
    cores_init(&rig->cores, &rig->machine, (struct core_layout){1, 1, 1, 1},
               first_level_new(&rig->machine));
}

static void rig_deinit(struct rig *rig)
{
    cores_deinit(&rig->cores);
    vector_free(&rig->handovers);
}

/* Gives the number of misses. */
static size_t run_words(struct rig *rig, unsigned core, size_t count)
{
    rig->handovers.count = 0;
    return cores_run(&rig->cores, &(struct slice){core, core, rig->words, 0, count}, rig->misses,
                     &rig->handovers) -
           rig->misses;
}

static size_t run_access(struct rig *rig, unsigned core, uint64_t address, unsigned flags)
{
    rig->words[0] = data_word(address, 8, flags);
    return run_words(rig, core, 1);
}

static uint64_t random_word(uint64_t *seed, unsigned line, unsigned line_bytes)
{
    unsigned bytes = 2 << random_below(seed, 5), offset = random_below(seed, line_bytes / bytes);
    return data_word(BASE + line * line_bytes + offset * bytes, bytes,
                     random_below(seed, 3) ? 0 : WRITES);
}

/* Checks the slice against the naive protocol, and counts its false and true coherence misses. */
static bool agrees(struct rig *rig, struct naive_cores *naive, unsigned core, size_t count,
                   uint64_t losses[2])
{
    const struct miss *miss = rig->misses, *end = miss + run_words(rig, core, count);
    unsigned line_bytes = rig->machine.caches[CACHE_D1].line;
    size_t told = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_true;
        enum miss_class class = naive_access(naive, core, rig->words[i], line_bytes, &is_true);
        if (class != (miss < end && miss->word == i ? miss++->outcome : NO_MISS))
            return false;
        if (class != MISS_COHERENCE)
            continue;
        while (told < rig->handovers.count && rig->handovers.items[told].word != i)
            told++;
        if (told == rig->handovers.count || rig->handovers.items[told].is_true != is_true)
            return false;
        losses[is_true]++;
    }
    return miss == end;
}

TEST_ROUNDS(coherence_misses_are_those_of_a_naive_protocol, 4)
{
    const unsigned core_count = (unsigned[]){2, 5, 3, MOST_CORES}[_i],
                   line_bytes = _i == 2 ? 128 : 64;
    AUTO_FREE struct naive_cores *naive = xcalloc(1, sizeof(*naive));
    CLEANUP(rig_deinit) struct rig rig;
    rig_init(&rig, line_bytes);
    uint64_t seed = _i, wrong = 0, losses[2] = {0};
    for (int step = 0; step < 10000; step++) {
        size_t count = 1 + random_below(&seed, step % 50 ? 12 : LONGEST_SLICE);
        for (size_t i = 0, line = 0; i < count; i++) {
            line = i && random_below(&seed, 2) ? line : random_below(&seed, LINES);
            rig.words[i] = random_word(&seed, line, line_bytes);
        }
        wrong += !agrees(&rig, naive, random_below(&seed, core_count), count, losses);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert(losses[false] > 1000 && losses[true] > 1000);
}

TEST(a_write_still_reaches_a_page_whose_leaf_has_gone)
{
    CLEANUP(rig_deinit) struct rig rig;
    rig_init(&rig, 64);
    ck_assert(run_access(&rig, 0, BASE, 0) && run_access(&rig, 1, BASE, 0));
    for (uint64_t page = BASE + 4096; page <= BASE + DIRECTORY_LEAVES * 4096; page += 4096)
        ck_assert(run_access(&rig, 2, page, 0) && run_access(&rig, 3, page, 0));
    ck_assert(!run_access(&rig, 1, BASE + 8, WRITES));
    ck_assert(run_access(&rig, 0, BASE, 0) && rig.misses[0].outcome == MISS_COHERENCE);
}

TEST(written_bytes_are_remembered_after_the_writer_has_moved_on)
{
    CLEANUP(rig_deinit) struct rig rig;
    rig_init(&rig, 64);
    ck_assert(run_access(&rig, 0, BASE, 0) && run_access(&rig, 2, BASE, 0));
    for (uint64_t line = 0; line < 8 << RIGHT_BITS; line++)
        run_access(&rig, 1, BASE + line * 64, WRITES);
    ck_assert(run_access(&rig, 0, BASE, 0) && rig.handovers.items[0].is_true);
    ck_assert(run_access(&rig, 2, BASE + 8, 0) && !rig.handovers.items[0].is_true);
}

TEST(a_write_across_two_lines_takes_both)
{
    CLEANUP(rig_deinit) struct rig rig;
    rig_init(&rig, 64);
    ck_assert(run_access(&rig, 0, BASE + 64, 0) && run_access(&rig, 1, BASE, WRITES));
    run_access(&rig, 1, BASE + 60, WRITES);
    ck_assert(run_access(&rig, 0, BASE + 64, 0) && rig.handovers.items[0].is_true);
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
