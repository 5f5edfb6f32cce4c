#include "analyzers/monitor/observer.h"

#include <inttypes.h>
#include <math.h>

/* An agent that has held this much for a tap that never fires leaves the question to the monitor.
 */
#define MEMORY_WHILE_SHARED (1 << 20)

/* A clock that leaps more frames than this gives one frame, rather than all of them alike. */
#define LONGEST_CATCH_UP 1000

const char *const tap_kind_names[] = {"edge", "queue", "block", NULL};

static int64_t floor_to(int64_t time, int64_t unit)
{
    return time - (time % unit + unit) % unit;
}

static struct tap *find_tap(struct observer *observer, const char *name)
{
    uint32_t number = string_table_add(&observer->tap_names, name);
    if (number == observer->taps.count) {
        struct tap *tap = xcalloc(1, sizeof(*tap));
        *tap = (struct tap){.name = observer->tap_names.strings.items[number], .number = number};
        vector_push(&observer->taps, tap);
    }
    return observer->taps.items[number];
}

static void listen_to(struct watch *watch, struct tap *tap)
{
    if (tap->watches.count && *vector_last(&tap->watches) == watch)
        return;
    vector_push(&tap->watches, watch);
    vector_push(&watch->taps, tap);
}

size_t queue_name_length(const char *tap)
{
    const char *suffix = strrchr(tap, '.');
    return suffix && strcmp(suffix, POP_SUFFIX) == 0 ? suffix - tap : 0;
}

/* The tap of the pushes, given either of a queue's names. */
static struct tap *find_queue(struct observer *observer, const char *name)
{
    AUTO_FREE char *queue_name =
        xformat("%.*s", (int)(queue_name_length(name) ?: strlen(name)), name);
    return find_tap(observer, queue_name);
}

static struct tap *find_pops(struct observer *observer, struct tap *queue)
{
    AUTO_FREE char *name = xformat("%s" POP_SUFFIX, queue->name);
    struct tap *pops = find_tap(observer, name);
    pops->queue = queue;
    return pops;
}

static bool is_watched(const struct observer *observer, const struct question *question)
{
    for (size_t i = 0; i < min(observer->watches.count, observer->setup->questions.count); i++) {
        const struct question *other = observer->watches.items[i]->question;
        if (other->subject == question->subject && strcmp(other->name, question->name) == 0)
            return true;
    }
    return false;
}

static void add_watch(struct observer *observer, const struct question *question)
{
    if (is_watched(observer, question))
        return;
    bool is_agent = observer->role == OBSERVER_AGENT;
    uint64_t memory = observer->setup->memory;
    struct watch *watch = watch_new(question, is_agent ? min(memory, MEMORY_WHILE_SHARED) : memory);
    watch->place = is_agent ? WATCH_UNTOUCHED : WATCH_HERE;
    watch->series.start = floor_to(observer->frame_start, observer->setup->frame);
    for (unsigned i = 0; i < question->expression.operand_count; i++) {
        struct input *input = &watch->inputs[i];
        input->tap = find_tap(observer, input->operand->tap);
        listen_to(watch, input->tap);
        if (operand_is_length(input->operand)) {
            struct tap *queue = find_queue(observer, input->tap->name);
            listen_to(watch, queue);
            listen_to(watch, find_pops(observer, queue));
        }
    }
    vector_push(&observer->watches, watch);
}

void observer_init(struct observer *observer, const struct setup *setup, enum observer_role role)
{
    *observer = (struct observer){.setup = setup,
                                  .role = role,
                                  .one = llround(pow(10, setup->language.decimals)),
                                  .frame_end = INT64_MIN,
                                  .frame_length = setup->frame};
    vector_for_each (question, &setup->questions)
        add_watch(observer, *question);
}

