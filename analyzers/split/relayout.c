#include "analyzers/split/relayout.h"

#include "analyzers/split/node_heap.h"
#include "objgrind/replay/block_table.h"

enum {
    BATCH_WORDS = 512,
    CACHED_BLOCKS = 1 << 14, /* So many need no prefetch */
    MOST_SHORTCUTS = 1 << 14,
    POINTER_BYTES = sizeof(void *),
};

/* Half a line, since there may be millions. The first is no block, and has no bytes. */
struct placed_block {
    uint64_t start, bytes; /* As they were, less any cookie */
    uint64_t origin;       /* Its first index in the new arrays, or its new address */
    uint32_t source;
    union {
        uint32_t with_cold_parts; /* Elements; UINT32_MAX if none is still to come */
        uint32_t next_vacant;     /* Of as many elements */
    };
};

/* Where a byte of an element goes: part_address, worked out as far as it can be. */
struct shortcut {
    uint64_t base, origin_step, element_step;
    uint64_t room; /* A longer access becomes several */
};

struct source_shortcuts {
    uint64_t element_bytes, reciprocal;
    struct shortcut *by_offset; /* Beyond MOST_SHORTCUTS there is no room */
};

struct relayout_stage {
    struct relay relay;
    const struct relayout *plan;
    const struct survey *survey;
    struct index_map source_of_object;
    VECTOR(struct source_shortcuts) shortcuts;
    struct allocation_cursor allocation;

    struct placed_block *blocks;
    size_t block_count, most_blocks;
    struct index_map vacant_by_elements; /* The block that was freed last */
    uint64_t next_index;
    struct block_table table; /* Its ranges include the cookies */
    uint64_t lowest, highest; /* Nothing outside these moves */
    struct node_heap heap;
};

static void emit(struct relayout_stage *self, uint64_t word)
{
    *builder_add_words(&self->relay.output, 1) = word;
}

static uint64_t element_count(const struct relayout_source *source, uint64_t bytes)
{
    return (bytes + source->element_bytes - 1) / source->element_bytes;
}

static inline uint64_t part_address(const struct relayout *plan, uint64_t origin, uint32_t part,
                                    uint64_t element)
{
    const struct relayout_part *where = &plan->parts[part];
    return plan->placement == IN_OWN_BLOCK ? origin + where->base + element * where->stride
                                           : where->base + (origin + element) * where->stride;
}

/*
 * Each cold part is one more block: malloc writes its header, and the program stores its address.
 * That is taken to happen where the program first comes to the element. A sample of the run is
 * spared it, since it would bear the whole of it.
 */
static void allocate_cold_parts(struct relayout_stage *self, struct placed_block *block,
                                uint64_t last)
{
    for (; block->with_cold_parts <= min(last, UINT32_MAX - 1); block->with_cold_parts++) {
        uint64_t cold = part_address(self->plan, block->origin, 1, block->with_cold_parts);
        uint64_t hot = part_address(self->plan, block->origin, 0, block->with_cold_parts);
        emit(self, data_word(cold - POINTER_BYTES, POINTER_BYTES, DATA_TAG_WRITE));
        emit(self, data_word(hot, POINTER_BYTES, DATA_TAG_WRITE));
    }
}

/* Like malloc, a pool hands out first what it got back last. */
static uint32_t take_block(struct relayout_stage *self, uint64_t elements)
{
    uint32_t index = index_map_get(&self->vacant_by_elements, elements);
    if (index != NO_INDEX) {
        uint32_t next = self->blocks[index].next_vacant;
        if (next == NO_INDEX)
            index_map_remove(&self->vacant_by_elements, elements);
        else
            index_map_put(&self->vacant_by_elements, elements, next);
        return index;
    }
    if (self->next_index + elements > self->plan->capacity ||
        self->plan->placement != IN_NEW_ARRAYS)
        self->next_index = 0;
    self->next_index += elements;
    self->blocks[self->block_count].origin = self->next_index - elements;
    return self->block_count++;
}

static void add_block(struct relayout_stage *self, struct survey_block old)
{
    uint32_t number = index_map_get(&self->source_of_object, old.object);
    if (number == NO_INDEX || !old.bytes)
        return;
    const struct relayout_source *source = &self->plan->sources[number];
    uint64_t cookie =
        array_cookie_bytes(old.address, old.bytes, source->element_bytes, source->alignment);
    uint64_t start = old.address + cookie, elements = element_count(source, old.bytes - cookie);
    uint32_t index = take_block(self, elements);
    struct placed_block *block = &self->blocks[index];
    *block = (struct placed_block){
        start,
        old.bytes - cookie,
        block->origin,
        number,
        {self->plan->has_cold_pointer && !self->survey->is_sample ? 0 : UINT32_MAX}};
    if (elements == 1 && self->survey->objects[old.object].is_allocated)
        node_heap_add(&self->heap, start);
    if (self->plan->placement == IN_OWN_BLOCK)
        block->origin = node_heap_move(&self->heap, start);
    block_table_add(&self->table, (struct range){old.address, old.address + old.bytes, index, 0});
    self->lowest = min(self->lowest, self->heap.bytes ? min(start, self->heap.start) : start);
    self->highest =
        max(self->highest, max(start + block->bytes, self->heap.start + self->heap.bytes));
}

