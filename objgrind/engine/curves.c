#include "objgrind/engine/curves.h"

#include "objgrind/engine/ledger.h"
#include "objgrind/sim/stack_distances.h"

enum {
    SMALLEST_LINES = STACK_WAYS,
    LARGEST_LINES = STACK_WAYS << (STACK_SHAPES - 1), /* But for fully associative caches */
    SIZES_PER_OCTAVE = 4,
    SIZES = (32 - 4) * SIZES_PER_OCTAVE,
};

/* Histograms of an object's depths. */
struct depth_counts {
    uint64_t in_set[STACK_SHAPES][STACK_WAYS + 1];
    uint64_t overall[SIZES]; /* By the largest size that misses */
};

struct curves {
    struct ledger *ledger;
    const struct machine *machine;
    bool simulating;
    struct stack_distances stacks;
    VECTOR(struct depth_counts *) objects; /* NULL until it has counts */
    unsigned size_count;                   /* Enough for all but the first touches to hit */
};

/* In lines: 16, 20, 24, 28, 32, 40, and so on. */
static uint64_t size_at(unsigned index)
{
    return (uint64_t)(SIZES_PER_OCTAVE + index % SIZES_PER_OCTAVE)
           << (2 + index / SIZES_PER_OCTAVE);
}

static unsigned largest_size_within(uint32_t lines)
{
    unsigned shift = 29 - __builtin_clz(lines);
    return (shift - 2) * SIZES_PER_OCTAVE + (lines >> shift) % SIZES_PER_OCTAVE;
}

static void *start(struct ledger *ledger, const struct engine_options *options)
{
    if (!options->curves)
        return NULL;
    struct curves *curves = xcalloc(1, sizeof(*curves));
    *curves = (struct curves){
        .ledger = ledger, .machine = &options->machine, .simulating = ledger->simulating};
    stack_distances_init(&curves->stacks, options->machine.caches[CACHE_D1].line);
    return curves;
}

static void zero(void *state)
{
    struct curves *curves = state;
    vector_for_each (counts, &curves->objects)
        free(*counts);
    vector_free(&curves->objects);
    curves->size_count = 0;
}

static void free_curves(void *state)
{
    struct curves *curves = state;
    zero(curves);
    stack_distances_deinit(&curves->stacks);
    free(curves);
}

static struct depth_counts *counts_at(struct curves *curves, uint64_t address)
{
    uint32_t object = object_map_owner(&curves->ledger->space.map, address);
    if (object >= curves->objects.count)
        vector_resize(&curves->objects, object + 1);
    if (!curves->objects.items[object])
        curves->objects.items[object] = xcalloc(1, sizeof(struct depth_counts));
    return curves->objects.items[object];
}

static void count_depths(struct curves *curves, uint64_t address, const struct stack_depths *depths)
{
    struct depth_counts *counts = counts_at(curves, address);
    for (unsigned shape = 0; shape < depths->shapes; shape++)
        counts->in_set[shape][depths->in_set[shape]]++;
    if (depths->overall < SMALLEST_LINES)
        return;
    unsigned size = largest_size_within(depths->overall);
    counts->overall[size]++;
    if (depths->overall != NEVER_TOUCHED)
        curves->size_count = max(curves->size_count, min(size + 2, SIZES));
}

static void observe(void *state, const struct observed_runs *runs)
{
    struct curves *curves = state;
    for (const uint64_t *word = runs->words + runs->from; word < runs->words + runs->to; word++) {
        if (word_is_fetch(*word))
            continue;
        struct stack_depths depths;
        stack_distances_access(&curves->stacks, data_address(*word), data_last_address(*word),
                               &depths);
        if (depths.shapes && runs->collecting)
            count_depths(curves, data_address(*word), &depths);
    }
}

static void follow_record(void *state, const struct record *record)
{
    struct curves *curves = state;
    if (record->kind != RECORD_CONTROL)
        return;
    if (curves->ledger->simulating && !curves->simulating) {
        stack_distances_deinit(&curves->stacks);
        stack_distances_init(&curves->stacks, curves->machine->caches[CACHE_D1].line);
    }
    curves->simulating = curves->ledger->simulating;
}

static bool is_usual(const struct machine *machine, unsigned ways)
{
    bool usual = !(ways & (ways - 1)) || ways == 12;
    for (unsigned name = CACHE_D1; name < CACHE_NAME_COUNT; name++)
        usual |= machine->caches[name].ways == ways;
    return usual;
}

static void export_object(const struct curves *curves, const struct depth_counts *counts,
                          uint32_t object, struct profile *profile)
{
    uint64_t line = curves->machine->caches[CACHE_D1].line;
    for (unsigned shape = 0; shape < STACK_SHAPES; shape++) {
        uint64_t misses = 0;
        for (unsigned ways = STACK_WAYS; ways; ways--) {
            misses += counts->in_set[shape][ways];
            if (ways << shape >= SMALLEST_LINES && is_usual(curves->machine, ways))
                vector_push(&profile->curve_points, {object, ways, line * ways << shape, misses});
        }
    }
    uint64_t misses = 0;
    for (unsigned size = SIZES; size--;) {
        misses += counts->overall[size];
        if (size < curves->size_count || size_at(size) <= LARGEST_LINES)
            vector_push(&profile->curve_points, {object, 0, line * size_at(size), misses});
    }
}

static void export(void *state, struct catalogue *catalogue)
{
    const struct curves *curves = state;
    for (uint32_t object = 0; object < curves->objects.count; object++) {
        if (curves->objects.items[object])
            export_object(curves, curves->objects.items[object],
                          catalogue_object(catalogue, object), catalogue->profile);
    }
}

const struct collector curve_collector = {
    .start = start,
    .observe = observe,
    .record = follow_record,
    .zero = zero,
    .export = export,
    .free = free_curves,
};
