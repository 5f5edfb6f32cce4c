/*
 * Finds each block's innermost loop in one depth-first search, after Wei, Mao, Zou and Chen,
 * "A New Algorithm for Identifying Loops in Decompilation" (2007). Where a header dominates its
 * body this gives the natural loop; a cycle with several entries is headed by the first one met.
 */
#include "objgrind/binary/flow.h"

struct visit {
    uint32_t depth; /* On the search's current path, from 1; otherwise 0 */
    uint32_t next_edge;
    bool seen;
};

struct search {
    struct flow_block *blocks;
    struct visit *visits;
};

/* Weaves `header` into the block's chain of headers, which is ordered by depth. */
static void add_header(struct search *search, uint32_t block, uint32_t header)
{
    while (header != NO_INDEX && block != header) {
        uint32_t inner = search->blocks[block].header;
        if (inner == NO_INDEX || search->visits[inner].depth < search->visits[header].depth) {
            search->blocks[block].header = header;
            block = header;
            header = inner;
        } else {
            block = inner;
        }
    }
}

static void follow_edge_to_seen(struct search *search, uint32_t from, uint32_t to)
{
    if (search->visits[to].depth)
        search->blocks[to].is_header = true;
    while (to != NO_INDEX && !search->visits[to].depth)
        to = search->blocks[to].header;
    add_header(search, from, to);
}

static void search_from(struct search *search, const struct flow_graph *graph, uint32_t root)
{
    AUTO_VECTOR(uint32_t, path);
    vector_push(&path, root);
    search->visits[root] = (struct visit){.depth = 1, .seen = true};
    while (path.count) {
        uint32_t current = *vector_last(&path);
        const struct flow_block *block = &search->blocks[current];
        struct visit *visit = &search->visits[current];
        if (visit->next_edge == block->edge_count) {
            visit->depth = 0;
            if (--path.count)
                add_header(search, *vector_last(&path), block->header);
            continue;
        }
        uint32_t next = graph->successors.items[block->first_edge + visit->next_edge++];
        if (search->visits[next].seen)
            follow_edge_to_seen(search, current, next);
        else
            search->visits[next] =
                (struct visit){.depth = vector_push(&path, next) + 1, .seen = true};
    }
}

void find_loop_headers(struct flow_graph *graph)
{
    AUTO_FREE struct visit *visits = xcalloc(graph->blocks.count, sizeof(*visits));
    struct search search = {graph->blocks.items, visits};
    vector_for_each (block, &graph->blocks)
        block->header = NO_INDEX;
    search_from(&search, graph, graph->entry);
    /* Exception handlers have no edge that leads to them. */
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        if (!visits[i].seen)
            search_from(&search, graph, i);
}
