/* What the proposers of new layouts share. */
#pragma once

#include "analyzers/split/relayout.h"
#include "analyzers/split/structs.h"
#include "objgrind/replay/candidate.h"

struct proposer {
    const struct survey *survey;
    candidate_list *candidates;
    struct struct_list structs;
    uint64_t next_address; /* Candidates may be simulated together, so each has its own */
};

/* Adds a candidate whose `context` is a zeroed relayout with room for these. */
struct candidate *add_relayout(struct proposer *proposer, const char *kind, size_t sources,
                               size_t parts);
/* The address of a new array. */
uint64_t place_array(struct proposer *proposer, uint64_t bytes, bool is_allocated);
/* Whether a replay can tell where the object's blocks lie. */
bool can_move(const struct survey *survey, uint32_t object);

/* regroup.c */
void propose_regroups(struct proposer *proposer);
