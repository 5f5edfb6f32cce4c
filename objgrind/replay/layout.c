#include "objgrind/replay/layout.h"

#include "objgrind/engine/ledger.h"

/* Flipping this takes an address to where Valgrind's own memory is, or from the heap to a void. */
#define UNUSED_PART (1ULL << 36)
#define PAGE_COUNT (NEAR_ADDRESS_LIMIT >> PAGE_SHIFT)
#define MIXED_PAGE UINT32_MAX

/* A block that is alive, and has moved. The first stands for all that has not. */
struct moved_block {
    uint64_t address, distance;
    uint64_t row_reciprocal, pad_bytes;
    uint64_t bytes;
    const struct started_mover *mover; /* With one, `distance` is what it has placed */
};

struct started_mover {
    const struct block_mover *mover;
    void *state;
};

struct layout_stage {
    struct stage stage;
    const struct survey *survey;
    struct block_plan *plans;
    VECTOR(struct started_mover) movers;
    struct index_map mover_of_object, plan_of_block;

    VECTOR(struct moved_block) moved;
    VECTOR(uint32_t) vacant; /* Items of `moved` */
    struct range_set ranges;
    uint32_t *pages;     /* The block that fills each, or MIXED_PAGE if the ranges must be asked */
    struct range recent; /* Their last answer */
    size_t allocation_run, allocations_in_run, heap_records, arrivals;
};

static uint64_t block_key(const struct survey_block *block)
{
    return hash_mix(hash_mix(block->object, block->address), block->bytes);
}

static void mark_pages(struct layout_stage *self, struct range range, uint32_t value)
{
    for (uint64_t page = range.start >> PAGE_SHIFT;
         page < PAGE_COUNT && page << PAGE_SHIFT < range.end; page++) {
        bool is_filled = page << PAGE_SHIFT >= range.start && (page + 1) << PAGE_SHIFT <= range.end;
        self->pages[page] = is_filled ? value : MIXED_PAGE;
    }
    self->recent = (struct range){0};
}

/* Gives the address that the block had been given. */
static uint64_t remove_block(struct layout_stage *self, uint64_t address)
{
    struct range range;
    if (!range_set_take(&self->ranges, address, &range))
        return address;
    mark_pages(self, range, 0);
    vector_push(&self->vacant, range.value);
    const struct moved_block *block = &self->moved.items[range.value];
    if (!block->mover)
        return address + block->distance;
    if (block->mover->mover->release)
        block->mover->mover->release(block->mover->state, block->distance, block->bytes);
    return address;
}

/* Gives the block's plan if that has moved it, or else NULL. */
static const struct block_plan *add_block(struct layout_stage *self,
                                          const struct survey_block *block)
{
    uint32_t mover = index_map_get(&self->mover_of_object, block->object);
    uint32_t planned = index_map_get(&self->plan_of_block, block_key(block));
    if ((mover == NO_INDEX && planned == NO_INDEX) || !block->bytes)
        return NULL;
    if (!self->vacant.count) {
        vector_push(&self->vacant, self->moved.count);
        vector_resize(&self->moved, self->moved.count + 1);
    }
    struct range range = {block->address, block->address + block->bytes,
                          *vector_last(&self->vacant), 0};
    if (!range_set_add(&self->ranges, range))
        return NULL;
    self->vacant.count--;
    mark_pages(self, range, range.value);
    struct moved_block *moved = &self->moved.items[range.value];
    *moved = (struct moved_block){.address = block->address, .bytes = block->bytes};
    if (mover != NO_INDEX) {
        moved->mover = &self->movers.items[mover];
        moved->distance = moved->mover->mover->place(moved->mover->state, block);
        return NULL;
    }
    const struct block_plan *plan = &self->plans[planned];
    moved->distance = (plan->address ^ UNUSED_PART) - block->address;
    moved->row_reciprocal = plan->pad_bytes ? UINT64_MAX / plan->row_bytes + 1 : 0;
    moved->pad_bytes = plan->pad_bytes;
    return plan;
}

static void follow_allocation(struct layout_stage *self, struct allocate_record *record)
{
    const struct allocation_run *run = &self->survey->allocations.items[self->allocation_run];
    if (++self->allocations_in_run == run->count) {
        self->allocation_run++;
        self->allocations_in_run = 0;
    }
    record->replaces = remove_block(self, record->replaces);
    remove_block(self, record->address);
    const struct block_plan *plan =
        add_block(self, &(struct survey_block){record->address, record->bytes, run->object});
    if (plan) {
        record->address = plan->address ^ UNUSED_PART;
        record->bytes = plan->bytes;
    }
}

/* Moves the next block already, so that what the allocator writes to it goes along. */
static void expect_arrival(struct layout_stage *self)
{
    const struct survey *survey = self->survey;
    if (self->arrivals == survey->arrivals.count ||
        survey->arrivals.items[self->arrivals].heap_records != self->heap_records)
        return;
    const struct survey_arrival *arrival = &survey->arrivals.items[self->arrivals++];
    uint32_t object = survey->allocations.items[self->allocation_run].object;
    if (index_map_get(&self->mover_of_object, object) == NO_INDEX)
        add_block(self, &(struct survey_block){arrival->address, arrival->bytes, object});
}

static void follow_heap(struct layout_stage *self, enum record_kind kind, uint64_t *payload)
{
    if (kind == RECORD_ALLOCATE)
        follow_allocation(self, (struct allocate_record *)payload);
    else
        *payload = remove_block(self, *payload);
    self->heap_records++;
    expect_arrival(self);
}

