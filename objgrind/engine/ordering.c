#include "objgrind/engine/ordering.h"

enum {
    /* A thread that has run this far since it last polled is no longer spinning. */
    SPIN_WORDS = 1024,
    MOST_POSTS = 1 << 16,
};

void ordering_deinit(struct ordering *ordering)
{
    agenda_deinit(&ordering->agenda);
    vector_free(&ordering->waits);
    vector_free(&ordering->spinners);
    vector_for_each (object, &ordering->objects)
        vector_free(&object->posts);
    vector_free(&ordering->objects);
    index_map_deinit(&ordering->object_by_address);
    index_map_deinit(&ordering->thread_by_pointer);
}

static struct milestone now(struct ordering *ordering)
{
    return agenda_latest(&ordering->agenda, ordering->running);
}

static size_t spin_slot(uint64_t address)
{
    return address / sizeof(uint64_t) % SPIN_FILTER_SLOTS;
}

static void count_spin(struct ordering *ordering, const struct ordering_wait *wait, int step)
{
    if (!wait->bytes)
        return;
    ordering->spin_count += step;
    ordering->spins_by_slot[spin_slot(wait->address)] += step;
}

static void remove_wait(struct ordering *ordering, size_t index)
{
    struct ordering_wait *wait = &ordering->waits.items[index];
    count_spin(ordering, wait, -1);
    memmove(wait, wait + 1, (--ordering->waits.count - index) * sizeof(*wait));
}

static void age_waits(struct ordering *ordering, uint32_t thread, uint32_t words)
{
    for (size_t i = ordering->waits.count; i--;) {
        struct ordering_wait *wait = &ordering->waits.items[i];
        if (wait->began.thread == thread &&
            (!wait->bytes || (wait->words_since += words) >= SPIN_WORDS))
            remove_wait(ordering, i);
    }
}

static void add_wait(struct ordering *ordering, uint64_t address, uint64_t bytes)
{
    ordering->running_may_wait = true;
    struct ordering_wait fresh = {address, bytes, now(ordering), NO_INDEX, 0};
    vector_for_each (wait, &ordering->waits) {
        if (wait->began.thread == ordering->running && wait->address == address &&
            wait->bytes == bytes) {
            *wait = fresh;
            return;
        }
    }
    vector_push(&ordering->waits, fresh);
    count_spin(ordering, &fresh, 1);
}

static void release(struct ordering *ordering, struct ordering_wait *wait)
{
    agenda_await(&ordering->agenda, wait->began.thread, now(ordering));
    wait->last_releaser = ordering->running;
}

static bool sleeps_on(const struct ordering_wait *wait, uint64_t address)
{
    return wait->address == address && !wait->bytes;
}

/*
 * At a barrier, the thread that Valgrind ran last may not be the one that really comes last. So it
 * waits for the others to arrive, and only then lets them go.
 */
static void wake(struct ordering *ordering, uint64_t address, uint64_t count)
{
    vector_for_each (wait, &ordering->waits) {
        if (count > 1 && sleeps_on(wait, address))
            agenda_await(&ordering->agenda, ordering->running, wait->began);
    }
    for (size_t i = 0; count && i < ordering->waits.count; i++) {
        if (sleeps_on(&ordering->waits.items[i], address)) {
            release(ordering, &ordering->waits.items[i]);
            remove_wait(ordering, i--);
            count--;
        }
    }
}

static bool ends_spin(const struct ordering *ordering, const struct ordering_wait *wait,
                      uint64_t word)
{
    return wait->bytes && wait->began.thread != ordering->running &&
           wait->last_releaser != ordering->running && wait->address <= data_last_address(word) &&
           data_address(word) < wait->address + wait->bytes;
}

static void add_run(struct ordering *ordering, struct stint *stint, uint32_t end)
{
    if (stint->from < end)
        agenda_run(&ordering->agenda, ordering->running,
                   (struct stint){stint->piece, stint->from, end});
    stint->from = end;
}

