/* Runs made-up programs through the ledger, and through a reference that takes no short cuts. */
#include "objgrind/engine/ledger.h"

#include "objgrind/engine/windows.h"
#include "tests/unit/unit.h"

enum {
    FUNCTIONS = 12,
    BODY = 8, /* Segments in a function. The last is its stub */
    SEGMENTS = FUNCTIONS * BODY,
    TOGGLING_FUNCTION = FUNCTIONS - 2,
    OBJECTS = 8,
    BLOCKS = 64,
    BLOCK_STRIDE = 48,
    BLOCK_BYTES = 32,
    MAX_DEPTH = 24,
    CHUNKS = 40,
};
#define STACK_TOP 0x1fff000000ULL
/* Its blocks lie on both sides of a multiple of 2^32. */
#define HEAP ((1ULL << 32) - BLOCKS / 2 * BLOCK_STRIDE - 8)

static const outcome_t outcomes[] = {0, 01, 02, 03, 023, 0111, 0232, 0444};

struct style {
    unsigned whim;      /* One choice in so many is not the usual one */
    unsigned miss_rate; /* Likewise for words that miss */
    unsigned most_accesses;
    bool toggles;
};

struct naive_frame {
    uint64_t slot, calls;
    uint32_t from, to; /* `to` is NO_INDEX in a stub */
    struct costs costs;
};

struct trial {
    struct style style;
    uint64_t random;
    struct segment_store segments;
    struct ledger ledger;
    struct chunk_buffer buffer;
    struct miss misses[2 * CHUNK_MAX_WORDS + 1];
    size_t miss_count;

    /* The program */
    uint32_t next, callers[MAX_DEPTH], depth;
    uint32_t owners[BLOCKS], objects[OBJECTS], stack_object;

    /* The reference */
    uint32_t last;
    uint64_t last_address;
    VECTOR(struct naive_frame) frames;
    uint64_t runs[SEGMENTS], calls[SEGMENTS][SEGMENTS];
    struct costs edges[SEGMENTS][SEGMENTS];
    struct tally data, fetches;
};

static bool one_in(struct trial *trial, unsigned odds)
{
    return random_below(&trial->random, odds) == 0;
}

/* Mostly the same for the same `key`, so that windows come back. */
static unsigned choose(struct trial *trial, uint64_t key, unsigned bound)
{
    return random_below(one_in(trial, trial->style.whim) ? &trial->random : &key, bound);
}

/* The made-up code lies in no file, so its functions are told to the ledger directly. */
static void describe_segment(struct trial *trial, uint32_t index)
{
    unsigned step = index % BODY;
    struct segment segment = {.address = 0x400000 + 64 * index,
                              .instruction_count = 1 + random_below(&trial->random, 24),
                              .access_count =
                                  random_below(&trial->random, trial->style.most_accesses + 1),
                              .ending = step == 2 || step == 4 ? ENDS_IN_CALL
                                        : step == 6            ? ENDS_IN_RETURN
                                                               : ENDS_PLAINLY};
    segment.access_count = max(segment.access_count, segment.ending != ENDS_PLAINLY);
    memset(segment.lengths, 1, sizeof(segment.lengths));
    for (unsigned i = 0; i < segment.access_count; i++)
        segment.accesses[i] =
            (struct segment_access){0, 8, one_in(trial, 3) ? ACCESS_WRITES : ACCESS_READS};
    segment_store_add(&trial->segments, &segment);
    struct code *code = &trial->ledger.code;
    code_describe_next(code);
    bool toggles = trial->style.toggles && index == TOGGLING_FUNCTION * BODY;
    code->states[index].roles &= ~(ROLE_ENTERS | ROLE_LOOSE);
    code->states[index].roles |= (step == 0 ? ROLE_ENTERS : 0) | (toggles ? ROLE_TOGGLES : 0) |
                                 (step == BODY - 1 ? ROLE_ENTERS | ROLE_STUB : 0);
    code->details.items[index].function = index / BODY * 2 + (step == BODY - 1);
}

static uint32_t some_entry(struct trial *trial, uint32_t from)
{
    return choose(trial, from + 1000, FUNCTIONS) * BODY + (from / BODY % 3 ? 0 : BODY - 1);
}

