/* What the results say of a rule, and of the pipeline. */
#pragma once

#include "analyzers/monitor/results.h"

enum verdict {
    VERDICT_HOLDS,
    VERDICT_VIOLATED,
    VERDICT_UNDECIDED,
};

struct judgement {
    enum verdict verdict;
    const char *doubt; /* Why its events were not all seen, or NULL */
    const struct answers *answers;
    unsigned processes; /* That checked it by themselves; 0 if it is global */
};

/* Why the result may not cover the whole run, or NULL. */
const char *result_doubt(const struct results *results, struct result *result);
struct judgement judge_rule(struct results *results, const struct question *rule);
bool all_rules_hold(struct results *results);

struct block_times {
    const char *name;
    double threads;                   /* The most at one time in a process, times the processes */
    double working, starved, blocked; /* Summed over the threads */
};

typedef VECTOR(struct block_times) block_list;

/* The bottleneck first: the block whose threads each worked longest. */
void rank_blocks(const struct results *results, block_list *blocks);
