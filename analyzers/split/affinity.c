/*
 * The affinity of two fields is their cost in the loops that use both, over their whole cost.
 * Groups are the components that affinities of a half or more join.
 */
#include "analyzers/split/structs.h"

enum {
    /* Pairs grow with the square. Fields beyond the hottest of these are taken for unused. */
    MOST_FIELDS = 256,
    /* A field that a loop reads this much less often than another is in a rare branch of it. */
    RARE_RATIO = 32,
};
static const double GROUP_AFFINITY = 0.5;

struct node {
    uint32_t field, leader;
    double cost;
};

struct graph {
    struct struct_profile *record;
    VECTOR(struct node) nodes; /* Hottest first */
    uint32_t *node_of_field;   /* Or NO_INDEX */
    double *shared_costs;      /* By pair of nodes, in the order of their fields */
};

static int hottest_node_first(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    return compare_values(b->cost, a->cost) ?: compare_values(a->field, b->field);
}

static void add_nodes(struct graph *graph)
{
    const struct struct_profile *record = graph->record;
    for (uint32_t field = 0; field < record->fields.count; field++) {
        graph->node_of_field[field] = NO_INDEX;
        if (record->fields.items[field].cost > 0)
            vector_push(&graph->nodes, {field, 0, record->fields.items[field].cost});
    }
    vector_sort(&graph->nodes, hottest_node_first);
    graph->nodes.count = min(graph->nodes.count, MOST_FIELDS);
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        graph->nodes.items[node].leader = node;
        graph->node_of_field[graph->nodes.items[node].field] = node;
    }
}

static void add_shared_costs(struct graph *graph)
{
    vector_for_each (a, &graph->record->loops) {
        size_t first = graph->node_of_field[a->field];
        for (const struct field_in_loop *b = a + 1;
             first != NO_INDEX && b <= vector_last(&graph->record->loops) && b->region == a->region;
             b++) {
            size_t second = graph->node_of_field[b->field];
            if (second != NO_INDEX &&
                RARE_RATIO * min(a->accesses, b->accesses) > max(a->accesses, b->accesses))
                graph->shared_costs[first * graph->nodes.count + second] += a->cost + b->cost;
        }
    }
}

static void join(struct graph *graph, uint32_t kept, uint32_t gone)
{
    vector_for_each (node, &graph->nodes)
        node->leader = node->leader == gone ? kept : node->leader;
}

static void add_edges(struct graph *graph)
{
    const double *shared = graph->shared_costs;
    vector_for_each (a, &graph->nodes) {
        vector_for_each (b, &graph->nodes) {
            double share = *shared++ / (a->cost + b->cost);
            if (share > 0)
                vector_push(&graph->record->affinities, {a->field, b->field, share});
            if (share >= GROUP_AFFINITY && a->leader != b->leader)
                join(graph, a->leader, b->leader);
        }
    }
}

static int strongest_first(const void *left, const void *right)
{
    const struct affinity *a = left, *b = right;
    return compare_values(b->share, a->share)
               ?: compare_values(key_pair(a->first, a->second), key_pair(b->first, b->second));
}

static int hottest_group_first(const void *left, const void *right)
{
    const struct field_group *a = left, *b = right;
    return compare_values(b->cost, a->cost)
               ?: compare_values(a->fields.items[0], b->fields.items[0]);
}

static void add_groups(struct graph *graph)
{
    struct struct_profile *record = graph->record;
    CLEANUP(index_map_deinit) struct index_map groups = {0};
    for (uint32_t field = 0; field < record->fields.count; field++) {
        uint32_t node = graph->node_of_field[field];
        uint32_t group =
            index_map_intern(&groups, node == NO_INDEX ? node : graph->nodes.items[node].leader,
                             record->groups.count);
        vector_resize(&record->groups, max(record->groups.count, group + 1));
        vector_push(&record->groups.items[group].fields, field);
        record->groups.items[group].cost += node == NO_INDEX ? 0 : graph->nodes.items[node].cost;
    }
    vector_sort(&record->groups, hottest_group_first);
    vector_for_each (group, &record->groups) {
        vector_for_each (field, &group->fields)
            record->fields.items[*field].group = group - record->groups.items;
    }
}

void group_fields(struct struct_profile *record)
{
    AUTO_FREE uint32_t *node_of_field = xcalloc(record->fields.count, sizeof(*node_of_field));
    struct graph graph = {.record = record, .node_of_field = node_of_field};
    add_nodes(&graph);
    AUTO_FREE double *shared_costs =
        xcalloc(graph.nodes.count * graph.nodes.count + 1, sizeof(*shared_costs));
    graph.shared_costs = shared_costs;
    add_shared_costs(&graph);
    add_edges(&graph);
    vector_sort(&record->affinities, strongest_first);
    add_groups(&graph);
    vector_free(&graph.nodes);
}
