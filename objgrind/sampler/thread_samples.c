#include "objgrind/sampler/thread_samples.h"

#include "objgrind/profile/sampling.h"

enum {
    PAGE_BITS = 12,
    HUGE_PAGE_BITS = 21,
};

static uint64_t page_key(uint32_t process, uint64_t address, unsigned bits)
{
    return hash_mix(hash_mix(0, key_pair(process, bits)), address >> bits);
}

/* One fault may have brought in a huge page, so each stands for its surroundings as well. */
void thread_samples_add_fault(struct thread_samples *threads, uint32_t process, uint32_t thread,
                              uint64_t address)
{
    index_map_put(&threads->first_thread_by_page, page_key(process, address, PAGE_BITS), thread);
    index_map_put(&threads->first_thread_by_page, page_key(process, address, HUGE_PAGE_BITS),
                  thread);
}

/* A majority vote finds the page's main user. */
static void count_page(struct thread_samples *threads, const struct seen_sample *sample)
{
    uint64_t key = page_key(sample->process, sample->address, PAGE_BITS);
    uint32_t first = index_map_get(&threads->first_thread_by_page, key);
    if (first == NO_INDEX)
        first = index_map_get(&threads->first_thread_by_page,
                              page_key(sample->process, sample->address, HUGE_PAGE_BITS));
    if (first == NO_INDEX)
        return;
    uint32_t index = index_map_intern(&threads->page_by_key,
                                      hash_mix(key, key_pair(sample->block.object, first)),
                                      threads->pages.count);
    if (index == threads->pages.count)
        vector_push(&threads->pages, {.tally = sample->tally, .first_thread = first});
    struct sampled_page *page = &threads->pages.items[index];
    page->main_thread = page->votes ? page->main_thread : sample->thread;
    page->votes += page->main_thread == sample->thread ? 1 : -1;
    page->samples++;
}

void thread_samples_add(struct thread_samples *threads, const struct seen_sample *sample)
{
    uint32_t index = index_map_intern(
        &threads->tally_by_key, key_pair(sample->tally, sample->thread), threads->tallies.count);
    if (index == threads->tallies.count)
        vector_push(&threads->tallies,
                    {sample->tally, sample->thread, .block = UINT64_MAX, .low = UINT64_MAX});
    struct thread_tally *tally = &threads->tallies.items[index];
    tally->samples++;
    tally->latency += sample->latency;
    if (!sample->address)
        return;
    tally->addresses++;
    tally->block = min(tally->block, sample->block.low);
    tally->low = min(tally->low, sample->address);
    tally->high = max(tally->high, sample->address + sample->bytes);
    count_page(threads, sample);
}

static void export_range(struct profile *profile, struct index_map *rows,
                         const struct thread_tally *tally, uint32_t number)
{
    const struct profile_use *use = &profile->uses.items[number];
    uint32_t index =
        index_map_intern(rows, key_pair(number, tally->thread), profile->thread_ranges.count);
    if (index == profile->thread_ranges.count)
        vector_push(&profile->thread_ranges, {use->function, use->loop, use->object, tally->thread,
                                              .block = UINT64_MAX, .low = UINT64_MAX});
    struct profile_thread_range *range = &profile->thread_ranges.items[index];
    range->block = min(range->block, tally->block);
    range->low = min(range->low, tally->low);
    range->high = max(range->high, tally->high);
    range->accesses += tally->addresses;
}

static void export_pages(const struct thread_samples *threads, struct profile *profile)
{
    CLEANUP(index_map_deinit) struct index_map rows = {0};
    vector_for_each (page, &threads->pages) {
        uint32_t object = profile->costs.items[page->tally].object;
        uint64_t key =
            hash_mix(hash_mix(0, object), key_pair(page->first_thread, page->main_thread));
        uint32_t index = index_map_intern(&rows, key, profile->page_uses.count);
        if (index == profile->page_uses.count)
            vector_push(&profile->page_uses, {object, page->first_thread, page->main_thread, 0, 0});
        profile->page_uses.items[index].pages++;
        profile->page_uses.items[index].misses += page->samples;
    }
}

void thread_samples_export(const struct thread_samples *threads, struct profile *profile,
                           const uint32_t *uses, uint32_t thread_count)
{
    AUTO_FREE struct thread_tally *sums = xcalloc(thread_count, sizeof(*sums));
    CLEANUP(index_map_deinit) struct index_map ranges = {0};
    vector_for_each (tally, &threads->tallies) {
        sums[tally->thread].samples += tally->samples;
        sums[tally->thread].latency += tally->latency;
        if (tally->addresses)
            export_range(profile, &ranges, tally, uses[tally->tally]);
    }
    for (uint32_t thread = 0; thread < thread_count; thread++)
        vector_push(&profile->threads,
                    {thread, store_samples(profile, sums[thread].samples, sums[thread].latency)});
    export_pages(threads, profile);
}

void thread_samples_deinit(struct thread_samples *threads)
{
    vector_free(&threads->tallies);
    vector_free(&threads->pages);
    index_map_deinit(&threads->tally_by_key);
    index_map_deinit(&threads->page_by_key);
    index_map_deinit(&threads->first_thread_by_page);
}
