/* A knapsack is a packing with two bins, whose one price is found by sorting. */
#include "placement/solver/knapsack.h"

#include "placement/solver/exchange_search.h"

enum {
    INSIDE,
    OUTSIDE
};

static int densest_first(const void *a, const void *b)
{
    const struct knapsack_item *left = a, *right = b;
    return compare_values(right->value / right->pages, left->value / left->pages)
               ?: compare_values(left->id, right->id);
}

bool knapsack_solve(struct knapsack_item *items, size_t count, int64_t capacity,
                    const struct effort *effort)
{
    if (!count)
        return true;
    qsort(items, count, sizeof(*items), densest_first);
    CLEANUP(packing_deinit)
    struct packing packing = {.bins = 2, .moments = 1, .capacity = {capacity, INT64_MAX / 2}};
    AUTO_FREE uint8_t *bin_of = xcalloc(count, 1);
    struct search_start start = {.bin_of = bin_of};
    int64_t room = capacity;
    for (size_t i = 0; i < count; i++) {
        packing_add(&packing, (struct item){.pages = items[i].pages},
                    (double[]){0, items[i].value});
        bool candidate = room >= 0 && items[i].pages <= capacity;
        room -= candidate ? items[i].pages : 0;
        if (candidate && room < 0)
            start.prices[INSIDE] = items[i].value / items[i].pages;
        bin_of[i] = candidate && room >= 0 ? INSIDE : OUTSIDE;
    }
    CLEANUP(solution_deinit) struct solution solution;
    solution_init(&solution, &packing);
    solution_offer(&solution, &packing, bin_of);
    exchange_search(&packing, &start, effort, &solution);
    for (size_t i = 0; i < count; i++)
        items[i].chosen = solution.bin_of[i] == INSIDE;
    return solution_proved(&solution);
}
