/* Makes room for more ghosts, and renumbers a first level's stamps before they run out. */
#pragma once

#include "objgrind/sim/first_level.h"

/* Changes no order, and so no result. */
void first_level_restamp(struct first_level *level);
