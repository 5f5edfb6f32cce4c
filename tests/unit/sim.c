/* The simulator against the plainest possible one, on seeded random streams and geometries. */
#include "objgrind/base/cpu.h"
#include "objgrind/sim/hierarchy.h"
#include "tests/unit/unit.h"

/* Each set is a list of line numbers plus one, the most recent first. */
struct naive_cache {
    struct cache_geometry geometry;
    uint64_t *sets, *fully_associative;
    struct index_map seen;
};

static bool move_to_front(uint64_t *list, size_t length, uint64_t line)
{
    size_t at = 0;
    while (at < length - 1 && list[at] != line + 1)
        at++;
    bool hit = list[at] == line + 1;
    memmove(list + 1, list, at * sizeof(*list));
    list[0] = line + 1;
    return hit;
}

static enum miss_class naive_access(struct naive_cache *cache, uint64_t address, unsigned last_byte)
{
    struct cache_geometry shape = cache->geometry;
    enum miss_class class = NO_MISS;
    for (uint64_t line = address / shape.line; line <= (address + last_byte) / shape.line; line++) {
        uint64_t *set = cache->sets + line % cache_geometry_sets(&shape) * shape.ways;
        bool hit = move_to_front(set, shape.ways, line);
        bool would_hit = move_to_front(cache->fully_associative, shape.bytes / shape.line, line);
        bool seen = index_map_get(&cache->seen, line) != NO_INDEX;
        index_map_put(&cache->seen, line, 0);
        if (!hit && class == NO_MISS)
            class = !seen ? MISS_COLD : would_hit ? MISS_CONFLICT : MISS_CAPACITY;
    }
    return class;
}

static outcome_t naive_descend(struct naive_cache *caches, uint64_t address, unsigned last_byte)
{
    outcome_t outcome = 0;
    for (unsigned level = 1; level < HIERARCHY_LEVELS; level++) {
        struct naive_cache *cache = &caches[CACHE_D1 + level];
        if (!cache->geometry.bytes)
            continue;
        enum miss_class class = naive_access(cache, address, last_byte);
        if (class == NO_MISS)
            break;
        outcome |= class << level * OUTCOME_LEVEL_BITS;
    }
    return outcome;
}

static struct cache_geometry random_geometry(uint64_t *seed, unsigned most_sets)
{
    static const uint32_t ways[] = {1, 2, 3, 8, 8, 11, 12, 16, 20, 70};
    static const uint32_t lines[] = {32, 64, 64, 64, 128};
    struct cache_geometry shape = {.ways = ways[random_below(seed, ARRAY_SIZE(ways))],
                                   .line = lines[random_below(seed, ARRAY_SIZE(lines))]};
    shape.bytes = (1 + random_below(seed, most_sets)) * shape.ways * shape.line;
    assert_ok(cache_geometry_check(&shape));
    return shape;
}

/* Strided walks, with jumps, over regions of many sizes; some lie at far addresses. */
struct walk {
    uint64_t base, bytes, stride, offset;
};

static uint64_t next_address(uint64_t *seed, struct walk walks[4])
{
    static const uint64_t bases[] = {0, 1 << 20, NEAR_ADDRESS_LIMIT - 4096, 0x7ffd12340000};
    static const uint64_t strides[] = {0, 4, 8, 24, 64, 512, 4096};
    struct walk *walk = &walks[random_below(seed, 4)];
    if (!walk->bytes || !random_below(seed, 3000))
        *walk = (struct walk){bases[random_below(seed, 4)], 64ULL << random_below(seed, 14),
                              strides[random_below(seed, ARRAY_SIZE(strides))], 0};
    walk->offset += random_below(seed, 16) ? walk->stride : random_below(seed, walk->bytes);
    return walk->base + walk->offset % walk->bytes;
}

