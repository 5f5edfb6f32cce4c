/* Call-chain clustering, after Ottoni and Maher (CGO 2017). */
#include "analyzers/order/placing.h"

enum {
    LARGEST_CLUSTER = 1 << 20,
    MOST_DILUTION = 8, /* Of a caller's density by what joins it */
};

/* One for each unit. `last`, `bytes` and `heat` hold in a cluster's first. */
struct link {
    uint32_t leader, next, last;
    uint32_t caller;
    uint64_t bytes, heat;
};

struct ranked {
    double density;
    uint32_t unit;
};

static int densest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return compare_values(b->density, a->density) ?: compare_values(a->unit, b->unit);
}

static uint32_t leader_of(struct link *links, uint32_t unit)
{
    while (links[unit].leader != unit)
        unit = links[unit].leader = links[links[unit].leader].leader;
    return unit;
}

static void follow_caller(struct link *links, uint32_t unit)
{
    if (links[unit].caller == NO_INDEX)
        return;
    uint32_t leader = leader_of(links, links[unit].caller);
    struct link *own = &links[unit], *front = &links[leader];
    uint64_t bytes = front->bytes + own->bytes, heat = front->heat + own->heat;
    double joined = (double)heat / bytes;
    double densest = max((double)front->heat / front->bytes, (double)own->heat / own->bytes);
    if (leader == unit || bytes > LARGEST_CLUSTER || joined * MOST_DILUTION < densest)
        return;
    links[front->last].next = unit;
    own->leader = leader;
    *front = (struct link){leader, front->next, own->last, front->caller, bytes, heat};
}

void cluster_call_chains(const struct units *units, struct link_layout *layout)
{
    AUTO_FREE struct link *links = xcalloc(units->all.count, sizeof(*links));
    AUTO_VECTOR(struct ranked, ranking);
    for (uint32_t index = 0; index < units->all.count; index++) {
        const struct unit *unit = &units->all.items[index];
        links[index] = (struct link){index, NO_INDEX, index, NO_INDEX, unit->bytes, unit->heat};
        if (unit->home == HOME_TEXT && unit->heat && !unit->is_fixed)
            vector_push(&ranking, {unit_density(unit), index});
    }
    vector_for_each (edge, &units->edges) {
        if (links[edge->to].caller == NO_INDEX && links[edge->from].heat)
            links[edge->to].caller = edge->from;
    }
    vector_sort(&ranking, densest_first);
    vector_for_each (next, &ranking)
        follow_caller(links, next->unit);
    vector_for_each (next, &ranking)
        next->density = (double)links[next->unit].heat / links[next->unit].bytes;
    vector_sort(&ranking, densest_first);
    vector_for_each (first, &ranking) {
        if (links[first->unit].leader != first->unit)
            continue;
        for (uint32_t unit = first->unit; unit != NO_INDEX; unit = links[unit].next)
            section_append(&layout->sections[HOME_TEXT], units, unit, 0);
    }
}
