/*
 * A line is written back once for each time that it is fetched from memory and then modified,
 * whenever that comes to pass and from whichever level. So a dirty bit for each line, which a
 * last-level miss clears, gives the count with no second model of the caches.
 */
#include "objgrind/engine/traffic.h"

#include "objgrind/engine/ledger.h"

enum {
    MAX_PHASES = 64,
    RANGE_BITS = 8, /* A block has up to 256 ranges, of whole pages */
    LAST_LEVEL = OUTCOME_LEVELS - 1,
    /* A default run looks at half as many stretches after each so many misses, down to 1 in 64. */
    MISSES_PER_THINNING = 1 << 16,
    MAX_THINNINGS = 6,
    DIRTY = 1,
};

struct block_shape {
    bool is_known;
    unsigned range_shift;
    uint64_t start, bytes; /* 0 if the object is not told by ranges */
};

struct traffic {
    struct ledger *ledger;
    VECTOR(struct block_shape) shapes;   /* By object */
    VECTOR(struct profile_traffic) rows; /* With the engine's numbers for objects */
    struct index_map row_by_key;
    uint64_t stretches, misses_seen;

    unsigned line_shift;
    uint32_t *lines; /* When each was fetched, and DIRTY; NULL in a default run */
    uint32_t fetch_clock;

    uint32_t phase;
    struct string_table phase_names;
    struct profile_phase phases[MAX_PHASES];
    uint64_t transitions[MAX_PHASES][MAX_PHASES];
};

static size_t line_table_bytes(const struct traffic *traffic)
{
    return (NEAR_ADDRESS_LIMIT >> traffic->line_shift) * sizeof(*traffic->lines);
}

static void *start(struct ledger *ledger, const struct engine_options *options)
{
    struct traffic *traffic = xcalloc(1, sizeof(*traffic));
    traffic->ledger = ledger;
    traffic->line_shift = __builtin_ctz(options->machine.caches[CACHE_LL].line);
    if (options->detail)
        traffic->lines = sparse_alloc(line_table_bytes(traffic));
    string_table_add(&traffic->phase_names, "");
    return traffic;
}

static void zero(void *state)
{
    struct traffic *traffic = state;
    vector_free(&traffic->rows);
    index_map_deinit(&traffic->row_by_key);
    traffic->misses_seen = 0;
    memset(traffic->transitions, 0, sizeof(traffic->transitions));
}

static void free_traffic(void *state)
{
    struct traffic *traffic = state;
    zero(traffic);
    vector_free(&traffic->shapes);
    sparse_free(traffic->lines, line_table_bytes(traffic));
    string_table_deinit(&traffic->phase_names);
    free(traffic);
}

static bool has_one_block(const struct object *object)
{
    return object->blocks == 1 && (object->kind == OBJECT_HEAP || object->kind == OBJECT_STATIC ||
                                   object->kind == OBJECT_MAPPING);
}

static struct block_shape find_shape(struct address_space *space, uint64_t address)
{
    struct span span = object_map_find(&space->map, address);
    const struct object *object = &space->objects.all.items[span.object];
    uint64_t bytes = object->peak_bytes;
    if (!has_one_block(object) || bytes <= 1 << PAGE_SHIFT || span.high - span.low < bytes)
        return (struct block_shape){.is_known = true};
    int shift = 64 - __builtin_clzll(bytes - 1) - RANGE_BITS;
    return (struct block_shape){true, max(shift, PAGE_SHIFT), span.low, bytes};
}

static struct profile_traffic *row_at(struct traffic *traffic, uint64_t address)
{
    struct address_space *space = &traffic->ledger->space;
    uint32_t object = object_map_owner(&space->map, address);
    vector_resize(&traffic->shapes, max(traffic->shapes.count, object + 1));
    struct block_shape *shape = &traffic->shapes.items[object];
    if (unlikely(!shape->is_known))
        *shape = find_shape(space, address);
    uint64_t within = address - shape->start;
    uint64_t range = shape->bytes ? min(within, shape->bytes - 1) >> shape->range_shift : 0;
    uint32_t row = index_map_intern(&traffic->row_by_key,
                                    key_pair(object, traffic->phase << RANGE_BITS | range),
                                    traffic->rows.count);
    if (row == traffic->rows.count)
        vector_push(&traffic->rows, {.object = object,
                                     .phase = traffic->phase,
                                     .block_bytes = shape->bytes,
                                     .offset = range << shape->range_shift,
                                     .bytes = shape->bytes ? 1ULL << shape->range_shift : 0});
    return &traffic->rows.items[row];
}

static void count_miss(struct traffic *traffic, uint64_t word, uint64_t weight)
{
    struct profile_traffic *row = row_at(traffic, data_address(word));
    *(data_is_write(word) ? &row->store_misses : &row->load_misses) += weight;
}

static bool reaches_memory(const struct miss *miss)
{
    return outcome_class(miss->outcome, LAST_LEVEL) != NO_MISS;
}

