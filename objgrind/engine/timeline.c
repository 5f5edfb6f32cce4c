#include "objgrind/engine/timeline.h"

#include "objgrind/engine/ledger.h"

enum {
    MAX_FRAMES = 512
};

static void *start(struct ledger *ledger, const struct engine_options *options)
{
    if (options->timeline)
        options->timeline->ledger = ledger;
    return options->timeline;
}

static struct timeline_cell *cell_at(struct timeline *timeline, uint32_t frame, uint32_t object)
{
    uint32_t index =
        index_map_intern(&timeline->cell_index, key_pair(frame, object), timeline->cells.count);
    if (index == timeline->cells.count)
        vector_push(&timeline->cells, (struct timeline_cell){.frame = frame, .object = object});
    return &timeline->cells.items[index];
}

void timeline_deinit(struct timeline *timeline)
{
    vector_free(&timeline->cells);
    index_map_deinit(&timeline->cell_index);
}

static void forget_cells(void *state)
{
    timeline_deinit(state);
}

static void double_frames(struct timeline *timeline)
{
    size_t count = timeline->cells.count;
    AUTO_FREE struct timeline_cell *old = take(timeline->cells.items);
    forget_cells(timeline);
    timeline->frame_length *= 2;
    for (size_t i = 0; i < count; i++) {
        struct timeline_cell *cell = cell_at(timeline, old[i].frame / 2, old[i].object);
        for (unsigned level = 0; level < EVENT_LEVELS; level++)
            cell->misses[level] += old[i].misses[level];
    }
}

static uint32_t current_frame(struct timeline *timeline)
{
    uint64_t elapsed = timeline->so_far.of[EVENT_IR];
    while (elapsed / timeline->frame_length >= MAX_FRAMES)
        double_frames(timeline);
    return elapsed / timeline->frame_length;
}

static void count_accesses(struct costs *costs, const struct observed_runs *runs)
{
    uint64_t fetches = 0, writes = 0;
    for (size_t i = runs->from; i < runs->to; i++) {
        fetches += word_is_fetch(runs->words[i]);
        writes += !word_is_fetch(runs->words[i]) & data_is_write(runs->words[i]);
    }
    costs->of[EVENT_DW] += writes;
    costs->of[EVENT_DR] += runs->to - runs->from - fetches - writes;
}

/* The runs belong to the frame in which they begin. */
static void observe(void *state, const struct observed_runs *runs)
{
    struct timeline *timeline = state;
    uint32_t frame = current_frame(timeline);
    struct timeline_cell *cell = NULL;
    for (const struct miss *miss = runs->misses; miss < runs->misses_end; miss++) {
        uint64_t word = runs->words[miss->word];
        enum access_role role = word_is_fetch(word)   ? AS_FETCH
                                : data_is_write(word) ? AS_WRITE
                                                      : AS_READ;
        costs_add_outcome(&timeline->so_far, miss->outcome, role, 1);
        if (role == AS_FETCH || !runs->collecting)
            continue;
        uint32_t object = object_map_owner(&timeline->ledger->space.map, data_address(word));
        if (!cell || cell->object != object)
            cell = cell_at(timeline, frame, object);
        for (unsigned level = 0; level < EVENT_LEVELS; level++)
            cell->misses[level] += outcome_class(miss->outcome, level) != NO_MISS;
    }
    count_accesses(&timeline->so_far, runs);
    timeline->so_far.of[EVENT_IR] = timeline->ledger->space.objects.clock;
}

static void take_record(void *state, const struct record *record)
{
    struct timeline *timeline = state;
    if (record->kind == RECORD_TAP)
        timeline->take_tap(timeline->context, (const void *)record->payload, &timeline->so_far);
}

static void name_objects(void *state, struct catalogue *catalogue)
{
    struct timeline *timeline = state;
    vector_for_each (cell, &timeline->cells)
        cell->profile_object = catalogue_object(catalogue, cell->object);
}

const struct collector timeline_collector = {.start = start,
                                             .observe = observe,
                                             .record = take_record,
                                             .zero = forget_cells,
                                             .export = name_objects};