static void compare_list(struct hierarchy *hierarchy, struct naive_cache *naive, uint64_t *seed,
                         struct walk *walks)
{
    enum {
        MOST = 4000
    };
    static uint64_t addresses[MOST];
    static uint8_t last_bytes[MOST];
    static struct fetch_miss fetches[MOST];
    static outcome_t wanted[MOST], wanted_fetches[MOST], found[MOST];
    static struct miss misses[MOST + 1];
    size_t count = random_below(seed, MOST), fetch_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!random_below(seed, 50)) {
            fetches[fetch_count] = (struct fetch_miss){next_address(seed, walks), i, 6, 0};
            wanted_fetches[fetch_count] = naive_descend(naive, fetches[fetch_count].address, 6);
            fetch_count++;
        }
        addresses[i] = next_address(seed, walks);
        last_bytes[i] = (1 << random_below(seed, 6)) - 1;
        wanted[i] = naive_access(&naive[CACHE_D1], addresses[i], last_bytes[i]);
        wanted[i] |= wanted[i] ? naive_descend(naive, addresses[i], last_bytes[i]) : 0;
    }
    size_t miss_count = hierarchy_run(hierarchy, (struct access_list){addresses, last_bytes, count},
                                      misses, fetches, fetch_count);
    memset(found, 0, sizeof(found));
    for (size_t i = 0; i < miss_count; i++)
        found[misses[i].index] += misses[i].class;
    ck_assert_mem_eq(found, wanted, count * sizeof(*found));
    for (size_t i = 0; i < fetch_count; i++)
        found[i] = fetches[i].outcome;
    ck_assert_mem_eq(found, wanted_fetches, fetch_count * sizeof(*found));
}

/* Each seed runs in both variants, for long enough that times are renumbered many times. */
TEST_ROUNDS(hierarchy_agrees_with_a_naive_one, 48)
{
    uint64_t seed = _i / 2;
    struct machine machine = {
        {{0}, random_geometry(&seed, 8), random_geometry(&seed, 16), random_geometry(&seed, 32)}};
    if (!random_below(&seed, 4))
        machine.caches[CACHE_L2].bytes = 0;
    bool rebuild_often = random_below(&seed, 2);
    CLEANUP(hierarchy_deinit) struct hierarchy hierarchy;
    hierarchy_init(&hierarchy, &machine);
    struct naive_cache naive[CACHE_NAME_COUNT] = {0};
    for (unsigned name = CACHE_D1; name < CACHE_NAME_COUNT; name++) {
        naive[name].geometry = machine.caches[name];
        naive[name].sets = xcalloc(machine.caches[name].bytes / 32, sizeof(uint64_t));
        naive[name].fully_associative = xcalloc(machine.caches[name].bytes / 32, sizeof(uint64_t));
        hierarchy.caches[name].use_avx2 = _i % 2 && cpu_has_avx2();
    }
    struct walk walks[4] = {0};
    for (unsigned list = 0; list < 120; list++) {
        for (unsigned name = CACHE_D1; rebuild_often && list % 7 == 0 && name <= CACHE_LL; name++)
            hierarchy.caches[name].leaf_budget = 0;
        compare_list(&hierarchy, naive, &seed, walks);
    }
    for (unsigned name = CACHE_D1; name < CACHE_NAME_COUNT; name++) {
        free(naive[name].sets);
        free(naive[name].fully_associative);
        index_map_deinit(&naive[name].seen);
    }
}

/* double[256][row] by columns, in 64 sets of 8 ways. */
static void walk_columns(uint64_t row, uint64_t by_class[])
{
    CLEANUP(cache_deinit) struct cache cache;
    cache_init(&cache, &(struct cache_geometry){32768, 8, 64});
    uint64_t addresses[256];
    uint8_t last_bytes[256] = {0};
    struct miss misses[257];
    for (uint64_t column = 0; column < 128; column++) {
        for (uint64_t i = 0; i < 256; i++)
            addresses[i] = (i * row + column) * 8;
        size_t count = cache_run(&cache, (struct access_list){addresses, last_bytes, 256}, misses);
        for (size_t i = 0; i < count; i++)
            by_class[misses[i].class]++;
    }
}

TEST(a_column_walk_conflicts_until_its_rows_are_padded)
{
    uint64_t plain[4] = {0}, padded[4] = {0};
    walk_columns(128, plain);
    walk_columns(136, padded);
    ck_assert_mem_eq(plain, ((uint64_t[]){0, 4096, 0, 28672}), sizeof(plain));
    ck_assert_mem_eq(padded, ((uint64_t[]){0, 4096, 0, 0}), sizeof(padded));
}

TEST(impossible_caches_are_refused)
{
    struct cache_geometry shape;
    assert_ok(cache_geometry_parse("24.75M,11,64", &shape));
    ck_assert_uint_eq(cache_geometry_sets(&shape), 36864);
    assert_error(cache_geometry_parse("32K,12,64", &shape), "whole number of sets");
    assert_error(cache_geometry_parse("32K,8,48", &shape), "power of two");
    assert_error(cache_geometry_parse("32K,0,64", &shape), "ways");
    assert_error(cache_geometry_parse("32K,8", &shape), "bytes,ways,line");
    assert_error(cache_geometry_parse("1T,16,64", &shape), "at most");
}
