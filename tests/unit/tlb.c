/* The TLB against a queue that gives used pages a second chance, and the prefetcher's rules. */
#include "objgrind/sim/tlb.h"
#include "objgrind/base/memory.h"
#include "objgrind/sim/prefetcher.h"
#include "tests/unit/unit.h"

struct queued {
    uint32_t tag;
    bool was_used;
};

static enum tlb_result naive_look_up(struct queued *queue, uint32_t ways, uint32_t tag)
{
    for (uint32_t way = 0; way < ways; way++) {
        if (queue[way].tag == tag) {
            queue[way].was_used = true;
            return TLB_HIT;
        }
    }
    for (;;) {
        struct queued first = queue[0];
        memmove(queue, queue + 1, (ways - 1) * sizeof(*queue));
        queue[ways - 1] = (struct queued){first.was_used ? first.tag : tag, !first.was_used};
        if (!first.was_used)
            return first.tag ? TLB_EVICTS : TLB_FILLS;
    }
}

TEST_ROUNDS(a_tlb_agrees_with_a_naive_one, 12)
{
    uint64_t seed = _i;
    uint32_t ways = 1 + random_below(&seed, _i % 2 ? 72 : 12), sets = 1 + _i * _i % 17;
    CLEANUP(tlb_deinit) struct tlb tlb;
    tlb_init(&tlb, (struct tlb_geometry){sets * ways, ways});
    AUTO_FREE struct queued *queues = xcalloc((size_t)sets * ways, sizeof(*queues));
    for (unsigned step = 0; step < 50000; step++) {
        uint64_t page = random_below(&seed, 1 + random_below(&seed, 3UL * sets * ways));
        uint32_t tag = tlb_tag(page * (page % 3 ? 4096 : 1 << 24), SMALL_PAGE_SHIFT);
        if (tlb_look_up(&tlb, tag) !=
            naive_look_up(queues + (size_t)(tag % sets) * ways, ways, tag))
            ck_abort_msg("step %u differs", step);
    }
}

/* The pattern of the last of six misses, by one instruction or by one each. */
static enum pattern after_steps(int64_t step, bool one_instruction)
{
    struct prefetcher prefetcher = {.line_shift = 6};
    enum pattern pattern = PATTERN_COUNT;
    for (unsigned i = 0; i < 6; i++)
        pattern = prefetcher_take(&prefetcher, one_instruction ? 0 : i, 0x100800 + i * step);
    return pattern;
}

TEST(the_prefetcher_follows_streams_and_short_strides)
{
    ck_assert_int_eq(after_steps(64, false), PATTERN_PREFETCHED);
    ck_assert_int_eq(after_steps(-128, false), PATTERN_PREFETCHED);
    ck_assert_int_eq(after_steps(320, false), PATTERN_IRREGULAR);
    ck_assert_int_eq(after_steps(320, true), PATTERN_PREFETCHED);
    ck_assert_int_eq(after_steps(-2040, true), PATTERN_PREFETCHED);
    ck_assert_int_eq(after_steps(2048, true), PATTERN_REGULAR);
    ck_assert_int_eq(after_steps(8, true), PATTERN_REGULAR);
}
