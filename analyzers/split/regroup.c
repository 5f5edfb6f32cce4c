/* Arrays that one loop walks in step, and to poor effect, may do better as one array of structs. */
#include <ctype.h>
#include <inttypes.h>

#include "analyzers/split/proposal.h"

enum {
    MOST_PROPOSALS = 2,
    LARGEST_ELEMENT = 32,
    /* Arrays whose accesses differ by more than this are not walked together. */
    ACCESS_RATIO = 4,
};

/* An array, as one loop uses it. */
struct column_use {
    uint32_t object, region;
    const struct profile_type *type;
    uint64_t length, step; /* In elements */
    uint64_t accesses, score;
    uint64_t wasted_score; /* Of the conflicts, and of the unused parts of lines */
};

typedef VECTOR(struct column_use) column_list;

static uint64_t wasted_score(const struct use_index *uses, uint32_t use)
{
    struct line_use lines = {0};
    use_add_line_use(uses, use, &lines);
    double unused = lines.fetched > 0 ? 1 - lines.used / lines.fetched : 0;
    /* No layout of the same bytes has fewer cold misses. */
    double score = 0;
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        const uint64_t *events = uses->costs[use].of;
        score += profile_miss_weight(uses->profile, level) *
                 ((double)events[event_at_level(EVENT_D1CONF, level)] +
                  unused * (double)events[event_at_level(EVENT_D1CAP, level)]);
    }
    return (uint64_t)score;
}

static void gather_columns(const struct proposer *proposer, column_list *columns)
{
    const struct profile *profile = &proposer->survey->profile;
    const struct use_index *uses = &proposer->structs.uses;
    CLEANUP(index_map_deinit) struct index_map types = {0};
    vector_for_each (element, &profile->elements)
        index_map_put(&types, element->object, element->type);
    for (uint32_t index = 0; index < profile->uses.count; index++) {
        const struct profile_use *use = &profile->uses.items[index];
        const struct profile_object *object = &profile->objects.items[use->object];
        uint32_t number = index_map_get(&types, use->object);
        const struct profile_type *type = number == NO_INDEX ? NULL : &profile->types.items[number];
        if (type && type->name && type->bytes <= LARGEST_ELEMENT && object->blocks &&
            object->total_bytes / object->blocks == object->bytes &&
            can_move(proposer->survey, use->object))
            vector_push(columns,
                        {use->object, use_region(profile, use), type, object->bytes / type->bytes,
                         use->stride / type->bytes, costs_accesses(&uses->costs[index]),
                         profile_miss_score(profile, &uses->costs[index]),
                         wasted_score(uses, index)});
    }
}

static int most_wasteful_first(const void *left, const void *right)
{
    const struct column_use *a = left, *b = right;
    return compare_values(b->wasted_score, a->wasted_score)
               ?: compare_values(key_pair(a->region, a->object), key_pair(b->region, b->object));
}

static int most_aligned_first(const void *left, const void *right)
{
    const struct column_use *a = left, *b = right;
    return compare_values(b->type->alignment, a->type->alignment)
               ?: compare_values(a->object, b->object);
}

static bool walk_together(const struct column_use *a, const struct column_use *b)
{
    return a->region == b->region && a->length == b->length && a->step == b->step &&
           ACCESS_RATIO * min(a->accesses, b->accesses) >= max(a->accesses, b->accesses);
}

/* "x" for `mesh->x`; "member" if it ends in no identifier. One that is taken gets a number. */
static const char *member_name(const char *name, struct string_table *taken)
{
    const char *start = name + strlen(name);
    while (start > name && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
        start--;
    const char *stem = isalpha((unsigned char)*start) ? start : "member", *member = stem;
    size_t number = taken->strings.count;
    for (size_t suffix = number + 1; string_table_add(taken, member) != number; suffix++)
        member = arena_format(&taken->arena, "%s_%zu", stem, suffix);
    return member;
}

static void describe(struct candidate *candidate, const struct survey *survey,
                     const column_list *members)
{
    struct arena *arena = &candidate->arena;
    text_list names = {0};
    CLEANUP(string_table_deinit) struct string_table taken = {0};
    const char *code = "struct {";
    vector_for_each (member, members) {
        const char *name = survey->profile.objects.items[member->object].name;
        vector_push(&names, name);
        code = arena_format(arena, "%s\n    %s %s;", code, member->type->name,
                            member_name(name, &taken));
    }
    vector_push(&candidate->groups, names);
    candidate->change = arena_format(arena, "Regroup %s as one array of structs",
                                     candidate_object_names(candidate, survey));
    vector_push(&candidate->details,
                arena_format(arena, "The loop at %s walks them together.",
                             region_site(&survey->profile, members->items->region).text));
    if (!strpbrk(code + strlen("struct {"), "({"))
        candidate->code =
            arena_format(arena, "%s\n} regrouped[%" PRIu64 "];", code, members->items->length);
}

static void propose(struct proposer *proposer, const column_list *members)
{
    struct candidate *candidate = add_relayout(proposer, "regroup", members->count, 1);
    struct relayout *plan = candidate->context;
    uint64_t end = 0, length = members->items->length;
    vector_for_each (member, members) {
        struct relayout_piece *piece = arena_alloc(&candidate->arena, sizeof(*piece));
        *piece = (struct relayout_piece){.end = member->type->bytes, .offset = end};
        plan->sources[vector_push(&candidate->objects, member->object)] = (struct relayout_source){
            member->object, member->type->bytes, member->type->alignment, piece, 1};
        end += member->type->bytes;
    }
    plan->placement = AT_SAME_INDEX;
    plan->parts->stride = round_up(end, max(members->items->type->alignment, 1));
    plan->parts->base = place_array(proposer, length * plan->parts->stride,
                                    proposer->survey->objects[members->items->object].is_allocated);
    candidate->extra_bytes = (int64_t)(length * (plan->parts->stride - end));
    describe(candidate, proposer->survey, members);
}

void propose_regroups(struct proposer *proposer)
{
    AUTO_FREE column_list columns = {0};
    gather_columns(proposer, &columns);
    vector_sort(&columns, most_wasteful_first);
    AUTO_FREE bool *is_taken = xcalloc(proposer->survey->profile.objects.count + 1, sizeof(bool));
    size_t proposals = 0;
    for (size_t i = 0; i < min(columns.count, 64) && proposals < MOST_PROPOSALS; i++) {
        AUTO_FREE column_list members = {0};
        uint64_t wasted = 0;
        vector_for_each (other, &columns) {
            if (!is_taken[other->object] && walk_together(&columns.items[i], other)) {
                vector_push(&members, *other);
                wasted += other->wasted_score;
            }
        }
        if (members.count < 2 || !is_worth_trying(proposer->survey, wasted))
            continue;
        vector_for_each (member, &members)
            is_taken[member->object] = true;
        vector_sort(&members, most_aligned_first);
        propose(proposer, &members);
        proposals++;
    }
}
