#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analyzers/monitor/hub.h"
#include "analyzers/monitor/recorded.h"
#include "analyzers/monitor/verdict.h"
#include "tests/unit/unit.h"

enum {
    TAPS = 3,
    EVENTS = 1500,
    TERMS_IN_RULE = 3
};

static const char *const tap_names[TAPS] = {"Q", "Q.pop", "B"};

/* Every event is kept, by tap. */
struct stream {
    int64_t terms[TAPS][EVENTS][BASIC_TERMS];
    int64_t counts[TAPS];
    unsigned order[EVENTS];
    int64_t last_time, length_by_time;
};

static struct stream *random_stream(uint64_t *seed)
{
    struct stream *stream = xcalloc(1, sizeof(*stream));
    int64_t time = 0;
    for (unsigned i = 0, tap = 0; i < EVENTS; i++) {
        int64_t gap = 1 + random_below(seed, random_below(seed, 50) ? 20 : 5000);
        stream->length_by_time += gap * (stream->counts[0] - stream->counts[1]);
        time += gap;
        tap = stream->order[i] = random_below(seed, 8) ? tap : random_below(seed, TAPS);
        int64_t *terms = stream->terms[tap][stream->counts[tap]++];
        terms[TERM_TIME] = stream->last_time = time;
        terms[TERM_VALUE] = (int64_t)random_below(seed, 2000) - 1000;
        terms[TERM_LENGTH] = stream->counts[0] - stream->counts[1];
    }
    return stream;
}

/* a - b + 2 * c <= bound, or the rule that its size is above the bound. */
struct formula {
    struct {
        unsigned term, tap;
        int64_t stride, offset;
    } terms[TERMS_IN_RULE];
    int64_t bound;
    bool is_negated;
};

static struct formula random_formula(uint64_t *seed)
{
    struct formula formula = {.bound = random_below(seed, 2000),
                              .is_negated = random_below(seed, 2)};
    int64_t strides[TAPS] = {1, 1 + random_below(seed, 2), 1 + random_below(seed, 3)};
    for (unsigned i = 0; i < TERMS_IN_RULE; i++) {
        unsigned tap = formula.terms[i].tap = random_below(seed, TAPS);
        bool is_fixed = i && !random_below(seed, 5);
        formula.terms[i].term = random_below(seed, tap == 2 ? TERM_LENGTH : BASIC_TERMS);
        formula.terms[i].stride = is_fixed ? 0 : strides[tap];
        formula.terms[i].offset = (int64_t)random_below(seed, 120) - (is_fixed ? 0 : 20);
    }
    return formula;
}

static char *spell_sum(const struct formula *formula)
{
    byte_buffer text = {0};
    for (unsigned i = 0; i < TERMS_IN_RULE; i++)
        buffer_printf(&text, "%s%c(%s[%" PRId64 "*i%+" PRId64 "])",
                      (const char *[]){"", " - ", " + 2 * "}[i], "tvL"[formula->terms[i].term],
                      tap_names[formula->terms[i].tap], formula -> terms[i].stride,
                      formula->terms[i].offset);
    buffer_append(&text, "", 1);
    return text.items;
}

struct naive_answer {
    int64_t checked, violations, first, sum, highest;
};

static struct naive_answer evaluate_naively(const struct stream *stream,
                                            const struct formula *formula)
{
    struct naive_answer answer = {.highest = INT64_MIN};
    for (int64_t i = 0; i < EVENTS; i++) {
        int64_t sum = 0;
        bool exists = true;
        for (unsigned j = 0; j < TERMS_IN_RULE; j++) {
            unsigned tap = formula->terms[j].tap;
            int64_t event = formula->terms[j].stride * i + formula->terms[j].offset;
            exists &= event >= 0 && event < stream->counts[tap];
            if (exists)
                sum += (int[]){1, -1, 2}[j] * stream->terms[tap][event][formula->terms[j].term];
        }
        if (!exists)
            continue;
        answer.checked++;
        answer.sum += sum;
        answer.highest = max(answer.highest, sum);
        bool holds = formula->is_negated ? llabs(sum) > formula->bound : sum <= formula->bound;
        if (!holds && !answer.violations++)
            answer.first = i;
    }
    return answer;
}