static void remove_block(struct relayout_stage *self, uint64_t address)
{
    struct range range;
    if (!block_table_guess(&self->table, address) ||
        !block_table_take(&self->table, address, &range))
        return;
    struct placed_block *block = &self->blocks[range.value];
    uint64_t elements = element_count(&self->plan->sources[block->source], block->bytes);
    block->next_vacant = index_map_get(&self->vacant_by_elements, elements);
    index_map_put(&self->vacant_by_elements, elements, range.value);
}

/* The first piece that ends after `offset`, or the end of the list. */
static inline const struct relayout_piece *piece_from(const struct relayout_source *source,
                                                      uint64_t offset)
{
    const struct relayout_piece *piece = source->pieces;
    for (size_t count = source->piece_count; count > 1; count -= count / 2)
        piece += piece[count / 2].start <= offset ? count / 2 : 0;
    return piece + (piece->end <= offset);
}

/* Emits the bytes [start, end) of one old element, which may reach past it. */
static void move_bytes(struct relayout_stage *self, const struct placed_block *block,
                       uint64_t element, struct range bytes)
{
    const struct relayout_source *source = &self->plan->sources[block->source];
    for (const struct relayout_piece *piece = piece_from(source, bytes.start);
         piece < source->pieces + source->piece_count && piece->start < bytes.end; piece++) {
        if (self->plan->has_cold_pointer && piece->part)
            emit(self,
                 data_word(part_address(self->plan, block->origin, 0, element), POINTER_BYTES, 0));
        uint64_t start = max(bytes.start, piece->start);
        emit(self, data_word(part_address(self->plan, block->origin, piece->part, element) +
                                 piece->offset + start - piece->start,
                             min(bytes.end, piece->end) - start, bytes.tag));
    }
}

static NEVER_INLINE void emit_access(struct relayout_stage *self, struct placed_block *block,
                                     uint64_t word)
{
    uint64_t size = self->plan->sources[block->source].element_bytes,
             offset = data_address(word) - block->start;
    uint64_t element = offset / size;
    allocate_cold_parts(self, block, element);
    struct range bytes = {.start = offset % size,
                          .tag = word >> DATA_TAG_SHIFT & (DATA_TAG_WRITE | DATA_TAG_MODIFIES)};
    bytes.end = bytes.start + data_last_address(word) - data_address(word) + 1;
    for (move_bytes(self, block, element, bytes); bytes.end > size;
         move_bytes(self, block, ++element, bytes)) {
        bytes.start = 0;
        bytes.end -= size;
    }
}

static struct source_shortcuts find_shortcuts(const struct relayout *plan,
                                              const struct relayout_source *source)
{
    size_t count = min(source->element_bytes, MOST_SHORTCUTS);
    struct shortcut *by_offset = xcalloc(count + 1, sizeof(*by_offset));
    for (size_t offset = 0; offset < count; offset++) {
        const struct relayout_piece *piece = piece_from(source, offset);
        if (piece == source->pieces + source->piece_count || offset < piece->start ||
            (plan->has_cold_pointer && piece->part))
            continue;
        uint64_t base = part_address(plan, 0, piece->part, 0);
        by_offset[offset] =
            (struct shortcut){base + piece->offset + offset - piece->start,
                              part_address(plan, 1, piece->part, 0) - base,
                              part_address(plan, 0, piece->part, 1) - base, piece->end - offset};
    }
    return (struct source_shortcuts){source->element_bytes,
                                     UINT64_MAX / max(source->element_bytes, 2) + 1, by_offset};
}

/* Most accesses stay one access, and are changed in place. False if this one does not. */
static inline bool move_in_place(const struct relayout_stage *self,
                                 const struct placed_block *block, uint64_t *word)
{
    uint64_t address = data_address(*word), offset = address - block->start;
    if (unlikely(offset >= block->bytes)) {
        *word += node_heap_move(&self->heap, address) - address;
        return true;
    }
    const struct source_shortcuts *source = &self->shortcuts.items[block->source];
    uint64_t element = (unsigned __int128)offset * source->reciprocal >> 64;
    offset -= element * source->element_bytes;
    const struct shortcut *shortcut = &source->by_offset[min(offset, MOST_SHORTCUTS)];
    if (unlikely(offset >= source->element_bytes ||
                 data_last_address(*word) - address >= shortcut->room ||
                 element >= block->with_cold_parts))
        return false;
    *word += shortcut->base + block->origin * shortcut->origin_step +
             element * shortcut->element_step - address;
    return true;
}

