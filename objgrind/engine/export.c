#include "objgrind/engine/export.h"

#include "objgrind/binary/instructions.h"
#include "objgrind/engine/catalogue.h"
#include "objgrind/engine/outcome_costs.h"
#include "objgrind/engine/preparation.h"

/* Part of a row of costs: one instruction may stand in many segments. */
struct piece {
    uint32_t object; /* NO_INDEX for fetches */
    uint32_t instruction;
    uint64_t count : 52, outcome : 10, role : 2;
};

struct instruction_pieces {
    uint64_t executions;
    uint32_t end; /* Of its pieces, once they are sorted */
    enum instruction_kind kind;
};

struct export
{
    struct ledger *ledger;
    struct catalogue catalogue;
    VECTOR(struct instruction_pieces) instructions;
    VECTOR(struct piece) pieces;
};

static uint32_t instruction_at(struct export *export, uint32_t segment, unsigned instruction)
{
    const struct code *code = &export->ledger->code;
    struct code_place place = code_place_of(code, segment, instruction);
    uint32_t index = catalogue_instruction(&export->catalogue,
                                           code->details.items[segment].function, place.address);
    if (index == export->instructions.count) {
        enum instruction_kind kind =
            binary_instruction_kind(modules_binary(code->modules, place.module), place.address,
                                    segment_at(code->segments, segment)->lengths[instruction]);
        vector_push(&export->instructions, {.kind = kind});
    }
    return index;
}

struct ordered_segment {
    struct code_place place;
    uint32_t segment;
};

static int by_place(const void *left, const void *right)
{
    const struct code_place *a = left, *b = right;
    return compare_values(a->module, b->module) ?: compare_values(a->address, b->address);
}

/* In order of address, which keeps the debug information's look-ups local. */
static void add_executions(struct export *export)
{
    const struct code *code = &export->ledger->code;
    AUTO_VECTOR(struct ordered_segment, order);
    for (uint32_t segment = 0; segment < code->details.count; segment++) {
        if (code->details.items[segment].swept_runs)
            vector_push(&order, {code_place_of(code, segment, 0), segment});
    }
    vector_sort(&order, by_place);
    vector_for_each (next, &order) {
        const struct segment *segment = segment_at(code->segments, next->segment);
        for (unsigned i = segment->continued; i < segment->instruction_count; i++) {
            uint32_t index = instruction_at(export, next->segment, i);
            export->instructions.items[index].executions +=
                code->details.items[next->segment].swept_runs;
        }
    }
}

static uint32_t site_in_key(const struct tally_row *row)
{
    return row->key % (1U << SITE_BITS);
}

/* A tally's rows are in no order, so each would wait for memory. gcc drops a call that only
 * prefetches. */
ALWAYS_INLINE void prefetch_segment(const struct export *export, const struct tally_row *row)
{
    const struct code *code = &export->ledger->code;
    uint32_t site = site_in_key(row), index = site / SEGMENT_MAX_ACCESSES;
    const struct segment *segment = segment_at(code->segments, index);
    __builtin_prefetch(segment);
    __builtin_prefetch(&segment->accesses[site % SEGMENT_MAX_ACCESSES]);
    __builtin_prefetch(&code->details.items[index]);
}

/* In the order in which they were made. That of the tally's rows depends on how it was filled. */
static void add_objects(struct export *export, struct tally *tally)
{
    size_t count = export->ledger->space.objects.all.count;
    AUTO_FREE bool *is_touched = xcalloc(count, sizeof(*is_touched));
    tally_flush(tally);
    vector_for_each (row, &tally->rows)
        is_touched[row->key >> KEY_OBJECT_SHIFT] = true;
    for (uint32_t object = 0; object < count; object++) {
        if (is_touched[object])
            catalogue_object(&export->catalogue, object);
    }
}

static void add_tally(struct export *export, struct tally *tally, bool of_fetches)
{
    tally_flush(tally);
    vector_for_each (row, &tally->rows) {
        prefetch_segment(export, row + min(ROWS_AHEAD, vector_last(&tally->rows) - row));
        uint32_t site = site_in_key(row), segment = site / SEGMENT_MAX_ACCESSES;
        uint32_t object = row->key >> KEY_OBJECT_SHIFT;
        struct segment_access access = segment_at(export->ledger->code.segments, segment)
                                           ->accesses[site % SEGMENT_MAX_ACCESSES];
        struct piece piece = {.object = NO_INDEX,
                              .count = row->count,
                              .outcome = (row->key >> SITE_BITS) % (1 << OUTCOME_BITS),
                              .role = AS_FETCH};
        if (!of_fetches) {
            piece.object = catalogue_object(&export->catalogue, object);
            piece.role = access.flags & ACCESS_READS ? AS_READ : AS_WRITE;
        }
        piece.instruction =
            instruction_at(export, segment, of_fetches ? object : access.instruction);
        vector_push(&export->pieces, piece);
    }
}

