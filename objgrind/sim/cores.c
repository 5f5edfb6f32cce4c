#include "objgrind/sim/cores.h"

#define ALL_BYTES UINT64_MAX
#define WATCHED (1ULL << 63) /* In a right: other cores have lost the line */

enum {
    /* Their tables of losses lie together, so that huge pages can hold them. */
    SLAB_CORES = 8,
    HUGE_SLABS = 2, /* Later tables take only the pages that they use */
    FEW_MISSES = 3, /* Too few to gain from prefetching */
};

/* Neighbours stay neighbours, and large powers of two do not collide. */
static inline size_t slot_of(uint64_t line, unsigned bits)
{
    return (line ^ (uint32_t)(line >> bits) * 0x9e3779b1U >> (32 - bits)) & ((1U << bits) - 1);
}

/* A cheaper one, for every write. Two neighbours never have the same. */
static inline size_t right_slot(uint64_t line)
{
    return (uint32_t)line * 0x9e3779b1U >> (32 - RIGHT_BITS);
}

static struct loss *loss_at(const struct cores *cores, const struct core *core, uint64_t line)
{
    return &core->losses[slot_of(line, cores->loss_bits)];
}

/* The part of an access that lies in one line. */
static uint64_t bytes_in(uint64_t word, uint64_t line, unsigned shift)
{
    uint64_t start = line << shift;
    uint64_t first = max(data_address(word), start) - start;
    uint64_t last = min(data_last_address(word) - start, (1ULL << shift) - 1);
    return (2ULL << (last << 6 >> shift)) - (1ULL << (first << 6 >> shift));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `number` is a declarator */
#define for_each_core(number, cores, set)                                                          \
    for (core_set rest_ = (set); rest_; rest_ &= rest_ - 1)                                        \
        for (uint32_t number = __builtin_ctzll(rest_); number < (cores)->all.count;                \
             number += CORE_SET_BITS)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Tells the cores that lost the line what has been written, and ends the watch. */
static void publish_writes(struct cores *cores, struct core *core, size_t slot,
                           struct line_entry *entry)
{
    const struct watch watch = core->watches[slot];
    uint64_t line = core->rights[slot] &= ~WATCHED;
    size_t place = slot_of(line, cores->loss_bits);
    core_set still_waiting = 0;
    for_each_core(number, cores, entry->losers)
    {
        struct loss *loss = &cores->all.items[number]->losses[place];
        if (loss->line != line)
            continue;
        loss->bytes |= watch.bytes;
        loss->latest = watch.first;
        still_waiting |= core_bit(number);
    }
    entry->losers = still_waiting;
}

static void revoke_right(void *context, uint64_t line, struct line_entry *entry)
{
    struct cores *cores = context;
    struct core *core = cores->all.items[entry->writer_core];
    size_t slot = right_slot(line);
    entry->is_exclusive = false;
    if (core->rights[slot] == (line | WATCHED))
        publish_writes(cores, core, slot, entry);
    if (core->rights[slot] == line)
        core->rights[slot] = 0;
}

static size_t loss_slab_bytes(const struct cores *cores)
{
    return SLAB_CORES * sizeof(struct loss) << cores->loss_bits;
}

static void add_core(struct cores *cores, struct first_level *first_level)
{
    struct core *core = xcalloc(1, sizeof(*core));
    size_t place = vector_push(&cores->all, core) % SLAB_CORES;
    if (!place &&
        vector_push(&cores->loss_slabs, sparse_alloc(loss_slab_bytes(cores))) < HUGE_SLABS)
        sparse_use_huge_pages(*vector_last(&cores->loss_slabs), loss_slab_bytes(cores));
    core->first_level = first_level;
    core->losses = *vector_last(&cores->loss_slabs) + (place << cores->loss_bits);
}

void cores_init(struct cores *cores, const struct machine *machine, struct core_layout layout,
                struct first_level *first)
{
    const struct cache_geometry *data = &machine->caches[CACHE_D1];
    uint64_t lines = (data->bytes + machine->caches[CACHE_L2].bytes) / data->line;
    *cores = (struct cores){.machine = machine,
                            .layout = layout,
                            .line_shift = __builtin_ctz(data->line),
                            .loss_bits = min(max(64 - __builtin_clzll(lines), 12), 18),
                            .use_avx2 = cpu_has_avx2()};
    write_list_init(&cores->writes);
    directory_init(&cores->directory);
    cores->directory.revoke = revoke_right;
    cores->directory.context = cores;
    add_core(cores, first);
}

void cores_deinit(struct cores *cores)
{
    vector_for_each (core, &cores->all) {
        first_level_free((*core)->first_level);
        free(*core);
    }
    vector_free(&cores->all);
    vector_for_each (slab, &cores->loss_slabs)
        sparse_free(*slab, loss_slab_bytes(cores));
    vector_free(&cores->loss_slabs);
    directory_deinit(&cores->directory);
}

void cores_empty(struct cores *cores)
{
    vector_for_each (core, &cores->all) {
        first_level_free((*core)->first_level);
        (*core)->first_level = first_level_new(cores->machine);
    }
    vector_for_each (slab, &cores->loss_slabs)
        sparse_clear(*slab, loss_slab_bytes(cores));
}

static NEVER_INLINE void meet_page(struct cores *cores, const struct slice *slice, uint64_t line,
                                   struct page_entry *page)
{
    page->is_inherited =
        first_level_has_been_near(cores->all.items[0]->first_level, line << cores->line_shift);
    page->sharers = core_bit(page->is_inherited ? 0 : slice->core);
    page->only_thread = page->is_inherited && slice->core ? NO_INDEX : slice->thread;
}

static inline bool is_own_page(struct cores *cores, const struct slice *slice, uint64_t line)
{
    struct page_entry *page = directory_page(&cores->directory, line);
    if (unlikely(!page->sharers))
        meet_page(cores, slice, line, page);
    return page->only_thread == slice->thread;
}

static void take_loss(struct cores *cores, const struct slice *slice, struct miss *miss,
                      const struct loss *loss, uint32_t writer_core, handover_list *handovers)
{
    const struct core_layout *layout = &cores->layout;
    uint64_t word = slice->words[miss->word];
    cores->first_level_losses += loss->was_in_first_level;
    if (loss->was_in_first_level)
        miss->outcome = MISS_COHERENCE;
    miss->part = 0;
    if (core_l2(layout, writer_core) != core_l2(layout, slice->core))
        miss->part |= STALE_IN_L2;
    if (core_last_level(layout, writer_core) != core_last_level(layout, slice->core))
        miss->part |= STALE_IN_LAST_LEVEL;
    vector_push(handovers,
                {miss->word, true, loss->bytes & bytes_in(word, loss->line, cores->line_shift),
                 loss->latest.thread, loss->latest.segment, loss->latest.access,
                 (loss->line << cores->line_shift) + loss->latest.offset - data_address(word)});
}

/* `may_tell` is false once the other line of the same access has had a handover. */
static inline void share_line(struct cores *cores, const struct slice *slice, struct miss *miss,
                              uint64_t line, handover_list *handovers, bool may_tell)
{
    if (is_own_page(cores, slice, line))
        return;
    struct line_entry *entry = directory_line(&cores->directory, line);
    if (entry->is_exclusive && entry->writer_core != slice->core)
        revoke_right(cores, line, entry);
    bool is_new = !(entry->sharers & core_bit(slice->core));
    entry->sharers |= core_bit(slice->core);
    if (likely(!is_new && !(entry->losers & core_bit(slice->core))) || entry->writer == NO_INDEX)
        return;
    struct loss *loss = loss_at(cores, cores->all.items[slice->core], line);
    if (loss->line == line) {
        if (may_tell)
            take_loss(cores, slice, miss, loss, entry->writer_core, handovers);
        loss->line = 0;
    } else if (is_new && may_tell && entry->writer != slice->thread) {
        vector_push(handovers, {.word = miss->word, .is_true = true, .writer = entry->writer});
    }
    if (cores->all.count <= CORE_SET_BITS)
        entry->losers &= ~core_bit(slice->core);
}

static NEVER_INLINE void follow_miss(struct cores *cores, const struct slice *slice,
                                     struct miss *miss, handover_list *handovers)
{
    uint64_t word = slice->words[miss->word], last = data_last_address(word) >> cores->line_shift;
    size_t told = handovers->count;
    for (uint64_t line = data_address(word) >> cores->line_shift; line <= last; line++)
        share_line(cores, slice, miss, line, handovers, told == handovers->count);
}

/* The core's own if it may have lost the line, and those that a write would make. */
ALWAYS_INLINE void prefetch_losses(const struct cores *cores, uint32_t core, uint64_t word)
{
    uint64_t line = data_address(word) >> cores->line_shift;
    const struct line_entry *entry = directory_peek(&cores->directory, line);
    core_set own = entry->writer == NO_INDEX ? 0 : core_bit(core);
    for_each_core(number, cores, data_is_write(word) ? entry->sharers | entry->losers | own : own)
        __builtin_prefetch(loss_at(cores, cores->all.items[number], line));
}

/* Most are on the thread's own pages. They are sifted out first, while the others' entries load. */
static void follow_misses(struct cores *cores, const struct slice *slice, struct miss *misses,
                          size_t count, handover_list *handovers)
{
    const struct directory *directory = &cores->directory;
    uint8_t list[256];
    for (size_t first = 0; first < count; first += ARRAY_SIZE(list)) {
        size_t listed = 0;
        for (size_t i = 0; i < min(count - first, ARRAY_SIZE(list)); i++) {
            uint64_t word = slice->words[misses[first + i].word];
            uint64_t line = data_address(word) >> cores->line_shift;
            const struct page_entry *page = directory_page(directory, line);
            __builtin_prefetch(directory_peek(directory, line));
            bool is_own = (page->sharers != 0) & (page->only_thread == slice->thread) &
                          (line == data_last_address(word) >> cores->line_shift);
            list[listed] = i;
            listed += !is_own & !word_is_fetch(word);
        }
        for (size_t i = 0; listed > FEW_MISSES && i < listed; i++)
            prefetch_losses(cores, slice->core, slice->words[misses[first + list[i]].word]);
        for (size_t i = 0; i < listed; i++)
            follow_miss(cores, slice, &misses[first + list[i]], handovers);
    }
}

static struct first_write describe_write(const struct cores *cores, const struct slice *slice,
                                         size_t index, uint64_t line)
{
    uint64_t start = line << cores->line_shift;
    struct first_write write = {.thread = slice->thread,
                                .offset = max(data_address(slice->words[index]), start) - start};
    for (; write.access < NO_ACCESS && write.access < index; write.access++) {
        uint64_t word = slice->words[index - 1 - write.access];
        if (word_is_fetch(word)) {
            write.segment = fetch_segment(word);
            return write;
        }
    }
    write.access = NO_ACCESS;
    return write;
}

static void invalidate_others(struct cores *cores, uint32_t writer_core, uint64_t line,
                              struct line_entry *entry, struct first_write write)
{
    core_set own = cores->all.count <= CORE_SET_BITS ? core_bit(writer_core) : 0;
    for_each_core(number, cores, entry->sharers & ~own)
    {
        if (number == writer_core)
            continue;
        struct core *core = cores->all.items[number];
        bool was_held = first_level_invalidate(core->first_level, line << cores->line_shift);
        struct loss *loss = loss_at(cores, core, line);
        if (was_held || loss->line != line)
            *loss = (struct loss){line, 0, write, was_held};
        entry->losers |= core_bit(number);
    }
}

/* On a page that several threads use. */
static NEVER_INLINE void take_line(struct cores *cores, const struct slice *slice, size_t index,
                                   uint64_t line)
{
    struct line_entry *entry = directory_line(&cores->directory, line);
    if (entry->is_exclusive && entry->writer_core != slice->core)
        revoke_right(cores, line, entry);
    if (entry->losers || entry->sharers != core_bit(slice->core) ||
        cores->all.count > CORE_SET_BITS) {
        struct first_write write = describe_write(cores, slice, index, line);
        if (!entry->is_exclusive)
            invalidate_others(cores, slice->core, line, entry, write);
        cores->all.items[slice->core]->watches[right_slot(line)] = (struct watch){0, write};
    }
    *entry =
        (struct line_entry){core_bit(slice->core), entry->losers, slice->thread, slice->core, true};
    cores->all.items[slice->core]->rights[right_slot(line)] = line | (entry->losers ? WATCHED : 0);
}

static void end_watch(struct cores *cores, struct core *core, size_t slot)
{
    publish_writes(cores, core, slot,
                   directory_line(&cores->directory, core->rights[slot] & ~WATCHED));
}

static inline void acquire_right(struct cores *cores, const struct slice *slice, size_t index,
                                 uint64_t line)
{
    struct core *core = cores->all.items[slice->core];
    size_t slot = right_slot(line);
    if (unlikely(core->rights[slot] & WATCHED))
        end_watch(cores, core, slot);
    if (!is_own_page(cores, slice, line)) {
        take_line(cores, slice, index, line);
        return;
    }
    struct page_entry *page = directory_page(&cores->directory, line);
    page->exclusive_lines |= 1ULL << line % PAGE_LINES;
    page->writer = slice->thread;
    page->writer_core = slice->core;
    core->rights[slot] = line;
}

/* Once every byte has been written, there is no more to watch. */
static inline void note_bytes(struct cores *cores, struct core *core, size_t slot, uint64_t bytes)
{
    if (unlikely((core->watches[slot].bytes |= bytes) == ALL_BYTES))
        end_watch(cores, core, slot);
}

static NEVER_INLINE void follow_any_write(struct cores *cores, const struct slice *slice,
                                          size_t index)
{
    struct core *core = cores->all.items[slice->core];
    uint64_t word = slice->words[index], last = data_last_address(word) >> cores->line_shift;
    for (uint64_t line = data_address(word) >> cores->line_shift; line <= last; line++) {
        size_t slot = right_slot(line);
        if ((core->rights[slot] & ~WATCHED) != line)
            acquire_right(cores, slice, index, line);
        if (core->rights[slot] & WATCHED)
            note_bytes(cores, core, slot, bytes_in(word, line, cores->line_shift));
    }
}

static void follow_writes_portable(struct cores *cores, const struct slice *slice)
{
    for (size_t i = slice->from; i < slice->to; i++) {
        if (word_modifies(slice->words[i]))
            follow_any_write(cores, slice, i);
    }
}

/* For lines of 64 bytes. */
AVX2_CODE static void follow_writes_avx2(struct cores *cores, const struct slice *slice)
{
    struct core *core = cores->all.items[slice->core];
    const uint8_t *list = cores->writes.indices;
    uint64_t noted = 0; /* Doing this write again would change nothing */
    for (size_t first = slice->from, end = slice->to; first < end; first += WRITE_LIST_WORDS) {
        const uint64_t *words = slice->words + first;
        const uint8_t *list_end =
            list + write_list_fill(&cores->writes, words, min(end - first, WRITE_LIST_WORDS));
        for (const uint8_t *next = list; next < list_end; next++) {
            uint64_t word = words[*next], reach = _bextr_u64(word, DATA_TAG_SHIFT, 5);
            size_t slot = right_slot(word / 64);
            /* A word across two lines finds the wrong right. */
            uint64_t last_line = _bextr_u64(word + reach, 6, DATA_TAG_SHIFT - 6);
            if (likely(core->rights[slot] == last_line) || word == noted)
                continue;
            if (core->rights[slot] == (last_line | WATCHED))
                note_bytes(cores, core, slot, _bzhi_u64(ALL_BYTES, reach + 1) << word % 64);
            else
                follow_any_write(cores, slice, first + *next);
            noted = word;
        }
    }
}

struct miss *cores_run(struct cores *cores, const struct slice *slice, struct miss *misses,
                       handover_list *handovers)
{
    while (unlikely(cores->all.count <= slice->core))
        add_core(cores, first_level_new(cores->machine));
    struct miss *end = first_level_run(cores->all.items[slice->core]->first_level, slice->words,
                                       slice->from, slice->to, misses);
    follow_misses(cores, slice, misses, end - misses, handovers);
    if (cores->use_avx2 && cores->line_shift == 6)
        follow_writes_avx2(cores, slice);
    else
        follow_writes_portable(cores, slice);
    return end;
}
