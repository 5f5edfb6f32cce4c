/* Rows sorted into groups by a small number, in linear time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Items 0 to n - 1 sorted into groups: group g is members[starts[g]] up to members[starts[g + 1]].
 */
struct grouping {
    uint32_t *starts, *members;
};

/* Keeps the order within each group. The items' groups lie `stride` bytes apart. */
void grouping_init(struct grouping *grouping, const uint32_t *group_of, size_t stride, size_t items,
                   size_t groups);
/* Groups a vector's rows by a member that is never NO_INDEX. */
#define grouping_by_member(grouping, vector, member, groups)                                       \
    grouping_init(grouping, (vector)->count ? &(vector)->items->member : NULL,                     \
                  sizeof(*(vector)->items), (vector)->count, groups)
void grouping_deinit(struct grouping *grouping);

/* Declares `member` as a pointer to each item of one group in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is a declarator */
#define grouping_for_each(member, grouping, group)                                                 \
    for (const uint32_t *member = (grouping)->members + (grouping)->starts[group];                 \
         member < (grouping)->members + (grouping)->starts[(group) + 1]; member++)
/* NOLINTEND(bugprone-macro-parentheses) */
