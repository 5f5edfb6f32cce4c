/* Names both sides of each coherence miss, and counts who reads whose writes. */
#include "objgrind/engine/thread_use.h"

enum {
    RANGE_PERIOD = 16, /* One in so many losses also widens its thread's range */
    MUTEX_SPAN = 16,   /* From the first to the last of the fields that locking uses */
};

static const struct flat_type *elements_of(struct thread_use *use, uint32_t object)
{
    vector_resize(&use->types, max(use->types.count, object + 1));
    struct element_type *known = &use->types.items[object];
    if (likely(known->is_known))
        return &known->flat;
    known->is_known = true;
    const struct binary_type *type = object_type(&use->ledger->space.sites, object);
    if (type && type->element)
        type = type->element;
    if (type && type->bytes)
        known->flat = flatten_type(type, &use->arena);
    return &known->flat;
}

struct located {
    uint64_t block, element; /* Where they start */
};

/* Fills in the place's object and field. */
static struct located locate(struct thread_use *use, uint64_t address, struct touched_place *place)
{
    place->object = thread_use_object(use, address);
    place->field = NO_INDEX;
    struct span block = thread_use_block(use, place->object, address);
    const struct flat_type *flat = elements_of(use, place->object);
    if (!flat->type)
        return (struct located){block.low, address};
    uint64_t bytes = flat->type->bytes;
    uint64_t first = block.low + array_cookie_bytes(block.low, block.high - block.low, bytes,
                                                    flat->type->alignment);
    uint64_t offset = address - min(first, address);
    if (offset >= bytes && !(flat->fields.count && has_flexible_member(flat->type)))
        offset %= bytes;
    if (flat->fields.count)
        place->field = flat_type_field_at(flat, offset);
    return (struct located){block.low, address - offset};
}

static struct sharing_count *count_of(struct thread_counts *counts, const struct sharing_key *key)
{
    uint64_t hash = hash_bytes(0, key, sizeof(*key));
    uint32_t row = index_map_get(&counts->sharing_by_key, hash);
    if (unlikely(row == NO_INDEX)) {
        row = vector_push(&counts->sharings, {*key, 0, UINT64_MAX});
        index_map_put(&counts->sharing_by_key, hash, row);
    }
    return &counts->sharings.items[row];
}

static bool is_in_mutex_code(const struct thread_use *use, uint32_t site)
{
    const struct code *code = &use->ledger->code;
    if (site == NO_INDEX || site / SEGMENT_MAX_ACCESSES >= code->details.count)
        return false;
    uint32_t function = code->details.items[site / SEGMENT_MAX_ACCESSES].function;
    const struct binary_function *extent = code->modules->functions.items[function].extent;
    return extent && extent->symbol &&
           (strstr(extent->symbol, "pthread_mutex_") || strstr(extent->symbol, "lll_lock_"));
}

/* Locking reads a field that nobody writes, but no padding can part a mutex from itself. */
static bool is_within_mutex(const struct thread_use *use, const struct sharing_key *key,
                            int distance)
{
    return abs(distance) <= MUTEX_SPAN && is_in_mutex_code(use, key->victim.site) &&
           is_in_mutex_code(use, key->writer.site);
}

static uint32_t describe_loss(struct thread_use *use, const uint64_t *word, struct sharing_key *key,
                              int distance)
{
    uint64_t address = data_address(*word);
    struct located own = locate(use, address, &key->victim),
                   other = locate(use, address + distance, &key->writer);
    key->scope = own.block != other.block       ? SCOPE_LINE
                 : own.element != other.element ? SCOPE_BLOCK
                                                : SCOPE_ELEMENT;
    if (key->kind == SHARING_FALSE && is_within_mutex(use, key, distance))
        key->kind = SHARING_TRUE;
    struct sharing_count *count = count_of(&use->counts, key);
    count->address = min(count->address, address);
    if (count->misses % RANGE_PERIOD == 0)
        note_range(use, word);
    return count - use->counts.sharings.items;
}

