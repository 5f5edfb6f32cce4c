#include "placement/solver/moves.h"

#include "objgrind/base/search.h"

static int by_rate(const void *a, const void *b)
{
    const struct move *left = a, *right = b;
    return compare_values(left->rate, right->rate) ?: compare_values(left->item, right->item);
}

void move_list_sort(struct move_list *list)
{
    vector_sort(&list->moves, by_rate);
}

void move_list_rewind(struct move_list *list, double cutoff, double cheap_rate)
{
    struct move_total total = {0};
    size_t kept = list->before.count = list->next = 0;
    list->cheap_pages = 0;
    vector_for_each (move, &list->moves) {
        if (move->regret >= cutoff)
            continue;
        vector_push(&list->before, total);
        total.pages += move->pages;
        total.regret += move->rate * move->pages;
        if (move->rate < cheap_rate)
            list->cheap_pages = total.pages;
        list->moves.items[kept++] = *move;
    }
    list->moves.count = kept;
    vector_push(&list->before, total);
}

double move_list_price(const struct move_list *list, double pages)
{
    const struct move_total *before = list->before.items;
    size_t low = list->next, high = low + 1, count = list->moves.count;
    double target = before[low].pages + pages;
    if (pages <= 0 || target > before[count].pages)
        return pages <= 0 ? 0 : INFINITY;
    /* The answer is usually near, so gallop before bisecting. */
    for (size_t stride = 2; before[high].pages < target; stride *= 2) {
        low = high;
        high = min(high + stride, count);
    }
    low += partition_point(total, before + low + 1, high - low - 1, total->pages < target);
    return before[low].regret - before[list->next].regret +
           (target - before[low].pages) * list->moves.items[low].rate;
}

void move_list_deinit(struct move_list *list)
{
    vector_free(&list->moves);
    vector_free(&list->before);
}
