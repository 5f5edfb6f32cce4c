/* From the relaxation, in which items divide, to an assignment that fits. */
#pragma once

#include "placement/solver/relaxation.h"

/* Offers what it finds, which may be nothing. */
void round_relaxation(const struct packing *packing, const struct relaxation *relaxation,
                      struct solution *solution);
