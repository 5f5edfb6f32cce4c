#include "analyzers/threads/separation.h"

#include <inttypes.h>

#include "objgrind/profile/thread_sums.h"

enum {
    MOST_CUTS = 512,
    MOST_PADDED_BYTES = 64 << 20,
};

/* Cuts each period of a block into pieces, and starts each piece on a line. */
struct spreader {
    struct block_mover mover;
    uint64_t line;
    uint64_t period, new_period; /* The first is UINT64_MAX if the block has but one */
    uint64_t scale;              /* Blocks lie this many times further apart */
    size_t piece_count;
    struct {
        uint64_t from, to;
    } pieces[MOST_CUTS];
};

struct proposal {
    const struct survey *survey;
    const struct profile *profile;
    const struct shared_object *shared;
    const struct range_group *group; /* May be NULL */
    uint64_t line;
    candidate_list *candidates;
};

static uint64_t place_block(const struct block_mover *mover, const struct survey_block *block)
{
    const struct spreader *self = (const struct spreader *)mover;
    uint64_t address =
        (block->address * self->scale + hash_mix(0, block->object)) % (MOVERS_ADDRESSES / 2);
    return MOVERS_ADDRESSES + address / self->line * self->line;
}

static uint64_t move_byte(const struct block_mover *mover, uint64_t placed, uint64_t offset)
{
    const struct spreader *self = (const struct spreader *)mover;
    uint64_t within = offset % self->period;
    size_t piece = self->piece_count - 1;
    while (self->pieces[piece].from > within)
        piece--;
    return placed + offset / self->period * self->new_period + self->pieces[piece].to + within -
           self->pieces[piece].from;
}

static struct spreader *new_spreader(const struct proposal *proposal, struct candidate *candidate,
                                     uint64_t period)
{
    struct spreader *self = arena_alloc(&candidate->arena, sizeof(*self));
    *self = (struct spreader){{place_block, move_byte}, proposal->line, period, .piece_count = 1};
    return self;
}

/* In ascending order. */
static void cut_at(struct spreader *self, uint64_t offset)
{
    const __typeof__(*self->pieces) *last = &self->pieces[self->piece_count - 1];
    if (offset <= last->from || self->piece_count == MOST_CUTS)
        return;
    self->pieces[self->piece_count].to = round_up(last->to + offset - last->from, self->line);
    self->pieces[self->piece_count++].from = offset;
}

static uint64_t spread_size(const struct spreader *self, uint64_t bytes)
{
    return round_up(move_byte(&self->mover, 0, max(bytes, 1) - 1) + 1, self->line);
}

/* Of the nearest two that threads are known to use, or else the mean size. */
static uint64_t block_spacing(const struct profile *profile, uint32_t object, uint64_t bytes)
{
    uint64_t spacing = UINT64_MAX, first = 0;
    vector_for_each (range, &profile->thread_ranges) {
        first = first ?: range->object == object ? range->block : 0;
        if (range->object == object && range->block != first)
            spacing = min(spacing, max(range->block, first) - min(range->block, first));
    }
    return spacing < 4 * bytes + 32 ? spacing : bytes;
}

static void apply(const struct proposal *proposal, struct candidate *candidate, uint32_t number,
                  struct spreader *spreader)
{
    const struct profile_object *object = &proposal->profile->objects.items[number];
    uint64_t bytes = max(object->total_bytes / max(object->blocks, 1), 1),
             live_blocks = object->bytes / bytes;
    if (spreader->period != UINT64_MAX)
        spreader->new_period = spread_size(spreader, spreader->period);
    uint64_t new_bytes = spread_size(spreader, bytes),
             spacing = block_spacing(proposal->profile, number, bytes);
    spreader->scale = round_up(new_bytes, spacing) / spacing;
    candidate->extra_bytes += (int64_t)((new_bytes - bytes) * max(live_blocks, 1));
    vector_push(&candidate->layout, {number, .mover = &spreader->mover});
    candidate_add_object(candidate, number);
}

static void explain(const struct proposal *proposal, struct candidate *candidate, const char *what)
{
    const struct profile *profile = proposal->profile;
    uint32_t region =
        proposal->group
            ? proposal->group->region
            : profile_region_of(
                  profile,
                  profile->sharings.items[proposal->shared->rows.items[0]].victim.instruction);
    const char *place =
        region_loop(profile, region)
            ? arena_format(&candidate->arena, "At %s", region_site(profile, region).text)
            : arena_format(&candidate->arena, "In %s", region_owner(profile, region));
    vector_push(&candidate->details,
                arena_format(&candidate->arena,
                             "%s, threads take lines from each other by using neighbouring %s.",
                             place, what));
}

