/* Renumbers a first level's stamps from the lowest again, before they run out. */
#pragma once

#include "objgrind/sim/first_level.h"

/* Changes no order, and so no result. */
void first_level_restamp(struct first_level *level);
