#include "objgrind/profile/grouping.h"

#include "objgrind/base/memory.h"

void grouping_init(struct grouping *grouping, const uint32_t *group_of, size_t stride, size_t items,
                   size_t groups)
{
    size_t step = stride / sizeof(*group_of);
    uint32_t *starts = grouping->starts = xcalloc(groups + 1, sizeof(*starts));
    grouping->members = xcalloc(items + 1, sizeof(*grouping->members));
    for (size_t item = 0; item < items; item++)
        starts[group_of[item * step]]++;
    for (size_t group = 0; group < groups; group++)
        starts[group + 1] += starts[group];
    for (size_t item = items; item-- > 0;)
        grouping->members[--starts[group_of[item * step]]] = item;
}

void grouping_deinit(struct grouping *grouping)
{
    free(grouping->starts);
    free(grouping->members);
}
