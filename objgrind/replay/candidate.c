#include "objgrind/replay/candidate.h"

struct candidate *candidates_add(candidate_list *candidates, const char *kind)
{
    struct candidate *candidate = xcalloc(1, sizeof(*candidate));
    candidate->kind = kind;
    vector_push(candidates, candidate);
    return candidate;
}

void candidates_deinit(candidate_list *candidates)
{
    vector_for_each (item, candidates) {
        struct candidate *candidate = *item;
        vector_free(&candidate->objects);
        vector_free(&candidate->details);
        vector_for_each (group, &candidate->groups)
            vector_free(group);
        vector_free(&candidate->groups);
        vector_free(&candidate->loops);
        vector_free(&candidate->layout);
        arena_deinit(&candidate->arena);
        free(candidate);
    }
    vector_free(candidates);
}

void candidate_add_object(struct candidate *candidate, uint32_t object)
{
    vector_for_each (other, &candidate->objects) {
        if (*other == object)
            return;
    }
    vector_push(&candidate->objects, object);
}

bool candidates_share_an_object(const struct candidate *a, const struct candidate *b)
{
    vector_for_each (first, &a->objects) {
        vector_for_each (second, &b->objects) {
            if (*first == *second)
                return true;
        }
    }
    return false;
}

const char *candidate_object_names(struct candidate *candidate, const struct survey *survey)
{
    enum {
        MOST_NAMES = 6
    };
    size_t count = candidate->objects.count, shown = count > MOST_NAMES ? MOST_NAMES / 2 : count;
    const char *names = "";
    for (size_t i = 0; i < shown; i++) {
        const char *joint = i + 1 == count ? " and " : ", ";
        names = arena_format(&candidate->arena, "%s%s%s", names, i ? joint : "",
                             survey->profile.objects.items[candidate->objects.items[i]].name);
    }
    return shown == count
               ? names
               : arena_format(&candidate->arena, "%s and %zu more", names, count - shown);
}

uint64_t conflict_score(const struct profile *profile, const struct costs *costs)
{
    uint64_t score = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        score +=
            profile_miss_weight(profile, level) * costs->of[event_at_level(EVENT_D1CONF, level)];
    return score;
}

bool is_worth_trying(const struct survey *survey, uint64_t miss_score)
{
    enum {
        LEAST_PERCENT = 3
    };
    return miss_score * 100 > LEAST_PERCENT * profile_miss_score(&survey->profile, &survey->totals);
}
