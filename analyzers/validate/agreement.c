#include "analyzers/validate/agreement.h"

#include <math.h>

/* With many samples any difference is certain, but one this small changes no decision. */
static const double tolerance = 0.05, least_ranked_share = 0.01;

enum {
    LONGEST_PREFETCHED_STRIDE = 128,
};

/* For one profile: the subject of each object and region. */
struct subject_indices {
    uint32_t *of_object, *of_region;
};

static void subject_indices_deinit(struct subject_indices *indices)
{
    free(indices->of_object);
    free(indices->of_region);
}

static uint32_t subject_named(struct validation *validation, struct agreement *agreement,
                              struct index_map *known, const char *name, const char *function)
{
    name = string_table_intern(&validation->names, name);
    function = string_table_intern(&validation->names, function);
    uint64_t key = key_pair(string_table_find(&validation->names, name),
                            function ? string_table_find(&validation->names, function) : NO_INDEX);
    uint32_t index = index_map_intern(known, key, agreement->subjects.count);
    if (index == agreement->subjects.count)
        vector_push(&agreement->subjects, {.name = name, .function = function});
    return index;
}

static struct subject_indices find_subjects(struct validation *validation,
                                            const struct profile *profile, struct index_map *known)
{
    struct subject_indices indices = {xcalloc(profile->objects.count + 1, sizeof(uint32_t)),
                                      xcalloc(profile_region_count(profile) + 1, sizeof(uint32_t))};
    bool is_sampled = profile == validation->sampled;
    for (uint32_t object = 0; object < profile->objects.count; object++) {
        const char *name = profile->objects.items[object].name;
        indices.of_object[object] =
            subject_named(validation, &validation->objects, known, name, NULL);
        struct subject *subject = &validation->objects.subjects.items[indices.of_object[object]];
        *(is_sampled ? &subject->is_sampled : &subject->is_simulated) = true;
        subject->is_unnamed_heap =
            profile->objects.items[object].kind == OBJECT_HEAP && !subject->is_sampled;
    }
    for (uint32_t region = 0; region < profile_region_count(profile); region++) {
        indices.of_region[region] =
            subject_named(validation, &validation->loops, known, region_site(profile, region).text,
                          region_owner(profile, region));
        struct subject *subject = &validation->loops.subjects.items[indices.of_region[region]];
        *(is_sampled ? &subject->is_sampled : &subject->is_simulated) = true;
    }
    return indices;
}

static uint64_t simulated_amount(const struct validation *validation, const struct costs *costs)
{
    if (validation->yardstick == BY_L1_LOAD_MISSES)
        return costs->of[EVENT_D1MR];
    return validation->yardstick == BY_FIRST_TOUCHES
               ? costs->of[EVENT_DLCOLD]
               : profile_miss_score(validation->simulated, costs);
}

static void add_simulated(struct validation *validation, const struct subject_indices *indices)
{
    const struct profile *profile = validation->simulated;
    CLEANUP(use_index_deinit) struct use_index uses;
    use_index_init(&uses, profile);
    vector_for_each (row, &profile->costs) {
        if (row->object == NO_INDEX)
            continue;
        struct costs costs = {0};
        profile_add_counts(profile, row->counts, &costs);
        uint32_t region = profile_region_of(profile, row->instruction),
                 use = use_index_find(&uses, region, row->object);
        uint64_t stride = use == NO_INDEX ? 0 : profile->uses.items[use].stride,
                 amount = simulated_amount(validation, &costs);
        struct subject *both[] = {
            &validation->objects.subjects.items[indices->of_object[row->object]],
            &validation->loops.subjects.items[indices->of_region[region]]};
        for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
            costs_add(&both[i]->costs, &costs);
            both[i]->simulated += amount;
            both[i]->streamed += stride && stride <= LONGEST_PREFETCHED_STRIDE ? amount : 0;
        }
    }
}

static void add_samples(struct validation *validation, const struct subject_indices *indices,
                        uint32_t region, uint32_t object, uint64_t samples)
{
    validation->loops.subjects.items[indices->of_region[region]].samples += samples;
    if (object == NO_INDEX ||
        strcmp(validation->sampled->objects.items[object].name, NO_ADDRESS_OBJECT) == 0)
        validation->without_address += samples;
    else
        validation->objects.subjects.items[indices->of_object[object]].samples += samples;
}

static void add_sampled(struct validation *validation, const struct subject_indices *indices)
{
    const struct profile *profile = validation->sampled;
    if (validation->yardstick == BY_L1_LOAD_MISSES) {
        vector_for_each (use, &profile->uses)
            add_samples(validation, indices, use_region(profile, use), use->object,
                        use->seen.misses[0]);
        return;
    }
    vector_for_each (row, &profile->costs) {
        struct costs costs = {0};
        profile_add_counts(profile, row->counts, &costs);
        add_samples(validation, indices, profile_region_of(profile, row->instruction), row->object,
                    costs.of[EVENT_SAMPLES]);
    }
}

static bool mostly_conflicts(const struct costs *costs, unsigned level)
{
    return 2 * costs->of[event_at_level(EVENT_D1CONF, level)] > costs_data_misses(costs, level);
}

