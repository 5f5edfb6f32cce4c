/* A branch ends its segment, and the thread's next run shows where it went. */
#include "objgrind/engine/branches.h"

#include "objgrind/binary/instructions.h"
#include "objgrind/engine/ledger.h"
#include "objgrind/sim/predictor.h"

/* How a segment ends. Addresses are those at run time. */
struct ending {
    uint64_t start; /* Of the segment */
    uint64_t branch;
    uint64_t mispredictions;
    uint32_t last_jump; /* NO_INDEX if none */
    uint8_t bytes;      /* Of the last instruction */
    uint8_t kind;       /* enum instruction_kind */
    bool continued;
};

struct jump {
    uint32_t from, to; /* Segments */
    uint64_t count;
};

struct branches {
    struct ledger *ledger;
    bool predicts, keeps_jumps;
    VECTOR(struct ending) endings;
    /* For each thread, one more than the segment that it ran last; 0 if nothing follows that. */
    VECTOR(uint32_t) last_runs;
    VECTOR(struct jump) jumps;
    struct index_map jump_numbers;
    struct predictor predictor;
};

static void *start_branches(struct ledger *ledger, const struct engine_options *options)
{
    if (!options->simulate_branches && !options->collect_jumps)
        return NULL;
    struct branches *branches = xcalloc(1, sizeof(*branches));
    branches->ledger = ledger;
    branches->predicts = options->simulate_branches;
    branches->keeps_jumps = options->collect_jumps;
    return branches;
}

static void describe_ending(struct branches *branches)
{
    const struct code *code = &branches->ledger->code;
    const struct segment *segment = segment_at(code->segments, branches->endings.count);
    unsigned last = segment->instruction_count - 1;
    struct code_place place = code_place_of(code, branches->endings.count, last);
    enum instruction_kind kind = binary_instruction_kind(
        modules_binary(code->modules, place.module), place.address, segment->lengths[last]);
    /* A string instruction has decided to repeat before it touches memory. */
    if (kind == INSTRUCTION_VECTOR ||
        (kind == INSTRUCTION_CONDITIONAL && segment->continued && !last))
        kind = INSTRUCTION_PLAIN;
    vector_push(&branches->endings, {.start = segment->address,
                                     .branch = segment_instruction_address(segment, last),
                                     .last_jump = NO_INDEX,
                                     .bytes = segment->lengths[last],
                                     .kind = kind,
                                     .continued = segment->continued});
}

static uint32_t *last_run(struct branches *branches)
{
    uint32_t thread = branches->ledger->thread;
    if (thread >= branches->last_runs.count)
        vector_resize(&branches->last_runs, thread + 1);
    return &branches->last_runs.items[thread];
}

static void take_record(void *state, const struct record *record)
{
    struct branches *branches = state;
    if (record->kind == RECORD_SEGMENT)
        describe_ending(branches);
    else if (!branches->ledger->simulating)
        branches->last_runs.count = 0;
    else if (record->kind == RECORD_SIGNAL_ENTER || record->kind == RECORD_SIGNAL_RETURN)
        *last_run(branches) = 0;
}

static void count_jump(struct branches *branches, uint32_t from, uint32_t to)
{
    uint32_t *number = &branches->endings.items[from].last_jump;
    if (*number == NO_INDEX || branches->jumps.items[*number].to != to) {
        *number =
            index_map_intern(&branches->jump_numbers, key_pair(from, to), branches->jumps.count);
        if (*number == branches->jumps.count)
            vector_push(&branches->jumps, {from, to, 0});
    }
    branches->jumps.items[*number].count++;
}

static inline void follow(struct branches *branches, uint32_t from, uint32_t to, bool collecting)
{
    struct ending *ending = &branches->endings.items[from];
    const struct ending *next = &branches->endings.items[to];
    bool jumps = ending->kind != INSTRUCTION_INDIRECT_CALL, is_wrong = false;
    if (ending->kind == INSTRUCTION_CONDITIONAL) {
        jumps = next->start != ending->branch + ending->bytes;
        is_wrong = mispredicts_direction(&branches->predictor, ending->branch, jumps);
    } else if (next->continued) {
        return; /* The rest of the same instruction */
    } else if (ending->kind != INSTRUCTION_JUMP) {
        is_wrong = mispredicts_target(&branches->predictor, ending->branch, next->start);
    }
    ending->mispredictions += is_wrong & collecting;
    if (branches->keeps_jumps && jumps && collecting)
        count_jump(branches, from, to);
}

