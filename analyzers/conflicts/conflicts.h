/* Which loops suffer conflict misses, and who evicts whom. */
#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/uses.h"

enum {
    MATTERS_PERCENT = 2, /* CCProf's threshold */
    DISTANCE_BARS = 16,  /* 0, 1, 2 to 3, 4 to 7, and so on */
};

/* How L1 misses fell over the sets and in time. Counts are scaled to the whole run. */
struct miss_pattern {
    double misses, short_distances;
    double distances[DISTANCE_BARS];
    double *sets;
    struct line_use line_use;
};

struct eviction {
    uint32_t victim, by; /* Objects; `by` is NO_INDEX for code */
    unsigned level;
    uint64_t misses;
};

typedef VECTOR(struct eviction) eviction_list;

struct conflicts {
    const struct profile *profile;
    uint32_t sets; /* Of L1 */
    struct costs totals;
    struct use_index uses;
    struct grouping distances, set_misses, evictions; /* By use */
};

void conflicts_init(struct conflicts *conflicts, const struct profile *profile);
void conflicts_deinit(struct conflicts *conflicts);

struct miss_pattern miss_pattern_new(const struct conflicts *conflicts);
void miss_pattern_deinit(struct miss_pattern *pattern);
/* Of a sampled profile: those that missed L1, or all that have an address if no level is told. */
double use_sampled_misses(const struct conflicts *conflicts, uint32_t use);
/* Both take NO_INDEX for a use that no burst saw, and add nothing. */
void miss_pattern_add(struct miss_pattern *pattern, const struct conflicts *conflicts,
                      uint32_t use);
void evictions_add(eviction_list *list, const struct conflicts *conflicts, uint32_t use);

/* CCProf's contribution factor, in percent. NaN without misses. */
double contribution_factor(const struct miss_pattern *pattern);
/* The chance of conflicts that CCProf's regression gives for that factor. */
double ccprof_probability(const struct profile *profile, double contribution);
/* How few of the sets take nine in ten of the misses. */
uint32_t busy_sets(const struct conflicts *conflicts, const struct miss_pattern *pattern);

/* Whether these costs are a large enough part of the run's misses to be judged at all. */
bool costs_matter(const struct conflicts *conflicts, const struct costs *costs, unsigned level);
/* A bit for each level at which they matter, and many of them are of the conflict class. */
unsigned conflict_levels(const struct conflicts *conflicts, const struct costs *costs);

/* Set pressure and distances, for the first few loops that it is called with. */
void add_pattern_charts(struct document *document, const struct conflicts *conflicts,
                        uint32_t region, const struct miss_pattern *pattern);
void add_counts_cell(struct table *table, const double *counts, size_t count, bool measured);
MUST_CHECK struct error *sampled_conflicts_report(const struct profile *profile,
                                                  struct document *document);
MUST_CHECK struct error *conflicts_report(const struct profile *profile, struct document *document);
