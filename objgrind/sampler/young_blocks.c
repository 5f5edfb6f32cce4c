#include "objgrind/sampler/young_blocks.h"

static struct young_block *slot_of(struct young_blocks *young, uint64_t address)
{
    if (unlikely(!young->slots))
        young->slots = xcalloc(YOUNG_BLOCKS, sizeof(*young->slots));
    return &young->slots[(address >> 4 ^ address >> 17) % YOUNG_BLOCKS];
}

/* The map counts the block as it takes it, so the first count is taken back. */
static void settle(struct young_block *block, struct address_space *space)
{
    if (!block->address)
        return;
    struct object *object = &space->objects.all.items[block->object];
    uint64_t born = object->born;
    object->blocks--;
    object->total_bytes -= block->bytes;
    object->live_bytes -= block->bytes;
    space->map.heap_bytes -= block->bytes;
    uint64_t padded = round_up(max(block->bytes, 1), 8);
    object_map_add(&space->map, LAYER_HEAP,
                   (struct range){block->address, block->address + padded, block->object,
                                  padded - block->bytes});
    object->born = born;
    block->address = 0;
}

void young_blocks_settle_one(struct young_blocks *young, struct address_space *space,
                             uint64_t address)
{
    settle(slot_of(young, address), space);
}

void young_blocks_add(struct young_blocks *young, struct address_space *space, uint64_t address,
                      uint64_t bytes, uint32_t object)
{
    struct young_block *block = slot_of(young, address);
    if (block->address)
        settle(block, space);
    if (!block->is_listed)
        vector_push(&young->used_slots, block - young->slots);
    objects_grow(&space->objects, object, bytes);
    space->map.heap_bytes += bytes;
    *block = (struct young_block){address, bytes, object, true};
}

void young_blocks_free(struct young_blocks *young, struct address_space *space, uint64_t address)
{
    struct young_block *block = slot_of(young, address);
    if (!address || block->address != address) {
        address_space_free(space, address);
        return;
    }
    objects_shrink(&space->objects, block->object, block->bytes);
    space->map.heap_bytes -= block->bytes;
    block->address = 0;
}

void young_blocks_settle(struct young_blocks *young, struct address_space *space)
{
    vector_for_each (slot, &young->used_slots) {
        settle(&young->slots[*slot], space);
        young->slots[*slot].is_listed = false;
    }
    young->used_slots.count = 0;
}

void young_blocks_deinit(struct young_blocks *young)
{
    free(young->slots);
    vector_free(&young->used_slots);
}
