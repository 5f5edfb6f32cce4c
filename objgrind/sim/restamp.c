#include "objgrind/sim/restamp.h"

#include "objgrind/base/vector.h"

typedef VECTOR(stamp_t *) stamp_list;

static void list_stamps(stamp_list *list, stamp_t *stamps, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (stamps[i] != NO_STAMP && stamps[i] != PADDING_STAMP)
            vector_push(list, &stamps[i]);
    }
}

static int by_stamp(const void *a, const void *b)
{
    return compare_values(**(stamp_t *const *)a, **(stamp_t *const *)b);
}

/* Only the `lines` newest stamps can be a ghost's and matter. Gives the last. */
static stamp_t renumber(struct first_level *level, const struct first_cache *cache,
                        size_t ghost_count)
{
    struct ghosts *ghosts = &level->ghosts;
    stamp_list list = {0};
    list_stamps(&list, level->stamps + cache->first_slot, cache->slot_count);
    list_stamps(&list, ghosts->stamps, ghost_count);
    vector_sort(&list, by_stamp);
    stamp_t last = NO_STAMP;
    for (size_t i = 0; i < list.count; i++) {
        bool is_ghost = list.items[i] >= ghosts->stamps;
        *list.items[i] = is_ghost && list.count - i > ghosts->lines ? NO_STAMP : ++last;
    }
    vector_free(&list);
    return last;
}

void first_level_restamp(struct first_level *level)
{
    ghosts_compact(&level->ghosts);
    if (level->now < level->last_stamp && level->ghosts.count < level->most_ghosts / 2)
        return;
    stamp_t instructions = renumber(level, &level->instructions, 0);
    stamp_t data = renumber(level, &level->data, level->ghosts.count);
    level->now = max(instructions, data) + 2;
    ghosts_start_afresh(&level->ghosts, level->now);
}
