#include "objgrind/replay/interchange.h"

#include "objgrind/base/index_map.h"

enum level {
    OUTSIDE,
    IN_OUTER,
    IN_INNER,
    MIXED /* A segment that leads from one into another */
};

/* A reference while it is being learnt. A visit is one execution of the inner loop. */
struct learner {
    uint64_t expected; /* The next word of this visit, or 0 */
    uint64_t start, count;
    struct reference reference;
};

struct thread_nest {
    enum level level;
    bool has_been_inside;
    VECTOR(struct learner) learners;
    VECTOR(uint32_t) active; /* Learners, as they first ran */
};

struct segment_plan {
    uint8_t level, instruction_count;
    uint8_t instructions[SEGMENT_MAX_ACCESSES];
    uint32_t learners[SEGMENT_MAX_ACCESSES];
};

struct interchange {
    struct relay relay;
    const struct survey *survey;
    uint32_t inner, outer;
    struct interchange_outcome outcome;

    VECTOR(struct segment_plan) plans;
    reference_list blanks; /* One for each learner */
    struct index_map learner_numbers, nonlocal_instructions;
    VECTOR(struct thread_nest) threads;
    struct thread_nest *running;
    reference_list nest;
};

static uint32_t instruction_of(const struct interchange *self, uint32_t segment, unsigned index)
{
    uint32_t start = self->survey->segment_starts.items[segment];
    return start == NO_INDEX ? NO_INDEX : self->survey->segment_instructions.items[start + index];
}

static enum level level_of(const struct interchange *self, uint32_t instruction)
{
    uint32_t loop = instruction == NO_INDEX
                        ? NO_INDEX
                        : self->survey->profile.instructions.items[instruction].loop;
    return loop == self->inner ? IN_INNER : loop == self->outer ? IN_OUTER : OUTSIDE;
}

static uint32_t learner_number(struct interchange *self, uint32_t instruction, unsigned flags)
{
    uint32_t number =
        index_map_intern(&self->learner_numbers, key_pair(instruction, flags), self->blanks.count);
    if (number == self->blanks.count)
        vector_push(&self->blanks, {.instruction = instruction,
                                    .is_local = index_map_get(&self->nonlocal_instructions,
                                                              instruction) == NO_INDEX});
    return number;
}

static void plan_segment(struct interchange *self, const struct segment *segment)
{
    uint32_t number = self->plans.count;
    struct segment_plan plan = {.level = level_of(self, instruction_of(self, number, 0)),
                                .instruction_count = segment->instruction_count};
    for (unsigned i = 1; i < segment->instruction_count; i++) {
        if (level_of(self, instruction_of(self, number, i)) != plan.level)
            plan.level = MIXED;
    }
    for (unsigned i = 0; i < segment->access_count; i++) {
        plan.instructions[i] = segment->accesses[i].instruction;
        uint32_t instruction = instruction_of(self, number, plan.instructions[i]);
        if (level_of(self, instruction) != OUTSIDE)
            plan.learners[i] = learner_number(self, instruction, segment->accesses[i].flags);
    }
    vector_push(&self->plans, plan);
}

static NEVER_INLINE void learn(struct interchange *self, uint32_t number, uint64_t word)
{
    struct thread_nest *thread = self->running;
    struct learner *learner = &thread->learners.items[number];
    struct reference *reference = &learner->reference;
    if (!learner->count && !reference->rows) {
        vector_push(&thread->active, number);
        *reference = self->blanks.items[number];
        reference->place = thread->level == IN_INNER ? IN_INNER_LOOP
                           : thread->has_been_inside ? AFTER_INNER_LOOP
                                                     : BEFORE_INNER_LOOP;
    }
    if (!learner->count)
        learner->start = word;
    else if (learner->count == 1 && !reference->rows)
        reference->column_stride = word - learner->start;
    else
        self->outcome.is_irregular = true;
    learner->count++;
    learner->expected = word + reference->column_stride;
}

static inline void note_access(struct interchange *self, struct learner *learners, uint32_t number,
                               uint64_t word)
{
    struct learner *learner = &learners[number];
    if (unlikely(word != learner->expected)) {
        learn(self, number, word);
        return;
    }
    learner->expected += learner->reference.column_stride;
    learner->count++;
}