void observer_deinit(struct observer *observer)
{
    vector_for_each (watch, &observer->watches)
        watch_free(*watch);
    vector_for_each (question, &observer->own_questions)
        question_free(*question);
    vector_for_each (tap, &observer->taps) {
        distribution_deinit(&(*tap)->values.distribution);
        distribution_deinit(&(*tap)->gaps.distribution);
        index_map_deinit(&(*tap)->state_by_thread);
        vector_free(&(*tap)->watches);
        free(*tap);
    }
    vector_free(&observer->watches);
    vector_free(&observer->own_questions);
    vector_free(&observer->taps);
    vector_free(&observer->messages);
    string_table_deinit(&observer->tap_names);
}

/* In `pattern`, each @ stands for the tap's name. */
static void ask_about(struct observer *observer, enum subject subject, const struct tap *tap,
                      const char *what, const char *pattern)
{
    AUTO_FREE byte_buffer text = {0};
    for (; *pattern; pattern++)
        buffer_append(&text, *pattern == '@' ? tap->name : pattern,
                      *pattern == '@' ? strlen(tap->name) : 1);
    buffer_append(&text, "", 1);
    AUTO_FREE char *name = xformat("%s %s", tap->name, what);
    struct question *question;
    error_free(question_new(observer->setup, subject, name, text.items, &question));
    if (question) {
        vector_push(&observer->own_questions, question);
        add_watch(observer, question);
    }
}

static void declare_queue(struct observer *observer, const char *name)
{
    struct tap *queue = find_queue(observer, name);
    if (queue->kind == TAP_QUEUE)
        return;
    queue->kind = TAP_QUEUE;
    ask_about(observer, SUBJECT_MEASURE, queue, "latency",
              "t(\"@" POP_SUFFIX "\"[i]) - t(\"@\"[i])");
    ask_about(observer, SUBJECT_MEASURE, queue, "occupancy", "L(\"@\")");
}

static void declare_block(struct observer *observer, struct tap *tap)
{
    tap->kind = TAP_BLOCK;
    ask_about(observer, SUBJECT_BLOCK, tap, "working", "working(\"@\")");
    ask_about(observer, SUBJECT_BLOCK, tap, "starved", "starved(\"@\")");
    ask_about(observer, SUBJECT_BLOCK, tap, "threads",
              "working(\"@\") + starved(\"@\") + blocked(\"@\")");
}

struct tap *observer_declare(struct observer *observer, const char *name, enum tap_kind kind)
{
    struct tap *tap = find_tap(observer, name);
    if (tap->is_declared)
        return tap;
    tap->is_declared = true;
    if (kind == TAP_QUEUE)
        declare_queue(observer, name);
    if (kind == TAP_BLOCK)
        declare_block(observer, tap);
    if (observer->role != OBSERVER_MONITOR)
        buffer_printf(&observer->messages, "tap\t%s\t%u\t%s\n", name, tap->number,
                      tap_kind_names[kind]);
    return tap;
}

static void move_watch(struct observer *observer, struct watch *watch, enum watch_place place)
{
    watch->place = place;
    vector_for_each (tap, &watch->taps)
        (*tap)->forwarding_watches += place == WATCH_SHARED ? 1 : -1;
    buffer_printf(&observer->messages, "%s\t%s\t%s\n", place == WATCH_SHARED ? "share" : "claim",
                  subject_names[watch->question->subject], watch->question->name);
}

static void place_watches(struct observer *observer, const struct tap *tap)
{
    vector_for_each (item, &tap->watches) {
        struct watch *watch = *item;
        if (watch->place == WATCH_UNTOUCHED)
            move_watch(observer, watch, WATCH_SHARED);
        bool is_local = !watch->has_overflowed && !observer->setup->is_all_global;
        vector_for_each (other, &watch->taps)
            is_local &= (*other)->has_fired;
        if (is_local && watch->place == WATCH_SHARED) {
            move_watch(observer, watch, WATCH_HERE);
            watch->most_held = observer->setup->memory / sizeof(double);
        }
    }
}