static const char *name_of(const struct proposal *proposal)
{
    return proposal->profile->objects.items[proposal->shared->object].name;
}

static bool is_changed(const struct candidate *candidate, uint32_t object)
{
    vector_for_each (change, &candidate->layout) {
        if (change->object == object)
            return true;
    }
    return false;
}

/* All such objects go into one candidate, as they are each other's neighbours. */
static void align_blocks(const struct proposal *proposal, struct candidate **candidate)
{
    if (!*candidate) {
        *candidate = candidates_add(proposal->candidates, "align-blocks");
        explain(proposal, *candidate, "blocks or variables");
    }
    vector_for_each (index, &proposal->shared->rows) {
        const struct profile_sharing *row = &proposal->profile->sharings.items[*index];
        const uint32_t objects[] = {row->victim.object, row->writer.object};
        for (size_t i = 0; i < ARRAY_SIZE(objects) && row->scope == SCOPE_LINE; i++) {
            if (objects[i] != NO_INDEX && !is_changed(*candidate, objects[i]) &&
                proposal->profile->objects.items[objects[i]].kind <= OBJECT_STATIC)
                apply(proposal, *candidate, objects[i],
                      new_spreader(proposal, *candidate, UINT64_MAX));
        }
    }
    (*candidate)->change =
        arena_format(&(*candidate)->arena,
                     "Align %s to %" PRIu64
                     " bytes, with aligned_alloc or alignas, and round the sizes up to that",
                     candidate_object_names(*candidate, proposal->survey), proposal->line);
}

/* Two fields that must not share a line. */
struct rivals {
    uint64_t earlier, later;
    const char *later_name;
};

static int by_later(const void *left, const void *right)
{
    return compare_values(((const struct rivals *)left)->later,
                          ((const struct rivals *)right)->later);
}

/* With the fewest cuts. False if the threads use one field, which is then an array. */
static bool align_fields(const struct proposal *proposal)
{
    AUTO_VECTOR(struct rivals, pairs);
    vector_for_each (index, &proposal->shared->rows) {
        const struct profile_sharing *row = &proposal->profile->sharings.items[*index];
        const struct sharing_side *later =
            row->victim.offset > row->writer.offset ? &row->victim : &row->writer;
        struct costs costs = {0};
        profile_add_counts(proposal->profile, row->counts, &costs);
        if (row->scope == SCOPE_ELEMENT && row->victim.offset != row->writer.offset &&
            later->field &&
            sharing_weight(proposal->profile, &costs) * 20 * proposal->shared->rows.count >=
                proposal->shared->weight)
            vector_push(&pairs,
                        {min(row->victim.offset, row->writer.offset), later->offset, later->field});
    }
    if (!pairs.count)
        return false;
    vector_sort(&pairs, by_later);
    struct candidate *candidate = candidates_add(proposal->candidates, "align-fields");
    struct spreader *spreader = new_spreader(
        proposal, candidate,
        proposal->survey->objects[proposal->shared->object].element_bytes ?: UINT64_MAX);
    const char *names = "";
    text_list group = {0};
    vector_for_each (pair, &pairs) {
        if (spreader->pieces[spreader->piece_count - 1].from > pair->earlier)
            continue;
        cut_at(spreader, pair->later);
        names =
            arena_format(&candidate->arena, "%s%s%s", names, *names ? ", " : "", pair->later_name);
        vector_push(&group, pair->later_name);
    }
    vector_push(&candidate->groups, group);
    apply(proposal, candidate, proposal->shared->object, spreader);
    candidate->change =
        arena_format(&candidate->arena, "In %s, declare %s with alignas(%" PRIu64 ")",
                     name_of(proposal), names, proposal->line);
    explain(proposal, candidate, "fields");
    return true;
}

static void describe_padding(const struct proposal *proposal, struct candidate *candidate,
                             const char *each, uint64_t slot)
{
    struct arena *arena = &candidate->arena;
    candidate->pad_bytes = round_up(slot, proposal->line) - slot;
    candidate->change = candidate->pad_bytes
                            ? arena_format(arena,
                                           "Pad %s %s from %" PRIu64 " to %" PRIu64
                                           " bytes, and align it to %" PRIu64,
                                           each, name_of(proposal), slot,
                                           slot + candidate->pad_bytes, proposal->line)
                            : arena_format(arena, "Align %s %s to %" PRIu64 " bytes", each,
                                           name_of(proposal), proposal->line);
    explain(proposal, candidate, "elements");
}

