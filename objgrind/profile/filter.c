#include "objgrind/profile/filter.h"

#include <fnmatch.h>

#include "objgrind/profile/rollup.h"

void filter_deinit(struct profile_filter *filter)
{
    vector_free(&filter->objects);
    vector_free(&filter->functions);
    vector_free(&filter->files);
}

/* A name such as `rows[0]` stands for itself, though it is a pattern too. */
static bool matches(const char *pattern, const char *text)
{
    return text && (strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0);
}

static bool matches_function_name(const char *pattern, const char *name)
{
    const char *parameters = name ? strrchr(name, '(') : NULL;
    for (; parameters; parameters = memrchr(name, '(', parameters - name)) {
        AUTO_FREE char *bare = xformat("%.*s", (int)(parameters - name), name);
        if (matches(pattern, bare))
            return true;
    }
    return matches(pattern, name);
}

static bool matches_path(const char *pattern, const char *path)
{
    while (strncmp(pattern, "./", 2) == 0)
        pattern += 2;
    for (const char *slash; path; path = slash ? slash + 1 : NULL) {
        if (matches(pattern, path))
            return true;
        slash = strchr(path, '/');
    }
    return false;
}

typedef bool matcher(const struct profile *profile, uint32_t index, const char *pattern);

static bool is_object(const struct profile *profile, uint32_t index, const char *pattern)
{
    const struct profile_object *object = &profile->objects.items[index];
    return matches(pattern, object->name) ||
           (object->site.file && strcmp(pattern, source_site(object->site).text) == 0);
}

static bool is_in_function(const struct profile *profile, uint32_t region, const char *pattern)
{
    const struct profile_function *function =
        &profile->functions.items[region_function(profile, region)];
    return matches_function_name(pattern, function->name) || matches(pattern, function->symbol) ||
           matches_function_name(pattern, region_owner(profile, region));
}

static bool is_in_file(const struct profile *profile, uint32_t region, const char *pattern)
{
    const struct profile_loop *loop = region_loop(profile, region);
    uint32_t function = region_function(profile, region);
    return matches_path(pattern, profile->functions.items[function].source.file) ||
           (loop && matches_path(pattern, loop->source.file));
}

static bool passes(const name_patterns *patterns, matcher *is_match, const struct profile *profile,
                   uint32_t index)
{
    vector_for_each (pattern, patterns) {
        if (is_match(profile, index, *pattern))
            return true;
    }
    return !patterns->count;
}

static struct error *check_patterns(const name_patterns *patterns, matcher *is_match,
                                    const struct profile *profile, size_t count, const char *kind)
{
    vector_for_each (pattern, patterns) {
        size_t index = 0;
        while (index < count && !is_match(profile, index, *pattern))
            index++;
        if (index == count)
            return error_new("no %s of the profile matches '%s'", kind, *pattern);
    }
    return NULL;
}

struct error *filter_check(const struct profile_filter *filter, const struct profile *profile)
{
    size_t regions = profile_region_count(profile);
    TRY(check_patterns(&filter->objects, is_object, profile, profile->objects.count, "object"));
    TRY(check_patterns(&filter->functions, is_in_function, profile, regions, "function"));
    return check_patterns(&filter->files, is_in_file, profile, regions, "source file");
}

void selection_init(struct selection *selection, const struct profile *profile,
                    const struct profile_filter *filter)
{
    size_t regions = profile_region_count(profile);
    selection->regions = xcalloc(regions + 1, sizeof(bool));
    selection->objects = xcalloc(profile->objects.count + 1, sizeof(bool));
    for (uint32_t region = 0; region < regions; region++)
        selection->regions[region] = passes(&filter->functions, is_in_function, profile, region) &&
                                     passes(&filter->files, is_in_file, profile, region);
    vector_for_each (cost, &profile->costs) {
        if (cost->object != NO_INDEX)
            selection->objects[cost->object] |=
                selection->regions[profile_region_of(profile, cost->instruction)];
    }
    bool takes_all_code = !filter->functions.count && !filter->files.count;
    for (uint32_t object = 0; object < profile->objects.count; object++)
        selection->objects[object] = (selection->objects[object] || takes_all_code) &&
                                     passes(&filter->objects, is_object, profile, object);
}

void selection_deinit(struct selection *selection)
{
    free(selection->regions);
    free(selection->objects);
}

