/*
 * isl 0.25 may lose the test that a position is a multiple of its grain, and then runs a statement
 * too often. This reads the loops back as sets, for all values of the invariants.
 */
#pragma once

#include <isl/union_set.h>

#include "analyzers/xfor/schedule.h"

/* Whether the tree runs each of the instances once, and nothing else. */
isl_bool runs_each_once(const struct xfor_nest *nest, isl_ast_node *tree, isl_union_set *instances);