struct test_agent {
    struct observer observer;
    struct peer *peer;
};

static void send_event(struct test_agent *agent, unsigned tap_index, const int64_t *known)
{
    struct tap *tap = observer_declare(&agent->observer, tap_names[tap_index],
                                       tap_index == 2 ? TAP_EDGE : TAP_QUEUE);
    int64_t event[] = {tap->number, known[TERM_TIME], known[TERM_VALUE], NO_LENGTH};
    if (observer_take(&agent->observer, tap, event + 1)) {
        buffer_printf(&agent->observer.messages, "events\t1\n");
        buffer_append(&agent->observer.messages, event, sizeof(event));
    }
}

/* Delivers the agents' bytes in random pieces, so that each runs ahead of the others at times. */
static void deliver(struct hub *hub, struct test_agent *agents, unsigned count, uint64_t *seed)
{
    for (unsigned open = count; open;) {
        struct test_agent *agent = &agents[random_below(seed, count)];
        byte_buffer *wire = &agent->observer.messages;
        size_t piece = random_below(seed, 3000);
        if (!wire->count)
            continue;
        buffer_append(&agent->peer->input, wire->items, min(piece, wire->count));
        buffer_consume(wire, min(piece, wire->count));
        assert_ok(hub_read(hub, agent->peer));
        if (!wire->count) {
            hub_close_peer(hub, agent->peer, "closed");
            open--;
        }
        hub_merge(hub, NEVER);
    }
}

/* With one agent every question is local; with one for each tap, most are global. */
static void run_agents(const struct stream *stream, struct journal *journal, unsigned count,
                       uint64_t *seed)
{
    CLEANUP(hub_deinit) struct hub hub;
    hub_init(&hub, journal);
    struct test_agent agents[TAPS];
    for (unsigned i = 0; i < count; i++) {
        observer_init(&agents[i].observer, journal->results.setup, OBSERVER_AGENT);
        agents[i].peer = hub_add_peer(&hub);
        buffer_printf(&agents[i].observer.messages, PROTOCOL_NAME "\t1\n");
    }
    int64_t sent[TAPS] = {0};
    for (unsigned i = 0; i < EVENTS; i++) {
        unsigned tap = stream->order[i];
        send_event(&agents[tap % count], tap, stream->terms[tap][sent[tap]++]);
    }
    for (unsigned i = 0; i < count; i++) {
        observer_finish(&agents[i].observer, stream->last_time);
        buffer_printf(&agents[i].observer.messages, "end\t%" PRId64 "\n", stream->last_time);
    }
    deliver(&hub, agents, count, seed);
    hub_finish(&hub, 0);
    for (unsigned i = 0; i < count; i++)
        observer_deinit(&agents[i].observer);
}

static const struct moments *measured(struct results *results, const char *name)
{
    return &result_part(results_find(results, SUBJECT_MEASURE, name), 0)->total.moments;
}

