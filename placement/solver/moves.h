/* Moves of single items across one boundary in one direction, to be tried cheapest first. */
#pragma once

#include "placement/solver/packing.h"

struct move {
    double regret, rate; /* The rate is for each page */
    int64_t pages;
    uint32_t item;
    uint8_t from, to; /* Ranks of bins */
};

struct move_total {
    double pages, regret;
};

/* A zeroed list is empty. */
struct move_list {
    VECTOR(struct move) moves;
    VECTOR(struct move_total) before; /* The sums before each move, and after the last */
    size_t next;
    double cheap_pages; /* Of all the moves whose rate is under `cheap_rate` */
};

void move_list_sort(struct move_list *list);
/* Goes back to the first move, and drops those whose regret is `cutoff` or more. */
void move_list_rewind(struct move_list *list, double cutoff, double cheap_rate);
/* The least regret for which the moves from `next` on shift so many pages, if they could divide. */
double move_list_price(const struct move_list *list, double pages);
void move_list_deinit(struct move_list *list);

static inline bool move_list_done(const struct move_list *list)
{
    return list->next == list->moves.count;
}

static inline double move_list_cheap_pages_left(const struct move_list *list)
{
    return list->cheap_pages - list->before.items[list->next].pages;
}