void observer_lose(struct observer *observer, struct tap *tap, int64_t time, const char *reason)
{
    place_watches(observer, tap);
    vector_for_each (watch, &tap->watches) {
        /* A thread's next state puts a block right again. */
        if ((*watch)->question->subject != SUBJECT_BLOCK)
            watch_stop(*watch, time, reason);
    }
}

/* A frame is first drafted, to learn its size, and then kept or thrown away. */
struct frame {
    struct observer *observer;
    int64_t end;
    bool is_kept;
};

void observer_put_series(struct observer *observer, struct series_key key,
                         const struct distribution *distribution, int64_t start, int64_t end)
{
    if (!distribution->moments.weight)
        return;
    buffer_printf(&observer->messages, "frame\t%s\t%s\t%u\t%s\t%u\t%" PRId64 "\t%" PRId64,
                  subject_names[key.subject], key.name, key.part, key.is_level ? "time" : "events",
                  observer->setup->language.decimals + key.extra_decimals, start, end);
    distribution_write(distribution, &observer->messages);
    buffer_append(&observer->messages, "\n", 1);
}

static void put_series(const struct frame *frame, struct series *series, struct series_key key)
{
    if (frame->is_kept) {
        distribution_clear(&series->distribution);
        series->start = frame->end;
    } else {
        observer_put_series(frame->observer, key, &series->distribution, series->start, frame->end);
    }
}

static void put_verdict(const struct frame *frame, struct watch *watch)
{
    byte_buffer *messages = &frame->observer->messages;
    const struct question *question = watch->question;
    if (frame->is_kept) {
        watch->checked = watch->violations = watch->untold.count = 0;
        watch->has_told_stop = watch->stop_reason;
        return;
    }
    buffer_append(messages, watch->untold.items, watch->untold.count);
    if (watch->checked)
        buffer_printf(messages, "checked\t%s\t%" PRIu64 "\t%" PRIu64 "\n", question->name,
                      watch->checked, watch->violations);
    if (watch->stop_reason && !watch->has_told_stop)
        buffer_printf(messages, "stopped\t%s\t%s\t%s\n", subject_names[question->subject],
                      question->name, watch->stop_reason);
}

static void put_watch(const struct frame *frame, struct watch *watch)
{
    const struct question *question = watch->question;
    const struct expression *expression = &question->expression;
    watch_advance(watch, frame->end);
    put_verdict(frame, watch);
    for (unsigned i = 0; expression->is_total && i < expression->operand_count; i++) {
        watch->inputs[i].counted.start = watch->series.start;
        put_series(frame, &watch->inputs[i].counted,
                   (struct series_key){question->subject, question->name, .part = i + 1});
    }
    put_series(frame, &watch->series,
               (struct series_key){question->subject, question->name, 0, !expression->is_indexed,
                                   watch->extra_decimals});
}

static void put_frame(const struct frame *frame)
{
    vector_for_each (tap, &frame->observer->taps) {
        put_series(frame, &(*tap)->values,
                   (struct series_key){SUBJECT_TAP, (*tap)->name, .part = TAP_VALUES});
        put_series(frame, &(*tap)->gaps,
                   (struct series_key){SUBJECT_TAP, (*tap)->name, .part = TAP_GAPS});
    }
    vector_for_each (watch, &frame->observer->watches) {
        if ((*watch)->place == WATCH_HERE)
            put_watch(frame, *watch);
    }
}

/*
 * A frame ends on a multiple of its length, which is the shortest times a power of two, so that
 * different agents' frames share their boundaries. One that is too large for its time is doubled.
 */
