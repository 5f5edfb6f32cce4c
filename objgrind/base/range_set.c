/* Sorted blocks under one sorted index: 24 to 48 bytes for a range, and two short searches. */
#include "objgrind/base/range_set.h"

enum {
    BLOCK_RANGES = 128
};

struct range_block {
    size_t count;
    struct range ranges[BLOCK_RANGES];
};

/* `index` is the block's count only beyond the last range of all. */
struct place {
    struct range_block_entry *entry;
    size_t index;
};

/* The first of `count` items whose `member` is above `address`, or else the last. No branches. */
#define first_above(items, count, member, address)                                                 \
    ({                                                                                             \
        size_t first_ = 0;                                                                         \
        for (size_t left_ = (count); left_ > 1; left_ -= left_ / 2)                                \
            first_ += (items)[first_ + left_ / 2 - 1].member <= (address) ? left_ / 2 : 0;         \
        first_;                                                                                    \
    })

static struct place locate(struct range_set *set, uint64_t address)
{
    struct range_block_entry *entries = set->blocks.items;
    size_t at = set->recent;
    if (at >= set->blocks.count || (at > 0 && entries[at - 1].last_end > address) ||
        (at + 1 < set->blocks.count && entries[at].last_end <= address))
        set->recent = at = first_above(entries, set->blocks.count, last_end, address);
    const struct range_block *block = entries[at].block;
    if (entries[at].last_end <= address)
        return (struct place){&entries[at], block->count};
    /* Allocators often hand out blocks in order, and programs free them so. */
    size_t index = min(set->recent_index, block->count - 1);
    index += block->ranges[index].end <= address;
    if (block->ranges[index].end <= address || (index && block->ranges[index - 1].end > address))
        index = first_above(block->ranges, block->count, end, address);
    set->recent_index = index;
    return (struct place){&entries[at], index};
}

static struct range *range_at(struct place place)
{
    struct range_block *block = place.entry->block;
    return place.index < block->count ? &block->ranges[place.index] : NULL;
}

static void update_entry(struct range_block_entry *entry)
{
    entry->last_end = entry->block->ranges[entry->block->count - 1].end;
}

const struct range *range_set_next(struct range_set *set, uint64_t address)
{
    return range_set_is_empty(set) ? NULL : range_at(locate(set, address));
}

const struct range *range_set_find(struct range_set *set, uint64_t address, uint64_t *low,
                                   uint64_t *high)
{
    if (range_set_is_empty(set))
        return NULL;
    struct place place = locate(set, address);
    const struct range *next = range_at(place);
    if (next && next->start <= address) {
        *low = max(*low, next->start);
        *high = min(*high, next->end);
        return next;
    }
    if (next)
        *high = min(*high, next->start);
    if (place.index > 0)
        *low = max(*low, place.entry->block->ranges[place.index - 1].end);
    else if (place.entry > set->blocks.items)
        *low = max(*low, place.entry[-1].last_end);
    return NULL;
}

static struct range_block_entry *insert_block(struct range_set *set, size_t at)
{
    vector_resize(&set->blocks, set->blocks.count + 1);
    struct range_block_entry *entry = &set->blocks.items[at];
    memmove(entry + 1, entry, (set->blocks.count - 1 - at) * sizeof(*entry));
    entry->block = xreallocarray(NULL, 1, sizeof(*entry->block));
    entry->block->count = 0;
    return entry;
}

static struct place split_block(struct range_set *set, struct place place)
{
    /* Heaps grow upwards, so a block that is appended to stays full. */
    size_t kept = place.index == BLOCK_RANGES ? BLOCK_RANGES : BLOCK_RANGES / 2;
    struct range_block_entry *upper = insert_block(set, place.entry - set->blocks.items + 1);
    struct range_block_entry *lower = upper - 1;
    upper->last_end = lower->last_end;
    upper->block->count = BLOCK_RANGES - kept;
    memcpy(upper->block->ranges, lower->block->ranges + kept,
           upper->block->count * sizeof(struct range));
    lower->block->count = kept;
    update_entry(lower);
    return place.index < kept ? (struct place){lower, place.index}
                              : (struct place){upper, place.index - kept};
}

bool range_set_add(struct range_set *set, struct range range)
{
    struct place place = range_set_is_empty(set) ? (struct place){insert_block(set, 0), 0}
                                                 : locate(set, range.start);
    const struct range *next = range_at(place);
    if (next && next->start < range.end)
        return false;
    if (place.entry->block->count == BLOCK_RANGES)
        place = split_block(set, place);
    struct range_block *block = place.entry->block;
    struct range *slot = &block->ranges[place.index];
    memmove(slot + 1, slot, (block->count++ - place.index) * sizeof(*slot));
    *slot = range;
    update_entry(place.entry);
    return true;
}

bool range_set_take(struct range_set *set, uint64_t start, struct range *taken)
{
    if (range_set_is_empty(set))
        return false;
    struct place place = locate(set, start);
    struct range *slot = range_at(place);
    if (!slot || slot->start != start)
        return false;
    *taken = *slot;
    struct range_block *block = place.entry->block;
    memmove(slot, slot + 1, (--block->count - place.index) * sizeof(*slot));
    if (block->count) {
        update_entry(place.entry);
        return true;
    }
    free(block);
    size_t later = vector_last(&set->blocks) - place.entry;
    memmove(place.entry, place.entry + 1, later * sizeof(*place.entry));
    set->blocks.count--;
    return true;
}

bool range_set_cut(struct range_set *set, uint64_t start, uint64_t end, struct range *piece)
{
    const struct range *next = range_set_next(set, start);
    struct range whole;
    if (start >= end || !next || next->start >= end || !range_set_take(set, next->start, &whole))
        return false;
    *piece = (struct range){max(whole.start, start), min(whole.end, end), whole.value, whole.tag};
    if (whole.start < start)
        range_set_add(set, (struct range){whole.start, start, whole.value, whole.tag});
    if (whole.end > end)
        range_set_add(set, (struct range){end, whole.end, whole.value, whole.tag});
    return true;
}

void range_set_deinit(struct range_set *set)
{
    vector_for_each (entry, &set->blocks)
        free(entry->block);
    vector_free(&set->blocks);
}
