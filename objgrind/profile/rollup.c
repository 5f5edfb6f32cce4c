#include "objgrind/profile/rollup.h"

#include "objgrind/profile/sampling.h"

#include <inttypes.h>

struct costs profile_totals(const struct profile *profile)
{
    struct costs totals = {0};
    vector_for_each (row, &profile->costs)
        profile_add_counts(profile, row->counts, &totals);
    return totals;
}

typedef uint32_t cost_key(const struct profile *profile, const struct profile_cost *row);

static struct costs *sum_by(const struct profile *profile, cost_key *key_of, size_t keys)
{
    struct costs *sums = xcalloc(keys + 1, sizeof(*sums));
    use_huge_pages_if_large(sums, (keys + 1) * sizeof(*sums));
    vector_for_each (row, &profile->costs) {
        if (vector_last(&profile->costs) - row >= ROWS_AHEAD) {
            const struct profile_cost *later = row + ROWS_AHEAD;
            const struct costs *sum = &sums[min((size_t)key_of(profile, later), keys)];
            event_set_for_each (event, *profile_packed_counts(profile, later->counts))
                __builtin_prefetch(&sum->of[event]);
        }
        size_t key = key_of(profile, row);
        profile_add_counts(profile, row->counts, &sums[min(key, keys)]);
    }
    return sums;
}

static uint32_t object_key(const struct profile *profile, const struct profile_cost *row)
{
    (void)profile;
    return row->object;
}

static uint32_t function_key(const struct profile *profile, const struct profile_cost *row)
{
    return profile->instructions.items[row->instruction].function;
}

static uint32_t region_key(const struct profile *profile, const struct profile_cost *row)
{
    return profile_region_of(profile, row->instruction);
}

struct costs *profile_costs_by_object(const struct profile *profile)
{
    return sum_by(profile, object_key, profile->objects.count);
}

struct costs *profile_costs_by_function(const struct profile *profile)
{
    return sum_by(profile, function_key, profile->functions.count);
}

struct costs *profile_costs_by_region(const struct profile *profile)
{
    return sum_by(profile, region_key, profile_region_count(profile));
}

uint32_t region_function(const struct profile *profile, uint32_t region)
{
    const struct profile_loop *loop = region_loop(profile, region);
    return loop ? loop->function : region - profile->loops.count;
}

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

void region_breakdown_init_groups(struct region_breakdown *breakdown, const struct profile *profile,
                                  const uint32_t *group_of_row, size_t groups)
{
    *breakdown = (struct region_breakdown){.profile = profile};
    grouping_init(&breakdown->rows, group_of_row, sizeof(*group_of_row), profile->costs.count,
                  groups);
}

void region_breakdown_init(struct region_breakdown *breakdown, const struct profile *profile)
{
    AUTO_FREE uint32_t *regions = xcalloc(profile->costs.count + 1, sizeof(*regions));
    for (size_t row = 0; row < profile->costs.count; row++)
        regions[row] = region_key(profile, &profile->costs.items[row]);
    region_breakdown_init_groups(breakdown, profile, regions, profile_region_count(profile));
}

struct region_breakdown region_breakdown_share(const struct region_breakdown *original)
{
    return (struct region_breakdown){
        .profile = original->profile, .rows = original->rows, .borrows_rows = true};
}

static void clear_selection(struct region_breakdown *breakdown, size_t most_objects)
{
    size_t slots = 2UL << (64 - __builtin_clzll(most_objects | 1));
    breakdown->objects.count = breakdown->slots.count = 0;
    vector_resize(&breakdown->slots, slots);
}

/* A slot holds a place in `objects`, from 1. */
static struct costs *selected_costs(struct region_breakdown *breakdown, uint32_t object)
{
    for (size_t position = hash_mix(0, object);; position++) {
        uint32_t *slot = &breakdown->slots.items[position & (breakdown->slots.count - 1)];
        if (!*slot) {
            vector_reserve(&breakdown->objects, breakdown->objects.count + 1);
            *slot = ++breakdown->objects.count;
            vector_last(&breakdown->objects)->object = object;
            costs_clear(&vector_last(&breakdown->objects)->costs);
        }
        if (breakdown->objects.items[*slot - 1].object == object)
            return &breakdown->objects.items[*slot - 1].costs;
    }
}