static void observe(void *state, const struct observed_runs *runs)
{
    struct branches *branches = state;
    uint32_t *kept = last_run(branches), last = *kept;
    for (size_t word = runs->from; word < runs->to; word += 1 + fetch_accesses(runs->words[word])) {
        uint32_t segment = fetch_segment(runs->words[word]);
        if (last && branches->endings.items[last - 1].kind != INSTRUCTION_PLAIN)
            follow(branches, last - 1, segment, runs->collecting);
        last = segment + 1;
    }
    *kept = last;
}

static void zero_branches(void *state)
{
    struct branches *branches = state;
    vector_for_each (ending, &branches->endings)
        ending->mispredictions = 0;
    vector_for_each (jump, &branches->jumps)
        jump->count = 0;
}

static uint32_t edge_instruction(const struct branches *branches, struct catalogue *catalogue,
                                 uint32_t segment, bool is_last)
{
    const struct code *code = &branches->ledger->code;
    unsigned index = is_last ? segment_at(code->segments, segment)->instruction_count - 1 : 0;
    return catalogue_instruction(catalogue, code->details.items[segment].function,
                                 code_place_of(code, segment, index).address);
}

static void export_mispredictions(const struct branches *branches, struct catalogue *catalogue)
{
    struct profile *profile = catalogue->profile;
    profile->events |= event_bit(EVENT_BCM) | event_bit(EVENT_BIM);
    CLEANUP(index_map_deinit) struct index_map fetch_rows = {0};
    vector_for_each (row, &profile->costs) {
        if (row->object == NO_INDEX)
            index_map_put(&fetch_rows, row->instruction, row - profile->costs.items);
    }
    vector_for_each (ending, &branches->endings) {
        if (!ending->mispredictions)
            continue;
        uint32_t row =
            index_map_get(&fetch_rows, edge_instruction(branches, catalogue,
                                                        ending - branches->endings.items, true));
        if (row == NO_INDEX)
            continue; /* It ran just before counting began */
        struct costs costs = {0};
        costs.of[ending->kind == INSTRUCTION_CONDITIONAL ? EVENT_BCM : EVENT_BIM] =
            ending->mispredictions;
        uint32_t *counts = &profile->costs.items[row].counts;
        *counts = profile_grow_counts(profile, *counts, &costs);
    }
}

static void export_jumps(const struct branches *branches, struct catalogue *catalogue)
{
    struct profile *profile = catalogue->profile;
    CLEANUP(index_map_deinit) struct index_map rows = {0};
    vector_for_each (jump, &branches->jumps) {
        if (!jump->count)
            continue;
        uint32_t from = edge_instruction(branches, catalogue, jump->from, true);
        uint32_t to = edge_instruction(branches, catalogue, jump->to, false);
        uint32_t row = index_map_intern(&rows, key_pair(from, to), profile->jumps.count);
        if (row == profile->jumps.count)
            vector_push(&profile->jumps, {from, to, 0});
        profile->jumps.items[row].count += jump->count;
    }
}

static void export_branches(void *state, struct catalogue *catalogue)
{
    const struct branches *branches = state;
    if (branches->predicts)
        export_mispredictions(branches, catalogue);
    if (branches->keeps_jumps) {
        export_jumps(branches, catalogue);
        export_blocks(catalogue);
    }
}

static void free_branches(void *state)
{
    struct branches *branches = state;
    vector_free(&branches->endings);
    vector_free(&branches->last_runs);
    vector_free(&branches->jumps);
    index_map_deinit(&branches->jump_numbers);
    free(branches);
}

const struct collector branch_collector = {
    .start = start_branches,
    .observe = observe,
    .record = take_record,
    .zero = zero_branches,
    .export = export_branches,
    .free = free_branches,
};
