#include "objgrind/engine/relocation.h"

#include "objgrind/base/search.h"
#include "objgrind/sim/lru.h"

enum {
    MOVE_HINTS = 4096
};

struct moved_segment {
    uint64_t first, last; /* New addresses */
    uint64_t misses;
};

struct relocation {
    struct ledger *ledger;
    struct link_trial *trial;
    uint32_t module;
    uint64_t bias;
    uint64_t low, reach; /* All the moves lie within this */
    bool simulating;
    struct lru cache, tlb;
    VECTOR(struct moved_segment) segments;
    uint32_t hints[MOVE_HINTS]; /* By site: the move that its last address was in, or after */
};

static int by_address(const void *left, const void *right)
{
    return compare_values(((const struct link_move *)left)->address,
                          ((const struct link_move *)right)->address);
}

static uint32_t last_move_until(const struct link_trial *trial, uint64_t address)
{
    size_t count =
        partition_point(move, trial->moves.items, trial->moves.count, move->address <= address);
    return count - 1; /* The caller's address is past the first */
}

static inline uint64_t distance_moved(struct relocation *self, uint64_t address, uint32_t site)
{
    if (address - self->low >= self->reach)
        return 0;
    uint32_t *hint = &self->hints[site % MOVE_HINTS];
    const struct link_move *move = &self->trial->moves.items[*hint];
    if (address - move->address >= move->bytes)
        move = &self->trial->moves.items[ *hint = last_move_until(self->trial, address)];
    return address - move->address < move->bytes ? move->to - move->address : 0;
}

static void move_segment(struct relocation *self)
{
    const struct code *code = &self->ledger->code;
    const struct segment *segment = segment_at(code->segments, self->segments.count);
    struct code_place place = code_place_of(code, self->segments.count, 0);
    uint64_t distance = place.module == self->module ? distance_moved(self, place.address, 0) : 0;
    uint64_t end = segment_instruction_address(segment, segment->instruction_count);
    vector_push(&self->segments, {segment->address + distance, end - 1 + distance, 0});
}

static void take_record(void *state, const struct record *record)
{
    struct relocation *self = state;
    if (record->kind == RECORD_SEGMENT && !self->trial->of_data)
        move_segment(self);
    if (record->kind == RECORD_MAP) {
        vector_for_each (image, &self->ledger->space.modules.images)
            self->bias = image->module == self->module ? image->bias : self->bias;
    }
    if (self->ledger->simulating && !self->simulating) {
        lru_empty(&self->cache);
        lru_empty(&self->tlb);
    }
    self->simulating = self->ledger->simulating;
}

static void observe_fetches(void *state, const struct observed_runs *runs)
{
    struct relocation *self = state;
    struct lru cache = self->cache, tlb = self->tlb;
    uint64_t tlb_misses = 0, last_line = 0;
    for (size_t word = runs->from; word < runs->to; word += 1 + fetch_accesses(runs->words[word])) {
        struct moved_segment *segment = &self->segments.items[fetch_segment(runs->words[word])];
        if (segment->first >> cache.shift == last_line && segment->last >> cache.shift == last_line)
            continue;
        last_line = segment->last >> cache.shift;
        unsigned misses = lru_misses(&cache, segment->first, segment->last);
        segment->misses += runs->collecting ? misses : 0;
        tlb_misses += lru_misses(&tlb, segment->first, segment->last);
    }
    self->trial->tlb_misses += runs->collecting ? tlb_misses : 0;
}

static void observe_data(void *state, const struct observed_runs *runs)
{
    struct relocation *self = state;
    struct lru cache = self->cache, tlb = self->tlb;
    uint64_t misses = 0, tlb_misses = 0;
    uint32_t site = 0;
    for (const uint64_t *word = runs->words + runs->from; word < runs->words + runs->to; word++) {
        if (word_is_fetch(*word)) {
            site = site_of(fetch_segment(*word), 0);
            continue;
        }
        uint64_t distance = distance_moved(self, data_address(*word) - self->bias, site++);
        uint64_t first = data_address(*word) + distance, last = data_last_address(*word) + distance;
        misses += lru_misses(&cache, first, last) > 0;
        tlb_misses += lru_misses(&tlb, first, last) > 0;
    }
    if (runs->collecting) {
        self->trial->misses += misses;
        self->trial->tlb_misses += tlb_misses;
    }
}

static void zero_relocation(void *state)
{
    struct relocation *self = state;
    self->trial->misses = self->trial->tlb_misses = 0;
    vector_for_each (segment, &self->segments)
        segment->misses = 0;
}

static void finish_relocation(void *state)
{
    struct relocation *self = state;
    vector_for_each (segment, &self->segments) {
        struct code_place place =
            code_place_of(&self->ledger->code, segment - self->segments.items, 0);
        self->trial->misses += segment->misses;
        if (segment->misses && place.module == self->module)
            vector_push(&self->trial->places, {place.address, segment->misses});
    }
    free(self->cache.tags);
    free(self->tlb.tags);
    vector_free(&self->segments);
    free(self);
}

void relocation_attach(struct ledger *ledger, const struct machine *machine, uint32_t tlb_entries,
                       uint32_t module, struct link_trial *trial)
{
    static const struct collector collectors[] = {
        {NULL, observe_fetches, take_record, zero_relocation, NULL, finish_relocation},
        {NULL, observe_data, take_record, zero_relocation, NULL, finish_relocation},
    };
    struct cache_geometry tlb = {(uint64_t)tlb_entries * TLB_PAGE_BYTES, tlb_entries,
                                 .line = TLB_PAGE_BYTES};
    struct relocation *self = xcalloc(1, sizeof(*self));
    *self = (struct relocation){
        .ledger = ledger,
        .trial = trial,
        .module = module,
        .cache = lru_new(machine->caches[trial->of_data ? CACHE_D1 : CACHE_I1]),
        .tlb = lru_new(tlb),
    };
    vector_sort(&trial->moves, by_address);
    if (trial->moves.count) {
        const struct link_move *last = vector_last(&trial->moves);
        self->low = trial->moves.items->address;
        self->reach = last->address + last->bytes - self->low;
    }
    vector_push(&ledger->collectors, {&collectors[trial->of_data], self});
}
