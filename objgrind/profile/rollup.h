/* The sums and names that every analysis takes from a profile. */
#pragma once

#include "objgrind/profile/profile.h"

struct costs profile_totals(const struct profile *profile);

/* Each returns self costs by index, with one more item for the rows that have none. Free it. */
struct costs *profile_costs_by_object(const struct profile *profile);
struct costs *profile_costs_by_function(const struct profile *profile);
struct costs *profile_costs_by_region(const struct profile *profile);

/*
 * A region is a loop less its inner loops, or what a function does outside its loops, so that
 * each instruction is in exactly one. A loop's region has the loop's own index.
 */
static inline size_t profile_region_count(const struct profile *profile)
{
    return profile->loops.count + profile->functions.count;
}

static inline uint32_t profile_region_of(const struct profile *profile, uint32_t instruction)
{
    const struct profile_instruction *row = &profile->instructions.items[instruction];
    return row->loop != NO_INDEX ? row->loop : profile->loops.count + row->function;
}

/* NULL for a region outside loops. */
static inline const struct profile_loop *region_loop(const struct profile *profile, uint32_t region)
{
    return region < profile->loops.count ? &profile->loops.items[region] : NULL;
}

/* The function whose code holds the region. */
uint32_t region_function(const struct profile *profile, uint32_t region);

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

struct object_costs {
    uint32_t object;
    struct costs costs;
};

/* Costs by region and object, summed for one region at a time: all the pairs would be too many. */
struct region_breakdown {
    const struct profile *profile;
    VECTOR(struct object_costs) objects; /* Of the selected region; the caller may sort them */
    struct grouping rows;
    bool borrows_rows;
    VECTOR(uint32_t) slots; /* A hash table of `objects`, small enough for the first cache */
};

void region_breakdown_init(struct region_breakdown *breakdown, const struct profile *profile);
/* The same for any other groups of the cost rows, which then stand for the regions. */
void region_breakdown_init_groups(struct region_breakdown *breakdown, const struct profile *profile,
                                  const uint32_t *group_of_row, size_t groups);
/* One with a selection of its own, for another thread. It must not outlive `original`. */
struct region_breakdown region_breakdown_share(const struct region_breakdown *original);
/* Fills `objects`. Rows with no object are left out. */
void region_breakdown_select(struct region_breakdown *breakdown, uint32_t region);
void region_breakdown_deinit(struct region_breakdown *breakdown);

/* Returned by value, so that `source_site(position).text` can stand in an argument list. */
struct site_text {
    char text[288];
};

/* "adi.c:102", or "" if the file is unknown. */
struct site_text source_site(struct source_position position);
/* "libc.so.6+0x11a0", for code without debug information. */
struct site_text code_site(const struct profile *profile, uint32_t function, uint64_t address);
/* The first of those two that is known. */
struct site_text place_site(const struct profile *profile, uint32_t function, uint64_t address,
                            struct source_position position);
/* "12-14, 20", from ascending line numbers. Free it. */
char *format_lines(const uint32_t *lines, size_t count);
/* "adi.c:102"; without debug information "adi+0x11a0"; outside loops "(no loop)". */
struct site_text region_site(const struct profile *profile, uint32_t region);
/* The function in whose source the region stands. Never NULL. */
const char *region_owner(const struct profile *profile, uint32_t region);

/* "adi.c:102 in kernel", or "memset (no loop)". */
const char *region_title(struct arena *arena, const struct profile *profile, uint32_t region);

/* NULL if there is none. */
const struct profile_cache *profile_cache_named(const struct profile *profile, const char *name);

/* The cache that holds data at `level`, or NULL. */
static inline const struct profile_cache *profile_data_cache(const struct profile *profile,
                                                             unsigned level)
{
    return profile_cache_named(profile, level ? level_name(level) : "D1");
}

static inline bool profile_has_level(const struct profile *profile, unsigned level)
{
    return event_set_has(profile->events, event_at_level(EVENT_D1MR, level));
}

/* Roughly the cycles that the next level takes beyond this one. */
static inline unsigned usual_miss_weight(unsigned level)
{
    static const unsigned weights[EVENT_LEVELS] = {10, 30, 200};
    return weights[level];
}

/* What one miss adds to the score that ranks objects and loops. 0 at a level that it lacks. */
static inline unsigned profile_miss_weight(const struct profile *profile, unsigned level)
{
    return profile_has_level(profile, level) ? usual_miss_weight(level) : 0;
}

/* The weighted sum of data misses over all levels; in a sampled profile, latency or samples. */
uint64_t profile_miss_score(const struct profile *profile, const struct costs *costs);

/* What a report and advice rank by: stall cycles where the profile has them, or else that score. */
static inline uint64_t profile_rank_score(const struct profile *profile, const struct costs *costs)
{
    return event_set_has(profile->events, EVENT_STALL) ? costs->of[EVENT_STALL]
                                                       : profile_miss_score(profile, costs);
}

struct miss_cause {
    unsigned level;    /* The one that adds most to the score */
    const char *class; /* The commonest there, such as "conflict"; NULL if not measured */
};

struct miss_cause main_miss_cause(const struct profile *profile, const struct costs *costs);

/* The classes of miss follow this event, at each level. */
enum {
    FIRST_CLASS = EVENT_D1COLD,
    CLASS_COUNT = EVENT_D1COH - EVENT_D1COLD + 1
};

/* "cold". */
const char *miss_class_name(unsigned class);