static const char *why_fewer_samples(const struct validation *validation,
                                     const struct subject *subject)
{
    if (subject->is_unnamed_heap)
        return "the sampled run saw no such allocation: it was imported, or has an allocator of "
               "its own";
    if (validation->yardstick == BY_FIRST_TOUCHES)
        return "its pages were huge, reused, or mapped ahead by the kernel";
    if (2 * subject->streamed > subject->simulated)
        return "it is walked in short steps, so prefetching hides its misses";
    if (validation->yardstick == BY_MISS_COST &&
        subject->costs.of[EVENT_D1MW] > subject->costs.of[EVENT_D1MR])
        return "its misses are mostly stores, which wait in a buffer while the program goes on";
    if (validation->yardstick == BY_MISS_COST &&
        (mostly_conflicts(&subject->costs, 1) || mostly_conflicts(&subject->costs, 2)))
        return "its conflicts beyond L1 depend on physical addresses, which are more scattered";
    if (mostly_conflicts(&subject->costs, 0))
        return "its conflicts depend on exact addresses and replacement, which differ natively";
    return validation->yardstick == BY_MISS_COST
               ? "its misses overlap, and so cost less time than their number suggests"
               : "a prefetcher brings its lines in early";
}

static const char *why_more_samples(const struct validation *validation,
                                    const struct subject *subject)
{
    enum {
        RARE_MISS_RATIO = 100
    };
    if (!subject->is_simulated)
        return "the simulation has none of this name: another build, process or library variant "
               "ran";
    if (validation->yardstick == BY_FIRST_TOUCHES)
        return "it uses few lines of each page, or its pages are given back and taken again";
    bool rarely_misses =
        costs_data_misses(&subject->costs, 0) * RARE_MISS_RATIO < costs_accesses(&subject->costs);
    if (rarely_misses)
        return validation->yardstick == BY_MISS_COST
                   ? "it rarely misses, so its time goes to computing and to hits"
                   : "other threads or the kernel evict it, which is not simulated";
    if (2 * subject->streamed > subject->simulated)
        return validation->yardstick == BY_MISS_COST
                   ? "it streams, so computing or bandwidth bounds it"
                   : "loads that wait for a line already on its way are sampled as misses too";
    return validation->yardstick == BY_MISS_COST
               ? "its steps are long or irregular, so each miss stalls in full and may miss the TLB"
               : "its steps are long or irregular, so prefetching hides less of it than of the "
                 "rest";
}

static double larger_share(const struct subject *subject)
{
    return fmax(subject->simulated_share, subject->sampled_share);
}

static int largest_first(const void *left, const void *right)
{
    const struct subject *a = left, *b = right;
    return compare_values(larger_share(b), larger_share(a)) ?: strcmp(a->name, b->name) ?: strcmp(a->function ?: "", b->function ?: "");
}

static void compare_ranks(struct agreement *agreement)
{
    AUTO_VECTOR(double, simulated);
    AUTO_VECTOR(double, sampled);
    vector_for_each (subject, &agreement->subjects) {
        if (larger_share(subject) < least_ranked_share)
            break;
        vector_push(&simulated, subject->simulated_share);
        vector_push(&sampled, subject->sampled_share);
    }
    agreement->ranked = sampled.count;
    agreement->rank_correlation =
        sampled.count < 3 ? NAN : rank_correlation(simulated.items, sampled.items, sampled.count);
}

static struct error *judge(const struct validation *validation, struct agreement *agreement)
{
    size_t kept = 0;
    vector_for_each (subject, &agreement->subjects) {
        agreement->simulated += subject->simulated;
        agreement->samples += subject->samples;
        if (subject->simulated || subject->samples)
            agreement->subjects.items[kept++] = *subject;
    }
    agreement->subjects.count = kept;
    if (!agreement->samples || !agreement->simulated)
        return error_new(
            agreement->samples
                ? "the simulation has no misses to compare"
                : "no sample can be compared; sample a longer run, or with a shorter --period");
    vector_for_each (subject, &agreement->subjects) {
        subject->simulated_share = (double)subject->simulated / (double)agreement->simulated;
        subject->sampled_share = (double)subject->samples / (double)agreement->samples;
        subject->interval = share_interval(subject->samples, agreement->samples);
        if (subject->simulated_share > subject->interval.high + tolerance)
            subject->cause = why_fewer_samples(validation, subject);
        if (subject->simulated_share < subject->interval.low - tolerance)
            subject->cause = why_more_samples(validation, subject);
        agreement->disagreements += subject->cause != NULL;
        agreement->overlap += fmin(subject->simulated_share, subject->sampled_share);
    }
    vector_sort(&agreement->subjects, largest_first);
    compare_ranks(agreement);
    return NULL;
}

struct error *validation_init(struct validation *validation, const struct profile *simulated,
                              const struct profile *sampled)
{
    *validation =
        (struct validation){.simulated = simulated, .sampled = sampled, .yardstick = BY_MISS_COST};
    if (!profile_has_level(simulated, 0) || !profile_is_sampled(sampled))
        return error_new("validate needs one profile from `objgrind run` and one from `objgrind "
                         "sample` or `import`");
    if (profile_has_sampled_levels(sampled))
        validation->yardstick = BY_L1_LOAD_MISSES;
    else if (profile_sample_source(sampled) == SOURCE_PAGE_FAULTS)
        validation->yardstick = BY_FIRST_TOUCHES;
    CLEANUP(index_map_deinit) struct index_map known = {0};
    CLEANUP(subject_indices_deinit)
    struct subject_indices of_simulated = find_subjects(validation, simulated, &known);
    CLEANUP(subject_indices_deinit)
    struct subject_indices of_sampled = find_subjects(validation, sampled, &known);
    add_simulated(validation, &of_simulated);
    add_sampled(validation, &of_sampled);
    TRY(judge(validation, &validation->objects));
    return judge(validation, &validation->loops);
}

void validation_deinit(struct validation *validation)
{
    vector_free(&validation->objects.subjects);
    vector_free(&validation->loops.subjects);
    string_table_deinit(&validation->names);
}