static uint32_t segment_after(struct trial *trial, uint32_t index)
{
    unsigned step = index % BODY, choice = choose(trial, index + 100 * (trial->depth / 2), 16);
    if (step == BODY - 1)
        return index - step;
    if (step == 2 || step == 4) {
        trial->callers[trial->depth++] = index;
        return some_entry(trial, index);
    }
    if (step == 6)
        return trial->callers[--trial->depth] + 1;
    if (step == 5 && trial->depth > 3 && one_in(trial, 200)) /* As by longjmp */
        return trial->callers[trial->depth -= 3] + 1;
    if (step == 5)
        return choice < 4 || !trial->depth ? some_entry(trial, index) : index + 1;
    if (step == 1 && one_in(trial, 50))
        return index - 1;
    bool skips_call = step % 2 && (trial->depth == MAX_DEPTH || choice < 7 + trial->depth / 2);
    return index + 1 + skips_call;
}

static uint64_t some_address(struct trial *trial, uint32_t site, uint32_t *object)
{
    if (site % 3 == 0) {
        *object = trial->stack_object;
        return STACK_TOP - 64 * trial->depth - 24;
    }
    unsigned block = site % 7 ? choose(trial, site, BLOCKS) : random_below(&trial->random, BLOCKS);
    unsigned offset = 8 * choose(trial, site + 5000, BLOCK_STRIDE / 8);
    *object = offset < BLOCK_BYTES ? trial->owners[block] : OTHER_OBJECT;
    return HEAP + block * BLOCK_STRIDE + offset;
}

static bool is_collecting(const struct trial *trial)
{
    vector_for_each (frame, &trial->frames) {
        if (trial->style.toggles && frame->to == TOGGLING_FUNCTION * BODY)
            return false;
    }
    return true;
}

static void close_frame(struct trial *trial)
{
    const struct naive_frame *frame = &trial->frames.items[--trial->frames.count];
    if (frame->to == NO_INDEX)
        return;
    costs_add(&trial->edges[frame->from][frame->to], &frame->costs);
    trial->calls[frame->from][frame->to] += frame->calls;
}

static void unwind(struct trial *trial, uint64_t slot)
{
    while (trial->frames.count && vector_last(&trial->frames)->slot <= slot)
        close_frame(trial);
}

static void enter(struct trial *trial, uint32_t to)
{
    bool counts = is_collecting(trial) || to == TOGGLING_FUNCTION * BODY;
    size_t depth = trial->frames.count;
    uint64_t slot = depth ? vector_last(&trial->frames)->slot : UINT64_MAX;
    if (segment_at(&trial->segments, trial->last)->ending == ENDS_IN_CALL) {
        unwind(trial, trial->last_address);
        vector_push(&trial->frames, {trial->last_address, .from = trial->last});
    } else if (trial->last % BODY == 1) {
        return;
    } else if (trial->last % BODY != BODY - 1) {
        if (to == trial->last / BODY * BODY)
            return;
        if (depth > 16 && trial->frames.items[depth - 17].slot == slot)
            close_frame(trial);
        vector_push(&trial->frames, {slot, .from = trial->last});
    }
    vector_last(&trial->frames)->to = to % BODY ? NO_INDEX : to;
    vector_last(&trial->frames)->calls = counts;
}

/* 0 if it hits. */
static outcome_t put_word(struct trial *trial, uint64_t word)
{
    size_t number = trial->buffer.word_count++;
    trial->buffer.words[number] = word;
    if (!one_in(trial, trial->style.miss_rate))
        return 0;
    outcome_t outcome = outcomes[1 + random_below(&trial->random, ARRAY_SIZE(outcomes) - 1)];
    trial->misses[trial->miss_count++] = (struct miss){number, outcome, 0};
    return outcome;
}

static void run_segment(struct trial *trial, uint32_t index)
{
    const struct segment *segment = segment_at(&trial->segments, index);
    if (trial->last != NO_INDEX && (index % BODY == 0 || index % BODY == BODY - 1))
        enter(trial, index);
    bool counts = is_collecting(trial);
    struct costs costs = {.of[EVENT_IR] = segment->instruction_count};
    outcome_t outcome = put_word(
        trial, fetch_word(index, segment->address, segment->address + 24, segment->access_count));
    costs_add_outcome(&costs, outcome, AS_FETCH, 1);
    tally_add(&trial->fetches, charge_key(0, outcome, site_of(index, 0)), counts && outcome);
    for (unsigned i = 0; i < segment->access_count; i++) {
        uint32_t object, site = site_of(index, i);
        uint64_t address = some_address(trial, site, &object);
        if (segment->ending != ENDS_PLAINLY && i + 1 == segment->access_count) {
            address = STACK_TOP - 64 * (trial->depth + (segment->ending == ENDS_IN_CALL));
            object = trial->stack_object;
        }
        bool writes = segment->accesses[i].flags == ACCESS_WRITES;
        outcome = put_word(trial, data_word(address, 8, writes ? DATA_TAG_WRITE : 0));
        costs.of[EVENT_DR + writes]++;
        costs_add_outcome(&costs, outcome, AS_READ + writes, 1);
        tally_add(&trial->data, charge_key(object, 0, site), counts);
        tally_add(&trial->data, charge_key(object, outcome, site), counts && outcome);
        trial->last_address = address;
    }
    trial->runs[index] += counts;
    vector_for_each (frame, &trial->frames) {
        if (counts)
            costs_add(&frame->costs, &costs);
    }
    if (segment->ending == ENDS_IN_RETURN)
        unwind(trial, trial->last_address);
    trial->last = index;
}

