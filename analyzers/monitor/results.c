#include "analyzers/monitor/results.h"

#include <math.h>

#include "analyzers/monitor/observer.h"

enum {
    MAX_STRETCHES = 2048, /* Past twice this, neighbours are merged */
    MAX_RESULTS = 8 * MAX_TAPS_IN_RUN
};

static void answers_deinit(struct answers *answers)
{
    vector_for_each (series, &answers->parts) {
        distribution_deinit(&series->total);
        vector_free(&series->stretches);
    }
    vector_free(&answers->parts);
    vector_free(&answers->earliest);
}

void results_deinit(struct results *results)
{
    vector_for_each (result, &results->list) {
        answers_deinit(&(*result)->of_agents);
        answers_deinit(&(*result)->of_monitor);
    }
    vector_free(&results->list);
    string_table_deinit(&results->keys);
    arena_deinit(&results->arena);
}

static char *key_of(enum subject subject, const char *name)
{
    return xformat("%u%s", subject, name);
}

struct result *results_find(const struct results *results, enum subject subject, const char *name)
{
    AUTO_FREE char *key = key_of(subject, name);
    uint32_t index = string_table_find(&results->keys, key);
    return index == NO_INDEX ? NULL : results->list.items[index];
}

struct result_series *result_part(struct result *result, unsigned part)
{
    static struct result_series empty = {.one = 1};
    struct answers *answers = result ? result_answers(result) : NULL;
    return answers && part < answers->parts.count ? &answers->parts.items[part] : &empty;
}

struct line {
    struct results *results;
    uint64_t source;
    struct fields fields;
};

static struct result *take_result(struct line *line, enum subject subject)
{
    struct results *results = line->results;
    AUTO_FREE char *key = key_of(subject, field_text(&line->fields));
    uint32_t index = string_table_add(&results->keys, key);
    if (index >= MAX_RESULTS && !line->fields.error)
        line->fields.error = error_new("there are more than %d series", MAX_RESULTS);
    if (index == results->list.count) {
        struct result *result = arena_alloc(&results->arena, sizeof(*result));
        *result = (struct result){subject, .name = results->keys.strings.items[index] + 1};
        vector_push(&results->list, result);
    }
    return results->list.items[index];
}

static struct result *take_subject(struct line *line)
{
    return take_result(line, field_choice(&line->fields, subject_names));
}

static struct answers *side(const struct line *line, struct result *result)
{
    return line->source == MONITOR_SOURCE ? &result->of_monitor : &result->of_agents;
}

static int by_start(const void *first, const void *second)
{
    const struct stretch *a = first, *b = second;
    return compare_values(a->start, b->start) ?: compare_values(b->end, a->end);
}

/* Also merges neighbours that fall in one cell of a grid of `width`. */
static void merge_stretches(struct result_series *series, int64_t width)
{
    vector_sort(&series->stretches, by_start);
    size_t count = 0;
    vector_for_each (next, &series->stretches) {
        struct stretch *last = &series->stretches.items[count ? count - 1 : 0];
        if (count && (next->start < last->end || next->start / width == last->start / width)) {
            last->end = max(last->end, next->end);
            moments_merge(&last->moments, &next->moments);
        } else {
            series->stretches.items[count++] = *next;
        }
    }
    series->stretches.count = count;
}

void series_align(struct result_series *series)
{
    merge_stretches(series, 1);
}

static void add_stretch(struct result_series *series, struct stretch stretch, int64_t shortest)
{
    vector_push(&series->stretches, stretch);
    if (series->stretches.count < 2 * MAX_STRETCHES)
        return;
    for (int64_t width = shortest; series->stretches.count > MAX_STRETCHES; width *= 2)
        merge_stretches(series, width);
}

static void reach(struct results *results, int64_t time)
{
    results->end = max(results->end, time);
}

static void take_frame(struct line *line)
{
    static const char *const weights[] = {"events", "time", NULL};
    struct fields *fields = &line->fields;
    struct answers *answers = side(line, take_subject(line));
    size_t part = field_number(fields, 0, MAX_OPERANDS);
    bool is_level = field_choice(fields, weights);
    int decimals = field_number(fields, 0, 18);
    struct stretch stretch = {.start = field_time(fields)};
    stretch.end = field_number(fields, stretch.start, NEVER);
    CLEANUP(distribution_deinit) struct distribution distribution = {0};
    distribution_read(&distribution, fields);
    if (fields->error)
        return;
    vector_resize(&answers->parts, max(answers->parts.count, part + 1));
    struct result_series *series = &answers->parts.items[part];
    series->is_level = is_level;
    series->one = pow(10, decimals);
    distribution_merge(&series->total, &distribution);
    stretch.moments = distribution.moments;
    add_stretch(series, stretch, line->results->setup->frame);
    reach(line->results, stretch.end);
}

