/* Inside procedures: the blocks that calls usually run, and the cold ones that lie among them. */
#pragma once

#include "analyzers/report/document.h"
#include "objgrind/replay/relink.h"

struct hot_path {
    const struct profile_block *first, *end; /* Of one function, up to its last hot block */
    uint64_t calls;
    uint64_t hot_bytes, cold_bytes;
    uint64_t misses, misses_after;
};

typedef VECTOR(struct hot_path) hot_paths;

/* Lists the functions that ran, and gives the trial their cold blocks to move out. */
void hot_paths_find(const struct linked_module *linked, hot_paths *paths, struct link_trial *trial);
/* After the trials have run. */
void hot_paths_weigh(hot_paths *paths, const struct link_trial *original,
                     const struct link_trial *trial);
void hot_paths_report(const hot_paths *paths, const struct profile *profile,
                      struct document *document);
