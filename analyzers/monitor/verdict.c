#include "analyzers/monitor/verdict.h"

/* Why the events that it saw were not one sequence, or NULL. */
static const char *tear(const struct results *results, const struct result *result)
{
    if (results->setup->clock == CLOCK_SIMULATED && result->shares > max(result->claims, 1))
        return "it spans processes, and each has its own simulated clock";
    if (result->claims && result->shares > result->claims)
        return "all of its taps fire in one process and some in another; run with --global";
    return NULL;
}

const char *result_doubt(const struct results *results, struct result *result)
{
    return tear(results, result) ?: result_answers(result)->stop_reason;
}

static const char *unusable_tap(struct results *results, const struct operand *operand)
{
    const struct result *tap = results_find(results, SUBJECT_TAP, operand->tap);
    const char *problem = !tap ? "never fired" : NULL;
    if (tap && operand_is_state(operand) && tap->kind != TAP_BLOCK)
        problem = "is not a block";
    if (tap && operand_is_length(operand) && tap->kind != TAP_QUEUE &&
        results->setup->clock != CLOCK_RECORDED)
        problem = "is not a queue";
    return problem ? arena_format(&results->arena, "the tap %s %s", operand->tap, problem) : NULL;
}

struct judgement judge_rule(struct results *results, const struct question *rule)
{
    static struct result unheard_of = {.subject = SUBJECT_RULE};
    struct result *result = results_find(results, SUBJECT_RULE, rule->name) ?: &unheard_of;
    struct judgement judgement = {.answers = result_answers(result), .processes = result->claims};
    for (unsigned i = 0; !judgement.doubt && i < rule->expression.operand_count; i++)
        judgement.doubt = unusable_tap(results, &rule->expression.operands[i]);
    /* What was found before a loss stands. What was found on the wrong events does not. */
    bool is_sound = !judgement.doubt && !tear(results, result);
    judgement.doubt = results->loss_reason ?: judgement.doubt ?: result_doubt(results, result);
    if (!judgement.doubt && !results->is_complete)
        judgement.doubt = "the monitor has not seen the run end";
    if (!is_sound)
        judgement.answers = &unheard_of.of_monitor;
    judgement.verdict = judgement.answers->violations ? VERDICT_VIOLATED
                        : judgement.doubt             ? VERDICT_UNDECIDED
                                                      : VERDICT_HOLDS;
    return judgement;
}

bool all_rules_hold(struct results *results)
{
    vector_for_each (question, &results->setup->questions) {
        if ((*question)->subject == SUBJECT_RULE &&
            judge_rule(results, *question).verdict != VERDICT_HOLDS)
            return false;
    }
    return true;
}

static struct result *block_result(const struct results *results, const char *block,
                                   const char *what)
{
    AUTO_FREE char *name = xformat("%s %s", block, what);
    return results_find(results, SUBJECT_BLOCK, name);
}

static double thread_time(struct result *result)
{
    const struct result_series *series = result_part(result, 0);
    return series->total.moments.weight ? series->total.moments.sum / series->one : 0;
}

static int by_work(const void *first, const void *second)
{
    const struct block_times *a = first, *b = second;
    return compare_values(b->working / b->threads, a->working / a->threads)
               ?: strcmp(a->name, b->name);
}

void rank_blocks(const struct results *results, block_list *blocks)
{
    vector_for_each (item, &results->list) {
        const char *name = (*item)->name;
        struct result *all =
            (*item)->kind == TAP_BLOCK ? block_result(results, name, "threads") : NULL;
        const struct result_series *threads = result_part(all, 0);
        if (threads->total.moments.highest <= 0)
            continue;
        struct block_times times = {
            name, threads->total.moments.highest / threads->one * max(all->claims, 1),
            thread_time(block_result(results, name, "working")),
            thread_time(block_result(results, name, "starved")), 0};
        times.blocked = thread_time(all) - times.working - times.starved;
        vector_push(blocks, times);
    }
    vector_sort(blocks, by_work);
}
