/* A profile's costs by source line, and each line's by object. */
#pragma once

#include "objgrind/profile/rollup.h"

struct profile_line {
    struct source_position source; /* Code without lines has one for each function, with no file */
    uint32_t function;             /* The first whose code has it */
    uint64_t score;                /* From profile_rank_score */
};

struct line_sums {
    VECTOR(struct profile_line) lines; /* Those that cost anything */
    uint64_t total_score;
    struct region_breakdown breakdown; /* Its groups are the lines */
};

void line_sums_init(struct line_sums *sums, const struct profile *profile);
void line_sums_deinit(struct line_sums *sums);

/* Returns a line's costs, and fills `breakdown.objects` with its objects, worst first. */
struct costs line_sums_select(struct line_sums *sums, uint32_t line);
