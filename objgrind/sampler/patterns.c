#include "objgrind/sampler/patterns.h"

enum {
    /* With fewer, the steps often share a factor by chance. */
    FEWEST_FOR_STRIDE = 8
};

void patterns_init(struct patterns *patterns, struct address_space *space)
{
    *patterns = (struct patterns){.detail = xcalloc(1, sizeof(struct detail))};
    patterns->detail->space = space;
    patterns->detail->caches[0].sets = SAMPLED_SETS;
}

void patterns_deinit(struct patterns *patterns)
{
    detail_free(patterns->detail);
    vector_free(&patterns->histories);
    index_map_deinit(&patterns->history_of_thread);
}

static void count_distance(struct patterns *patterns, struct probe *probe,
                           const struct seen_sample *sample)
{
    uint32_t number =
        index_map_intern(&patterns->history_of_thread, key_pair(sample->process, sample->thread),
                         patterns->histories.count);
    vector_resize(&patterns->histories, patterns->history_of_thread.count);
    struct miss_history *history = &patterns->histories.items[number];
    uint32_t set = sample->address / SAMPLED_LINE_BYTES % SAMPLED_SETS;
    uint64_t last = history->last_in_set[set];
    detail_count_miss(patterns->detail, probe, set, last ? history->misses - last : NO_DISTANCE);
    history->last_in_set[set] = ++history->misses;
}

/* As StructSlim does: whatever lies between two samples, they are whole strides apart. */
static void refine_stride(struct probe *probe, const struct seen_sample *sample)
{
    if (probe->last_address >= sample->block.low && probe->last_address < sample->block.high &&
        probe->last_address != sample->address) {
        probe->stride = greatest_common_divisor(
            llabs((int64_t)(sample->address - probe->last_address)), probe->stride);
        probe->stride_votes++;
    }
    probe->last_address = sample->address;
}

static struct element_place place_in_block(const struct detail *detail, const struct probe *probe,
                                           uint64_t start, uint64_t address)
{
    if (probe->type == NO_INDEX)
        return (struct element_place){0};
    const struct flat_type *flat = &detail->types.items[probe->type];
    uint64_t offset = (address - min(start, address)) % flat->type->bytes;
    if (!flat->fields.count)
        return (struct element_place){.element = address - offset};
    const struct flat_field *field = &flat->fields.items[flat_type_field_at(flat, offset)];
    return (struct element_place){address - offset, field->name, field->offset};
}

static struct seen_access access_of(const struct seen_sample *sample)
{
    struct seen_access access = {
        .word = data_word(data_address(sample->address), min(sample->bytes, ACCESS_MAX_BYTES), 0),
        .object = sample->block.object,
        .probe = sample->tally};
    for (int level = 0; level < sample->source.levels_missed; level++)
        access.outcome |= MISS_CAPACITY << level * OUTCOME_LEVEL_BITS;
    return access;
}

struct element_place patterns_add(struct patterns *patterns, const struct seen_sample *sample)
{
    struct detail *detail = patterns->detail;
    struct seen_access access = access_of(sample);
    if (sample->tally == detail->counts.probes.count)
        detail_add_probe(detail, sample->tally, &access);
    if (!sample->address)
        return (struct element_place){0};
    struct probe *probe = &detail->counts.probes.items[sample->tally];
    struct span *block = detail_keep_block(detail, probe, sample->block);
    detail_count_fields(detail, &access);
    count_access(&probe->seen, &access);
    refine_stride(probe, sample);
    /* Where no level is told, the event itself is taken to have picked a slow access. */
    if (sample->source.levels_missed && !sample->source.is_store)
        count_distance(patterns, probe, sample);
    return place_in_block(detail, probe, block->low, sample->address);
}

void patterns_export(struct patterns *patterns, struct catalogue *catalogue, uint32_t *rows)
{
    vector_for_each (probe, &patterns->detail->counts.probes)
        probe->stride_votes = probe->stride_votes < FEWEST_FOR_STRIDE ? 0 : probe->stride_votes;
    detail_export_probes(patterns->detail, catalogue, rows);
}
