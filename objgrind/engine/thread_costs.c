#include "objgrind/engine/thread_costs.h"

#include "objgrind/engine/ledger.h"

/* In place of an object: the runs of a segment, or with more, the misses of one instruction. */
#define FETCHES (NO_INDEX - SEGMENT_MAX_INSTRUCTIONS - 1)
#define RUNS (NO_INDEX - 1)

struct account {
    uint32_t thread, object;
};

struct thread_costs {
    struct ledger *ledger;
    struct tally tally; /* Keys: account, outcome, site */
    VECTOR(struct account) accounts;
    struct index_map account_numbers;
};

static void *start(struct ledger *ledger, const struct engine_options *options)
{
    if (!options->separate_threads)
        return NULL;
    struct thread_costs *self = xcalloc(1, sizeof(*self));
    self->ledger = ledger;
    tally_init(&self->tally);
    return self;
}

static void count(struct thread_costs *self, uint32_t object, outcome_t outcome, uint32_t site)
{
    uint32_t thread = self->ledger->thread,
             account = index_map_get(&self->account_numbers, key_pair(thread, object));
    if (unlikely(account == NO_INDEX)) {
        account = vector_push(&self->accounts, {thread, object});
        index_map_put(&self->account_numbers, key_pair(thread, object), account);
    }
    tally_add(&self->tally, charge_key(account, outcome, site), 1);
}

static void observe(void *state, const struct observed_runs *runs)
{
    struct thread_costs *self = state;
    struct object_map *map = &self->ledger->space.map;
    const struct miss *miss = runs->misses;
    for (size_t i = runs->from; runs->collecting && i < runs->to;) {
        uint64_t fetch = runs->words[i];
        uint32_t site = site_of(fetch_segment(fetch), 0);
        count(self, RUNS, NO_MISS, site);
        for (; miss < runs->misses_end && miss->word == i; miss++)
            count(self, FETCHES + miss->part, miss->outcome, site);
        for (size_t end = ++i + fetch_accesses(fetch); i < end; i++, site++) {
            uint64_t address = data_address(runs->words[i]);
            count(self, object_map_owner(map, address),
                  miss < runs->misses_end && miss->word == i ? miss++->outcome : NO_MISS, site);
        }
    }
}

struct cost_export {
    const struct code *code;
    struct catalogue *catalogue;
    struct index_map rows;
};

static void add_costs(struct cost_export *export, struct account account, uint32_t segment,
                      unsigned instruction, const struct costs *costs)
{
    struct profile *profile = export->catalogue->profile;
    uint32_t object =
        account.object >= FETCHES ? NO_INDEX : catalogue_object(export->catalogue, account.object);
    uint32_t at =
        catalogue_instruction(export->catalogue, export->code->details.items[segment].function,
                              code_place_of(export->code, segment, instruction).address);
    uint32_t row =
        index_map_intern(&export->rows, hash_mix(hash_mix(0, key_pair(at, object)), account.thread),
                         profile->thread_costs.count);
    if (row == profile->thread_costs.count) {
        vector_push(&profile->thread_costs,
                    {account.thread, at, object, profile_store_counts(profile, costs)});
        return;
    }
    uint32_t *counts = &profile->thread_costs.items[row].counts;
    *counts = profile_grow_counts(profile, *counts, costs);
}

static void export_row(struct cost_export *export, struct account account,
                       const struct tally_row *row)
{
    uint32_t site = row->key % (1U << SITE_BITS), number = site / SEGMENT_MAX_ACCESSES;
    outcome_t outcome = (row->key >> SITE_BITS) % (1 << OUTCOME_BITS);
    const struct segment *segment = segment_at(export->code->segments, number);
    struct costs costs = {0};
    if (account.object == RUNS) {
        costs.of[EVENT_IR] = row->count;
        for (unsigned i = segment->continued; i < segment->instruction_count; i++)
            add_costs(export, account, number, i, &costs);
    } else if (account.object >= FETCHES) {
        costs_add_outcome(&costs, outcome, AS_FETCH, row->count);
        add_costs(export, account, number, account.object - FETCHES, &costs);
    } else {
        struct segment_access access = segment->accesses[site % SEGMENT_MAX_ACCESSES];
        enum access_role role = access.flags & ACCESS_READS ? AS_READ : AS_WRITE;
        costs.of[EVENT_IR + role] = row->count;
        costs_add_outcome(&costs, outcome, role, row->count);
        add_costs(export, account, number, access.instruction, &costs);
    }
}

static void export(void *state, struct catalogue *catalogue)
{
    struct thread_costs *self = state;
    struct cost_export export = {&self->ledger->code, catalogue, {0}};
    tally_flush(&self->tally);
    vector_for_each (row, &self->tally.rows)
        export_row(&export, self->accounts.items[row->key >> KEY_OBJECT_SHIFT], row);
    index_map_deinit(&export.rows);
}

static void zero(void *state)
{
    struct thread_costs *self = state;
    tally_deinit(&self->tally);
    tally_init(&self->tally);
}

static void free_costs(void *state)
{
    struct thread_costs *self = state;
    tally_deinit(&self->tally);
    vector_free(&self->accounts);
    index_map_deinit(&self->account_numbers);
    free(self);
}

const struct collector thread_cost_collector = {
    .start = start, .observe = observe, .zero = zero, .export = export, .free = free_costs};
