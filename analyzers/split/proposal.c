#include "analyzers/split/proposal.h"

enum {
    PAGE = 4096,
    MALLOC_HEADER = 16,
};

static struct stage *make_stage(const struct candidate *candidate, const struct survey *survey,
                                struct stage *next)
{
    return relayout_stage_new(candidate->context, survey, next);
}

struct candidate *add_relayout(struct proposer *proposer, const char *kind, size_t sources,
                               size_t parts)
{
    struct candidate *candidate = candidates_add(proposer->candidates, kind);
    struct relayout *plan = arena_alloc(&candidate->arena, sizeof(*plan));
    *plan = (struct relayout){
        .sources = arena_alloc(&candidate->arena, sources * sizeof(*plan->sources)),
        .source_count = sources,
        .parts = arena_alloc(&candidate->arena, parts * sizeof(*plan->parts))};
    candidate->context = plan;
    candidate->make_stage = make_stage;
    candidate->moves_fields = true;
    return candidate;
}

uint64_t place_array(struct proposer *proposer, uint64_t bytes, bool is_allocated)
{
    uint64_t address = proposer->next_address;
    proposer->next_address += round_up(bytes + MALLOC_HEADER, PAGE);
    return address + (is_allocated ? MALLOC_HEADER : 0);
}

bool can_move(const struct survey *survey, uint32_t object)
{
    const struct survey_object *known = &survey->objects[object];
    return known->is_allocated || (known->block_count && !known->has_more_blocks);
}
