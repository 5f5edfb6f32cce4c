/* The lines that threads take from one another, as far as samples show it. */
#pragma once

#include "objgrind/profile/profile.h"
#include "objgrind/sampler/seen_sample.h"

struct line_visit {
    uint64_t time;  /* 0 if there was none */
    uint64_t bytes; /* A bit for each of the line's */
    uint64_t block;
    struct element_place place;
    uint32_t thread, tally;
};

/* The last visit, and the last by any other thread. */
typedef struct line_visit visit_pair[2];

struct sampled_line {
    uint64_t key;
    visit_pair visits, writes;
};

struct sharing_tally {
    struct line_visit victim, writer;
    enum sharing_kind kind;
    enum sharing_scope scope;
    uint64_t samples, latency;
};

/* A zeroed one is empty. */
struct sharing {
    struct sampled_line *recent_lines;
    VECTOR(struct sharing_tally) tallies;
    struct index_map tally_by_key;
};

void sharing_add(struct sharing *sharing, const struct seen_sample *sample,
                 struct element_place place);
/* The profile's costs have a row for each of the samples' tallies, in order. */
void sharing_export(const struct sharing *sharing, struct profile *profile);
void sharing_deinit(struct sharing *sharing);
