#include "objgrind/engine/miss_sums.h"

#include "objgrind/base/cpu.h"

enum {
    BLOCK = sizeof(few_misses),
    ROLE_SHIFT = 62,
};

static few_misses *block_at(struct miss_sums *sums, size_t word)
{
    return (few_misses *)&sums->before_word[word];
}

static void describe_miss(few_misses *few, uint64_t word, outcome_t outcome)
{
    struct costs costs = {0};
    costs_add_outcome(&costs, outcome,
                      word_is_fetch(word) ? AS_FETCH : AS_READ + data_is_write(word), 1);
    for (unsigned i = 0; i < MISS_EVENTS; i++)
        (*few)[few_misses_lane(i)] = costs.of[FIRST_MISS_EVENT + i];
    (*few)[FEW_MISSES_TOTAL] = 1;
}

void miss_sums_init(struct miss_sums *sums)
{
    *sums = (struct miss_sums){.use_avx2 = cpu_has_avx2()};
    for (uint64_t top = 0; top < ARRAY_SIZE(sums->costs); top++) {
        for (unsigned outcome = 0; outcome < 1 << OUTCOME_BITS; outcome++) {
            if (outcome_is_possible(outcome))
                describe_miss(&sums->costs[top][outcome], top << ROLE_SHIFT, outcome);
        }
    }
}

/* With `marks`, each miss writes its number over the block of words that follows it. */
ALWAYS_INLINE size_t sum_misses(struct miss_sums *sums, const struct stretch *stretch,
                                const struct miss *misses, bool marks)
{
    const size_t offset = stretch->offset, end = offset + weight_words(stretch->weight);
    const uint64_t *words = stretch->words - offset;
    few_misses sum = {0}, number = {0};
    size_t count = 0;
    for (size_t word; count < MAX_SUMMED_MISSES && (word = misses[count].word) < end;) {
        sum += sums->costs[words[word] >> ROLE_SHIFT][misses[count++].outcome];
        if (marks) {
            sums->of_first[count] = sum;
            *block_at(sums, word - offset + 1) = number += 1;
        }
    }
    sums->of_first[count] = sum;
    return count;
}

/* No branch depends on how far apart the misses are. */
ALWAYS_INLINE size_t take_misses(struct miss_sums *sums, const struct stretch *stretch,
                                 const struct miss *misses, size_t from, size_t to)
{
    if (from >= to)
        return sum_misses(sums, stretch, misses, false);
    from -= from % BLOCK;
    memset(block_at(sums, from), 0, round_up(to, BLOCK) - from);
    size_t count = sum_misses(sums, stretch, misses, true);
    uint8_t earlier = 0;
    for (size_t word = from; count && word < to; word += BLOCK) {
        uint8_t *block = &sums->before_word[word], last = block[BLOCK - 1];
        for (unsigned i = 0; i < BLOCK; i++)
            block[i] = max(block[i], earlier);
        earlier = max(earlier, last);
    }
    return count;
}

AVX2_VARIANT static size_t take_misses_avx2(struct miss_sums *sums, const struct stretch *stretch,
                                            const struct miss *misses, size_t from, size_t to)
{
    return take_misses(sums, stretch, misses, from, to);
}

size_t miss_sums_take(struct miss_sums *sums, const struct stretch *stretch,
                      const struct miss *misses, size_t from, size_t to)
{
    return sums->use_avx2 ? take_misses_avx2(sums, stretch, misses, from, to)
                          : take_misses(sums, stretch, misses, from, to);
}