static void end_visit(struct interchange *self, struct learner *learner)
{
    struct reference *reference = &learner->reference;
    if (!learner->count)
        return;
    if (reference->rows == 0) {
        reference->first = learner->start;
        reference->columns = learner->count;
    }
    if (reference->rows == 1)
        reference->row_stride = learner->start - reference->first;
    self->outcome.is_irregular |= learner->count != reference->columns ||
                                  learner->start != reference_word(reference, reference->rows, 0);
    reference->rows++;
    learner->count = learner->expected = 0;
}

/* Plays one turn of the new outer loop, a stretch of rows at a time. */
static void play_column(struct interchange *self, uint64_t column)
{
    enum {
        STRETCH_WORDS = 2048
    };
    struct chunk_builder *output = &self->relay.output;
    const struct reference *moving[self->nest.count];
    for (uint64_t row = 0, end;; row = end) {
        size_t count = 0;
        end = row + STRETCH_WORDS / self->nest.count + 1;
        vector_for_each (reference, &self->nest) {
            if (row >= reference->rows ||
                (column >= reference->columns && reference->place == IN_INNER_LOOP))
                continue;
            if (reference->row_stride) {
                moving[count++] = reference;
                end = min(end, reference->rows);
            } else if (row == 0) {
                *builder_add_words(output, 1) = reference_word(reference, 0, column);
            }
        }
        if (!count)
            return;
        uint64_t *words = builder_add_words(output, count * (end - row));
        for (size_t i = 0; i < count; i++) {
            uint64_t word = reference_word(moving[i], row, column), stride = moving[i]->row_stride;
            for (size_t at = i, stop = count * (end - row); at < stop; at += count, word += stride)
                words[at] = word;
        }
    }
}

static void play_nest(struct interchange *self)
{
    struct interchange_outcome *outcome = &self->outcome;
    outcome->has_dependence =
        outcome->has_dependence || find_dependence(&self->nest, &outcome->dependence);
    uint64_t columns = 0;
    vector_for_each (reference, &self->nest) {
        columns = max(columns, reference->columns);
        /* A result that was kept in a register is now added to in memory. */
        if (reference->place == AFTER_INNER_LOOP)
            reference->first &= ~((uint64_t)DATA_TAG_WRITE << DATA_TAG_SHIFT);
    }
    for (uint64_t column = 0; column < columns; column++)
        play_column(self, column);
}

static void end_nest(struct interchange *self)
{
    struct thread_nest *thread = self->running;
    self->nest.count = 0;
    vector_for_each (number, &thread->active) {
        struct learner *learner = &thread->learners.items[*number];
        end_visit(self, learner);
        struct reference reference = learner->reference;
        /* All its accesses were taken for one visit. */
        if (reference.place != IN_INNER_LOOP) {
            reference.rows = reference.columns;
            reference.row_stride = reference.column_stride;
            reference.columns = 1;
            reference.column_stride = 0;
        }
        vector_push(&self->nest, reference);
        *learner = (struct learner){0};
    }
    thread->active.count = 0;
    thread->has_been_inside = false;
    if (!self->outcome.is_irregular)
        play_nest(self);
}

static void go_to_level(struct interchange *self, enum level level)
{
    struct thread_nest *thread = self->running;
    if (level == thread->level)
        return;
    vector_for_each (number, &thread->active) {
        struct learner *learner = &thread->learners.items[*number];
        if (learner->reference.place == IN_INNER_LOOP)
            end_visit(self, learner);
    }
    thread->level = level;
    thread->has_been_inside |= level == IN_INNER;
    if (level == OUTSIDE)
        end_nest(self);
}

static void take_mixed_run(struct interchange *self, const uint64_t *run)
{
    const struct segment_plan *plan = &self->plans.items[fetch_segment(*run)];
    for (unsigned i = 0, access = 0; i < plan->instruction_count; i++) {
        go_to_level(self, level_of(self, instruction_of(self, fetch_segment(*run), i)));
        for (; access < fetch_accesses(*run) && plan->instructions[access] == i; access++) {
            if (self->running->level == OUTSIDE)
                *builder_add_words(&self->relay.output, 1) = run[1 + access];
            else
                note_access(self, self->running->learners.items, plan->learners[access],
                            run[1 + access]);
        }
    }
}

