/* Running sums of a few hundred misses, so that those between two words are one subtraction. */
#pragma once

#include "objgrind/engine/outcome_costs.h"
#include "objgrind/engine/simulation.h"
#include "objgrind/engine/stretch.h"

enum {
    MAX_SUMMED_MISSES = UINT8_MAX
};

struct miss_sums {
    _Alignas(64) few_misses of_first[MAX_SUMMED_MISSES + 1];
    uint8_t before_word[MAX_STRETCH_WORDS + 2 * sizeof(few_misses)]; /* How many of them are */
    few_misses costs[4][1 << OUTCOME_BITS]; /* By the top two bits of the word */
    bool use_avx2;
};

void miss_sums_init(struct miss_sums *sums);

/*
 * Sums as many of the stretch's misses as fit, from `misses` on, and gives their number. Those
 * before a word can then be found for the words from `from` until `to`, up to the next miss's.
 */
size_t miss_sums_take(struct miss_sums *sums, const struct stretch *stretch,
                      const struct miss *misses, size_t from, size_t to);
