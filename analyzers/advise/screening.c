#include "analyzers/advise/screening.h"

enum {
    SAMPLE_ALLOWANCE = 2 /* A sample need show only this part of a gain that would be listed */
};

/* Those of a level that the sample has passed over, as in a short phase, and that it may cure. */
static double unseen_misses(const struct survey *survey, const struct candidate *candidate,
                            unsigned level, double seen)
{
    double all = (double)costs_data_misses(&survey->totals, level), own = 0;
    vector_for_each (object, &candidate->objects)
        own += (double)costs_data_misses(&survey->object_costs[*object], level);
    return max(0.9 * all - SAMPLE_ONE_IN * seen, 0) * own / max(all, 1);
}

/*
 * A sample has too many cold misses, so each level's share of gain is applied to the whole run's
 * misses there. A level that loses is taken to stay the same.
 */
static bool may_gain(const struct survey *survey, const struct costs *before,
                     const struct trial *trial)
{
    const struct costs *after = &trial->totals;
    double gain = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        double old = (double)costs_data_misses(before, level),
               new = (double)costs_data_misses(after, level);
        double all = (double)costs_data_misses(&survey->totals, level);
        gain += (double)profile_miss_weight(&survey->profile, level) *
                ((new < old ? all *(1 - new / old) : 0) +
                 unseen_misses(survey, trial->members.items[0], level, old));
    }
    /* The TLBs and the prefetcher may gain where no level does. The last has been allowed for. */
    unsigned last = EVENT_LEVELS - 1;
    uint64_t spared = costs_data_misses(before, last) -
                      min(costs_data_misses(before, last), costs_data_misses(after, last));
    double left = (double)(profile_rank_score(&survey->profile, after) +
                           spared * profile_miss_weight(&survey->profile, last)) /
                  (double)(1 + profile_rank_score(&survey->profile, before));
    return is_worth_trying(survey, (uint64_t)(SAMPLE_ALLOWANCE * gain)) ||
           100 * SAMPLE_ALLOWANCE * (1 - left) > LEAST_GAIN_PERCENT;
}

static double gain_of(const struct survey *survey, const struct trial *unchanged,
                      const struct trial *trial)
{
    return (double)profile_rank_score(&survey->profile, &unchanged->totals) -
           (double)profile_rank_score(&survey->profile, &trial->totals);
}

/* Whether the same kind of edit to the same struct gains a third more. */
static bool is_outdone(const struct survey *survey, const trial_list *sampled,
                       const struct trial *trial)
{
    const struct trial *unchanged = vector_last(sampled);
    const struct candidate *own = trial->members.items[0];
    double gain = gain_of(survey, unchanged, trial);
    for (const struct trial *rival = sampled->items; rival < unchanged; rival++) {
        const struct candidate *other = rival->members.items[0];
        if (own->moves_fields && gain > 0 && !rival->is_withdrawn &&
            strcmp(own->kind, other->kind) == 0 && candidates_share_an_object(own, other) &&
            3 * gain_of(survey, unchanged, rival) > 4 * gain)
            return true;
    }
    return false;
}

bool passes_screening(const struct survey *survey, const trial_list *sampled,
                      const struct trial *trial)
{
    return may_gain(survey, &vector_last(sampled)->totals, trial) &&
           !is_outdone(survey, sampled, trial);
}
