#include "objgrind/sim/restamp.h"

#include <string.h>

#include "objgrind/base/cpu.h"

enum {
    STAMP_WORDS = (1 << 16) / 64
};

/* The stamps in use, and how many come before each word of them. */
struct ranking {
    uint64_t used[STAMP_WORDS];
    uint32_t before[STAMP_WORDS + 1];
};

static inline bool is_real(stamp_t stamp)
{
    return stamp != NO_STAMP && stamp != PADDING_STAMP;
}

static inline void mark(struct ranking *ranking, stamp_t stamp)
{
    uint16_t offset = stamp - NO_STAMP;
    ranking->used[offset / 64] |= (uint64_t)is_real(stamp) << offset % 64;
}

static inline uint32_t rank_of(const struct ranking *ranking, stamp_t stamp)
{
    uint16_t offset = stamp - NO_STAMP;
    return ranking->before[offset / 64] +
           __builtin_popcountll(ranking->used[offset / 64] & ((1ULL << offset % 64) - 1));
}

/* Gives the number of stamps, which include the ghosts' from `first_ghost` on. */
static inline uint32_t rank_stamps(struct ranking *ranking, const struct first_level *level,
                                   const struct first_cache *cache, uint32_t first_ghost)
{
    memset(ranking->used, 0, sizeof(ranking->used));
    for (uint32_t slot = 0; slot < cache->slot_count; slot++)
        mark(ranking, level->stamps[cache->first_slot + slot]);
    for (uint32_t ghost = first_ghost; ghost < level->ghosts.count; ghost++)
        mark(ranking, level->ghosts.stamps[ghost]);
    uint32_t count = 0;
    for (uint32_t word = 0; word < STAMP_WORDS; word++) {
        ranking->before[word] = count;
        count += __builtin_popcountll(ranking->used[word]);
    }
    return count;
}

static inline void restamp_ways(struct first_level *level, const struct first_cache *cache,
                                const struct ranking *ranking)
{
    stamp_t *stamps = level->stamps + cache->first_slot;
    for (uint32_t slot = 0; slot < cache->slot_count; slot++) {
        if (is_real(stamps[slot]))
            stamps[slot] = NO_STAMP + 1 + rank_of(ranking, stamps[slot]);
    }
}

/* Keeps the ghosts whose stamps are among the N newest, and gives the first that may be one. */
static inline uint32_t drop_old_ghosts(struct first_level *level, struct ranking *ranking)
{
    struct ghosts *ghosts = &level->ghosts;
    uint32_t first = ghosts->count;
    while (ghosts->list[first - 1].evicted_at > ghosts->forgotten)
        first--;
    uint32_t count = first < ghosts->count ? rank_stamps(ranking, level, &level->data, first) : 0;
    for (uint32_t ghost = first; ghost < ghosts->count; ghost++) {
        stamp_t stamp = ghosts->stamps[ghost];
        if (stamp <= ghosts->forgotten || count - rank_of(ranking, stamp) > ghosts->lines)
            ghosts->stamps[ghost] = NO_STAMP;
    }
    return first;
}

static inline void restamp(struct first_level *level)
{
    struct ranking ranking;
    struct ghosts *ghosts = &level->ghosts;
    uint32_t instruction_count = rank_stamps(&ranking, level, &level->instructions, ghosts->count);
    restamp_ways(level, &level->instructions, &ranking);

    uint32_t first = drop_old_ghosts(level, &ranking), end = ghosts->count;
    uint32_t data_count = rank_stamps(&ranking, level, &level->data, first);
    restamp_ways(level, &level->data, &ranking);
    stamp_t latest = NO_STAMP + 1 + max(instruction_count, data_count);
    ghosts_clear(ghosts);
    for (uint32_t ghost = first; ghost < end; ghost++) {
        if (ghosts->stamps[ghost] != NO_STAMP)
            ghosts_add(ghosts, ghosts->list[ghost].key,
                       NO_STAMP + 1 + rank_of(&ranking, ghosts->stamps[ghost]), latest);
    }
    level->now = latest + 1;
}

AVX2_VARIANT static void restamp_avx2(struct first_level *level)
{
    restamp(level);
}

void first_level_restamp(struct first_level *level)
{
    if (level->use_avx2)
        restamp_avx2(level);
    else
        restamp(level);
}
