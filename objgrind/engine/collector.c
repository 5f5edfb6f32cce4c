#include "objgrind/engine/collector.h"

#include "objgrind/engine/branches.h"
#include "objgrind/engine/curves.h"
#include "objgrind/engine/detail.h"
#include "objgrind/engine/stalls.h"
#include "objgrind/engine/thread_costs.h"
#include "objgrind/engine/timeline.h"
#include "objgrind/engine/traffic.h"
#include "objgrind/engine/values.h"

static const struct collector *const collectors[] = {
    &detail_collector,      &burst_collector,
    &curve_collector,       &timeline_collector,
    &branch_collector,      &traffic_collector,
    &value_collector,       &stall_collector,
    &thread_cost_collector, NULL,
};

collector_list collectors_start(struct ledger *ledger, const struct engine_options *options)
{
    collector_list list = {0};
    for (const struct collector *const *next = collectors; *next; next++) {
        void *state = (*next)->start(ledger, options);
        if (state)
            vector_push(&list, {*next, state});
    }
    return list;
}
