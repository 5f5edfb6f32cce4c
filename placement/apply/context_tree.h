/* A plan's allocation contexts, in the form in which the allocator follows a call stack. */
#pragma once

#include "placement/runtime/table.h"
#include "placement/solver/workload.h"

struct context_tree {
    VECTOR(struct module_address) site_addresses;
    struct index_map site_by_key, edges;
    VECTOR(struct table_context) contexts;
    VECTOR(uint32_t) inner_contexts;
    uint64_t large_bytes;
};

void context_tree_init(struct context_tree *tree);
void context_tree_add(struct context_tree *tree, const struct workload_object *object,
                      uint32_t number);
/* Keeps an object that the plan leaves alone from passing for one that was added before. */
void context_tree_exempt(struct context_tree *tree, const struct workload_object *object);
/* Reads the modules' files, as far as `program` and their paths lead to the same builds. */
MUST_CHECK struct error *context_tree_finish(struct context_tree *tree,
                                             const struct workload *workload, const char *program);
void context_tree_deinit(struct context_tree *tree);