/* Takes runs for as long as they are at the level of the first, and gives the next. */
static const uint64_t *take_level(struct interchange *self, const uint64_t *run,
                                  const uint64_t *end, enum level level)
{
    const struct segment_plan *plans = self->plans.items, *plan;
    struct learner *learners = self->running->learners.items;
    const uint64_t *start = run;
    go_to_level(self, level);
    while (run < end && word_is_fetch(*run) &&
           (plan = &plans[fetch_segment(*run)])->level == level) {
        unsigned accesses = fetch_accesses(*run++);
        for (unsigned i = 0; level != OUTSIDE && i < accesses; i++)
            note_access(self, learners, plan->learners[i], run[i]);
        run += accesses;
    }
    if (level == OUTSIDE)
        builder_copy_words(&self->relay.output, start, run - start);
    return run;
}

/* Another interchange has played these, without their fetches. Gives the next run. */
static const uint64_t *pass_data(struct interchange *self, const uint64_t *start,
                                 const uint64_t *end)
{
    const uint64_t *word = start;
    while (word < end && !word_is_fetch(*word))
        word++;
    builder_copy_words(&self->relay.output, start, word - start);
    return word;
}

static void take_words(struct relay *relay, uint64_t *words, size_t count)
{
    struct interchange *self = (struct interchange *)relay;
    vector_resize(&self->running->learners, self->blanks.count);
    for (const uint64_t *run = words, *end = run + count;
         run < end && !self->outcome.is_irregular;) {
        if (!word_is_fetch(*run)) {
            run = pass_data(self, run, end);
            continue;
        }
        enum level level = self->plans.items[fetch_segment(*run)].level;
        if (level == MIXED) {
            take_mixed_run(self, run);
            run += 1 + fetch_accesses(*run);
        } else {
            run = take_level(self, run, end, level);
        }
    }
}

static void switch_thread(struct interchange *self, uint64_t thread)
{
    vector_resize(&self->threads, max(self->threads.count, thread + 1));
    self->running = &self->threads.items[thread];
}

static void take_record(struct relay *relay, const struct record *record)
{
    struct interchange *self = (struct interchange *)relay;
    if (record->kind == RECORD_SEGMENT)
        plan_segment(self, (const struct segment *)record->payload);
    if (record->kind == RECORD_THREAD_SWITCH)
        switch_thread(self, record->payload[0]);
}

/* The program may have been stopped inside the nest. */
static void interchange_finish(struct stage *stage)
{
    struct interchange *self = (struct interchange *)stage;
    for (size_t thread = 0; thread < self->threads.count; thread++) {
        switch_thread(self, thread);
        go_to_level(self, OUTSIDE);
    }
    builder_flush(&self->relay.output);
}

static void interchange_free(struct stage *stage)
{
    struct interchange *self = (struct interchange *)stage;
    vector_for_each (thread, &self->threads) {
        vector_free(&thread->learners);
        vector_free(&thread->active);
    }
    vector_free(&self->threads);
    vector_free(&self->plans);
    vector_free(&self->blanks);
    vector_free(&self->nest);
    index_map_deinit(&self->learner_numbers);
    index_map_deinit(&self->nonlocal_instructions);
    free(self);
}

struct stage *interchange_stage_new(const struct survey *survey, uint32_t inner_loop,
                                    struct stage *next)
{
    struct interchange *self = relay_new(sizeof(*self), take_words, take_record, next);
    self->relay.stage.finish = interchange_finish;
    self->relay.stage.free = interchange_free;
    self->survey = survey;
    self->inner = inner_loop;
    self->outer = survey->profile.loops.items[inner_loop].parent;
    switch_thread(self, 0);
    vector_for_each (cost, &survey->profile.costs) {
        if (cost->object != NO_INDEX && level_of(self, cost->instruction) != OUTSIDE &&
            survey->profile.objects.items[cost->object].kind != OBJECT_STACK)
            index_map_put(&self->nonlocal_instructions, cost->instruction, 0);
    }
    return &self->relay.stage;
}

struct interchange_outcome interchange_outcome(struct stage *stage)
{
    return ((struct interchange *)stage)->outcome;
}