TEST_ROUNDS(random_streams_match_a_naive_evaluator, 120)
{
    uint64_t seed = _i;
    AUTO_FREE struct stream *stream = random_stream(&seed);
    struct formula formula = random_formula(&seed);
    AUTO_FREE char *sum = spell_sum(&formula);
    AUTO_FREE char *rule = xformat(
        formula.is_negated ? "not abs(%s) <= %" PRId64 : "%s <= %" PRId64, sum, formula.bound);
    CLEANUP(setup_deinit) struct setup setup;
    setup_init(&setup);
    setup.frame = 1 + random_below(&seed, 2000);
    setup.bandwidth = _i % 3 ? 100000000 : 0;
    assert_ok(setup_add_rule(&setup, rule) ?: setup_add_measure(&setup, sum));
    CLEANUP(journal_deinit) struct journal journal;
    assert_ok(journal_open(&journal, &setup, NULL));
    run_agents(stream, &journal, _i % 2 ? TAPS : 1, &seed);

    struct naive_answer wanted = evaluate_naively(stream, &formula);
    struct judgement judgement = judge_rule(&journal.results, setup.questions.items[0]);
    ck_assert_int_gt(wanted.checked, 0);
    ck_assert_int_eq(judgement.verdict, wanted.violations ? VERDICT_VIOLATED : VERDICT_HOLDS);
    ck_assert_int_eq(judgement.answers->checked, wanted.checked);
    ck_assert_int_eq(judgement.answers->violations, wanted.violations);
    if (wanted.violations)
        ck_assert_int_eq(judgement.answers->earliest.items[0].index, wanted.first);
    /* A product is kept in millionths. */
    ck_assert_int_eq(measured(&journal.results, sum)->sum, wanted.sum * 1000000);
    ck_assert_int_eq(measured(&journal.results, sum)->highest, wanted.highest * 1000000);
    ck_assert_int_eq(measured(&journal.results, "Q occupancy")->sum, stream->length_by_time);
}

static int by_value(const void *a, const void *b)
{
    return compare_values(*(const int64_t *)a, *(const int64_t *)b);
}

static void merge_through_text(struct distribution *total, struct distribution *frame)
{
    AUTO_FREE byte_buffer line = {0};
    distribution_write(frame, &line);
    buffer_append(&line, "", 1);
    distribution_clear(frame);
    struct fields fields = {.rest = line.items + 1};
    distribution_read(frame, &fields);
    assert_ok(fields.error);
    distribution_merge(total, frame);
    distribution_clear(frame);
}

TEST_ROUNDS(frames_merge_exactly, 20)
{
    uint64_t seed = _i;
    int64_t values[1000], base = _i % 2 ? 1000000000000 : 0;
    long double sum = 0, squares = 0;
    CLEANUP(distribution_deinit) struct distribution total = {0}, frame = {0};
    for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
        values[i] = base + (int64_t)random_below(&seed, 4 << _i) - (1 << _i);
        sum += values[i];
        distribution_add(&frame, values[i], 1, i);
        if (!random_below(&seed, 50))
            merge_through_text(&total, &frame);
    }
    merge_through_text(&total, &frame);
    for (size_t i = 0; i < ARRAY_SIZE(values); i++)
        squares += powl(values[i] - sum / 1000, 2);
    qsort(values, ARRAY_SIZE(values), sizeof(*values), by_value);
    ck_assert_int_eq(total.moments.sum, sum);
    ck_assert_int_eq(total.moments.lowest, values[0]);
    ck_assert_double_eq_tol(moments_deviation(&total.moments), sqrtl(squares / 1000), 1e-6);
    for (int rank = 125; rank <= 1000; rank += 125)
        ck_assert_double_le(fabs(distribution_quantile(&total, rank / 1000.0) - values[rank - 1]),
                            llabs(values[rank - 1]) / 32.0);
}

TEST(syntax_errors_give_their_column)
{
    static const char *const cases[][2] = {
        {"t(A[i]) <= ", "column 12: expected a number"},
        {"t(A[j]) < 1", "column 5: expected an index"},
        {"t(A) < 1", "column 4: expected '['"},
        {"t(\u00e9[i]) = 1", "column 9: expected an operator"},
        {"1 < t(A[i]) < 3", "column 13: comparisons do not chain"},
        {"t(A[5-i]) < 1", "column 5: an index counts up"},
        {"2 * x(A[i]) < 1", "column 5: 'x' is not a term"},
        {"t(A[i]) + 1", "column 12: expected a comparison"},
        {"t(A[i]) < rate(A)", "column 11: count() and rate()"},
    };
    CLEANUP(setup_deinit) struct setup setup;
    setup_init(&setup);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_error(setup_add_rule(&setup, cases[i][0]), cases[i][1]);
}