static void give_block(struct trial *trial, unsigned block)
{
    uint64_t start = HEAP + block * BLOCK_STRIDE;
    trial->owners[block] = trial->objects[random_below(&trial->random, OBJECTS)];
    object_map_add(&trial->ledger.space.map, LAYER_HEAP,
                   (struct range){start, start + BLOCK_BYTES, trial->owners[block], 0});
}

static void run_chunk(struct trial *trial)
{
    size_t length = 1 + random_below(&trial->random, one_in(trial, 3) ? 100 : 8000);
    trial->buffer.word_count = trial->miss_count = 0;
    for (; trial->buffer.word_count < length; trial->next = segment_after(trial, trial->next))
        run_segment(trial, trial->next);
    trial->misses[trial->miss_count].word = NO_WORD;
    struct chunk chunk = {trial->buffer.words, trial->buffer.records, trial->buffer.word_count, 0};
    ledger_take(&trial->ledger, &chunk, trial->misses);
    give_block(trial, random_below(&trial->random, BLOCKS));
}

static void start_trial(struct trial *trial, const struct engine_options *options, bool use_avx2)
{
    struct ledger *ledger = &trial->ledger;
    ledger_init(ledger, options, &trial->segments);
    ledger->census.use_avx2 = ledger->charges.use_avx2 = ledger->miss_sums.use_avx2 =
        ledger->use_avx2 &= use_avx2;
    address_space_stack(&ledger->space, 0, STACK_TOP - 8192, 8192);
    trial->stack_object = object_map_find(&ledger->space.map, STACK_TOP - 1).object;
    calls_switch_stack(&ledger->calls, &ledger->space.map, STACK_TOP - 1);
    for (unsigned i = 0; i < OBJECTS; i++)
        trial->objects[i] =
            objects_add(&ledger->space.objects, i % 2 ? OBJECT_HEAP : OBJECT_MAPPING);
    for (unsigned block = 0; block < BLOCKS; block++)
        give_block(trial, block);
    for (uint32_t index = 0; index < SEGMENTS; index++)
        describe_segment(trial, index);
    tally_init(&trial->data);
    tally_init(&trial->fetches);
    trial->last = NO_INDEX;
}

static void assert_same_tallies(struct tally *found, struct tally *expected)
{
    tally_flush(found);
    tally_flush(expected);
    ck_assert_uint_eq(found->rows.count, expected->rows.count);
    size_t wrong = 0;
    vector_for_each (row, &expected->rows) {
        uint32_t index = index_map_get(&found->row_by_key, row->key);
        wrong += index == NO_INDEX || found->rows.items[index].count != row->count;
    }
    ck_assert_uint_eq(wrong, 0);
    tally_deinit(expected);
}

static void assert_same_calls(struct trial *trial)
{
    struct calls *calls = &trial->ledger.calls;
    calls_sweep(calls);
    unwind(trial, UINT64_MAX);
    for (uint32_t from = 0; from < SEGMENTS; from++) {
        for (uint32_t to = 0; to < SEGMENTS; to += BODY) {
            uint32_t index = calls_find_edge(calls, from, to);
            struct costs costs = calls_edge_costs(calls, &calls->edges.items[index]);
            ck_assert_uint_eq(calls->edges.items[index].work[WORK_CALLS], trial->calls[from][to]);
            ck_assert_mem_eq(&costs, &trial->edges[from][to], sizeof(costs));
        }
    }
}

static const struct style styles[] = {{1000, 40, 4, false}, {30, 3, 4, false},  {1, 500, 4, false},
                                      {200, 1, 4, false},   {100, 10, 4, true}, {500, 20, 1, false},
                                      {500, 20, 0, false}};

