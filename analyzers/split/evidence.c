/*
 * Shares accesses out among fields, and decides which of them say that fields belong together.
 *
 * A copy says nothing: it would move all the fields wherever they lay. A vector access over some
 * of them counts only for those that the program hardly uses singly.
 */
#include "analyzers/split/structs.h"
#include "objgrind/base/search.h"
#include "objgrind/base/text.h"

enum {
    SINGLE_USE_RATIO = 4
};

struct touch {
    uint32_t region;
    uint32_t first, end; /* Fields */
    bool is_copy;
    struct seen_counts counts;
};

typedef VECTOR(struct touch) touch_list;

static bool is_copying_function(const char *name)
{
    name += strspn(name, "_");
    return starts_with(name, "memcpy") || starts_with(name, "memmove") ||
           starts_with(name, "memset") || starts_with(name, "mempcpy");
}

/* The first field that ends after `offset`. */
static uint32_t field_from(const struct struct_profile *record, uint64_t offset)
{
    return partition_point(field, record->fields.items, record->fields.count,
                           field->offset + field->bytes <= offset);
}

static struct touch touch_of(const struct struct_profile *record, const struct use_index *uses,
                             const struct profile_field_use *row)
{
    const struct profile *profile = uses->profile;
    struct touch touch = {.region = use_region(profile, &profile->uses.items[row->use]),
                          .first = field_from(record, row->offset),
                          .counts = use_scale(uses, row->use, &row->seen)};
    touch.end = touch.first;
    while (touch.end < record->fields.count &&
           record->fields.items[touch.end].offset < row->offset + row->bytes)
        touch.end++;
    touch.is_copy = row->sweeps || is_copying_function(region_owner(profile, touch.region));
    return touch;
}

static int by_region_then_field(const void *left, const void *right)
{
    const struct touch *a = left, *b = right;
    return compare_values(key_pair(a->region, a->first), key_pair(b->region, b->first));
}

/* An assignment of structs is a few wide moves and perhaps a narrow one, over every field. */
static void mark_inline_copy(const struct struct_profile *record, struct touch *first,
                             struct touch *end)
{
    uint32_t covered = 0, in_wide_moves = 0, last_wide = 0;
    for (const struct touch *touch = first; touch < end && touch->first <= covered; touch++) {
        covered = max(covered, touch->end);
        if (touch->end - touch->first > 1 && touch->end > last_wide) {
            in_wide_moves += touch->end - max(touch->first, last_wide);
            last_wide = touch->end;
        }
    }
    if (covered < record->fields.count || 2 * in_wide_moves < covered)
        return;
    for (struct touch *touch = first; touch < end; touch++)
        touch->is_copy |= touch->end - touch->first > 1 || touch->first >= last_wide;
}

static void mark_inline_copies(const struct struct_profile *record, touch_list *touches)
{
    for (size_t first = 0, end = 0; first < touches->count; first = end) {
        while (end < touches->count && touches->items[end].region == touches->items[first].region)
            end++;
        mark_inline_copy(record, &touches->items[first], &touches->items[end]);
    }
}

/* Every field has all the accesses, and an equal part of the misses. */
static struct seen_counts part_for(const struct touch *touch, uint32_t field)
{
    struct seen_counts part = touch->counts;
    uint32_t count = touch->end - touch->first;
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        part.misses[level] =
            part.misses[level] / count + (field - touch->first < part.misses[level] % count);
    return part;
}

static struct field_in_loop *entry_for(struct struct_profile *record, struct index_map *entries,
                                       uint32_t region, uint32_t field)
{
    uint32_t index = index_map_intern(entries, key_pair(region, field), record->loops.count);
    if (index == record->loops.count)
        vector_push(&record->loops, {.region = region, .field = field});
    return &record->loops.items[index];
}

static void share_out(struct struct_profile *record, const struct profile *profile,
                      const touch_list *touches, const double *single_costs)
{
    CLEANUP(index_map_deinit) struct index_map entries = {0};
    vector_for_each (touch, touches) {
        for (uint32_t field = touch->first; field < touch->end; field++) {
            struct seen_counts part = part_for(touch, field);
            struct field_in_loop *entry = entry_for(record, &entries, touch->region, field);
            seen_counts_add(&entry->counts, &part);
            seen_counts_add(&record->fields.items[field].counts, &part);
            double cost = access_cost(profile, &part);
            if (touch->is_copy ||
                (touch->end - touch->first > 1 && SINGLE_USE_RATIO * single_costs[field] > cost))
                continue;
            entry->cost += cost;
            entry->accesses += (double)part.accesses;
        }
    }
}

static int by_region(const void *left, const void *right)
{
    const struct field_in_loop *a = left, *b = right;
    return compare_values(key_pair(a->region, a->field), key_pair(b->region, b->field));
}

/* Which field of a line takes the miss is chance, so a loop's cost divides as its accesses do. */
static void even_out(struct struct_profile *record)
{
    struct field_in_loop *entries = record->loops.items;
    for (size_t first = 0, end = 0; first < record->loops.count; first = end) {
        double cost = 0, accesses = 0;
        for (; end < record->loops.count && entries[end].region == entries[first].region; end++) {
            cost += entries[end].cost;
            accesses += entries[end].accesses;
        }
        for (size_t i = first; i < end && accesses > 0; i++) {
            entries[i].cost = cost * (entries[i].accesses / accesses);
            record->fields.items[entries[i].field].cost += entries[i].cost;
        }
    }
}

void weigh_fields(struct struct_profile *record, const struct use_index *uses,
                  const index_list *rows)
{
    AUTO_FREE touch_list touches = {0};
    vector_for_each (row, rows)
        vector_push(&touches, touch_of(record, uses, &uses->profile->field_uses.items[*row]));
    vector_sort(&touches, by_region_then_field);
    mark_inline_copies(record, &touches);
    AUTO_FREE double *single_costs = xcalloc(record->fields.count, sizeof(*single_costs));
    vector_for_each (touch, &touches) {
        double cost = access_cost(uses->profile, &touch->counts);
        record->cost += cost;
        if (touch->is_copy)
            record->copied_cost += cost;
        else if (touch->end - touch->first == 1)
            single_costs[touch->first] += cost;
    }
    share_out(record, uses->profile, &touches, single_costs);
    vector_sort(&record->loops, by_region);
    even_out(record);
}