struct narrowing {
    struct profile *profile;
    struct selection selection;
    bool keeps_objectless;      /* Instructions, branches and the like */
    VECTOR(uint32_t) new_index; /* For each row of the table that was last narrowed */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `row` is a declarator */
#define KEEP_ROWS(narrowing, table, row, condition)                                                \
    do {                                                                                           \
        __typeof__((narrowing)->profile->table) *rows_ = &(narrowing)->profile->table;             \
        size_t kept_ = 0;                                                                          \
        vector_for_each (row, rows_) {                                                             \
            if (condition)                                                                         \
                rows_->items[kept_++] = *row;                                                      \
        }                                                                                          \
        rows_->count = kept_;                                                                      \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

static bool keeps_object(const struct narrowing *narrowing, uint32_t object)
{
    return object == NO_INDEX ? narrowing->keeps_objectless : narrowing->selection.objects[object];
}

static bool keeps_code(const struct narrowing *narrowing, uint32_t function, uint32_t loop)
{
    size_t region = loop != NO_INDEX ? loop : narrowing->profile->loops.count + function;
    return narrowing->selection.regions[region];
}

static bool keeps(const struct narrowing *narrowing, uint32_t instruction, uint32_t object)
{
    return instruction != NO_INDEX && keeps_object(narrowing, object) &&
           narrowing->selection.regions[profile_region_of(narrowing->profile, instruction)];
}

/* For the rows of a table that others refer to, in order. Passes `is_kept` through. */
static bool renumber(struct narrowing *narrowing, uint32_t *next, bool is_kept)
{
    vector_push(&narrowing->new_index, is_kept ? (*next)++ : NO_INDEX);
    return is_kept;
}

/* Updates a reference to that table, and says whether its row is still there. */
static bool follow(const struct narrowing *narrowing, uint32_t *reference)
{
    *reference = narrowing->new_index.items[*reference];
    return *reference != NO_INDEX;
}

static void narrow_uses(struct narrowing *narrowing)
{
    uint32_t next = narrowing->new_index.count = 0;
    KEEP_ROWS(narrowing, uses, use,
              renumber(narrowing, &next,
                       keeps_code(narrowing, use->function, use->loop) &&
                           keeps_object(narrowing, use->object)));
    KEEP_ROWS(narrowing, distances, bar, follow(narrowing, &bar->use));
    KEEP_ROWS(narrowing, set_misses, bar, follow(narrowing, &bar->use));
    KEEP_ROWS(narrowing, evictions, eviction, follow(narrowing, &eviction->use));
    KEEP_ROWS(narrowing, field_uses, field_use, follow(narrowing, &field_use->use));
}

/* A load's values go with it, if it reads a selected object. */
static void narrow_values(struct narrowing *narrowing)
{
    const struct profile *profile = narrowing->profile;
    AUTO_FREE bool *has_costs = xcalloc(profile->instructions.count + 1, sizeof(bool));
    vector_for_each (cost, &profile->costs)
        has_costs[cost->instruction] = true;
    uint32_t next = narrowing->new_index.count = 0;
    KEEP_ROWS(narrowing, value_sites, site,
              renumber(narrowing, &next,
                       keeps(narrowing, site->instruction, NO_INDEX) ||
                           (!site->parameter && has_costs[site->instruction])));
    KEEP_ROWS(narrowing, values, value, follow(narrowing, &value->site));
    KEEP_ROWS(narrowing, wastes, waste, keeps(narrowing, waste->instruction, waste->object));
}

static void narrow_threads(struct narrowing *narrowing)
{
    KEEP_ROWS(narrowing, thread_costs, cost, keeps(narrowing, cost->instruction, cost->object));
    KEEP_ROWS(narrowing, sharings, sharing,
              keeps(narrowing, sharing->victim.instruction, sharing->victim.object));
    KEEP_ROWS(narrowing, transfers, transfer, keeps_object(narrowing, transfer->object));
    KEEP_ROWS(narrowing, page_uses, pages, keeps_object(narrowing, pages->object));
    KEEP_ROWS(narrowing, thread_ranges, range,
              keeps_code(narrowing, range->function, range->loop) &&
                  keeps_object(narrowing, range->object));
}

static void narrow_code(struct narrowing *narrowing)
{
    KEEP_ROWS(narrowing, costs, cost, keeps(narrowing, cost->instruction, cost->object));
    KEEP_ROWS(narrowing, calls, call, keeps(narrowing, call->instruction, NO_INDEX));
    KEEP_ROWS(narrowing, jumps, jump, keeps(narrowing, jump->instruction, NO_INDEX));
    KEEP_ROWS(narrowing, blocks, block,
              narrowing->keeps_objectless && keeps_code(narrowing, block->function, NO_INDEX));
}

static void narrow_objects(struct narrowing *narrowing)
{
    KEEP_ROWS(narrowing, spreads, spread, keeps_object(narrowing, spread->object));
    KEEP_ROWS(narrowing, traffic, range, keeps_object(narrowing, range->object));
    KEEP_ROWS(narrowing, curve_points, point, keeps_object(narrowing, point->object));
    for (uint32_t object = 0; object < narrowing->profile->objects.count; object++)
        narrowing->profile->objects.items[object].is_hidden = !keeps_object(narrowing, object);
}

void profile_narrow(struct profile *profile, const struct profile_filter *filter)
{
    if (filter_is_empty(filter))
        return;
    struct narrowing narrowing = {.profile = profile, .keeps_objectless = !filter->objects.count};
    selection_init(&narrowing.selection, profile, filter);
    narrow_code(&narrowing);
    narrow_objects(&narrowing);
    narrow_uses(&narrowing);
    narrow_values(&narrowing);
    narrow_threads(&narrowing);
    selection_deinit(&narrowing.selection);
    vector_free(&narrowing.new_index);
}
