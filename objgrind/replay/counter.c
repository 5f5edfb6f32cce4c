#include "objgrind/replay/counter.h"

#include "objgrind/engine/outcome_costs.h"
#include "objgrind/engine/weave.h"
#include "objgrind/replay/stall_sample.h"

/* The action of a RECORD_CONTROL that only a gate sends. */
enum {
    GATE_SWITCHES = 1 << 16
};

struct counter {
    struct stage stage;
    const struct survey *survey;
    bool is_off;
    uint64_t outcomes[AS_WRITE + 1][1 << OUTCOME_BITS];
    bool is_simulating;
    struct stall_sample stalls;
    struct segment_store segments;
    struct simulation simulation;
    struct weave *weave; /* NULL until there is a second thread */
    struct batch batch;
    struct chunk_buffer room;
};

static struct chunk_buffer *counter_room(struct stage *stage)
{
    return &((struct counter *)stage)->room;
}

static const struct miss *count_misses(struct counter *self, const uint64_t *words,
                                       const struct miss *miss, size_t from, size_t end)
{
    const struct miss *first = miss;
    for (uint64_t weight = !self->is_off; miss->word < end; miss++) {
        uint64_t word = words[miss->word];
        unsigned role = word_is_fetch(word) ? AS_FETCH : AS_READ + data_is_write(word);
        self->outcomes[role][miss->outcome] += weight;
    }
    if (self->is_simulating && survey_has_stalls(self->survey))
        stall_sample_take(&self->stalls, &(struct observed_runs){words, from, end, first, miss,
                                                                 .collecting = !self->is_off});
    return miss;
}

static void count_chunk(struct counter *self, struct chunk chunk, const struct miss *miss)
{
    size_t done = 0;
    for (const struct record *record = NULL; (record = chunk_next_record(&chunk, record));) {
        if (record->kind != RECORD_CONTROL)
            continue;
        miss = count_misses(self, chunk.words, miss, done, record->position);
        done = record->position;
        self->is_simulating = simulating_after(record->payload[0], self->is_simulating);
        self->is_off ^= record->payload[0] == GATE_SWITCHES;
        if (record->payload[0] == CONTROL_ZERO_COUNTS) {
            memset(self->outcomes, 0, sizeof(self->outcomes));
            stall_sample_zero(&self->stalls);
        }
    }
    count_misses(self, chunk.words, miss, done, chunk.word_count);
}

static void count_woven_chunks(struct counter *self, bool flush)
{
    for (struct woven_chunk *woven; self->weave && (woven = weave_next(self->weave, flush));) {
        weave_finish(self->weave, woven);
        count_chunk(self, woven->chunk, woven->first.misses.items);
        weave_release(self->weave, woven);
    }
}

static void counter_feed(struct stage *stage, struct chunk chunk)
{
    struct counter *self = (struct counter *)stage;
    const struct engine_options *options = &self->survey->replay->options;
    if (!self->weave && chunk_needs_weave(&chunk, options))
        self->weave = weave_new(&self->simulation, options);
    if (self->weave) {
        weave_feed(self->weave, weave_copy(self->weave, &chunk));
        count_woven_chunks(self, false);
        return;
    }
    self->batch.chunk = chunk;
    simulate_first_level(&self->simulation, &self->batch);
    simulate_lower_levels(&self->simulation, &self->batch);
    count_chunk(self, chunk, self->batch.misses);
}

static void counter_finish(struct stage *stage)
{
    count_woven_chunks((struct counter *)stage, true);
}

static void counter_free(struct stage *stage)
{
    struct counter *self = (struct counter *)stage;
    weave_free(self->weave);
    simulation_deinit(&self->simulation);
    stall_sample_deinit(&self->stalls);
    segment_store_deinit(&self->segments);
    sparse_free(self, sizeof(*self));
}

struct stage *counter_stage_new(const struct survey *survey)
{
    struct counter *self = sparse_alloc(sizeof(*self));
    self->stage = (struct stage){counter_room, counter_feed, counter_finish, counter_free, NULL};
    self->survey = survey;
    simulation_init(&self->simulation, &survey->replay->options, &self->segments);
    self->is_simulating = self->simulation.simulating;
    stall_sample_init(&self->stalls, self->simulation.machine, &self->segments);
    return &self->stage;
}

struct costs counter_totals(struct stage *counter)
{
    const struct counter *self = (struct counter *)counter;
    struct costs totals = self->survey->totals;
    memset(&totals.of[EVENT_I1MR], 0, (size_t)EVENT_LEVELS * EVENTS_PER_LEVEL * sizeof(*totals.of));
    for (unsigned role = AS_FETCH; role <= AS_WRITE; role++) {
        for (unsigned outcome = 0; outcome < 1 << OUTCOME_BITS; outcome++) {
            if (self->outcomes[role][outcome])
                costs_add_outcome(&totals, outcome, role, self->outcomes[role][outcome]);
        }
    }
    if (survey_has_stalls(self->survey))
        stall_sample_apply(&self->stalls, &totals);
    return totals;
}

struct gate {
    struct relay relay;
    const uint64_t *next_switch, *switches_end;
    uint64_t simulated_words;
    bool simulating;
};

static void gate_words(struct relay *relay, uint64_t *words, size_t count)
{
    struct gate *self = (struct gate *)relay;
    while (count) {
        size_t part = count;
        if (self->simulating && self->next_switch < self->switches_end)
            part = min(count, *self->next_switch - self->simulated_words);
        if (!part) {
            union control_words control = control_words(GATE_SWITCHES);
            builder_add_record(&relay->output, &control.record);
            self->next_switch++;
        }
        builder_copy_words(&relay->output, words, part);
        self->simulated_words += self->simulating ? part : 0;
        words += part;
        count -= part;
    }
}

static void gate_record(struct relay *relay, const struct record *record)
{
    struct gate *self = (struct gate *)relay;
    if (record->kind == RECORD_CONTROL)
        self->simulating = simulating_after(record->payload[0], self->simulating);
}

struct stage *counting_gate_new(const struct survey *survey, struct stage *next)
{
    if (!survey->switches.count)
        return next;
    struct gate *self = relay_new(sizeof(*self), gate_words, gate_record, next);
    self->next_switch = survey->switches.items;
    self->switches_end = survey->switches.items + survey->switches.count;
    self->simulating = !survey->replay->options.skip_simulating_at_start;
    return &self->relay.stage;
}