/* By each thread's latest polls. */
static void list_spinners(struct ordering *ordering)
{
    ordering->spinners.count = 0;
    vector_resize(&ordering->spinners, ordering->agenda.threads.count);
    vector_for_each (wait, &ordering->waits) {
        struct spinner *spinner = &ordering->spinners.items[wait->began.thread];
        if (!wait->bytes || wait->began.tasks < spinner->arrival.tasks)
            continue;
        if (wait->began.tasks > spinner->arrival.tasks)
            *spinner = (struct spinner){wait->began, .still_waits = true};
        spinner->still_waits &= wait->last_releaser == NO_INDEX;
    }
}

/*
 * A barrier may give each thread flags of its own, and not all of them are seen: one is set before
 * anyone looks, or is polled too long before the yield. So all who spin count as one party. The
 * writer waits for each to arrive, and none goes on before the write.
 */
static void end_spins(struct ordering *ordering, uint64_t word, uint32_t index, struct stint *stint)
{
    list_spinners(ordering);
    add_run(ordering, stint, index);
    vector_for_each (spinner, &ordering->spinners)
        agenda_await(&ordering->agenda, ordering->running, spinner->arrival);
    add_run(ordering, stint, index + 1);
    vector_for_each (spinner, &ordering->spinners) {
        if (spinner->still_waits)
            agenda_await(&ordering->agenda, spinner->arrival.thread, now(ordering));
    }
    vector_for_each (wait, &ordering->waits) {
        if (ends_spin(ordering, wait, word))
            release(ordering, wait);
    }
}

static NEVER_INLINE void follow_write(struct ordering *ordering, uint64_t word, uint32_t index,
                                      struct stint *stint)
{
    vector_for_each (wait, &ordering->waits) {
        if (ends_spin(ordering, wait, word)) {
            end_spins(ordering, word, index, stint);
            return;
        }
    }
}

/* Cuts the words at each write that ends a spin-wait. */
static NEVER_INLINE void add_words_beside_waits(struct ordering *ordering, const uint64_t *words,
                                                struct stint stint)
{
    age_waits(ordering, ordering->running, stint.to - stint.from);
    ordering->running_may_wait = false;
    const uint16_t *spins = ordering->spins_by_slot;
#pragma GCC unroll 4
    for (size_t i = ordering->spin_count ? stint.from : stint.to, end = stint.to; i < end; i++) {
        uint64_t word = words[i];
        if (unlikely(spins[spin_slot(word)]) && word_modifies(word))
            follow_write(ordering, word, i, &stint);
    }
    add_run(ordering, &stint, stint.to);
}

void ordering_add_words(struct ordering *ordering, const uint64_t *words, struct stint stint)
{
    if (ordering->spin_count || ordering->running_may_wait)
        add_words_beside_waits(ordering, words, stint);
    else
        agenda_run(&ordering->agenda, ordering->running, stint);
}

static uint32_t object_at(struct ordering *ordering, uint64_t address)
{
    uint32_t number = index_map_get(&ordering->object_by_address, address);
    if (unlikely(number == NO_INDEX)) {
        number = vector_push(&ordering->objects, {.holds = 0});
        index_map_put(&ordering->object_by_address, address, number);
    }
    return number;
}

/* Whoever locks it next may find a condition true, and so not wait for what made it so. */
static void announce(struct ordering *ordering, uint32_t number)
{
    ordering->objects.items[number].announced = now(ordering);
}

static void lock(struct ordering *ordering, uint32_t number, enum task_kind kind)
{
    struct ordering_object *object = &ordering->objects.items[number];
    if (kind == TASK_UNLOCK && !object->holds) {
        /* It was locked before there was a second thread. */
        announce(ordering, number);
        return;
    }
    object->holds += kind == TASK_UNLOCK ? -1 : 1;
    if (kind != TASK_UNLOCK)
        agenda_await(&ordering->agenda, ordering->running, object->announced);
    agenda_use_lock(&ordering->agenda, ordering->running, kind, number);
}

