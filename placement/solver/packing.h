/*
 * The arithmetic of placement, without names: put each item in one bin at the least cost, so that
 * at no moment does a bin hold more pages than it has. An item need not be a whole object.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/clock.h"
#include "objgrind/base/vector.h"

enum {
    MAX_BINS = 16
};

struct item {
    int64_t pages;        /* At least 1 */
    uint32_t first, last; /* The moments at which it is alive, both included */
};

struct packing {
    unsigned bins;
    uint32_t moments; /* At least 1 */
    int64_t capacity[MAX_BINS];
    VECTOR(struct item) items;
    VECTOR(double) costs; /* For each item and bin: a whole number, or INFINITY if forbidden */
};

/* The best assignment so far, and what is proved about the best there is. */
struct solution {
    uint8_t *bin_of;
    double cost;  /* INFINITY while none is known */
    double bound; /* INFINITY once it is proved that there is none */
    double step;  /* Any two assignments' costs differ by a multiple of this */
};

/* Times are those of seconds_now. */
struct effort {
    double deadline;
    double settle_after; /* From then on, a solution within SETTLING_GAP of its bound will do */
};

#define SETTLING_GAP 0.001

static inline const double *packing_costs(const struct packing *packing, size_t item)
{
    return &packing->costs.items[item * packing->bins];
}

static inline bool item_alive(const struct item *item, uint32_t moment)
{
    return item->first <= moment && moment <= item->last;
}

/* Forbids the bins that are too small for the item. */
void packing_add(struct packing *packing, struct item item, const double *costs);
/* The most pages that each bin holds at once. */
void packing_peaks(const struct packing *packing, const uint8_t *bin_of, int64_t *peaks);
/* The most pages that are alive at once. */
int64_t packing_peak(const struct packing *packing);
void packing_deinit(struct packing *packing);

/* Fills `order` with the indices of `keys`, the highest key first. */
void order_by_falling(uint8_t *order, unsigned count, const double *keys);

void solution_init(struct solution *solution, const struct packing *packing);
/* Takes the assignment if it fits and costs less. */
void solution_offer(struct solution *solution, const struct packing *packing,
                    const uint8_t *bin_of);
/* What an assignment may cost at most, if it is to beat one that costs `cost`. */
double solution_cutoff(const struct solution *solution, double cost);
/* Records that no assignment costs less than `bound`. */
void solution_raise_bound(struct solution *solution, double bound);
bool solution_proved(const struct solution *solution);
void solution_deinit(struct solution *solution);

/* When to give up on proving a solution of this cost and bound. */
double effort_deadline(const struct effort *effort, double cost, double bound);
/* The effort with `share` of the time that is left. */
struct effort effort_part(const struct effort *effort, double share);
/* Proved, or out of time. */
bool solution_finished(const struct solution *solution, const struct effort *effort);
