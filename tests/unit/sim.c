/* The simulator against the plainest possible one, on seeded random streams and geometries. */
#include "objgrind/base/cpu.h"
#include "objgrind/sim/buffered_cache.h"
#include "objgrind/sim/cache.h"
#include "objgrind/sim/first_level.h"
#include "tests/unit/unit.h"

/* Each set is a list of line numbers plus one; under LRU, the most recent first. */
struct naive_cache {
    struct cache_geometry geometry;
    uint64_t *sets, *fully_associative;
    uint8_t *marks; /* By way: RRIP's distance, or which side the division before it last saw */
    struct index_map seen;
    struct line_keys keys;
    /* If it is buffered: by time modulo FILL_DELAY, the line plus one that missed then. */
    uint64_t now, waiting[FILL_DELAY];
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

static size_t find_way(const uint64_t *set, size_t ways, uint64_t value)
{
    size_t way = 0;
    while (way < ways && set[way] != value)
        way++;
    return way;
}

/* Goes down the tree to `way`, or where the marks lead if that is SIZE_MAX. */
static size_t walk_tree(uint8_t *went_left, size_t first, size_t count, size_t way)
{
    if (count == 1)
        return first;
    size_t half = count / 2;
    uint8_t *mark = &went_left[first + half];
    *mark = way == SIZE_MAX ? !*mark : way < first + half;
    return *mark ? walk_tree(went_left, first, half, way)
                 : walk_tree(went_left, first + half, count - half, way);
}

static size_t most_distant(uint8_t *distances, size_t ways)
{
    while (!memchr(distances, 3, ways)) {
        for (size_t way = 0; way < ways; way++)
            distances[way]++;
    }
    return (uint8_t *)memchr(distances, 3, ways) - distances;
}

static bool naive_look_up(struct naive_cache *cache, uint64_t line)
{
    struct cache_geometry shape = cache->geometry;
    uint64_t placed = line;
    if (shape.page_shift) {
        uint32_t key = line_key(&cache->keys, line);
        placed = PHYSICAL_LINE(key, cache_page_bits(&shape));
    }
    size_t first = placed % cache_geometry_sets(&shape) * shape.ways;
    uint64_t *set = cache->sets + first;
    if (shape.replacement == REPLACE_LRU)
        return move_to_front(set, shape.ways, line);
    size_t way = find_way(set, shape.ways, line + 1);
    bool hit = way < shape.ways;
    way = hit ? way : find_way(set, shape.ways, 0);
    if (shape.replacement == REPLACE_PLRU) {
        way = walk_tree(cache->marks + first, 0, shape.ways, way < shape.ways ? way : SIZE_MAX);
    } else {
        way = way < shape.ways ? way : most_distant(cache->marks + first, shape.ways);
        cache->marks[first + way] = hit ? 0 : 2;
    }
    set[way] = line + 1;
    return hit;
}

static void arrive(struct naive_cache *cache, uint64_t time)
{
    uint64_t *waiting = &cache->waiting[time % FILL_DELAY];
    if (*waiting)
        naive_look_up(cache, *waiting - 1);
    *waiting = 0;
}

static bool naive_buffered_look_up(struct naive_cache *cache, uint64_t line)
{
    size_t ways = cache->geometry.ways, busy = 0;
    arrive(cache, ++cache->now);
    const uint64_t *set = cache->sets + line % cache_geometry_sets(&cache->geometry) * ways;
    if (find_way(set, ways, line + 1) < ways)
        return naive_look_up(cache, line);
    if (find_way(cache->waiting, FILL_DELAY, line + 1) < FILL_DELAY)
        return true;
    for (unsigned age = 1; age < FILL_DELAY; age++) {
        if (cache->waiting[(cache->now - age) % FILL_DELAY] && ++busy == FILL_BUFFERS)
            arrive(cache, cache->now - age);
    }
    cache->waiting[cache->now % FILL_DELAY] = line + 1;
    return false;
}

static enum miss_class naive_access(struct naive_cache *cache, uint64_t address, unsigned last_byte)
{
    struct cache_geometry shape = cache->geometry;
    enum miss_class class = NO_MISS;
    for (uint64_t line = address / shape.line; line <= (address + last_byte) / shape.line; line++) {
        bool hit = (shape.is_buffered ? naive_buffered_look_up : naive_look_up)(cache, line);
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
    for (unsigned level = 0; level < OUTCOME_LEVELS; level++) {
        enum miss_class class = naive_access(&caches[CACHE_D1 + level], address, last_byte);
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
    /* With a multiple of 64 sets, a lower level skips its tags until it may be full. */
    uint64_t sets =
        shape.ways <= 16 && !random_below(seed, 3) ? 64 : 1 + random_below(seed, most_sets);
    shape.bytes = sets * shape.ways * shape.line;
    return shape;
}

static void add_random_traits(uint64_t *seed, enum cache_name name, struct cache_geometry *shape)
{
    if (shape->ways <= MOST_WAYS_WITHOUT_LRU)
        shape->replacement = random_below(seed, name > CACHE_D1 ? 3 : 2);
    if (name == CACHE_D1 && !random_below(seed, 3))
        *shape = (struct cache_geometry){8192, 8, 64, .replacement = REPLACE_PLRU};
    shape->is_buffered = name == CACHE_D1 && shape->replacement && !random_below(seed, 3);
    if (name > CACHE_D1 && random_below(seed, 3))
        shape->page_shift = random_below(seed, 4) ? SMALL_PAGE_SHIFT : 21;
    /* So that a page's frame decides its group of sets. */
    if (shape->page_shift && shape->ways <= 3 && cache_geometry_sets(shape) == 64)
        shape->bytes *= 3;
}

/* Strided walks, with jumps, over regions of many sizes; some lie at far addresses. */
struct walk {
    uint64_t base, bytes, stride, offset;
};

static uint64_t next_address(uint64_t *seed, struct walk *walk)
{
    static const uint64_t bases[] = {0, 1 << 20, NEAR_ADDRESS_LIMIT - 4096, 0x7ffd12340000};
    static const uint64_t strides[] = {0, 4, 8, 24, 64, 512, 4096};
    if (!walk->bytes || !random_below(seed, 3000))
        *walk = (struct walk){bases[random_below(seed, 4)], 64ULL << random_below(seed, 14),
                              strides[random_below(seed, ARRAY_SIZE(strides))], 0};
    walk->offset += random_below(seed, 16) ? walk->stride : random_below(seed, walk->bytes);
    return walk->base + walk->offset % walk->bytes;
}

enum {
    MOST_WORDS = DESCENT_CAPACITY
};

struct caches {
    struct first_level *first;
    struct cache lower[2];
    struct naive_cache naive[CACHE_NAME_COUNT];
};

static void caches_init(struct caches *caches, const struct machine *machine, enum vectors vectors)
{
    *caches = (struct caches){.first = first_level_new(machine)};
    caches->first->vectors = vectors;
    for (unsigned i = 0; i < 2; i++) {
        cache_init(&caches->lower[i], &machine->caches[CACHE_L2 + i],
                   i ? FOOTPRINT_ROOMY : FOOTPRINT_LEAN);
        caches->lower[i].vectors = vectors;
        caches->lower[i].shadow.use_avx2 = vectors != VECTORS_PORTABLE;
    }
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++) {
        size_t lines = machine->caches[name].bytes / machine->caches[name].line;
        caches->naive[name] =
            (struct naive_cache){.geometry = machine->caches[name],
                                 .sets = xcalloc(lines, sizeof(uint64_t)),
                                 .fully_associative = xcalloc(lines, sizeof(uint64_t)),
                                 .marks = xcalloc(lines, 1)};
        line_keys_init(&caches->naive[name].keys, &machine->caches[name]);
    }
}

static void caches_deinit(struct caches *caches)
{
    first_level_free(caches->first);
    cache_deinit(&caches->lower[0]);
    cache_deinit(&caches->lower[1]);
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++) {
        free(caches->naive[name].sets);
        free(caches->naive[name].fully_associative);
        free(caches->naive[name].marks);
        line_keys_deinit(&caches->naive[name].keys);
        index_map_deinit(&caches->naive[name].seen);
    }
}

/* For a data word its outcome; for a fetch, a bit for each of its lines that missed. */
static void simulate(struct caches *caches, const uint64_t *words, size_t count, unsigned *results)
{
    static struct miss misses[MAX_MISSES_PER_WORD * MOST_WORDS + 1];
    static struct descent descent;
    size_t origins[MOST_WORDS];
    const struct miss *end = first_level_run(caches->first, words, 0, count, misses);
    memset(results, 0, count * sizeof(*results));
    size_t miss_count = 0;
    for (const struct miss *miss = misses; miss < end; miss++) {
        if (word_is_fetch(words[miss->word])) {
            results[miss->word] |= 1U << miss->part;
            continue;
        }
        uint64_t line = data_address(words[miss->word]) >> caches->first->data.keys.shift;
        if (miss->part && miss->part != (PART_IS_PROBE | scramble(line)))
            ck_abort_msg("word %u has the probe %#x", miss->word, miss->part);
        results[miss->word] += miss->outcome;
        descent.accesses[miss_count] = words[miss->word];
        origins[miss_count++] = miss->word;
    }
    descent_begin(&descent, miss_count, 0);
    cache_run(&caches->lower[0], 1, &descent);
    cache_run(&caches->lower[1], 2, &descent);
    for (size_t i = 0; i < miss_count; i++)
        results[origins[i]] += descent.outcomes[i];
}

static unsigned naive_fetch(struct naive_cache *cache, uint64_t start, uint64_t end)
{
    unsigned missed = 0, line = cache->geometry.line;
    for (uint64_t at = start / line; at <= (end - 1) / line; at++)
        missed |= (naive_access(cache, at * line, 0) != NO_MISS) << (at - start / line);
    return missed;
}

static void compare_list(struct caches *caches, uint64_t *seed, struct walk *walks)
{
    static uint64_t words[MOST_WORDS + WIDE_LANES];
    static unsigned wanted[MOST_WORDS], found[MOST_WORDS];
    size_t count = random_below(seed, MOST_WORDS);
    /* Some lists keep to one walk for long, which repeats a line or misses in one set. */
    unsigned patience = count % 3 ? 1 : 60;
    for (size_t i = 0, walk = 0; i < count; i++) {
        walk = random_below(seed, patience) ? walk : random_below(seed, 4);
        uint64_t address = next_address(seed, &walks[walk]);
        if (!random_below(seed, 5)) {
            address %= NEAR_ADDRESS_LIMIT / 2;
            uint64_t end = address + 1 + random_below(seed, 70);
            words[i] = fetch_word(random_below(seed, MAX_SEGMENTS), address, end, i % 5);
            wanted[i] = naive_fetch(&caches->naive[CACHE_I1], address, end);
        } else {
            /* Lists with no access across two lines take a path of their own. */
            unsigned bytes = count % 2 ? 1 : 1 << random_below(seed, 6);
            words[i] = data_word(address, bytes, i % 2 ? DATA_TAG_WRITE | DATA_TAG_MODIFIES : 0);
            wanted[i] = naive_descend(caches->naive, address, bytes - 1);
        }
    }
    simulate(caches, words, count, found);
    for (size_t i = 0; i < count; i++) {
        if (found[i] != wanted[i])
            ck_abort_msg("word %zu, %#lx: got %#o, wanted %#o", i, words[i], found[i], wanted[i]);
    }
}

/* Each seed runs in each variant, for long enough that times are renumbered many times. */
TEST_ROUNDS(caches_agree_with_naive_ones, 144)
{
    uint64_t seed = _i / 3;
    struct machine machine;
    for (unsigned name = 0; name < CACHE_NAME_COUNT; name++) {
        machine.caches[name] = random_geometry(&seed, name > CACHE_D1 ? 12 * name : 16);
        if (_i >= 60)
            add_random_traits(&seed, name, &machine.caches[name]);
    }
    /* The usual first levels have variants of their own. */
    if (_i % 12 < 6) {
        struct cache_geometry *data = &machine.caches[CACHE_D1];
        data->line = machine.caches[CACHE_I1].line = 64;
        data->ways = (unsigned[]){8, 8, 4, 12, 16}[random_below(&seed, 5)];
        data->bytes = 64 * data->ways * data->line;
        machine.caches[CACHE_I1].bytes = 4 * machine.caches[CACHE_I1].ways * 64;
    }
    bool drop_leaves_often = random_below(&seed, 2);
    CLEANUP(caches_deinit) struct caches caches;
    caches_init(&caches, &machine, min((enum vectors)(_i % 3), cpu_vectors()));
    caches.first->last_stamp = 20000;
    struct walk walks[4] = {0};
    for (unsigned list = 0; list < 1000; list++) {
        if (drop_leaves_often && list % 37 == 0)
            caches.lower[0].shadow.leaf_budget = caches.lower[1].shadow.leaf_budget = 0;
        if (list == 900 - _i * 6U)
            caches.lower[0].shadow.epoch_limit = caches.lower[1].shadow.epoch_limit = 0;
        compare_list(&caches, &seed, walks);
    }
}

/* double[256][row] by columns, in 64 sets of 8 ways. */
static void walk_columns(uint64_t row, uint64_t by_class[])
{
    const struct cache_geometry shape = {32768, 8, .line = 64};
    CLEANUP(caches_deinit) struct caches caches;
    caches_init(&caches, &(struct machine){.caches = {shape, shape, shape, shape}}, cpu_vectors());
    uint64_t words[256 + WIDE_LANES] = {0};
    unsigned outcomes[256];
    for (uint64_t column = 0; column < 128; column++) {
        for (uint64_t i = 0; i < 256; i++)
            words[i] = data_word((i * row + column) * 8, 8, 0);
        simulate(&caches, words, 256, outcomes);
        for (size_t i = 0; i < 256; i++)
            by_class[outcome_class(outcomes[i], 0)]++;
    }
}

TEST(a_column_walk_conflicts_until_its_rows_are_padded)
{
    uint64_t plain[4] = {0}, padded[4] = {0};
    walk_columns(128, plain);
    walk_columns(136, padded);
    ck_assert_mem_eq(plain, ((uint64_t[]){0, 4096, 0, 28672}), sizeof(plain));
    ck_assert_mem_eq(padded, ((uint64_t[]){28672, 4096, 0, 0}), sizeof(padded));
}

TEST(a_column_walk_fills_the_way_that_another_core_has_emptied)
{
    const struct cache_geometry shape = {64 * 12 * 64, 12, .line = 64};
    CLEANUP(caches_deinit) struct caches caches;
    caches_init(&caches, &(struct machine){.caches = {shape, shape, shape, shape}}, cpu_vectors());
    uint64_t words[30 + WIDE_LANES] = {0};
    unsigned outcomes[30];
    for (uint64_t i = 0; i < 30; i++)
        words[i] = data_word(i * 4096, 8, 0);
    simulate(&caches, words, 30, outcomes);
    ck_assert(first_level_invalidate(caches.first, 29 * 4096));
    words[1] = words[18]; /* The oldest of the twelve */
    simulate(&caches, words, 2, outcomes);
    ck_assert_uint_ne(outcomes[0], NO_MISS);
    ck_assert_uint_eq(outcomes[1], NO_MISS);
}

TEST(impossible_caches_are_refused)
{
    struct cache_geometry shape;
    assert_ok(cache_geometry_parse(CACHE_LL, "24.75M,11,64", &shape));
    ck_assert_uint_eq(cache_geometry_sets(&shape), 36864);
    assert_error(cache_geometry_parse(CACHE_LL, "32K,12,64", &shape), "whole number of sets");
    assert_error(cache_geometry_parse(CACHE_LL, "32K,8,48", &shape), "power of two");
    assert_error(cache_geometry_parse(CACHE_LL, "32K,0,64", &shape), "ways");
    assert_error(cache_geometry_parse(CACHE_LL, "32K,8", &shape), "bytes,ways,line");
    assert_error(cache_geometry_parse(CACHE_LL, "1T,16,64", &shape), "at most");
    assert_error(cache_geometry_parse(CACHE_D1, "2M,8,64", &shape), "at most");
    assert_error(cache_geometry_parse(CACHE_D1, "32K,8,64,rrip", &shape), "only L2 and LL");
    assert_error(cache_geometry_parse(CACHE_L2, "32K,64,64,plru", &shape), "32 ways or fewer");
    assert_error(cache_geometry_parse(CACHE_L2, "32K,8,64,fifo", &shape), "'fifo' is none");
}