/* The least distance between two threads' first bytes, or 0 if the threads do not keep apart. */
static uint64_t slot_bytes(const struct range_group *group)
{
    uint64_t slot = 0;
    for (size_t i = 1; group && group->pattern == RANGES_DISJOINT && i < group->ranges.count; i++) {
        uint64_t step = group->ranges.items[i].low - group->ranges.items[i - 1].low;
        slot = slot && step ? min(slot, step) : slot ?: step;
    }
    return slot;
}

static void pad_elements(const struct proposal *proposal)
{
    uint32_t object = proposal->shared->object;
    uint64_t element = proposal->survey->objects[object].element_bytes,
             slot = slot_bytes(proposal->group);
    slot = !slot || (element && slot % element) ? element : slot;
    if (!slot ||
        proposal->profile->objects.items[object].bytes / slot * proposal->line > MOST_PADDED_BYTES)
        return;
    struct candidate *candidate = candidates_add(proposal->candidates, "pad-elements");
    apply(proposal, candidate, object, new_spreader(proposal, candidate, slot));
    describe_padding(proposal, candidate,
                     slot == element ? "each element of" : "each thread's part of", slot);
}

static uint64_t block_around(const struct proposal *proposal, uint64_t address)
{
    vector_for_each (block, &proposal->survey->blocks) {
        if (block->object == proposal->shared->object && address - block->address < block->bytes)
            return block->address;
    }
    return proposal->group ? min(proposal->group->origin, address) : address;
}

static int ascending(const void *left, const void *right)
{
    return compare_values(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* For an array that is only a part of its block: a member of a struct, or a small local one. */
static void pad_part(const struct proposal *proposal)
{
    AUTO_VECTOR(uint64_t, addresses);
    vector_for_each (index, &proposal->shared->rows)
        vector_push(&addresses, proposal->profile->sharings.items[*index].address);
    vector_sort(&addresses, ascending);
    if (!addresses.count || *vector_last(&addresses) == addresses.items[0])
        return;
    struct candidate *candidate = candidates_add(proposal->candidates, "pad-elements");
    struct spreader *spreader = new_spreader(proposal, candidate, UINT64_MAX);
    uint64_t start = block_around(proposal, addresses.items[0]), slot = UINT64_MAX;
    vector_for_each (address, &addresses) {
        cut_at(spreader, *address - start);
        if (address > addresses.items && *address > address[-1])
            slot = min(slot, *address - address[-1]);
    }
    apply(proposal, candidate, proposal->shared->object, spreader);
    describe_padding(proposal, candidate, "each thread's part of", slot);
}

/* The costliest in which threads miss that object for that reason, or NULL. */
static const struct range_group *group_of_sharing(const struct profile *profile,
                                                  const range_groups *groups,
                                                  const struct shared_object *shared)
{
    vector_for_each (group, groups) {
        vector_for_each (index, &shared->rows) {
            const struct sharing_side *victim = &profile->sharings.items[*index].victim;
            if (group->object == shared->object &&
                group->region == profile_region_of(profile, victim->instruction))
                return group;
        }
    }
    return NULL;
}

void propose_separations(const struct survey *survey, candidate_list *candidates)
{
    const struct profile *profile = &survey->profile;
    if (!profile->sharings.count)
        return;
    CLEANUP(shared_objects_deinit) shared_objects objects = shared_objects_of(profile);
    CLEANUP(range_groups_deinit) range_groups groups = range_groups_of(profile);
    struct candidate *alignment = NULL;
    vector_for_each (shared, &objects) {
        if (shared->kind != SHARING_FALSE || !shared->matters ||
            !is_worth_trying(survey, 2 * profile_miss_score(profile, &shared->costs)))
            continue;
        struct proposal proposal = {survey,
                                    profile,
                                    shared,
                                    group_of_sharing(profile, &groups, shared),
                                    profile_data_cache(profile, 0)->line,
                                    candidates};
        enum sharing_scope scope = shared_object_scope(shared);
        const struct profile_object *object = &profile->objects.items[shared->object];
        if (scope == SCOPE_LINE)
            align_blocks(&proposal, &alignment);
        else if (scope == SCOPE_BLOCK && (object->kind != OBJECT_STACK || object->type))
            pad_elements(&proposal);
        else if (!align_fields(&proposal))
            pad_part(&proposal);
    }
}