void region_breakdown_select(struct region_breakdown *breakdown, uint32_t region)
{
    const struct profile *profile = breakdown->profile;
    size_t rows = breakdown->rows.starts[region + 1] - breakdown->rows.starts[region];
    clear_selection(breakdown, min(rows, profile->objects.count));
    grouping_for_each (member, &breakdown->rows, region) {
        const struct profile_cost *row = &profile->costs.items[*member];
        if (row->object != NO_INDEX)
            profile_add_counts(profile, row->counts, selected_costs(breakdown, row->object));
    }
}

void region_breakdown_deinit(struct region_breakdown *breakdown)
{
    vector_free(&breakdown->objects);
    vector_free(&breakdown->slots);
    if (!breakdown->borrows_rows)
        grouping_deinit(&breakdown->rows);
}

struct site_text source_site(struct source_position position)
{
    struct site_text site = {""};
    if (position.file)
        snprintf(site.text, sizeof(site.text), position.line ? "%.255s:%u" : "%.255s",
                 basename(position.file), position.line);
    return site;
}

struct site_text code_site(const struct profile *profile, uint32_t function, uint64_t address)
{
    uint32_t module = profile->functions.items[function].module;
    const char *path = module == NO_INDEX ? NULL : profile->modules.items[module].path;
    struct site_text site;
    snprintf(site.text, sizeof(site.text), "%.255s%s0x%" PRIx64, path ? basename(path) : "",
             path ? "+" : "", address);
    return site;
}

struct site_text place_site(const struct profile *profile, uint32_t function, uint64_t address,
                            struct source_position position)
{
    return position.file ? source_site(position) : code_site(profile, function, address);
}

char *format_lines(const uint32_t *lines, size_t count)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && lines[last + 1] <= lines[last] + 1)
            last++;
        fprintf(out, "%s%u", first ? ", " : "", lines[first]);
        if (lines[last] > lines[first])
            fprintf(out, "-%u", lines[last]);
    }
    fclose(out);
    return text;
}

struct site_text region_site(const struct profile *profile, uint32_t region)
{
    const struct profile_loop *loop = region_loop(profile, region);
    if (!loop)
        return (struct site_text){"(no loop)"};
    if (loop->source.file && loop->source.line)
        return source_site(loop->source);
    return code_site(profile, loop->function, loop->address);
}

const char *region_owner(const struct profile *profile, uint32_t region)
{
    const struct profile_loop *loop = region_loop(profile, region);
    if (loop && loop->owner)
        return loop->owner;
    return profile->functions.items[region_function(profile, region)].name ?: "???";
}

const char *region_title(struct arena *arena, const struct profile *profile, uint32_t region)
{
    struct site_text site = region_site(profile, region);
    const char *owner = region_owner(profile, region);
    return region_loop(profile, region) ? arena_format(arena, "%s in %s", site.text, owner)
                                        : arena_format(arena, "%s %s", owner, site.text);
}

const struct profile_cache *profile_cache_named(const struct profile *profile, const char *name)
{
    vector_for_each (cache, &profile->caches) {
        if (strcmp(cache->name, name) == 0)
            return cache;
    }
    return NULL;
}

uint64_t profile_miss_score(const struct profile *profile, const struct costs *costs)
{
    if (profile_is_sampled(profile))
        return costs->of[sampled_cost_event(profile)];
    uint64_t score = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        score += profile_miss_weight(profile, level) * costs_data_misses(costs, level);
    return score;
}

const char *miss_class_name(unsigned class)
{
    static const char *const names[CLASS_COUNT] = {"cold", "capacity", "conflict", "coherence"};
    return names[class];
}

struct miss_cause main_miss_cause(const struct profile *profile, const struct costs *costs)
{
    struct miss_cause cause = {0};
    uint64_t most = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        /* A prefetched miss counts a tenth, so that the cause is that of the stalls. */
        uint64_t misses = costs_data_misses(costs, level);
        uint64_t hidden = min(costs->of[EVENT_D1PREF + level], misses);
        uint64_t score = profile_miss_weight(profile, level) * (10 * misses - 9 * hidden);
        cause.level = score > most ? level : cause.level;
        most = max(most, score);
    }
    most = 0;
    for (unsigned i = 0; i < CLASS_COUNT; i++) {
        uint64_t misses = costs->of[event_at_level(FIRST_CLASS + i, cause.level)];
        cause.class = misses > most ? miss_class_name(i) : cause.class;
        most = max(most, misses);
    }
    return cause;
}
