#include "placement/solver/shortfall.h"

#include "objgrind/base/quantity.h"
#include "placement/solver/exact.h"

enum {
    MAX_NAMED = 5
};

#define SECONDS_TO_EXPLAIN 0.5

struct explanation {
    const struct problem *problem;
    const struct packing_model *model;
    struct arena *arena;
};

static struct short_text size_of_pages(const struct explanation *explanation, int64_t pages)
{
    return format_size(pages * explanation->problem->memories.page);
}

static const struct workload_object *object_of(const struct explanation *explanation, size_t item)
{
    return &explanation->problem->workload.objects
                .items[explanation->model->object_of_item.items[item]];
}

/* Gives the packing one more bin, without limit, where a page costs 1 and elsewhere nothing. */
static void add_overflow(struct packing *roomy, const struct packing *packing)
{
    *roomy = (struct packing){.bins = packing->bins + 1, .moments = packing->moments};
    memcpy(roomy->capacity, packing->capacity, sizeof(roomy->capacity));
    for (size_t i = 0; i < packing->items.count; i++)
        roomy->capacity[packing->bins] += packing->items.items[i].pages;
    for (size_t i = 0; i < packing->items.count; i++) {
        double costs[MAX_BINS];
        for (unsigned bin = 0; bin < packing->bins; bin++)
            costs[bin] = isfinite(packing_costs(packing, i)[bin]) ? 0 : INFINITY;
        costs[packing->bins] = packing->items.items[i].pages;
        packing_add(roomy, packing->items.items[i], costs);
    }
}

static int largest_first(const void *a, const void *b)
{
    const struct workload_object *left = a, *right = b;
    return compare_values(right->pages, left->pages) ?: strcmp(left->name, right->name);
}

/* "a (4 KiB), b (4 KiB) and 7 more". */
static const char *list_left_over(const struct explanation *explanation)
{
    CLEANUP(packing_deinit) struct packing roomy;
    add_overflow(&roomy, &explanation->model->packing);
    CLEANUP(solution_deinit) struct solution solution;
    solution_init(&solution, &roomy);
    double deadline = seconds_now() + SECONDS_TO_EXPLAIN;
    solve_exactly(&roomy, &(struct effort){deadline, deadline}, &solution);
    AUTO_VECTOR(struct workload_object, left);
    for (size_t i = 0; i < roomy.items.count; i++) {
        if (solution.bin_of[i] == roomy.bins - 1)
            vector_push(&left, *object_of(explanation, i));
    }
    vector_sort(&left, largest_first);
    const char *list = "";
    for (size_t i = 0; i < min(left.count, MAX_NAMED); i++)
        list =
            arena_format(explanation->arena, "%s%s'%s' (%s)", list, i ? ", " : "",
                         left.items[i].name, size_of_pages(explanation, left.items[i].pages).text);
    if (left.count > MAX_NAMED)
        list = arena_format(explanation->arena, "%s and %zu more, %s in all", list,
                            left.count - MAX_NAMED, size_of_pages(explanation, solution.cost).text);
    return list;
}

static const char *excess(const struct explanation *explanation, const char *what, int64_t pages,
                          const char *room_name, int64_t room)
{
    return arena_format(explanation->arena, "%s %s, %s more than %s (%s)", what,
                        size_of_pages(explanation, pages).text,
                        size_of_pages(explanation, pages - room).text, room_name,
                        size_of_pages(explanation, room).text);
}

static const char *overfull_with_pins(const struct explanation *explanation)
{
    const struct packing *packing = &explanation->model->packing;
    struct packing with_unpinned = *packing;
    with_unpinned.bins++;
    AUTO_FREE uint8_t *bin_of = xcalloc(packing->items.count, 1);
    for (size_t i = 0; i < packing->items.count; i++)
        bin_of[i] = min(object_of(explanation, i)->pin, packing->bins);
    int64_t peaks[MAX_BINS];
    packing_peaks(&with_unpinned, bin_of, peaks);
    for (unsigned bin = 0; bin < packing->bins; bin++) {
        if (peaks[bin] > packing->capacity[bin])
            return excess(explanation, "the pinned ones need", peaks[bin],
                          explanation->problem->memories.list[bin].name, packing->capacity[bin]);
    }
    return NULL;
}

/* NULL if the room is there, but not in the right pieces. */
static const char *plain_cause(const struct explanation *explanation)
{
    const struct packing *packing = &explanation->model->packing;
    int64_t total = 0, largest_memory = 0, largest_object = 0;
    for (unsigned bin = 0; bin < packing->bins; bin++) {
        total += packing->capacity[bin];
        largest_memory = max(largest_memory, packing->capacity[bin]);
    }
    vector_for_each (item, &packing->items)
        largest_object = max(largest_object, item->pages);
    int64_t peak = packing_peak(packing);
    if (peak > total)
        return excess(explanation, "they need", peak, "all the memories", total);
    if (largest_object > largest_memory)
        return excess(explanation, "the largest needs", largest_object, "the largest memory",
                      largest_memory);
    return overfull_with_pins(explanation);
}

struct error *explain_shortfall(const struct problem *problem, const struct packing_model *model,
                                bool proved)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct explanation explanation = {problem, model, &arena};
    const char *cause = plain_cause(&explanation);
    if (!cause && !proved)
        return error_new("no placement was found in time, though one may exist; "
                         "raise --time-limit");
    return error_new("the objects do not fit: %s; no room is left for %s",
                     cause ?: "there is space, but not for whole objects",
                     list_left_over(&explanation));
}
