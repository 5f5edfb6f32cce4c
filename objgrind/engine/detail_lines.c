/* The simulator says what missed and why. The plain caches add whose lines those were. */
#include "objgrind/engine/detail.h"

void detail_empty_caches(struct detail *detail)
{
    for (unsigned level = 0; level < OUTCOME_LEVELS; level++) {
        plain_cache_empty(&detail->caches[level]);
        detail->caches[level].notes_evictors = detail->is_exact;
    }
    detail->first_miss = detail->miss_clock;
}

/* True if it is the first in its set. */
static bool add_miss(struct detail *detail, struct miss_histogram *histogram,
                     struct listed_miss miss)
{
    if (unlikely(!histogram->bars)) {
        if (histogram->listed_count < LISTED_MISSES) {
            bool is_first = true;
            for (uint32_t i = 0; i < histogram->listed_count; i++)
                is_first &= histogram->listed[i].set != miss.set;
            histogram->listed[histogram->listed_count++] = miss;
            return is_first;
        }
        histogram->bars = arena_alloc(
            &detail->counts.arena, (DISTANCE_BUCKETS + detail->caches[0].sets) * sizeof(uint64_t));
        while (histogram->listed_count)
            add_miss_to_bars(histogram->bars, histogram->listed[--histogram->listed_count]);
    }
    add_miss_to_bars(histogram->bars, miss);
    return histogram->bars[DISTANCE_BUCKETS + miss.set] == 1;
}

void detail_count_miss(struct detail *detail, struct probe *probe, uint32_t set, uint64_t distance)
{
    struct listed_miss miss = {set, DISTANCE_BUCKETS};
    if (distance != NO_DISTANCE) {
        probe->short_distances += 8 * distance < detail->caches[0].sets;
        miss.bucket = min(distance ? 64 - __builtin_clzll(distance) : 0, DISTANCE_BUCKETS - 1);
    }
    /* A row for each set is the dearest thing to export. */
    detail->bursts.spent += add_miss(detail, &probe->histogram, miss) ? 4 : 0;
}

static void count_distance(struct detail *detail, const struct seen_access *access, uint64_t line)
{
    uint32_t set = plain_cache_set(&detail->caches[0], line);
    uint64_t last = detail->last_misses[set], distance = detail->miss_clock - last;
    detail->last_misses[set] = ++detail->miss_clock;
    if (access->probe != NO_INDEX)
        detail_count_miss(detail, &detail->counts.probes.items[access->probe], set,
                          last > detail->first_miss ? distance : NO_DISTANCE);
}

static void count_eviction(struct detail *detail, uint32_t probe, unsigned level, uint64_t line)
{
    struct plain_cache *cache = &detail->caches[level];
    uint32_t by = plain_cache_evictor(cache, line);
    /* It left before the burst began. Whatever fills its set now is likely to have done so then. */
    if (by == NO_INDEX)
        by = plain_cache_rival(cache, line);
    if (by == NO_INDEX)
        return;
    struct detail_counts *counts = &detail->counts;
    uint32_t row =
        index_map_intern(&counts->eviction_numbers, key_pair(probe, by * OUTCOME_LEVELS + level),
                         counts->evictions.count);
    if (row == counts->evictions.count)
        vector_push(&counts->evictions, {probe, level, by, 0});
    counts->evictions.items[row].count++;
    detail->bursts.spent += 2;
}

/* The bytes go to the probe that fetched the line, whichever probes use them. */
static void count_line_use(struct detail *detail, struct plain_way *way, uint64_t word,
                           uint64_t line)
{
    unsigned shift = detail->caches[0].shift, grain = shift > 6 ? shift - 6 : 0;
    uint64_t start = line << shift, end = start + (1U << shift) - 1;
    unsigned first = (max(data_address(word), start) - start) >> grain;
    unsigned last = (min(data_last_address(word), end) - start) >> grain;
    uint64_t fresh = (UINT64_MAX << first) & (UINT64_MAX >> (63 - last)) & ~way->used_bytes;
    way->used_bytes |= fresh;
    if (fresh)
        detail->counts.probes.items[way->fetcher].used_bytes += __builtin_popcountll(fresh)
                                                                << grain;
}

static void follow_first_level(struct detail *detail, const struct seen_access *access,
                               struct plain_way *way, bool is_fetched, uint64_t line)
{
    /* A line fetched late in a burst would have no time to show how it is used. */
    bool has_time = detail->is_exact || detail->bursts.spent < detail->bursts.middle;
    if (is_fetched && has_time && access->probe != NO_INDEX) {
        way->fetcher = access->probe;
        detail->counts.probes.items[access->probe].fetched_lines++;
    }
    if (way->fetcher != NO_INDEX)
        count_line_use(detail, way, access->word, line);
}

ALWAYS_INLINE void follow_level(struct detail *detail, const struct seen_access *access,
                                unsigned level)
{
    struct plain_cache *cache = &detail->caches[level];
    enum miss_class class = outcome_class(access->outcome, level);
    /* A burst spends nothing on evictors until there is a conflict to explain. */
    cache->notes_evictors |= class == MISS_CONFLICT;
    if (level && !cache->notes_evictors)
        return;
    bool is_blamed = class == NO_MISS;
    uint64_t last = data_last_address(access->word) >> cache->shift;
    for (uint64_t line = data_address(access->word) >> cache->shift; line <= last; line++) {
        bool was_absent;
        struct plain_way *way = plain_cache_touch(cache, line, access->object, &was_absent);
        if (level == 0)
            follow_first_level(detail, access, way, was_absent && class != NO_MISS, line);
        /* Of two lines, the lower one that missed stands for the access. */
        if (is_blamed || (!was_absent && line < last))
            continue;
        is_blamed = true;
        if (level == 0)
            count_distance(detail, access, line);
        if (class == MISS_CONFLICT && access->probe != NO_INDEX)
            count_eviction(detail, access->probe, level, line);
    }
}

static void follow_lower_levels(struct detail *detail, const struct seen_access *access)
{
    for (unsigned level = 1; level < OUTCOME_LEVELS; level++) {
        if (!detail->caches[level].sets)
            continue;
        follow_level(detail, access, level);
        if (outcome_class(access->outcome, level) == NO_MISS)
            return;
    }
}

void detail_follow_lines(struct detail *detail, const struct seen_access *access)
{
    follow_level(detail, access, 0);
    if (access->outcome)
        follow_lower_levels(detail, access);
}

void detail_follow_fetch(struct detail *detail, uint64_t fetch, const struct miss *miss)
{
    if (!miss->outcome)
        return;
    const struct segment *segment = segment_at(detail->ledger->code.segments, fetch_segment(fetch));
    uint64_t word = data_word(segment_instruction_address(segment, miss->part),
                              segment->lengths[miss->part], 0);
    follow_lower_levels(detail, &(struct seen_access){word, miss->outcome, CODE_OBJECT, NO_INDEX});
}
