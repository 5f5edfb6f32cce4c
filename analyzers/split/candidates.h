#pragma once

#include "objgrind/replay/candidate.h"

/* Splits, reorderings, pools and regroupings. */
candidate_proposer propose_struct_layouts;
