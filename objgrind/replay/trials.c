/* The trace is decoded once, and each trial takes its chunks on a thread of its own. */
#include "objgrind/base/index_map.h"
#include "objgrind/base/parallel.h"
#include "objgrind/replay/candidate.h"
#include "objgrind/replay/counter.h"

struct chain {
    struct stage *first, *counter;
    struct stage **own; /* By member: the stage that it has made */
};

static struct chain chain_new(const struct survey *survey, const struct trial *trial,
                              bool has_two_threads)
{
    struct chain chain = {.counter = counter_stage_new(survey),
                          .own = xcalloc(trial->members.count + 1, sizeof(struct stage *))};
    chain.first = has_two_threads ? fan_stage_new(&chain.counter, 1) : chain.counter;
    AUTO_FREE layout_changes changes = {0};
    vector_for_each (member, &trial->members) {
        vector_for_each (change, &(*member)->layout)
            vector_push(&changes, *change);
    }
    if (changes.count)
        chain.first = layout_stage_new(survey, &changes, chain.first);
    for (int moves_fields = true; moves_fields >= 0; moves_fields--) {
        vector_for_each (member, &trial->members) {
            if ((*member)->make_stage && (*member)->moves_fields == moves_fields)
                chain.first = chain.own[member - trial->members.items] =
                    (*member)->make_stage(*member, survey, chain.first);
        }
    }
    return chain;
}

static void chain_end(const struct survey *survey, const struct chain *chain, struct trial *trial)
{
    trial->totals = counter_totals(chain->counter);
    for (size_t i = 0; i < trial->members.count; i++) {
        struct candidate *member = trial->members.items[i];
        trial->is_withdrawn |= member->has_worked && !member->has_worked(chain->own[i]);
        if (member->conclude && trial->members.count == 1)
            member->conclude(member, survey, chain->own[i]);
    }
    free(chain->own);
}

/* Passes on the words of one window in a few, and the records of all. */
struct windows {
    struct stage stage;
    uint64_t words;
};

static void windows_feed(struct stage *stage, struct chunk chunk)
{
    enum {
        WINDOW_WORDS = 1 << 19 /* Enough to fill an L2 several times, if it misses much */
    };
    struct windows *self = (struct windows *)stage;
    uint64_t window = self->words / WINDOW_WORDS;
    self->words += chunk.word_count;
    /* Its place in each group is hashed, lest it keep step with the program. */
    if (window % SAMPLE_ONE_IN != hash_mix(1, window / SAMPLE_ONE_IN) % SAMPLE_ONE_IN) {
        chunk.word_count = 0;
        for (const struct record *record = NULL; (record = chunk_next_record(&chunk, record));)
            ((struct record *)record)->position = 0;
    }
    if (chunk.word_count || chunk.record_words)
        stage_pass(stage, chunk);
}

struct error *trials_run(const struct survey *survey, struct trial *trials, size_t count)
{
    if (!count)
        return NULL;
    size_t cores = usable_cores();
    struct chain chains[count];
    struct stage *firsts[count];
    for (size_t i = 0; i < count; i++) {
        chains[i] = chain_new(survey, &trials[i], count <= cores);
        firsts[i] = chains[i].first;
    }
    struct stage *fan = fan_stage_new(firsts, count);
    struct windows windows = {.stage = {stage_next_room, windows_feed, NULL, NULL, fan}};
    struct stage *first = counting_gate_new(survey, survey->is_sample ? &windows.stage : fan);
    struct error *error = replay_run(survey->replay, first);
    for (size_t i = 0; i < count; i++)
        chain_end(survey, &chains[i], &trials[i]);
    stages_free(first);
    return error;
}