/* In several loops, so that the look-ups of many words wait for memory together. */
static void take_batch(struct relayout_stage *self, uint64_t *words, size_t count)
{
    const uint64_t place_bits = data_address(~0ULL) | 1ULL << 63; /* A fetch is beyond all data */
    uint64_t lowest = self->lowest, span = self->highest - min(lowest, self->highest);
    uint32_t places[BATCH_WORDS];
    struct placed_block *blocks[BATCH_WORDS];
    size_t found = 0, passed = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        places[found] = i;
        found += (words[i] & place_bits) - lowest < span;
    }
    for (size_t i = 0; self->block_count > CACHED_BLOCKS && i < found; i++)
        __builtin_prefetch(block_table_entry(&self->table, data_address(words[places[i]])));
    for (size_t i = 0; i < found; i++) {
        blocks[i] = &self->blocks[block_table_guess(&self->table, data_address(words[places[i]]))];
        __builtin_prefetch(blocks[i]);
    }
    for (size_t i = 0; i < found; i++) {
        if (likely(move_in_place(self, blocks[i], &words[places[i]])))
            continue;
        builder_copy_words(&self->relay.output, words + passed, places[i] - passed);
        emit_access(self, blocks[i], words[places[i]]);
        passed = places[i] + 1;
    }
    builder_copy_words(&self->relay.output, words + passed, count - passed);
}

static void take_words(struct relay *relay, uint64_t *words, size_t count)
{
    for (size_t done = 0; done < count; done += BATCH_WORDS)
        take_batch((struct relayout_stage *)relay, words + done, min(count - done, BATCH_WORDS));
}

/* Later stages know blocks by their records, so those move with the heap. */
static void follow_allocation(struct relayout_stage *self, struct allocate_record *block)
{
    uint32_t object = survey_take_allocation(self->survey, &self->allocation);
    remove_block(self, block->replaces);
    remove_block(self, block->address);
    add_block(self, (struct survey_block){block->address, block->bytes, object});
    block->replaces = node_heap_move(&self->heap, block->replaces);
    block->address = node_heap_move(&self->heap, block->address);
}

static void take_record(struct relay *relay, const struct record *record)
{
    struct relayout_stage *self = (struct relayout_stage *)relay;
    uint64_t *payload = (uint64_t *)record->payload;
    if (record->kind == RECORD_ALLOCATE)
        follow_allocation(self, (struct allocate_record *)payload);
    if (record->kind == RECORD_FREE) {
        remove_block(self, *payload);
        *payload = node_heap_move(&self->heap, *payload);
    }
}

static void free_stage(struct stage *stage)
{
    struct relayout_stage *self = (struct relayout_stage *)stage;
    index_map_deinit(&self->source_of_object);
    index_map_deinit(&self->vacant_by_elements);
    vector_for_each (source, &self->shortcuts)
        free(source->by_offset);
    vector_free(&self->shortcuts);
    sparse_free(self->blocks, self->most_blocks * sizeof(*self->blocks));
    node_heap_deinit(&self->heap);
    block_table_deinit(&self->table);
    free(self);
}

/* They are used at random, and so would miss the TLB. */
static void reserve_blocks(struct relayout_stage *self)
{
    self->block_count = 1;
    self->most_blocks = self->block_count + self->survey->blocks.count;
    vector_for_each (run, &self->survey->allocations)
        self->most_blocks +=
            index_map_get(&self->source_of_object, run->object) == NO_INDEX ? 0 : run->count;
    self->blocks = sparse_alloc(self->most_blocks * sizeof(*self->blocks));
    sparse_use_huge_pages(self->blocks, self->most_blocks * sizeof(*self->blocks));
}

struct stage *relayout_stage_new(const struct relayout *plan, const struct survey *survey,
                                 struct stage *next)
{
    struct relayout_stage *self = relay_new(sizeof(*self), take_words, take_record, next);
    self->relay.stage.free = free_stage;
    self->plan = self->heap.plan = plan;
    self->survey = survey;
    self->lowest = UINT64_MAX;
    block_table_init(&self->table);
    for (size_t i = 0; i < plan->source_count; i++) {
        index_map_put(&self->source_of_object, plan->sources[i].object, i);
        vector_push(&self->shortcuts, find_shortcuts(plan, &plan->sources[i]));
    }
    reserve_blocks(self);
    vector_for_each (block, &survey->blocks) {
        if (!survey->objects[block->object].is_allocated)
            add_block(self, *block);
    }
    return &self->relay.stage;
}
