/* What the relaxation and the branch and cut share in their use of GLPK. */
#pragma once

#include <glpk.h>

#include "placement/solver/packing.h"

/* The capacity of one bin at one moment. Few of them bind, so they are added when broken. */
struct limit {
    unsigned bin;
    uint32_t moment;
    double price;      /* Of one page */
    double best_price; /* The one that proved the best bound so far */
};

/* A row's or column's entries, numbered from 1 as GLPK wants them. A zeroed one is empty. */
struct terms {
    VECTOR(int) indices;
    VECTOR(double) values;
};

void terms_add(struct terms *terms, int index, double value);
void terms_deinit(struct terms *terms);

/* Pages held at each moment, where items may lie partly in a bin. */
struct load {
    uint32_t moments;
    double *pages; /* Changes from moment to moment, until load_total */
};

struct load load_new(const struct packing *packing);
void load_add(struct load *load, const struct item *item, double share);
void load_total(struct load *load);
/* The fullest moment from `first` up to, but without, `end`. */
uint32_t load_fullest(const struct load *load, uint32_t first, uint32_t end);
/* Whether the load breaks the capacity by more than the simplex method's tolerance. */
bool load_exceeds(const struct load *load, uint32_t moment, int64_t capacity);
void load_deinit(struct load *load);

glp_prob *program_new(void);
/* A variable from 0 to 1. */
int program_add_share(glp_prob *program, double cost);
/* `type` is GLP_UP or GLP_FX. Empties `terms`. */
int program_add_row(glp_prob *program, struct terms *terms, int type, double bound);
/* The simplex method. False if the time ran out or there is no solution. */
bool program_relax(glp_prob *program, double deadline);
int milliseconds_until(double deadline);
void program_free(glp_prob **program);
