#include "analyzers/split/relayout.h"

#include "analyzers/split/node_heap.h"
#include "objgrind/base/range_set.h"

enum {
    PENDING_WORDS = 1024,
    POINTER_BYTES = sizeof(void *),
    HINT_COUNT = 1 << 20,
};

struct placed_block {
    const struct relayout_source *source;
    uint64_t origin; /* Its first index in the new arrays, or its new address */
    uint64_t elements, with_cold_parts;
    uint32_t next_vacant; /* Of as many elements */
    struct range old;     /* Its entry in `ranges`; empty while it is vacant */
};

struct relayout_stage {
    struct relay relay;
    const struct relayout *plan;
    const struct survey *survey;
    struct index_map source_of_object;
    size_t allocation_run, allocations_in_run;

    VECTOR(struct placed_block) blocks;
    struct index_map vacant_by_elements; /* The block that was freed last */
    uint64_t next_index;
    struct range_set ranges; /* Values are blocks, and tags their cookies' bytes */
    uint64_t lowest, highest;
    struct range recent[2];     /* Answers of `ranges`, the latest first; NO_INDEX between blocks */
    uint32_t hints[HINT_COUNT]; /* By 16 bytes of address: the block last found there */
    struct node_heap heap;

    size_t pending_count;
    uint64_t pending[PENDING_WORDS];
};

static void flush(struct relayout_stage *self)
{
    if (self->pending_count)
        memcpy(builder_add_words(&self->relay.output, self->pending_count), self->pending,
               self->pending_count * sizeof(uint64_t));
    self->pending_count = 0;
}

static inline void emit(struct relayout_stage *self, uint64_t word)
{
    self->pending[self->pending_count++] = word;
    if (unlikely(self->pending_count == PENDING_WORDS))
        flush(self);
}

static uint64_t part_address(const struct relayout *plan, const struct placed_block *block,
                             uint32_t part, uint64_t element)
{
    const struct relayout_part *where = &plan->parts[part];
    return plan->placement == IN_OWN_BLOCK
               ? block->origin + where->base + element * where->stride
               : where->base + (block->origin + element) * where->stride;
}

/*
 * Each cold part is one more block: malloc writes its header, and the program stores its address.
 * That is taken to happen where the program first comes to the element.
 */
static void allocate_cold_parts(struct relayout_stage *self, struct placed_block *block,
                                uint64_t last)
{
    for (; block->with_cold_parts <= last; block->with_cold_parts++) {
        uint64_t cold = part_address(self->plan, block, 1, block->with_cold_parts);
        uint64_t hot = part_address(self->plan, block, 0, block->with_cold_parts);
        emit(self, data_word(cold - POINTER_BYTES, POINTER_BYTES, DATA_TAG_WRITE));
        emit(self, data_word(hot, POINTER_BYTES, DATA_TAG_WRITE));
    }
}

