#include "placement/solver/greedy.h"

#include "placement/solver/knapsack.h"

/* Knapsack values are whole numbers, so inverses are counted in these parts. */
#define INVERSE_SCALE 0x1p50

struct filling {
    const struct problem *problem;
    int64_t room[MAX_BINS];
    uint8_t *bin_of;
    VECTOR(struct knapsack_item) waiting, rest;
};

static void filling_deinit(struct filling *filling)
{
    free(filling->bin_of);
    vector_free(&filling->waiting);
    vector_free(&filling->rest);
}

static void put(struct filling *filling, const struct knapsack_item *item, unsigned bin)
{
    filling->bin_of[item->id] = bin;
    filling->room[bin] -= item->pages;
}

static void gather(struct filling *filling, const struct packing_model *model, bool inverted)
{
    for (size_t i = 0; i < model->object_of_item.count; i++) {
        const struct workload_object *object =
            &filling->problem->workload.objects.items[model->object_of_item.items[i]];
        struct knapsack_item item = {model->packing.items.items[i].pages, object->load_misses, i,
                                     false};
        if (inverted && item.value)
            item.value = ceil(INVERSE_SCALE / item.value);
        if (object->pin != NO_INDEX)
            put(filling, &item, object->pin);
        else if (item.value)
            vector_push(&filling->waiting, item);
        else
            vector_push(&filling->rest, item);
    }
}

static bool fill_memory(struct filling *filling, unsigned bin, const struct effort *effort)
{
    bool proved = knapsack_solve(filling->waiting.items, filling->waiting.count,
                                 max(filling->room[bin], 0), effort);
    size_t left = 0;
    vector_for_each (item, &filling->waiting) {
        if (item->chosen)
            put(filling, item, bin);
        else
            filling->waiting.items[left++] = *item;
    }
    filling->waiting.count = left;
    return proved;
}

static int largest_first(const void *a, const void *b)
{
    const struct knapsack_item *left = a, *right = b;
    return compare_values(right->pages, left->pages) ?: compare_values(left->id, right->id);
}

static bool put_the_rest(struct filling *filling)
{
    const struct memories *memories = &filling->problem->memories;
    vector_sort(&filling->rest, largest_first);
    vector_for_each (item, &filling->rest) {
        unsigned n = 0;
        while (n < memories->count && filling->room[nth_spare_memory(memories, n)] < item->pages)
            n++;
        if (n == memories->count)
            return false;
        put(filling, item, nth_spare_memory(memories, n));
    }
    return true;
}

bool solve_greedily(const struct problem *problem, const struct packing_model *model, bool inverted,
                    const struct effort *effort, struct solution *solution)
{
    const struct packing *packing = &model->packing;
    CLEANUP(filling_deinit)
    struct filling filling = {.problem = problem, .bin_of = xcalloc(packing->items.count + 1, 1)};
    memcpy(filling.room, packing->capacity, sizeof(filling.room));
    gather(&filling, model, inverted);
    bool proved = true;
    for (unsigned bin = 0; bin < packing->bins; bin++) {
        struct effort share = effort_part(effort, 1.0 / max(packing->bins - 1 - bin, 1));
        proved &= fill_memory(&filling, bin, &share);
    }
    if (!filling.waiting.count && put_the_rest(&filling))
        solution_offer(solution, packing, filling.bin_of);
    return proved;
}
