/* Finds the fields that an access covers; without a type, the period of its offsets. */
#include "objgrind/engine/detail.h"

enum {
    MAX_FIELDS = UINT16_MAX,
    MAX_INFERRED_BYTES = 2048,
    MINOR_RATIO = 10,
    SEARCH_WORDS = 4, /* What a search among many blocks costs, in words looked at */
};

uint32_t detail_type_of(struct detail *detail, uint32_t object)
{
    const struct binary_type *type = object_type(&detail->space->sites, object);
    if (type && type->element)
        type = type->element;
    /* Bytes say nothing of what a program keeps in them. */
    if (!type || type->bytes <= 1 || has_flexible_member(type))
        return NO_INDEX;
    uint32_t number = index_map_intern(&detail->type_numbers, (uintptr_t)type, detail->types.count);
    if (number == detail->types.count)
        vector_push(&detail->types, flatten_type(type, &detail->arena));
    return detail->types.items[number].fields.count <= MAX_FIELDS ? number : NO_INDEX;
}

struct span *detail_keep_block(struct detail *detail, const struct probe *probe, struct span block)
{
    if (probe->type != NO_INDEX) {
        const struct binary_type *type = detail->types.items[probe->type].type;
        block.low +=
            array_cookie_bytes(block.low, block.high - block.low, type->bytes, type->alignment);
    }
    struct span *kept = &detail->blocks[probe->object % ARRAY_SIZE(detail->blocks)];
    *kept = block;
    return kept;
}

static uint64_t offset_in_block(struct detail *detail, const struct seen_access *access)
{
    uint64_t address = data_address(access->word);
    struct span *block = &detail->blocks[access->object % ARRAY_SIZE(detail->blocks)];
    if (address < block->low || address >= block->high) {
        detail_keep_block(detail, &detail->counts.probes.items[access->probe],
                          object_map_find(&detail->space->map, address));
        detail->bursts.spent += SEARCH_WORDS;
    }
    return address - min(block->low, address);
}

static struct field_counts *counts_for(struct detail_counts *counts, uint32_t number,
                                       uint16_t first, uint16_t last)
{
    struct probe *probe = &counts->probes.items[number];
    if (probe->last_fields != NO_INDEX) {
        struct field_counts *row = &counts->field_counts.items[probe->last_fields];
        if (row->first == first && row->last == last)
            return row;
        probe->changes_fields = true;
    }
    probe->last_fields =
        index_map_intern(&counts->field_numbers, key_pair(number, (uint32_t)first << 16 | last),
                         counts->field_counts.count);
    if (probe->last_fields == counts->field_counts.count)
        vector_push(&counts->field_counts, {.probe = number, .first = first, .last = last});
    return &counts->field_counts.items[probe->last_fields];
}

static void count_typed(struct detail *detail, const struct seen_access *access,
                        const struct flat_type *flat)
{
    uint64_t offset = offset_in_block(detail, access) % flat->type->bytes;
    uint64_t end = offset + data_last_address(access->word) - data_address(access->word);
    uint32_t first = flat_type_field_at(flat, offset), last = first;
    while (last + 1 < flat->fields.count && flat->fields.items[last + 1].offset <= end)
        last++;
    count_access(&counts_for(&detail->counts, access->probe, first, last)->seen, access);
}

static bool may_hold_elements(const struct detail *detail, uint32_t number)
{
    const struct object *object = &detail->space->objects.all.items[number];
    return number > ALLOCATOR_OBJECT && !object->is_thread_stack;
}

void detail_count_fields(struct detail *detail, const struct seen_access *access)
{
    struct probe *probe = &detail->counts.probes.items[access->probe];
    if (probe->type != NO_INDEX) {
        if (detail->types.items[probe->type].fields.count)
            count_typed(detail, access, &detail->types.items[probe->type]);
    } else if (may_hold_elements(detail, access->object) && probe->period != 1) {
        uint64_t offset = offset_in_block(detail, access);
        if (!probe->seen.accesses)
            probe->first_offset = offset;
        probe->period =
            greatest_common_divisor(llabs((int64_t)(offset - probe->first_offset)), probe->period);
    }
}

/* A probe that keeps to one offset in many small blocks has the blocks' size for its period. */
static uint64_t period_of(const struct detail *detail, const struct probe *probe)
{
    const struct object *object = &detail->space->objects.all.items[probe->object];
    if (probe->type != NO_INDEX || !may_hold_elements(detail, probe->object))
        return 0;
    uint64_t period = probe->period;
    if (!period && object->blocks > 1 && object->total_bytes % object->blocks == 0)
        period = object->total_bytes / object->blocks;
    return period <= MAX_INFERRED_BYTES ? period : 0;
}

/*
 * The busiest probe that skips bytes gives the size, since copying and clearing skip none. It may
 * be unrolled, so any such probe that is not rare may lower the size to a divisor.
 */
uint64_t *detail_infer_sizes(const struct detail *detail)
{
    size_t objects = detail->space->objects.all.count;
    uint64_t *sizes = xcalloc(objects, sizeof(*sizes));
    AUTO_FREE uint64_t *most = xcalloc(objects, sizeof(*most));
    vector_for_each (probe, &detail->counts.probes) {
        uint64_t period = period_of(detail, probe);
        if (period > probe->bytes && probe->seen.accesses > most[probe->object]) {
            most[probe->object] = probe->seen.accesses;
            sizes[probe->object] = period;
        }
    }
    vector_for_each (probe, &detail->counts.probes) {
        uint64_t period = period_of(detail, probe);
        if (period > probe->bytes && probe->bytes <= sizeof(uint64_t) && sizes[probe->object] &&
            probe->seen.accesses >= most[probe->object] / MINOR_RATIO &&
            sizes[probe->object] % period == 0)
            sizes[probe->object] = period;
    }
    return sizes;
}