/* Like malloc, a pool hands out first what it got back last. */
static uint32_t take_block(struct relayout_stage *self, uint64_t elements)
{
    uint32_t index = index_map_get(&self->vacant_by_elements, elements);
    if (index != NO_INDEX) {
        uint32_t next = self->blocks.items[index].next_vacant;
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
    return vector_push(&self->blocks,
                       {.origin = self->next_index - elements, .elements = elements});
}

static void add_block(struct relayout_stage *self, struct survey_block old)
{
    uint32_t number = index_map_get(&self->source_of_object, old.object);
    if (number == NO_INDEX || !old.bytes)
        return;
    const struct relayout_source *source = &self->plan->sources[number];
    uint64_t cookie =
        array_cookie_bytes(old.address, old.bytes, source->element_bytes, source->alignment);
    old.address += cookie;
    old.bytes -= cookie;
    uint32_t index =
        take_block(self, (old.bytes + source->element_bytes - 1) / source->element_bytes);
    struct placed_block *block = &self->blocks.items[index];
    block->source = source;
    block->with_cold_parts = 0;
    if (block->elements == 1 && self->survey->objects[old.object].is_allocated)
        node_heap_add(&self->heap, old.address);
    if (self->plan->placement == IN_OWN_BLOCK)
        block->origin = node_heap_holds(&self->heap, old.address)
                            ? node_heap_move(&self->heap, old.address)
                            : old.address;
    struct range range = {old.address, old.address + old.bytes, index, cookie};
    if (range_set_add(&self->ranges, range))
        block->old = range;
    self->lowest = min(self->lowest, old.address);
    self->highest = max(self->highest, old.address + old.bytes);
    memset(self->recent, 0, sizeof(self->recent));
}

static void remove_block(struct relayout_stage *self, uint64_t address)
{
    struct range range;
    const struct range *next = range_set_next(&self->ranges, address);
    if (!next || next->start - next->tag != address ||
        !range_set_take(&self->ranges, next->start, &range))
        return;
    struct placed_block *block = &self->blocks.items[range.value];
    block->old = (struct range){0};
    block->next_vacant = index_map_get(&self->vacant_by_elements, block->elements);
    index_map_put(&self->vacant_by_elements, block->elements, range.value);
    memset(self->recent, 0, sizeof(self->recent));
}

static const struct range *find_block(struct relayout_stage *self, uint64_t address)
{
    struct range *recent = self->recent;
    for (size_t i = 0; i < ARRAY_SIZE(self->recent); i++) {
        if (address - recent[i].start < recent[i].end - recent[i].start)
            return recent[i].value == NO_INDEX ? NULL : &recent[i];
    }
    /* A search for each of many small nodes would be most of a trial. */
    uint32_t *hint = &self->hints[address / 16 % HINT_COUNT];
    const struct range *guess = *hint ? &self->blocks.items[*hint - 1].old : NULL;
    if (guess && address - guess->start < guess->end - guess->start)
        return guess;
    recent[1] = recent[0];
    *recent = (struct range){.end = UINT64_MAX};
    const struct range *found =
        range_set_find(&self->ranges, address, &recent->start, &recent->end);
    recent->value = found ? found->value : NO_INDEX;
    if (found && found->end - found->start < 4096)
        *hint = found->value + 1;
    return found;
}

/* The first piece that ends after `offset`, or the end of the list. */
static const struct relayout_piece *piece_from(const struct relayout_source *source,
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
    const struct relayout_source *source = block->source;
    for (const struct relayout_piece *piece = piece_from(source, bytes.start);
         piece < source->pieces + source->piece_count && piece->start < bytes.end; piece++) {
        if (self->plan->has_cold_pointer && piece->part)
            emit(self, data_word(part_address(self->plan, block, 0, element), POINTER_BYTES, 0));
        uint64_t start = max(bytes.start, piece->start);
        emit(self, data_word(part_address(self->plan, block, piece->part, element) + piece->offset +
                                 start - piece->start,
                             min(bytes.end, piece->end) - start, bytes.tag));
    }
}

static void move_access(struct relayout_stage *self, const struct range *range, uint64_t word)
{
    struct placed_block *block = &self->blocks.items[range->value];
    uint64_t size = block->source->element_bytes, offset = data_address(word) - range->start;
    uint64_t element = offset / size;
    if (self->plan->has_cold_pointer)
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

static void take_words(struct relay *relay, const uint64_t *words, size_t count)
{
    struct relayout_stage *self = (struct relayout_stage *)relay;
    for (const uint64_t *word = words; word < words + count; word++) {
        uint64_t address = word_is_fetch(*word) ? 0 : data_address(*word);
        const struct range *range =
            address >= self->lowest && address < self->highest ? find_block(self, address) : NULL;
        if (range)
            move_access(self, range, *word);
        else if (node_heap_holds(&self->heap, address))
            emit(self, *word - address + node_heap_move(&self->heap, address));
        else
            emit(self, *word);
    }
    flush(self);
}

/* Later stages know blocks by their records, so those move with the heap. */
static void move_address(const struct relayout_stage *self, uint64_t *address)
{
    if (node_heap_holds(&self->heap, *address))
        *address = node_heap_move(&self->heap, *address);
}

static void follow_allocation(struct relayout_stage *self, struct allocate_record *block)
{
    const struct allocation_run *run = &self->survey->allocations.items[self->allocation_run];
    if (++self->allocations_in_run == run->count) {
        self->allocation_run++;
        self->allocations_in_run = 0;
    }
    remove_block(self, block->replaces);
    remove_block(self, block->address);
    add_block(self, (struct survey_block){block->address, block->bytes, run->object});
    move_address(self, &block->replaces);
    move_address(self, &block->address);
}

static void take_record(struct relay *relay, const struct record *record)
{
    struct relayout_stage *self = (struct relayout_stage *)relay;
    uint64_t *payload = (uint64_t *)record->payload;
    if (record->kind == RECORD_ALLOCATE)
        follow_allocation(self, (struct allocate_record *)payload);
    if (record->kind == RECORD_FREE) {
        remove_block(self, *payload);
        move_address(self, payload);
    }
}

static void free_stage(struct stage *stage)
{
    struct relayout_stage *self = (struct relayout_stage *)stage;
    index_map_deinit(&self->source_of_object);
    index_map_deinit(&self->vacant_by_elements);
    vector_free(&self->blocks);
    vector_free(&self->heap.nodes);
    range_set_deinit(&self->ranges);
    free(self);
}

struct stage *relayout_stage_new(const struct relayout *plan, const struct survey *survey,
                                 struct stage *next)
{
    struct relayout_stage *self = relay_new(sizeof(*self), take_words, take_record, next);
    self->relay.stage.free = free_stage;
    self->plan = self->heap.plan = plan;
    self->survey = survey;
    self->lowest = UINT64_MAX;
    for (size_t i = 0; i < plan->source_count; i++)
        index_map_put(&self->source_of_object, plan->sources[i].object, i);
    vector_for_each (block, &survey->blocks) {
        if (!survey->objects[block->object].is_allocated)
            add_block(self, *block);
    }
    return &self->relay.stage;
}