static NEVER_INLINE uint32_t search_block(struct layout_stage *self, uint64_t address)
{
    struct range *recent = &self->recent;
    if (address - recent->start >= recent->end - recent->start) {
        *recent = (struct range){.end = UINT64_MAX};
        const struct range *found =
            range_set_find(&self->ranges, address, &recent->start, &recent->end);
        recent->value = found ? found->value : 0;
    }
    return recent->value;
}

static void move_words(struct layout_stage *self, uint64_t *word, const uint64_t *end)
{
    const uint32_t *pages = self->pages;
    const struct moved_block *blocks = self->moved.items;
    for (; word < end; word++) {
        uint64_t address = data_address(*word) & ~(uint64_t)((int64_t)*word >> 63);
        uint32_t index =
            likely(address < NEAR_ADDRESS_LIMIT) ? pages[address >> PAGE_SHIFT] : MIXED_PAGE;
        if (unlikely(index == MIXED_PAGE))
            index = search_block(self, address);
        const struct moved_block *block = &blocks[index];
        uint64_t offset = address - block->address;
        if (unlikely(block->mover)) {
            *word +=
                block->mover->mover->move(block->mover->state, block->distance, offset) - address;
            continue;
        }
        uint64_t row = (unsigned __int128)offset * block->row_reciprocal >> 64;
        *word += block->distance + row * block->pad_bytes;
    }
}

static void layout_feed(struct stage *stage, struct chunk chunk)
{
    struct layout_stage *self = (struct layout_stage *)stage;
    uint64_t *words = stage->room(stage)->words;
    size_t done = 0;
    for (const struct record *record = NULL; (record = chunk_next_record(&chunk, record));) {
        if (record->kind != RECORD_ALLOCATE && record->kind != RECORD_FREE)
            continue;
        move_words(self, words + done, words + record->position);
        done = record->position;
        follow_heap(self, record->kind, (uint64_t *)record->payload);
    }
    move_words(self, words + done, words + chunk.word_count);
    stage_pass(stage, chunk);
}

static void layout_free(struct stage *stage)
{
    struct layout_stage *self = (struct layout_stage *)stage;
    vector_for_each (started, &self->movers)
        started->mover->free(started->state);
    vector_free(&self->movers);
    index_map_deinit(&self->mover_of_object);
    index_map_deinit(&self->plan_of_block);
    vector_free(&self->moved);
    vector_free(&self->vacant);
    range_set_deinit(&self->ranges);
    sparse_free(self->pages, PAGE_COUNT * sizeof(*self->pages));
    free(self->plans);
    free(self);
}

static void start_movers(struct layout_stage *self, const layout_changes *changes)
{
    vector_for_each (change, changes) {
        if (!change->mover)
            continue;
        size_t index = 0;
        while (index < self->movers.count && self->movers.items[index].mover != change->mover)
            index++;
        if (index == self->movers.count)
            vector_push(&self->movers, {change->mover, change->mover->start(change->mover)});
        index_map_put(&self->mover_of_object, change->object, index);
    }
}

struct stage *layout_stage_new(const struct survey *survey, const layout_changes *changes,
                               struct stage *next)
{
    struct layout_stage *self = xcalloc(1, sizeof(*self));
    self->stage = (struct stage){stage_next_room, layout_feed, NULL, layout_free, next};
    self->survey = survey;
    self->plans = layout_plan(survey, changes);
    self->pages = sparse_alloc(PAGE_COUNT * sizeof(*self->pages));
    vector_resize(&self->moved, 1);
    start_movers(self, changes);
    for (size_t i = 0; i < survey->blocks.count; i++) {
        const struct survey_block *block = &survey->blocks.items[i];
        if (self->plans[i].address != block->address || self->plans[i].pad_bytes)
            index_map_put(&self->plan_of_block, block_key(block), i);
        if (!survey->objects[block->object].is_allocated)
            add_block(self, block);
    }
    expect_arrival(self);
    return &self->stage;
}

/* The plan of a block that has moved, and that no record tells of; or NULL. */
static const struct block_plan *silent_move(const struct layout_stage *self,
                                            const struct survey_block *block)
{
    uint32_t planned = index_map_get(&self->plan_of_block, block_key(block));
    return planned == NO_INDEX || self->survey->objects[block->object].is_allocated
               ? NULL
               : &self->plans[planned];
}

void layout_announce(struct stage *layout, struct engine *engine)
{
    const struct layout_stage *self = (struct layout_stage *)layout;
    struct address_space *space = &engine_ledger(engine)->space;
    vector_for_each (block, &self->survey->blocks) {
        const struct block_plan *plan = silent_move(self, block);
        if (!plan)
            continue;
        const struct profile_object *object = &self->survey->profile.objects.items[block->object];
        uint64_t start = plan->address ^ UNUSED_PART;
        object_map_add(&space->map, LAYER_NAMED,
                       (struct range){start, start + plan->bytes,
                                      objects_named(&space->objects, object->kind, object->name),
                                      0});
    }
}

void layout_describe(struct stage *layout, struct profile *profile)
{
    const struct layout_stage *self = (struct layout_stage *)layout;
    struct string_table *strings = &profile->strings;
    vector_for_each (block, &self->survey->blocks) {
        if (!silent_move(self, block))
            continue;
        const struct profile_object *old = &self->survey->profile.objects.items[block->object];
        const char *name = string_table_intern(strings, old->name);
        vector_for_each (object, &profile->objects) {
            if (object->name != name)
                continue;
            object->type = string_table_intern(strings, old->type);
            object->site.file = string_table_intern(strings, old->site.file);
            object->site.line = old->site.line;
            object->function = string_table_intern(strings, old->function);
            object->identity = string_table_intern(strings, old->identity);
        }
    }
}
