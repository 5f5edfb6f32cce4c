#pragma once

#include "objgrind/replay/candidate.h"

/* Padding and alignment against false sharing. */
candidate_proposer propose_separations;
