#include "analyzers/diff/match.h"

struct candidate {
    uint64_t key;
    enum side side;
    struct entity *entity;
};

static int by_key_side_and_place(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return compare_values(a->key, b->key)
               ?: compare_values(a->side, b->side)
                      ?: compare_values(a->entity->place, b->entity->place)
                             ?: strverscmp(a->entity->name, b->entity->name)
                                    ?: compare_values(a->entity, b->entity);
}

static void pair_group(entities sides[SIDES], const struct candidate *group, size_t count)
{
    size_t half = count / 2;
    if (count % 2 || group[half - 1].side != OLD || group[half].side != NEW)
        return;
    for (size_t i = 0; i < half; i++) {
        group[i].entity->partner = group[half + i].entity - sides[NEW].items;
        group[half + i].entity->partner = group[i].entity - sides[OLD].items;
    }
}

static void run_pass(entities sides[SIDES], unsigned pass)
{
    AUTO_VECTOR(struct candidate, candidates);
    for (enum side side = OLD; side < SIDES; side++) {
        vector_for_each (entity, &sides[side]) {
            if (entity->partner == NO_INDEX && entity->keys[pass])
                vector_push(&candidates, (struct candidate){entity->keys[pass], side, entity});
        }
    }
    vector_sort(&candidates, by_key_side_and_place);
    for (size_t start = 0, end = 0; start < candidates.count; start = end) {
        while (end < candidates.count && candidates.items[end].key == candidates.items[start].key)
            end++;
        pair_group(sides, candidates.items + start, end - start);
    }
}

void pair_entities(entities sides[SIDES])
{
    for (unsigned pass = 0; pass < MATCH_PASSES; pass++)
        run_pass(sides, pass);
}

void list_pairs(const struct comparison *comparison, enum subject subject, pairs *result)
{
    const entities *sides = comparison->of[subject];
    vector_for_each (old, &sides[OLD]) {
        const struct entity *new =
            old->partner == NO_INDEX ? NULL : &sides[NEW].items[old->partner];
        vector_push(result, (struct pair){.of = {old, new}});
    }
    vector_for_each (new, &sides[NEW]) {
        if (new->partner == NO_INDEX)
            vector_push(result, (struct pair){.of = {NULL, new}});
    }
}

const struct costs *pair_costs(const struct pair *pair, enum side side)
{
    static const struct costs none;
    return pair->of[side] ? &pair->of[side]->costs : &none;
}