static void close_frame(struct observer *observer, int64_t now)
{
    const struct setup *setup = observer->setup;
    struct frame frame = {observer, observer->frame_end, false};
    if (setup->bandwidth && (now - frame.end) / observer->frame_length > LONGEST_CATCH_UP)
        frame.end = floor_to(now, observer->frame_length);
    size_t before = observer->messages.count;
    put_frame(&frame);
    double bytes = observer->messages.count - before;
    double allowed = setup->bandwidth ? ((double)setup->bandwidth - HEARTBEAT_BANDWIDTH) *
                                            (frame.end - observer->frame_start) / 1e9
                                      : INFINITY;
    if (bytes > allowed && observer->frame_length < NEVER / 4) {
        observer->messages.count = before;
        observer->frame_length *= 2;
    } else {
        /* A silence is one frame, however long. */
        frame.end = bytes ? frame.end : floor_to(now, observer->frame_length);
        frame.is_kept = true;
        put_frame(&frame);
        observer->frame_start = frame.end;
        if (observer->frame_length > setup->frame && 2 * bytes <= allowed)
            observer->frame_length /= 2;
    }
    observer->frame_end = floor_to(frame.end, observer->frame_length) + observer->frame_length;
}

static void begin(struct observer *observer, int64_t time)
{
    observer->has_begun = true;
    int64_t start = floor_to(time, observer->frame_length);
    observer->frame_start = time;
    observer->frame_end = start + observer->frame_length;
    vector_for_each (watch, &observer->watches)
        (*watch)->series.start = start;
    if (observer->role != OBSERVER_MONITOR)
        buffer_printf(&observer->messages, "start\t%" PRId64 "\n", time);
}

void observer_advance(struct observer *observer, int64_t time)
{
    while (observer->has_begun && time >= observer->frame_end)
        close_frame(observer, time);
}

void observer_finish(struct observer *observer, int64_t time)
{
    observer_advance(observer, time);
    put_frame(&(struct frame){observer, time, false});
}

static void set_state(struct tap *block, int64_t value)
{
    uint64_t thread = (uint64_t)value >> STATE_BITS;
    uint32_t before = index_map_get(&block->state_by_thread, thread), state = value & (STATES - 1);
    if (before != NO_INDEX)
        block->threads_in[before]--;
    block->threads_in[state]++;
    if (state)
        index_map_put(&block->state_by_thread, thread, state);
    else if (before != NO_INDEX)
        index_map_remove(&block->state_by_thread, thread);
}

static void take_first(struct observer *observer, struct tap *tap, int64_t time)
{
    if (!observer->has_begun)
        begin(observer, time);
    tap->has_fired = true;
    tap->values.start = tap->gaps.start = floor_to(observer->frame_start, observer->setup->frame);
    place_watches(observer, tap);
}

static void count_length(struct tap *tap, int64_t length, int64_t one)
{
    tap->length = length == NO_LENGTH ? (int64_t)((uint64_t)tap->length + one) : length;
    if (tap->queue) {
        tap->queue->length =
            length == NO_LENGTH ? (int64_t)((uint64_t)tap->queue->length - one) : length;
        tap->length = tap->queue->length;
    }
}

bool observer_take(struct observer *observer, struct tap *tap, const int64_t *terms)
{
    int64_t time = terms[TERM_TIME];
    if (unlikely(time >= observer->frame_end))
        observer_advance(observer, time);
    if (unlikely(!tap->has_fired))
        take_first(observer, tap, time);
    if (tap->kind == TAP_BLOCK) {
        set_state(tap, terms[TERM_VALUE]);
    } else if (observer->role != OBSERVER_MONITOR) {
        distribution_add(&tap->values.distribution, terms[TERM_VALUE], 1, time);
        if (likely(tap->count))
            distribution_add(&tap->gaps.distribution, time - tap->last_time, 1, time);
    }
    count_length(tap, terms[TERM_LENGTH], observer->one);
    tap->last_time = time;
    tap->count++;
    observer->events++;
    vector_for_each (watch, &tap->watches)
        watch_take(*watch, tap, terms);
    return tap->forwarding_watches;
}
