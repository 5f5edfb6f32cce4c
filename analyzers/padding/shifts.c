#include <inttypes.h>

#include "analyzers/padding/padding.h"
#include "analyzers/padding/suspects.h"
#include "objgrind/profile/cache_sets.h"

enum {
    MOST_BLOCKS = 256,
    LINES_APART = 2, /* So that neighbours of the element at hand do not meet either */
};

/* Indices of the survey's blocks. */
typedef VECTOR(uint32_t) block_list;

static block_list blocks_in_lockstep(const struct survey *survey, const suspect_list *suspects)
{
    AUTO_FREE bool *is_suspect = xcalloc(survey->profile.objects.count + 1, sizeof(*is_suspect));
    uint64_t score = 0, end = 0;
    vector_for_each (suspect, suspects) {
        is_suspect[suspect->object] |= !suspect->region_is_crowded;
        score += suspect->region_is_crowded ? 0 : suspect->score;
    }
    block_list blocks = {0};
    vector_for_each (block, &survey->blocks) {
        if (!is_suspect[block->object] || block->address < end || !is_worth_trying(survey, score))
            continue;
        vector_push(&blocks, block - survey->blocks.items);
        end = block->address + block->bytes;
    }
    return blocks;
}

/* Gives each block in turn the next free place in a way of L1, as the ones before have left it. */
static void stagger(const struct survey *survey, const block_list *blocks, layout_changes *changes)
{
    const struct profile_cache *cache = profile_data_cache(&survey->profile, 0);
    uint64_t sets = cache_sets(cache);
    uint64_t apart = blocks->count * LINES_APART <= sets ? LINES_APART : 1;
    AUTO_FREE uint32_t *starts = xcalloc(sets, sizeof(*starts)); /* Blocks at or near each set */
    vector_for_each (index, blocks) {
        AUTO_FREE struct block_plan *plans = layout_plan(survey, changes);
        uint64_t set = plans[*index].address / cache->line, lines = 0;
        for (uint64_t tried = 1; tried < sets; tried++) {
            if (starts[(set + tried) % sets] < starts[(set + lines) % sets])
                lines = tried;
        }
        for (uint64_t near = 0; near < 2 * apart - 1; near++)
            starts[(set + lines + sets - (apart - 1) + near) % sets]++;
        const struct survey_block *block = &survey->blocks.items[*index];
        vector_push(changes, {block->object, block->address, .shift_bytes = lines * cache->line});
    }
}

/* An object with many blocks has a number for each. */
static const char *list_shifts(struct candidate *candidate, const struct survey *survey)
{
    struct arena *arena = &candidate->arena;
    const char *text = "";
    vector_for_each (object, &candidate->objects) {
        const char *shifts = "";
        size_t count = 0;
        vector_for_each (change, &candidate->layout) {
            if (change->object == *object)
                shifts = arena_format(arena, "%s%s%" PRIu64, shifts, count++ ? ", " : "",
                                      change->shift_bytes);
        }
        text = arena_format(arena, "%s%s%s%s by %s", text, *text ? "; " : "",
                            count > 1 ? "the blocks of " : "",
                            survey->profile.objects.items[*object].name, shifts);
    }
    return arena_format(
        arena, "Allocate each a little larger, and skip its first bytes. Shift %s bytes.", text);
}

static void describe(struct candidate *candidate, const struct survey *survey,
                     const suspect_list *suspects)
{
    const struct suspect *worst = NULL;
    vector_for_each (suspect, suspects) {
        if (!suspect->region_is_crowded && (!worst || suspect->score > worst->score))
            worst = suspect;
    }
    candidate->change =
        arena_format(&candidate->arena, "Shift the starts of %s%s against each other",
                     candidate->objects.count == 1 ? "the blocks of " : "",
                     candidate_object_names(candidate, survey));
    if (worst)
        vector_push(&candidate->details,
                    arena_format(&candidate->arena,
                                 "At %s, they are walked side by side through the same sets.",
                                 region_site(&survey->profile, worst->region).text));
    vector_push(&candidate->details, list_shifts(candidate, survey));
}

void propose_shifts(const struct survey *survey, candidate_list *candidates)
{
    AUTO_FREE suspect_list suspects = find_suspects(survey);
    AUTO_FREE block_list blocks = blocks_in_lockstep(survey, &suspects);
    AUTO_FREE layout_changes changes = {0};
    if (blocks.count <= MOST_BLOCKS)
        stagger(survey, &blocks, &changes);
    uint64_t extra_bytes = layout_extra_bytes(survey, &changes);
    if (!extra_bytes)
        return;
    struct candidate *candidate = candidates_add(candidates, "shift");
    candidate->extra_bytes = extra_bytes;
    vector_for_each (change, &changes) {
        vector_push(&candidate->layout, *change);
        candidate_add_object(candidate, change->object);
    }
    describe(candidate, survey, &suspects);
}
