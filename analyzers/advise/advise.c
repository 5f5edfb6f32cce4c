#include "analyzers/advise/advise.h"

#include "analyzers/advise/screening.h"
#include "analyzers/interchange/interchange.h"
#include "analyzers/padding/padding.h"
#include "analyzers/split/candidates.h"
#include "analyzers/threads/separation.h"

static candidate_proposer *const proposers[] = {
    propose_row_padding,    propose_shifts,      propose_interchanges,
    propose_struct_layouts, propose_separations,
};

enum {
    MOST_COMBINATIONS = 4,
    SHORTEST_SAMPLED_RUN = 128 << 20, /* Words */
};

static void trials_deinit(trial_list *trials)
{
    vector_for_each (trial, trials)
        vector_free(&trial->members);
    vector_free(trials);
}

static uint64_t score_of(const struct advice *advice, const struct costs *totals)
{
    return profile_rank_score(&advice->survey.profile, totals);
}

static bool gains(const struct advice *advice, const struct costs *before,
                  const struct costs *after)
{
    return 100 * score_of(advice, after) +
               LEAST_GAIN_PERCENT * score_of(advice, &advice->survey.totals) <
           100 * score_of(advice, before);
}

/*
 * Of gains within a hundredth, the one that was proposed first, and is simpler, stays first:
 * the estimate is no finer than that.
 */
static void add_gain(struct advice *advice, struct candidate *candidate)
{
    size_t place = vector_push(&advice->gains, candidate);
    struct candidate **items = advice->gains.items;
    uint64_t score = score_of(advice, &candidate->after);
    for (; place && score_of(advice, &items[place - 1]->after) > score + score / 100; place--)
        items[place] = items[place - 1];
    items[place] = candidate;
}

static void add_trial(trial_list *trials, struct candidate *const *members, size_t count)
{
    vector_push(trials, (struct trial){0});
    for (size_t i = 0; i < count; i++)
        vector_push(&vector_last(trials)->members, members[i]);
}

static struct error *list_trials(const struct advice *advice, trial_list *trials)
{
    struct survey sample = advice->survey;
    sample.is_sample = true;
    /* Threads are interleaved by their words, and so need them all. */
    bool can_sample = sample.words >= SHORTEST_SAMPLED_RUN && !sample.has_threads;
    CLEANUP(trials_deinit) trial_list sampled = {0};
    vector_for_each (candidate, &advice->candidates) {
        /* An interchange needs whole nests. */
        bool is_sampled = can_sample && !(*candidate)->loops.count && !(*candidate)->is_promising;
        add_trial(is_sampled ? &sampled : trials, candidate, 1);
    }
    if (!sampled.count)
        return NULL;
    add_trial(&sampled, NULL, 0);
    TRY(trials_run(&sample, sampled.items, sampled.count));
    for (const struct trial *trial = sampled.items; trial < vector_last(&sampled); trial++) {
        if (passes_screening(&sample, &sampled, trial))
            add_trial(trials, trial->members.items, 1);
    }
    return NULL;
}

static struct error *try_each(struct advice *advice)
{
    CLEANUP(trials_deinit) trial_list trials = {0};
    TRY(list_trials(advice, &trials));
    TRY(trials_run(&advice->survey, trials.items, trials.count));
    vector_for_each (trial, &trials) {
        trial->members.items[0]->after = trial->totals;
        if (!trial->is_withdrawn && gains(advice, &advice->survey.totals, &trial->totals))
            add_gain(advice, trial->members.items[0]);
    }
    return NULL;
}

/* A shift goes with a padding; any other two layouts of one object are alternatives. */
static bool are_alternatives(const struct candidate *a, const struct candidate *b)
{
    if ((a->moves_fields || b->moves_fields) && !a->loops.count && !b->loops.count)
        return candidates_share_an_object(a, b);
    vector_for_each (first, &a->layout) {
        vector_for_each (second, &b->layout) {
            if (first->object == second->object && first->pad_bytes && second->pad_bytes)
                return true;
        }
    }
    return false;
}

static bool can_join(const candidate_list *members, const struct candidate *candidate)
{
    vector_for_each (member, members) {
        if (are_alternatives(*member, candidate))
            return false;
    }
    return !candidate->dependence;
}

/* Mere space cures only conflicts, so it adds nothing to a change that leaves none. */
static bool is_redundant(const struct advice *advice, const struct candidate *candidate)
{
    if (candidate->make_stage)
        return false;
    vector_for_each (other, &advice->gains) {
        if (*other != candidate && !(*other)->dependence && !are_alternatives(*other, candidate) &&
            !is_worth_trying(&advice->survey,
                             conflict_score(&advice->survey.profile, &(*other)->after)))
            return true;
    }
    return false;
}

/* The best two changes that go together, the best three, and so on. */
static trial_list list_combinations(const struct advice *advice)
{
    AUTO_FREE candidate_list members = {0};
    vector_for_each (candidate, &advice->gains) {
        if (can_join(&members, *candidate) && !is_redundant(advice, *candidate))
            vector_push(&members, *candidate);
    }
    trial_list trials = {0};
    for (size_t count = 2; count <= members.count; count++) {
        if (trials.count + 1 < MOST_COMBINATIONS || count == members.count)
            add_trial(&trials, members.items, count);
    }
    return trials;
}

static struct error *try_combinations(struct advice *advice)
{
    CLEANUP(trials_deinit) trial_list trials = list_combinations(advice);
    if (!trials.count)
        return NULL;
    TRY(trials_run(&advice->survey, trials.items, trials.count));
    struct candidate **first = advice->gains.items;
    while ((*first)->dependence)
        first++;
    struct trial alone = {.totals = (*first)->after}, *best = &alone;
    vector_for_each (trial, &trials) {
        if (!trial->is_withdrawn && gains(advice, &best->totals, &trial->totals))
            best = trial;
    }
    advice->combination = *best;
    *best = (struct trial){0};
    return NULL;
}

static bool is_selected(const struct candidate *candidate, const struct selection *selection)
{
    bool has_object = false, has_loop = !candidate->loops.count;
    vector_for_each (object, &candidate->objects)
        has_object |= selection->objects[*object];
    vector_for_each (loop, &candidate->loops)
        has_loop |= selection->regions[*loop];
    return has_object && has_loop;
}

static void keep_selected(struct advice *advice, const struct profile_filter *filter)
{
    CLEANUP(selection_deinit) struct selection selection;
    selection_init(&selection, &advice->survey.profile, filter);
    candidate_list kept = {0}, dropped = {0};
    vector_for_each (candidate, &advice->candidates) {
        candidate_list *list = is_selected(*candidate, &selection) ? &kept : &dropped;
        vector_push(list, *candidate);
    }
    vector_free(&advice->candidates);
    candidates_deinit(&dropped);
    advice->candidates = kept;
}

struct error *advice_find(struct advice *advice, const struct replay *replay,
                          const struct profile_filter *filter)
{
    TRY(survey_take(&advice->survey, replay));
    TRY(filter_check(filter, &advice->survey.profile));
    for (size_t i = 0; i < ARRAY_SIZE(proposers); i++)
        proposers[i](&advice->survey, &advice->candidates);
    if (!filter_is_empty(filter))
        keep_selected(advice, filter);
    TRY(try_each(advice));
    return try_combinations(advice);
}

void advice_deinit(struct advice *advice)
{
    vector_free(&advice->combination.members);
    vector_free(&advice->gains);
    candidates_deinit(&advice->candidates);
    survey_deinit(&advice->survey);
}
