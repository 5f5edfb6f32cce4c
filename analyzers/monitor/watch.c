#include "analyzers/monitor/watch.h"

#include <inttypes.h>
#include <math.h>

#include "objgrind/include/objgrind_tap.h"

/* Frames hold whole numbers, so a ratio is kept in millionths. */
#define FRACTION_DECIMALS 6
#define FRACTION_SCALE 1e6

/* The first i at which no index is negative. */
static int64_t first_index(const struct expression *expression)
{
    int64_t first = 0;
    for (unsigned i = 0; i < expression->operand_count; i++) {
        const struct operand *operand = &expression->operands[i];
        if (operand->offset < 0)
            first = max(first, (operand->stride - 1 - operand->offset) / operand->stride);
    }
    return first;
}

struct watch *watch_new(const struct question *question, uint64_t memory)
{
    const struct expression *expression = &question->expression;
    struct watch *watch = xcalloc(1, sizeof(*watch));
    watch->question = question;
    watch->inputs = xcalloc(expression->operand_count, sizeof(*watch->inputs));
    watch->index = first_index(expression);
    watch->most_held = memory / sizeof(double);
    watch->stop_at = INT64_MAX;
    watch->extra_decimals = expression->has_fractions ? FRACTION_DECIMALS : 0;
    for (unsigned i = 0; i < expression->operand_count; i++) {
        const struct operand *operand = watch->inputs[i].operand = &expression->operands[i];
        __int128 event = (__int128)operand->stride * watch->index + operand->offset;
        watch->inputs[i].next_event = min(event, NEVER);
        watch->inputs_lacking += operand->kind == OPERAND_TERM;
    }
    return watch;
}

static void drop_waiting(struct watch *watch)
{
    for (unsigned i = 0; i < watch->question->expression.operand_count; i++)
        free(take(watch->inputs[i].waiting));
}

void watch_free(struct watch *watch)
{
    drop_waiting(watch);
    for (unsigned i = 0; i < watch->question->expression.operand_count; i++)
        distribution_deinit(&watch->inputs[i].counted.distribution);
    distribution_deinit(&watch->series.distribution);
    vector_free(&watch->taps);
    vector_free(&watch->untold);
    free(watch->inputs);
    free(watch);
}

void watch_stop(struct watch *watch, int64_t time, const char *reason)
{
    if (time < watch->stop_at) {
        watch->stop_at = time;
        watch->stop_reason = reason;
    }
}

static void grow(struct input *input, size_t limit)
{
    size_t capacity = min(max(2 * input->capacity, 64), limit);
    size_t at_end = input->capacity - input->first;
    input->waiting = xreallocarray(input->waiting, capacity, sizeof(double));
    if (input->first) {
        memmove(input->waiting + capacity - at_end, input->waiting + input->first,
                at_end * sizeof(double));
        input->first = capacity - at_end;
    }
    input->capacity = capacity;
}

static bool hold(struct watch *watch, struct input *input, double value)
{
    if (unlikely(++watch->held > watch->most_held))
        return false;
    if (unlikely(input->count == input->capacity))
        grow(input, watch->most_held);
    size_t position = input->first + input->count;
    input->waiting[position < input->capacity ? position : position - input->capacity] = value;
    watch->inputs_lacking -= !input->count++;
    input->next_event += input->operand->stride;
    return true;
}

/* A fixed index keeps its value for every i. */
static double release(struct watch *watch, struct input *input)
{
    double value = input->waiting[input->first];
    if (input->operand->stride) {
        input->first = input->first + 1 < input->capacity ? input->first + 1 : 0;
        watch->inputs_lacking += !--input->count;
        watch->held--;
    }
    return value;
}

static double value_now(const struct input *input, double one)
{
    enum operand_kind kind = input->operand->kind;
    if (kind == OPERAND_LENGTH_NOW)
        return input->tap->length;
    if (operand_is_state(input->operand))
        return input->tap->threads_in[OBJGRIND_WORKING + kind - OPERAND_WORKING] * one;
    return input->tap->count * one;
}

