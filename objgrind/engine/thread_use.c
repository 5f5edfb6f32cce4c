#include "objgrind/engine/thread_use.h"

enum {
    /* One in so many misses votes for its page's main user. A prime, against regular patterns. */
    VOTE_PERIOD = 29
};

uint32_t thread_use_object(struct thread_use *use, uint64_t address)
{
    return object_map_owner(&use->ledger->space.map, address);
}

struct span thread_use_block(struct thread_use *use, uint32_t object, uint64_t address)
{
    struct span *block = &use->blocks[object % ARRAY_SIZE(use->blocks)];
    if (block->object != object || address < block->low || address >= block->high)
        *block = object_map_find(&use->ledger->space.map, address);
    return *block;
}

uint32_t thread_use_instruction(struct thread_use *use, struct catalogue *catalogue, uint32_t site)
{
    if (site == NO_INDEX)
        return NO_INDEX;
    const struct code *code = &use->ledger->code;
    return catalogue_instruction(catalogue,
                                 code->details.items[site / SEGMENT_MAX_ACCESSES].function,
                                 code_place_of_site(code, site).address);
}

static struct costs *costs_of(struct thread_use *use, uint32_t thread)
{
    vector_resize(&use->counts.costs, max(use->counts.costs.count, thread + 1));
    return &use->counts.costs.items[thread];
}

static void total_outcomes(struct thread_use *use)
{
    struct costs *costs = costs_of(use, use->thread);
    for (unsigned role = AS_FETCH; use->has_outcomes && role <= AS_WRITE; role++) {
        for (unsigned outcome = 0; outcome < 1 << OUTCOME_BITS; outcome++) {
            if (unlikely(use->outcomes[role][outcome]))
                costs_add_outcome(costs, outcome, role, use->outcomes[role][outcome]);
        }
        memset(use->outcomes[role], 0, sizeof(use->outcomes[role]));
    }
    use->has_outcomes = false;
    use->words_since_totals = 0;
}

static void count_costs(struct thread_use *use, const struct observed_runs *runs)
{
    if (use->thread != use->ledger->thread || use->words_since_totals > 1U << 29) {
        total_outcomes(use);
        use->thread = use->ledger->thread;
    }
    use->words_since_totals += runs->to - runs->from;
    use->has_outcomes |= runs->misses < runs->misses_end;
    struct costs *costs = costs_of(use, use->thread);
    costs->of[EVENT_IR] += runs->weight >> WEIGHT_INSTRUCTIONS & WEIGHT_INSTRUCTION_MASK;
    costs->of[EVENT_DR] += runs->weight >> WEIGHT_READS & WEIGHT_FIELD_MASK;
    costs->of[EVENT_DW] += runs->weight >> WEIGHT_WRITES & WEIGHT_FIELD_MASK;
}

/* Who touches a page first matters even while nothing is counted. */
static void follow_misses(struct thread_use *use, const struct observed_runs *runs)
{
    uint64_t last_page = 0, seen = use->misses_seen, weight = runs->collecting;
    uint64_t period = use->is_exact ? 1 : VOTE_PERIOD;
    for (const struct miss *miss = runs->misses; miss < runs->misses_end; miss++) {
        uint64_t word = runs->words[miss->word];
        use->outcomes[word_is_fetch(word) ? AS_FETCH : AS_READ + data_is_write(word)]
                     [miss->outcome] += weight;
        if (unlikely(word_is_fetch(word)))
            continue;
        uint64_t address = data_address(word);
        if (unlikely(++seen >= period)) {
            vote_on_page(use, address, period * weight);
            seen = 0;
        } else if (unlikely(outcome_class(miss->outcome, 0) == MISS_COLD) &&
                   address >> PAGE_SHIFT != last_page) {
            vote_on_page(use, address, 0);
            last_page = address >> PAGE_SHIFT;
        }
    }
    use->misses_seen = seen;
}

static void observe(void *state, const struct observed_runs *runs)
{
    struct thread_use *use = state;
    if (runs->collecting) {
        count_costs(use, runs);
        sample_ranges(use, runs);
    }
    follow_misses(use, runs);
    count_handovers(use, runs);
}

static void follow_record(void *state, const struct record *record)
{
    struct thread_use *use = state;
    if (record->kind == RECORD_UNMAP)
        retire_pages(use, (const struct range_record *)record->payload);
    if (record->kind == RECORD_THREAD_SWITCH)
        return;
    memset(use->blocks, 0, sizeof(use->blocks));
    use->epoch++;
}

static void zero(void *state)
{
    struct thread_use *use = state;
    struct thread_counts *counts = &use->counts;
    total_outcomes(use);
    vector_free(&counts->costs);
    vector_free(&counts->sharings);
    vector_free(&counts->transfers);
    vector_free(&counts->ranges);
    index_map_deinit(&counts->sharing_by_key);
    index_map_deinit(&counts->transfer_by_key);
    index_map_deinit(&counts->range_by_key);
    page_uses_deinit(&counts->gone_pages);
    *counts = (struct thread_counts){0};
    vector_for_each (vote, &use->votes)
        vote->lead = vote->misses = 0;
}

/* The first thread ran before this collector began, and has what the others have not. */
static void export_costs(struct thread_use *use, struct profile *profile)
{
    total_outcomes(use);
    vector_resize(&use->counts.costs, max(use->counts.costs.count, use->ledger->threads.count));
    struct costs *costs = use->counts.costs.items, totals = {0};
    vector_for_each (cost, &profile->costs)
        profile_add_counts(profile, cost->counts, &totals);
    event_set_for_each (event, cache_events()) {
        costs[0].of[event] = totals.of[event];
        for (size_t thread = 1; thread < use->counts.costs.count; thread++)
            costs[0].of[event] -= costs[thread].of[event];
    }
    for (uint32_t thread = 0; thread < use->counts.costs.count; thread++)
        vector_push(&profile->threads, {thread, profile_store_counts(profile, &costs[thread])});
}

static void export(void *state, struct catalogue *catalogue)
{
    export_costs(state, catalogue->profile);
    export_sharing(state, catalogue);
    export_places(state, catalogue);
}

static void free_use(void *state)
{
    struct thread_use *use = state;
    zero(use);
    places_deinit(use);
    vector_for_each (type, &use->types)
        vector_free(&type->flat.fields);
    vector_free(&use->types);
    arena_deinit(&use->arena);
    free(use);
}

void thread_use_attach(struct ledger *ledger, const struct engine_options *options,
                       const struct weave *weave)
{
    static const struct collector collector = {.observe = observe,
                                               .record = follow_record,
                                               .zero = zero,
                                               .export = export,
                                               .free = free_use};
    struct thread_use *use = xcalloc(1, sizeof(*use));
    use->ledger = ledger;
    use->weave = weave;
    use->is_exact = options->detail;
    places_init(use);
    vector_push(&ledger->collectors, {&collector, use});
}
