#include "objgrind/replay/layout.h"

#include "objgrind/engine/ledger.h"
#include "objgrind/replay/block_table.h"

/* Flipping this takes an address to where Valgrind's own memory is, or from the heap to a void. */
#define UNUSED_PART (1ULL << 36)

/* A block that is alive, and has moved. The first stands for all that has not. */
struct moved_block {
    uint64_t address, distance;
    uint64_t row_reciprocal, pad_bytes;
    uint64_t bytes;
    const struct block_mover *mover; /* With one, `distance` is what it has placed */
};

struct layout_stage {
    struct stage stage;
    const struct survey *survey;
    struct block_plan *plans;
    VECTOR(const struct block_mover *) movers;
    struct index_map mover_of_object, plan_of_block;

    VECTOR(struct moved_block) moved;
    VECTOR(uint32_t) vacant; /* Items of `moved` */
    struct block_table table;
    uint64_t lowest, highest; /* The bounds of all blocks that have been in it */
    struct allocation_cursor allocation;
    size_t heap_records, arrivals;
};

static uint64_t block_key(const struct survey_block *block)
{
    return hash_mix(hash_mix(block->object, block->address), block->bytes);
}

/* Gives the address that the block had been given. */
static uint64_t remove_block(struct layout_stage *self, uint64_t address)
{
    struct range range;
    if (!block_table_take(&self->table, address, &range))
        return address;
    vector_push(&self->vacant, range.value);
    const struct moved_block *block = &self->moved.items[range.value];
    return block->mover ? address : address + block->distance;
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
    if (!block_table_add(&self->table, range))
        return NULL;
    self->vacant.count--;
    self->lowest = min(self->lowest, block->address);
    self->highest = max(self->highest, block->address + block->bytes);
    struct moved_block *moved = &self->moved.items[range.value];
    *moved = (struct moved_block){.address = block->address, .bytes = block->bytes};
    if (mover != NO_INDEX) {
        moved->mover = self->movers.items[mover];
        moved->distance = moved->mover->place(moved->mover, block);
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
    uint32_t object = survey_take_allocation(self->survey, &self->allocation);
    record->replaces = remove_block(self, record->replaces);
    remove_block(self, record->address);
    const struct block_plan *plan =
        add_block(self, &(struct survey_block){record->address, record->bytes, object});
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
    uint32_t object = survey_allocated_object(survey, &self->allocation);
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

static inline void move_word(struct layout_stage *self, const struct moved_block *blocks,
                             uint64_t *word)
{
    uint64_t address = data_address(*word);
    const struct moved_block *block = &blocks[block_table_guess(&self->table, address)];
    uint64_t offset = address - block->address;
    if (unlikely(offset >= block->bytes))
        return;
    if (unlikely(block->mover)) {
        *word += block->mover->move(block->mover, block->distance, offset) - address;
        return;
    }
    uint64_t row = (unsigned __int128)offset * block->row_reciprocal >> 64;
    *word += block->distance + row * block->pad_bytes;
}

/* Fetches and the stack are most of the words, so those near a moved block are picked out first. */
static void move_words(struct layout_stage *self, uint64_t *words, const uint64_t *end)
{
    enum {
        BATCH = 512
    };
    /* With its sign bit kept, a fetch is above every block. */
    const uint64_t mask = data_address(UINT64_MAX) | 1ULL << 63;
    uint64_t lowest = self->lowest, span = self->highest - min(lowest, self->highest);
    for (size_t size; (size = min(end - words, BATCH)); words += size) {
        uint32_t near[BATCH];
        size_t count = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < size; i++) {
            near[count] = i;
            count += (words[i] & mask) - lowest < span;
        }
        for (size_t i = 0; i < count; i++)
            move_word(self, self->moved.items, &words[near[i]]);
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
    vector_free(&self->movers);
    index_map_deinit(&self->mover_of_object);
    index_map_deinit(&self->plan_of_block);
    vector_free(&self->moved);
    vector_free(&self->vacant);
    block_table_deinit(&self->table);
    free(self->plans);
    free(self);
}

struct stage *layout_stage_new(const struct survey *survey, const layout_changes *changes,
                               struct stage *next)
{
    struct layout_stage *self = xcalloc(1, sizeof(*self));
    self->stage = (struct stage){stage_next_room, layout_feed, NULL, layout_free, next};
    self->survey = survey;
    self->plans = layout_plan(survey, changes);
    block_table_init(&self->table);
    self->lowest = UINT64_MAX;
    vector_push(&self->moved, {.bytes = UINT64_MAX});
    vector_for_each (change, changes) {
        if (change->mover)
            index_map_put(&self->mover_of_object, change->object,
                          vector_push(&self->movers, change->mover));
    }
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