/* Fills in the operands, and says whether the condition holds. */
static bool gather(struct watch *watch)
{
    const struct expression *expression = &watch->question->expression;
    for (unsigned i = 0; i < expression->operand_count; i++) {
        struct input *input = &watch->inputs[i];
        watch->operands[i] = input->operand->kind == OPERAND_TERM
                                 ? release(watch, input)
                                 : value_now(input, expression->one);
    }
    return !expression->condition.count ||
           postfix_evaluate(&expression->condition, watch->operands, expression->one);
}

static double evaluate(const struct watch *watch)
{
    const struct expression *expression = &watch->question->expression;
    return postfix_evaluate(&expression->value, watch->operands, expression->one);
}

/* False for what a frame cannot hold, such as the result of a division by zero. */
static bool measure(const struct watch *watch, int64_t *whole)
{
    double value = evaluate(watch);
    if (watch->extra_decimals)
        value = round(value * FRACTION_SCALE);
    *whole = fabs(value) < 0x1p63 ? (int64_t)value : 0;
    return fabs(value) < 0x1p63;
}

static void check(struct watch *watch, int64_t time)
{
    watch->checked++;
    if (likely(evaluate(watch)))
        return;
    watch->violations++;
    if (watch->violations_kept == VIOLATIONS_KEPT)
        return;
    watch->violations_kept++;
    buffer_printf(&watch->untold, "violation\t%s\t%" PRId64 "\t%" PRId64, watch->question->name,
                  watch->index, time);
    for (unsigned i = 0; i < watch->question->expression.operand_count; i++)
        buffer_add_number(&watch->untold, watch->operands[i]);
    buffer_append(&watch->untold, "\n", 1);
}

static void answer(struct watch *watch, int64_t time)
{
    int64_t value;
    if (gather(watch)) {
        if (watch->question->subject == SUBJECT_RULE)
            check(watch, time);
        else if (measure(watch, &value))
            distribution_add(&watch->series.distribution, value, 1, time);
    }
    watch->index++;
}

static void take_indexed(struct watch *watch, const struct tap *tap, const int64_t *terms)
{
    const struct expression *expression = &watch->question->expression;
    bool has_moved = false;
    for (unsigned i = 0; i < expression->operand_count; i++) {
        struct input *input = &watch->inputs[i];
        const struct operand *operand = input->operand;
        if (input->tap != tap || input->next_event != tap->count - 1 ||
            operand->kind != OPERAND_TERM)
            continue;
        if (!hold(watch, input,
                  operand->term == TERM_LENGTH ? tap->length : terms[operand->term])) {
            watch->has_overflowed = true;
            watch_stop(watch, terms[TERM_TIME],
                       "one tap ran further ahead of another than --memory allows");
            drop_waiting(watch);
            return;
        }
        has_moved = true;
    }
    /* With fixed indices alone nothing is released, and there is one answer. */
    while (has_moved && !watch->inputs_lacking) {
        uint64_t held = watch->held;
        answer(watch, terms[TERM_TIME]);
        has_moved = watch->held < held;
    }
}

void watch_advance(struct watch *watch, int64_t time)
{
    time = min(time, watch->stop_at);
    if (watch->level_counts && time > watch->level_since)
        distribution_add(&watch->series.distribution, watch->level, time - watch->level_since,
                         watch->level_since);
    watch->level_since = time;
}

static void take_level(struct watch *watch, const struct tap *tap, int64_t time)
{
    const struct expression *expression = &watch->question->expression;
    watch_advance(watch, time);
    watch->level_counts = gather(watch) && (expression->is_total || measure(watch, &watch->level));
    if (!expression->is_total || !watch->level_counts)
        return;
    for (unsigned i = 0; i < expression->operand_count; i++) {
        if (watch->inputs[i].tap == tap && operand_is_total(watch->inputs[i].operand))
            distribution_add(&watch->inputs[i].counted.distribution, 0, 1, time);
    }
}

void watch_take(struct watch *watch, const struct tap *tap, const int64_t *terms)
{
    int64_t time = terms[TERM_TIME];
    if (unlikely(time >= watch->stop_at))
        return;
    if (watch->question->expression.is_indexed)
        take_indexed(watch, tap, terms);
    else if (watch->question->subject == SUBJECT_RULE)
        answer(watch, time);
    else
        take_level(watch, tap, time);
}