static void use_semaphore(struct ordering *ordering, uint32_t number, enum sync_action action)
{
    struct ordering_object *object = &ordering->objects.items[number];
    if (action == SYNC_POST)
        vector_push(&object->posts, now(ordering));
    else if (object->taken_posts < object->posts.count)
        agenda_await(&ordering->agenda, ordering->running,
                     object->posts.items[object->taken_posts++]);
    object->taken_posts += object->posts.count - object->taken_posts > MOST_POSTS;
    if (object->taken_posts > object->posts.count / 2)
        vector_drop_front(&object->posts, &object->taken_posts);
}

static void await_thread(struct ordering *ordering, uint32_t thread)
{
    if (thread != NO_INDEX)
        agenda_await(&ordering->agenda, ordering->running,
                     agenda_latest(&ordering->agenda, thread));
}

static void synchronise(struct ordering *ordering, const struct sync_record *sync)
{
    switch (sync->action) {
    case SYNC_LOCK:
    case SYNC_LOCK_SHARED:
    case SYNC_UNLOCK:
        lock(ordering, object_at(ordering, sync->address), TASK_LOCK + sync->action - SYNC_LOCK);
        break;
    case SYNC_POST:
    case SYNC_TAKE:
        use_semaphore(ordering, object_at(ordering, sync->address), sync->action);
        break;
    case SYNC_SIGNAL:
        announce(ordering, object_at(ordering, sync->address));
        break;
    case SYNC_JOIN:
        await_thread(ordering, index_map_get(&ordering->thread_by_pointer, sync->address));
        break;
    case SYNC_WAIT:
    case SYNC_SPIN:
        add_wait(ordering, sync->address, sync->count);
        break;
    case SYNC_WAKE:
        wake(ordering, sync->address, sync->count);
        break;
    case SYNC_AWAKE:
        for (size_t i = 0; i < ordering->agenda.open.count; i++)
            await_thread(ordering, ordering->agenda.open.items[i]);
        break;
    default:
        break;
    }
}

static void end_joins(struct ordering *ordering, uint32_t exiting)
{
    for (size_t i = ordering->waits.count; i--;) {
        const struct ordering_wait *wait = &ordering->waits.items[i];
        if (!wait->bytes && index_map_get(&ordering->thread_by_pointer, wait->address) == exiting)
            remove_wait(ordering, i);
    }
}

void ordering_add_record(struct ordering *ordering, const struct record *record)
{
    uint64_t subject = record->payload[0];
    if (record->kind == RECORD_SYNC) {
        synchronise(ordering, (const struct sync_record *)record->payload);
    } else if (record->kind == RECORD_THREAD_SWITCH) {
        ordering->running = subject;
        ordering->running_may_wait = true;
    } else if (record->kind == RECORD_THREAD_POINTER) {
        index_map_put(&ordering->thread_by_pointer, subject, ordering->running);
    } else if (record->kind == RECORD_THREAD_CREATE) {
        ordering->further_threads += subject != 0;
        agenda_begin(&ordering->agenda, subject, now(ordering));
    } else if (record->kind == RECORD_THREAD_EXIT) {
        ordering->further_threads -= ordering->further_threads != 0;
        age_waits(ordering, subject, SPIN_WORDS);
        end_joins(ordering, subject);
        agenda_exit(&ordering->agenda, subject);
    }
}

static bool is_starved(const struct ordering *ordering, uint32_t thread)
{
    if (ordering->agenda.threads.items[thread].is_queued)
        return false;
    vector_for_each (wait, &ordering->waits) {
        if (wait->began.thread == thread && wait->last_releaser == NO_INDEX)
            return false;
    }
    return true;
}

bool ordering_can_go_on(const struct ordering *ordering)
{
    vector_for_each (thread, &ordering->agenda.open) {
        if (is_starved(ordering, *thread))
            return false;
    }
    return ordering->agenda.ready.count;
}