TEST(the_simplest_agent_has_its_rules_checked)
{
    CLEANUP(setup_deinit) struct setup setup;
    setup_init(&setup);
    assert_ok(setup_add_rule(&setup, "t(A[i+1]) - t(A[i]) <= 25"));
    CLEANUP(journal_deinit) struct journal journal = {.results.setup = &setup};
    CLEANUP(hub_deinit) struct hub hub;
    hub_init(&hub, &journal);
    struct peer *peer = hub_add_peer(&hub);
    const int64_t events[] = {7, 10, 0, NO_LENGTH, 7, 30, 0, NO_LENGTH, 7, 60, 0, NO_LENGTH};
    buffer_printf(&peer->input,
                  PROTOCOL_NAME "\t1\nagent\tfpga\t0\ntap\tA\t7\tedge\nstart\t10\nevents\t3\n");
    buffer_append(&peer->input, events, sizeof(events));
    buffer_printf(&peer->input, "end\t60\n");
    assert_ok(hub_read(&hub, peer));
    hub_close_peer(&hub, peer, "closed");
    hub_finish(&hub, 0);
    struct judgement judgement = judge_rule(&journal.results, setup.questions.items[0]);
    ck_assert_ptr_null(judgement.doubt);
    ck_assert_int_eq(judgement.answers->checked, 2);
    ck_assert_int_eq(judgement.answers->violations, 1);
    ck_assert_int_eq(judgement.answers->earliest.items[0].index, 1);
}

TEST(an_agent_that_breaks_the_protocol_is_refused)
{
    static const char *const cases[][2] = {
        {"hello\n", "does not begin"},
        {PROTOCOL_NAME "\t9\n", "version 9"},
        {PROTOCOL_NAME "\t1\nuntil\tsoon\n", "field 2"},
        {PROTOCOL_NAME "\t1\nevents\t1\n0123456789abcdef0123456789abcdef", "not declared"},
        {PROTOCOL_NAME "\t1\nframe\ttap\tA\t0\tevents\t0\t0\t1\t2\t0\t0\t0\t0\t0\t0\t1\n",
         "add up"},
    };
    CLEANUP(setup_deinit) struct setup setup;
    setup_init(&setup);
    CLEANUP(journal_deinit) struct journal journal = {.results.setup = &setup};
    CLEANUP(hub_deinit) struct hub hub;
    hub_init(&hub, &journal);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct peer *peer = hub_add_peer(&hub);
        buffer_printf(&peer->input, "%s", cases[i][0]);
        assert_error(hub_read(&hub, peer), cases[i][1]);
    }
}

static struct error *read_events(const char *text, bool is_piped, size_t limit)
{
    int ends[2];
    if (is_piped)
        ck_assert_int_eq(pipe(ends), 0);
    else
        ends[1] = dup(ends[0] = memfd_create("events", 0));
    dprintf(ends[1], "tap,time\n%s", text);
    close(ends[1]);
    AUTO_FREE char *path = xformat("/dev/fd/%d", ends[0]);
    CLEANUP(recorded_deinit) struct recorded recorded = {0};
    struct error *error = recorded_read(&recorded, path, limit);
    close(ends[0]);
    return error;
}

TEST(only_events_that_must_be_held_have_a_limit)
{
    const char *sorted = "A,1\nA,2\nA,3\nA,4\n", *unsorted = "A,1\nA,2\nA,3\nA,0\n";
    assert_ok(read_events(sorted, false, 3));
    assert_ok(read_events(sorted, true, 4));
    assert_ok(read_events(unsorted, false, 4));
    assert_error(read_events(sorted, true, 3), ":5: more than 3 events must be in order");
    assert_error(read_events(unsorted, false, 3), ":5: more than 3 events must be in order");
}
