/* Why a problem has no placement. */
#pragma once

#include "placement/solver/problem.h"

/* Names the objects that are left over when as much as possible is placed. Never NULL. */
MUST_CHECK struct error *explain_shortfall(const struct problem *problem,
                                           const struct packing_model *model, bool proved);