static uint32_t *line_at(const struct traffic *traffic, uint64_t address)
{
    return &traffic->lines[address % NEAR_ADDRESS_LIMIT >> traffic->line_shift];
}

/* Of the two lines of one access, that which was fetched longer ago is taken to have missed. */
static void fetch_line(struct traffic *traffic, uint64_t word)
{
    uint32_t *low = line_at(traffic, data_address(word));
    uint32_t *high = line_at(traffic, data_last_address(word));
    uint32_t now = traffic->fetch_clock += 2 * DIRTY;
    *(now - *low >= now - *high ? low : high) = now;
}

static void modify_line(struct traffic *traffic, uint64_t address, bool collecting)
{
    uint32_t *line = line_at(traffic, address);
    if (*line & DIRTY)
        return;
    *line |= DIRTY;
    if (collecting)
        row_at(traffic, address)->write_backs++;
}

static void follow_every_access(struct traffic *traffic, const struct observed_runs *runs)
{
    const struct miss *miss = runs->misses;
    for (size_t i = runs->from; i < runs->to; i++) {
        uint64_t word = runs->words[i];
        for (; miss < runs->misses_end && miss->word == i; miss++) {
            if (word_is_fetch(word) || !reaches_memory(miss))
                continue;
            fetch_line(traffic, word);
            if (runs->collecting)
                count_miss(traffic, word, 1);
        }
        if (!word_is_fetch(word) && word >> DATA_TAG_SHIFT & DATA_TAG_MODIFIES) {
            modify_line(traffic, data_address(word), runs->collecting);
            modify_line(traffic, data_last_address(word), runs->collecting);
        }
    }
}

static void observe(void *state, const struct observed_runs *runs)
{
    struct traffic *traffic = state;
    if (traffic->lines) {
        follow_every_access(traffic, runs);
        return;
    }
    uint64_t weight = 1U << min(traffic->misses_seen / MISSES_PER_THINNING, MAX_THINNINGS);
    if (hash_mix(0, traffic->stretches++) & (weight - 1) || !runs->collecting)
        return;
    traffic->misses_seen += runs->misses_end - runs->misses;
    for (const struct miss *miss = runs->misses; miss < runs->misses_end; miss++) {
        if (reaches_memory(miss) && !word_is_fetch(runs->words[miss->word]))
            count_miss(traffic, runs->words[miss->word], weight);
    }
}

/* A mark with no name, or with a new one past the limit, is ignored, as it is under a plan. */
static void follow_record(void *state, const struct record *record)
{
    if (record->kind != RECORD_PHASE)
        return;
    struct traffic *traffic = state;
    const char *name = ((const struct phase_record *)record->payload)->name;
    uint64_t now = traffic->ledger->space.objects.clock;
    uint32_t phase = string_table_find(&traffic->phase_names, name);
    if (phase == NO_INDEX && traffic->phase_names.strings.count < MAX_PHASES) {
        phase = string_table_add(&traffic->phase_names, name);
        traffic->phases[phase].first = now;
    }
    if (phase == NO_INDEX || !*name || phase == traffic->phase)
        return;
    traffic->phases[traffic->phase].last = now;
    traffic->transitions[traffic->phase][phase]++;
    traffic->phase = phase;
}

static void export_phases(struct traffic *traffic, struct profile *profile)
{
    size_t count = traffic->phase_names.strings.count;
    traffic->phases[traffic->phase].last = traffic->ledger->space.objects.clock;
    for (uint32_t from = 0; from < count; from++) {
        struct profile_phase phase = traffic->phases[from];
        if (from)
            phase.name =
                string_table_intern(&profile->strings, traffic->phase_names.strings.items[from]);
        vector_push(&profile->phases, phase);
        for (uint32_t to = 0; to < count; to++) {
            if (traffic->transitions[from][to])
                vector_push(&profile->transitions, {from, to, traffic->transitions[from][to]});
        }
    }
}

/* An object that had one block when it first missed may have had more since. */
static void export(void *state, struct catalogue *catalogue)
{
    struct traffic *traffic = state;
    struct profile *profile = catalogue->profile;
    export_phases(traffic, profile);
    CLEANUP(index_map_deinit) struct index_map wholes = {0};
    vector_for_each (counted, &traffic->rows) {
        struct profile_traffic row = *counted;
        row.object = catalogue_object(catalogue, row.object);
        if (row.bytes && has_one_block(&catalogue->space->objects.all.items[counted->object])) {
            vector_push(&profile->traffic, row);
            continue;
        }
        uint32_t index =
            index_map_intern(&wholes, key_pair(row.object, row.phase), profile->traffic.count);
        if (index == profile->traffic.count)
            vector_push(&profile->traffic, {.object = row.object, .phase = row.phase});
        profile->traffic.items[index].load_misses += row.load_misses;
        profile->traffic.items[index].store_misses += row.store_misses;
        profile->traffic.items[index].write_backs += row.write_backs;
    }
}

const struct collector traffic_collector = {.start = start,
                                            .observe = observe,
                                            .record = follow_record,
                                            .zero = zero,
                                            .export = export,
                                            .free = free_traffic};