/* Where a line goes to and fro, the same miss comes again and again. */
static void count_loss(struct thread_use *use, const uint64_t *word, outcome_t outcome,
                       const struct line_handover *handover)
{
    uint32_t writer_site =
        handover->access == NO_ACCESS ? NO_INDEX : site_of(handover->segment, handover->access);
    uint32_t site = site_of_word(word), thread = use->ledger->thread;
    uint64_t hash =
        hash_mix(hash_mix(0, *word), use->epoch << 32 | outcome << 17 | handover->is_true << 16 |
                                         (uint16_t)handover->distance);
    hash =
        hash_mix(hash_mix(hash, key_pair(site, writer_site)), key_pair(thread, handover->writer));
    hash ^= thread_use_object(use, data_address(*word));
    struct recent_loss *recent = &use->counts.recent[hash % ARRAY_SIZE(use->counts.recent)];
    if (recent->hash != hash) {
        struct sharing_key key = {.victim = {.thread = thread, .site = site},
                                  .writer = {.thread = handover->writer, .site = writer_site},
                                  .kind = handover->is_true ? SHARING_TRUE : SHARING_FALSE,
                                  .role = AS_READ + data_is_write(*word),
                                  .outcome = outcome};
        *recent = (struct recent_loss){hash, describe_loss(use, word, &key, handover->distance)};
    }
    use->counts.sharings.items[recent->row].misses++;
}

static void count_transfer(struct thread_use *use, uint64_t word, uint32_t writer)
{
    struct thread_counts *counts = &use->counts;
    uint32_t reader = use->ledger->thread, object = thread_use_object(use, data_address(word));
    uint64_t key = hash_mix(hash_mix(0, key_pair(writer, reader)), object);
    uint32_t row = index_map_intern(&counts->transfer_by_key, key, counts->transfers.count);
    if (row == counts->transfers.count)
        vector_push(&counts->transfers, {writer, reader, object, 0});
    counts->transfers.items[row].lines++;
}

static bool has_coherence_miss(outcome_t outcome)
{
    return outcome_class(outcome, 0) == MISS_COHERENCE ||
           outcome_class(outcome, 1) == MISS_COHERENCE ||
           outcome_class(outcome, 2) == MISS_COHERENCE;
}

void count_handovers(struct thread_use *use, const struct observed_runs *runs)
{
    const struct woven_chunk *chunk = woven_chunk_of(runs->words);
    const handover_list *list = &chunk->first.handovers;
    if (chunk->serial != use->chunk_serial)
        use->handover = list->items;
    use->chunk_serial = chunk->serial;
    const struct miss *miss = runs->misses;
    for (; list->count && use->handover <= vector_last(list) && use->handover->word < runs->to;
         use->handover++) {
        const struct line_handover *handover = use->handover;
        const uint64_t *word = &runs->words[handover->word];
        if (!runs->collecting)
            continue;
        while (miss->word < handover->word)
            miss++;
        if (handover->is_loss && has_coherence_miss(miss->outcome))
            count_loss(use, word, miss->outcome, handover);
        if (handover->is_true && !data_is_write(*word))
            count_transfer(use, *word, handover->writer);
    }
}

static struct sharing_side export_side(struct thread_use *use, struct catalogue *catalogue,
                                       const struct touched_place *place)
{
    struct sharing_side side = {.thread = place->thread,
                                .instruction = thread_use_instruction(use, catalogue, place->site),
                                .object = catalogue_object(catalogue, place->object)};
    if (place->field != NO_INDEX) {
        const struct flat_field *field =
            &use->types.items[place->object].flat.fields.items[place->field];
        side.field = string_table_intern(&catalogue->profile->strings, field->name);
        side.offset = field->offset;
    }
    return side;
}

static uint64_t hash_side(uint64_t hash, const struct sharing_side *side)
{
    hash = hash_mix(hash_mix(hash, key_pair(side->thread, side->instruction)), side->object);
    return hash_mix(hash, side->offset);
}

void export_sharing(struct thread_use *use, struct catalogue *catalogue)
{
    struct profile *profile = catalogue->profile;
    CLEANUP(index_map_deinit) struct index_map rows = {0};
    vector_for_each (count, &use->counts.sharings) {
        const struct sharing_key *key = &count->key;
        struct profile_sharing row = {export_side(use, catalogue, &key->victim),
                                      export_side(use, catalogue, &key->writer),
                                      key->kind,
                                      key->scope,
                                      0,
                                      count->address};
        uint64_t hash = hash_side(
            hash_side(hash_mix(0, key_pair(row.kind, row.scope)), &row.victim), &row.writer);
        uint32_t index = index_map_intern(&rows, hash, profile->sharings.count);
        struct costs costs = {0};
        if (index == profile->sharings.count) {
            row.counts = profile_store_counts(profile, &costs);
            vector_push(&profile->sharings, row);
        }
        costs_add_outcome(&costs, key->outcome, key->role, count->misses);
        struct profile_sharing *sum = &profile->sharings.items[index];
        sum->counts = profile_grow_counts(profile, sum->counts, &costs);
        sum->address = min(sum->address, count->address);
    }
    vector_for_each (transfer, &use->counts.transfers)
        vector_push(&profile->transfers,
                    {transfer->writer, transfer->reader,
                     catalogue_object(catalogue, transfer->object), transfer->lines});
}
