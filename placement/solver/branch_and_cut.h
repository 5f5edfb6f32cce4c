/* The integer program itself, solved by GLPK: any number of bins and moments. */
#pragma once

#include "placement/solver/relaxation.h"

/* Improves the solution and its bound, until they meet or the effort is spent. */
void branch_and_cut(const struct packing *packing, const struct relaxation *relaxation,
                    const struct effort *effort, struct solution *solution);
/* Improves the solution alone, by solving small parts of it again. */
void polish(const struct packing *packing, const struct relaxation *relaxation,
            const struct effort *effort, struct solution *solution);
