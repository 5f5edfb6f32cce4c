/* Where each thread goes: its range in each object, and the pages that it touches first and most.
 */
#include "objgrind/engine/thread_use.h"

enum {
    LOOK_WORDS = 1024,    /* A default run looks at one run in about so many words */
    NEW_CODE_WORDS = 256, /* And at these around one that it has not seen the thread do */
};

#define PAGE_COUNT (NEAR_ADDRESS_LIMIT >> PAGE_SHIFT)
#define REMAPPED_PAGE UINT32_MAX

void places_init(struct thread_use *use)
{
    use->vote_of_page = sparse_alloc(PAGE_COUNT * sizeof(*use->vote_of_page));
}

void places_deinit(struct thread_use *use)
{
    sparse_free(use->vote_of_page, PAGE_COUNT * sizeof(*use->vote_of_page));
    vector_free(&use->votes);
}

bool note_range(struct thread_use *use, const uint64_t *word)
{
    struct thread_counts *counts = &use->counts;
    uint64_t address = data_address(*word);
    uint32_t site = site_of_word(word), thread = use->ledger->thread;
    uint32_t object = thread_use_object(use, address);
    uint64_t key = hash_mix(hash_mix(0, key_pair(site, object)), thread);
    uint32_t row = index_map_intern(&counts->range_by_key, key, counts->ranges.count);
    bool is_new = row == counts->ranges.count;
    if (is_new)
        vector_push(
            &counts->ranges,
            {site, {.object = object, .thread = thread, .block = UINT64_MAX, .low = UINT64_MAX}});
    struct profile_thread_range *range = &counts->ranges.items[row].range;
    if (unlikely(address < range->block))
        range->block = thread_use_block(use, object, address).low;
    range->low = min(range->low, address);
    range->high = max(range->high, data_last_address(*word) + 1);
    range->accesses++;
    return is_new;
}

static bool note_ranges(struct thread_use *use, const uint64_t *words, size_t from, size_t to)
{
    bool any_is_new = false;
    for (size_t i = from; i < to; i++)
        any_is_new |= !word_is_fetch(words[i]) && note_range(use, &words[i]);
    return any_is_new;
}

void sample_ranges(struct thread_use *use, const struct observed_runs *runs)
{
    if (use->is_exact) {
        note_ranges(use, runs->words, runs->from, runs->to);
        return;
    }
    size_t next = runs->from + use->until_look;
    for (; next < runs->to; next += LOOK_WORDS / 2 + hash_mix(0, use->looks++) % LOOK_WORDS) {
        if (note_ranges(use, runs->words, next, min(next + 1 + SEGMENT_MAX_ACCESSES, runs->to)))
            note_ranges(use, runs->words, next - min(next - runs->from, LOOK_WORDS),
                        min(next + NEW_CODE_WORDS, runs->to));
    }
    use->until_look = next - runs->to;
}

void vote_on_page(struct thread_use *use, uint64_t address, uint64_t misses)
{
    uint64_t page = address >> PAGE_SHIFT;
    uint32_t thread = use->ledger->thread, *number = &use->vote_of_page[page % PAGE_COUNT];
    if (unlikely(!*number || *number == REMAPPED_PAGE)) {
        bool is_inherited = !*number && weave_inherited_page(use->weave, address);
        *number =
            1 + vector_push(&use->votes, {.page = page, .first_thread = is_inherited ? 0 : thread});
    }
    struct page_vote *vote = &use->votes.items[*number - 1];
    if (!misses)
        return;
    vote->misses += misses;
    if (!vote->lead) {
        vote->leader = thread;
        vote->object = thread_use_object(use, address);
    }
    vote->lead += vote->leader == thread ? misses : -misses;
}

static struct profile_page_use use_of_page(const struct page_vote *vote)
{
    /* The lead proves a majority only if it is more than half of the votes. */
    uint32_t main_thread = vote->lead * 2 > vote->misses ? vote->leader : vote->first_thread;
    return (struct profile_page_use){vote->object, vote->first_thread, main_thread, 1,
                                     vote->misses};
}

static void add_page_use(struct page_uses *uses, struct profile_page_use more)
{
    if (!more.misses)
        return;
    uint64_t key =
        hash_mix(hash_mix(0, key_pair(more.first_thread, more.main_thread)), more.object);
    uint32_t row = index_map_intern(&uses->by_key, key, uses->rows.count);
    if (row == uses->rows.count)
        vector_push(&uses->rows, {more.object, more.first_thread, more.main_thread, 0, 0});
    uses->rows.items[row].pages += more.pages;
    uses->rows.items[row].misses += more.misses;
}

void retire_pages(struct thread_use *use, const struct range_record *range)
{
    uint64_t end = min((range->address + range->bytes) >> PAGE_SHIFT, PAGE_COUNT);
    for (uint64_t page = range->address >> PAGE_SHIFT; page < end; page++) {
        uint32_t number = use->vote_of_page[page];
        if (!number || number == REMAPPED_PAGE)
            continue;
        struct page_vote *vote = &use->votes.items[number - 1];
        add_page_use(&use->counts.gone_pages, use_of_page(vote));
        *vote = use->votes.items[--use->votes.count];
        use->vote_of_page[vote->page % PAGE_COUNT] = number;
        use->vote_of_page[page] = REMAPPED_PAGE;
    }
}

static void export_pages(struct thread_use *use, struct catalogue *catalogue)
{
    CLEANUP(page_uses_deinit) struct page_uses uses = {0};
    vector_for_each (row, &use->counts.gone_pages.rows)
        add_page_use(&uses, *row);
    vector_for_each (vote, &use->votes)
        add_page_use(&uses, use_of_page(vote));
    vector_for_each (row, &uses.rows) {
        row->object = catalogue_object(catalogue, row->object);
        vector_push(&catalogue->profile->page_uses, *row);
    }
}

static void export_ranges(struct thread_use *use, struct catalogue *catalogue)
{
    struct profile *profile = catalogue->profile;
    CLEANUP(index_map_deinit) struct index_map rows = {0};
    vector_for_each (count, &use->counts.ranges) {
        struct profile_thread_range range = count->range;
        uint32_t instruction = thread_use_instruction(use, catalogue, count->site);
        range.object = catalogue_object(catalogue, range.object);
        range.loop = profile->instructions.items[instruction].loop;
        range.function = range.loop == NO_INDEX ? profile->instructions.items[instruction].function
                                                : profile->loops.items[range.loop].function;
        uint64_t key = hash_mix(
            0, key_pair(range.loop == NO_INDEX ? ~range.function : range.loop, range.object));
        uint32_t index =
            index_map_intern(&rows, hash_mix(key, range.thread), profile->thread_ranges.count);
        if (index == profile->thread_ranges.count) {
            vector_push(&profile->thread_ranges, range);
            continue;
        }
        struct profile_thread_range *row = &profile->thread_ranges.items[index];
        row->block = min(row->block, range.block);
        row->low = min(row->low, range.low);
        row->high = max(row->high, range.high);
        row->accesses += range.accesses;
    }
}

void export_places(struct thread_use *use, struct catalogue *catalogue)
{
    export_ranges(use, catalogue);
    export_pages(use, catalogue);
}