static int by_time(const void *first, const void *second)
{
    const struct violation *a = first, *b = second;
    return compare_values(a->time, b->time) ?: compare_values(a->index, b->index);
}

static void take_violation(struct line *line)
{
    struct answers *answers = side(line, take_result(line, SUBJECT_RULE));
    struct violation violation = {.index = field_count(&line->fields)};
    violation.time = field_time(&line->fields);
    for (size_t i = 0; i < MAX_OPERANDS && line->fields.rest; i++)
        violation.values[i] = field_number(&line->fields, INT64_MIN, (__int128)INT64_MAX + 1);
    vector_push(&answers->earliest, violation);
    vector_sort(&answers->earliest, by_time);
    answers->earliest.count = min(answers->earliest.count, VIOLATIONS_KEPT);
}

static void take_checked(struct line *line)
{
    struct answers *answers = side(line, take_result(line, SUBJECT_RULE));
    answers->checked += field_count(&line->fields);
    answers->violations += field_count(&line->fields);
}

static void take_stopped(struct line *line)
{
    struct answers *answers = side(line, take_subject(line));
    if (!answers->stop_reason)
        answers->stop_reason = arena_strdup(&line->results->arena, field_text(&line->fields));
}

static void take_share(struct line *line)
{
    take_subject(line)->shares++;
}

static void take_claim(struct line *line)
{
    take_subject(line)->claims++;
}

static void take_tap(struct line *line)
{
    struct result *tap = take_result(line, SUBJECT_TAP);
    field_count(&line->fields);
    tap->kind = field_choice(&line->fields, tap_kind_names);
}

static void take_dropped(struct line *line)
{
    struct result *tap = take_result(line, SUBJECT_TAP);
    uint64_t count = field_count(&line->fields);
    tap->dropped += count;
    line->results->dropped += count;
}

static void take_start(struct line *line)
{
    struct results *results = line->results;
    int64_t time = field_time(&line->fields);
    if (!results->has_begun)
        results->start = results->end = time;
    results->start = min(results->start, time);
    results->has_begun = true;
}

static void take_cost(struct line *line)
{
    struct monitoring_cost *cost = &line->results->cost;
    cost->events += field_count(&line->fields);
    cost->tap_time += field_count(&line->fields);
    cost->cpu_time += field_count(&line->fields);
    cost->frame_bytes += field_count(&line->fields);
    cost->event_bytes += field_count(&line->fields);
}

static void take_agent(struct line *line)
{
    line->results->agents++;
}

static void take_lost(struct line *line)
{
    struct results *results = line->results;
    if (!results->agents_lost++)
        results->loss_reason = arena_strdup(&results->arena, field_text(&line->fields));
}

static void take_exit(struct line *line)
{
    if (line->source == MONITOR_SOURCE)
        line->results->exit_status = field_number(&line->fields, 0, 255);
}

static void take_end(struct line *line)
{
    reach(line->results, field_time(&line->fields));
    line->results->is_complete |= line->source == MONITOR_SOURCE;
}

struct error *results_take(struct results *results, uint64_t source, char *text)
{
    static const struct {
        const char *word;
        void (*apply)(struct line *line);
    } kinds[] = {
        {"frame", take_frame},     {"checked", take_checked}, {"violation", take_violation},
        {"stopped", take_stopped}, {"share", take_share},     {"claim", take_claim},
        {"tap", take_tap},         {"dropped", take_dropped}, {"start", take_start},
        {"cost", take_cost},       {"agent", take_agent},     {"lost", take_lost},
        {"exit", take_exit},       {"end", take_end}};
    struct line line = {results, source, {.rest = text}};
    const char *word = field_text(&line.fields);
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (strcmp(word, kinds[i].word) == 0)
            kinds[i].apply(&line);
    }
    return error_wrap(line.fields.error, "%s", word);
}