/* By instruction. Free the result. */
static struct piece *sort_pieces(struct export *export)
{
    struct instruction_pieces *instructions = export->instructions.items;
    vector_for_each (piece, &export->pieces)
        instructions[piece->instruction].end++;
    uint32_t start = 0;
    vector_for_each (entry, &export->instructions) {
        uint32_t count = entry->end;
        entry->end = start;
        start += count;
    }
    struct piece *sorted = xreallocarray(NULL, export->pieces.count, sizeof(*sorted));
    vector_for_each (piece, &export->pieces)
        sorted[instructions[piece->instruction].end++] = *piece;
    vector_free(&export->pieces);
    return sorted;
}

static int by_object(const void *left, const void *right)
{
    return compare_values(((const struct piece *)left)->object,
                          ((const struct piece *)right)->object);
}

static void set_executions(struct costs *costs, enum instruction_kind kind, uint64_t executions)
{
    costs->of[EVENT_IR] = executions;
    if (kind == INSTRUCTION_CONDITIONAL)
        costs->of[EVENT_BC] = executions;
    else if (kind == INSTRUCTION_INDIRECT_JUMP || kind == INSTRUCTION_INDIRECT_CALL)
        costs->of[EVENT_BI] = executions;
    else if (kind == INSTRUCTION_VECTOR)
        costs->of[EVENT_VEC] = executions;
}

static void write_costs(struct export *export)
{
    struct profile *profile = export->catalogue.profile;
    AUTO_FREE struct piece *sorted = sort_pieces(export);
    AUTO_VECTOR(struct piece, own);
    struct costs costs = {0};
    for (uint32_t instruction = 0, next = 0; instruction < export->instructions.count;
         instruction++) {
        const struct instruction_pieces *entry = &export->instructions.items[instruction];
        own.count = 0;
        while (next < entry->end)
            vector_push(&own, sorted[next++]);
        vector_sort(&own, by_object);
        if (entry->executions)
            vector_push(&own, {.object = NO_INDEX});
        vector_for_each (piece, &own) {
            costs_add_outcome(&costs, piece->outcome, piece->role, piece->count);
            costs.of[EVENT_IR + piece->role] += piece->outcome ? 0 : piece->count;
            if (piece < vector_last(&own) && piece[1].object == piece->object)
                continue;
            set_executions(&costs, entry->kind, piece->object == NO_INDEX ? entry->executions : 0);
            vector_push(&profile->costs,
                        {instruction, piece->object, profile_store_counts(profile, &costs)});
            costs_clear(&costs);
        }
    }
}

static void write_calls(struct export *export)
{
    struct profile *profile = export->catalogue.profile;
    const struct calls *calls = &export->ledger->calls;
    const struct code *code = &export->ledger->code;
    CLEANUP(index_map_deinit) struct index_map rows = {0};
    const struct costs nothing = {0};
    for (const struct call_edge *edge = calls->edges.items + 1; edge <= vector_last(&calls->edges);
         edge++) {
        if (!edge->work[WORK_CALLS] && !edge->work[EVENT_IR])
            continue;
        struct costs costs = calls_edge_costs(calls, edge);
        uint32_t instruction = instruction_at(
            export, edge->from, segment_at(code->segments, edge->from)->instruction_count - 1);
        uint32_t callee =
            catalogue_function(&export->catalogue, code->details.items[edge->to].function);
        uint32_t row = index_map_intern(&rows, key_pair(instruction, callee), profile->calls.count);
        if (row == profile->calls.count)
            vector_push(&profile->calls,
                        {instruction, callee, 0, profile_store_counts(profile, &nothing)});
        struct profile_call *call = &profile->calls.items[row];
        /* A call that was under way when counting began counts once. */
        call->calls += max(edge->work[WORK_CALLS], 1);
        call->counts = profile_grow_counts(profile, call->counts, &costs);
    }
}

void export_ledger(struct ledger *ledger, struct profile *profile)
{
    struct export export = {.ledger = ledger,
                            .catalogue = {.space = &ledger->space, .profile = profile}};
    profile->events |= event_bit(EVENT_BC) | event_bit(EVENT_BI) | event_bit(EVENT_VEC);
    charges_sweep(&ledger->charges);
    calls_sweep(&ledger->calls);
    prepare_modules(&ledger->code);
    add_executions(&export);
    add_objects(&export, &ledger->charges.data);
    add_tally(&export, &ledger->charges.data, false);
    add_tally(&export, &ledger->charges.fetch_misses, true);
    write_costs(&export);
    write_calls(&export);
    collectors_call(&ledger->collectors, export, &export.catalogue);
    catalogue_finish(&export.catalogue);
    catalogue_deinit(&export.catalogue);
    vector_free(&export.instructions);
}