TEST_ROUNDS(the_ledger_counts_as_the_reference_does, 4 * ARRAY_SIZE(styles))
{
    struct engine_options options = {0};
    assert_ok(engine_options_finish(&options));
    struct trial *trial = sparse_alloc(sizeof(*trial));
    struct ledger *ledger = &trial->ledger;
    trial->style = styles[_i / 4];
    trial->random = _i;
    start_trial(trial, &options, _i % 4 != 0);
    for (unsigned chunk = 0; chunk < CHUNKS; chunk++) {
        run_chunk(trial);
        /* New paths then take the places of those in use. */
        if (chunk % 16 == 15)
            ledger->paths.latest = 0;
        if (chunk % 8 == 5)
            ledger->census.resting_words = 3000;
        if (chunk == CHUNKS - 4) { /* The paths are judged at once, and harshly */
            ledger->census.trial_words = INT32_MAX;
            ledger->census.gain = INT32_MIN;
        }
        if (one_in(trial, 20))
            charges_sweep(&ledger->charges);
    }
    if (ledger->use_avx2 && trial->style.whim >= 200)
        ck_assert_uint_gt(ledger->paths.count, 2);

    charges_sweep(&ledger->charges);
    for (uint32_t index = 0; index < SEGMENTS; index++)
        ck_assert_uint_eq(ledger->code.details.items[index].swept_runs, trial->runs[index]);
    assert_same_tallies(&ledger->charges.data, &trial->data);
    assert_same_tallies(&ledger->charges.fetch_misses, &trial->fetches);
    assert_same_calls(trial);
    vector_free(&trial->frames);
    ledger_deinit(ledger);
    segment_store_deinit(&trial->segments);
    sparse_free(trial, sizeof(*trial));
    engine_options_deinit(&options);
}

TEST(the_windows_of_a_tight_loop_do_not_vary_and_those_of_branchy_code_do)
{
    static struct stretch stretch = {.window_count = 64};
    for (uint32_t i = 0; i < stretch.window_count; i++)
        stretch.windows[i].hash = i % 8 * 0x9e3779b1U;
    ck_assert(!windows_vary(&stretch));
    for (uint32_t i = 0; i < stretch.window_count; i++)
        stretch.windows[i].hash = i * 0x9e3779b1U;
    ck_assert(windows_vary(&stretch));
}

TEST(far_memory_changes_hands_like_any_other)
{
    const uint64_t start = 1ULL << 45;
    struct address_space space;
    address_space_init(&space, &(pattern_list){0});
    uint32_t mapping = objects_add(&space.objects, OBJECT_MAPPING);
    uint32_t block = objects_add(&space.objects, OBJECT_HEAP);
    object_map_add(&space.map, LAYER_MAPPING, (struct range){start, start + 8192, mapping, 0});
    ck_assert_uint_eq(object_map_touch(&space.map, start), mapping);
    ck_assert_uint_eq(object_map_touch(&space.map, start + 8192), OTHER_OBJECT);
    ck_assert_uint_eq(object_map_touch(&space.map, start + 8191), mapping);
    object_map_add(&space.map, LAYER_HEAP, (struct range){start + 64, start + 128, block, 0});
    ck_assert_uint_eq(object_map_touch(&space.map, start + 64), block);
    ck_assert_uint_eq(object_map_touch(&space.map, start + 63), mapping);
    address_space_deinit(&space);
}

TEST(pages_that_share_a_leaf_still_change_apart)
{
    enum {
        PAGES = 600,
        NODES = PAGES * 4096 / BLOCK_STRIDE
    };
    struct object_cache cache;
    object_cache_init(&cache);
    AUTO_FREE uint16_t *owners = xcalloc(NODES, sizeof(*owners));
    for (uint64_t node = 0; node < NODES; node++) {
        struct span span = {owners[node] = 5, node * BLOCK_STRIDE, node * BLOCK_STRIDE + 32};
        object_cache_learn(&cache, span.low, span, false);
        object_cache_learn(&cache, span.high - 1, span, false);
    }
    uint64_t random = 1;
    for (unsigned step = 0; step < 20000; step++) {
        uint64_t node = random_below(&random, NODES), start = node * BLOCK_STRIDE;
        object_cache_share(&cache, start);
        if (step % 100 == 99)
            object_cache_update(&cache, (struct span){owners[node] = 6, start, start + 32});
    }
    size_t shared = 0, wrong = 0;
    for (unsigned page = 3; page < PAGES; page++)
        shared += cache.pages[page] == cache.pages[page - 3];
    ck_assert_uint_gt(shared, PAGES / 10);
    for (uint64_t address = 0; address < NODES * BLOCK_STRIDE; address += 8)
        wrong += object_cache_get(cache, address) !=
                 (address % BLOCK_STRIDE < 32 ? owners[address / BLOCK_STRIDE] : UNKNOWN_OBJECT);
    ck_assert_uint_eq(wrong, 0);
    object_cache_deinit(&cache);
}
