#include "objgrind/engine/agenda.h"

enum {
    TASKS_AHEAD = 32
};

void agenda_deinit(struct agenda *agenda)
{
    vector_for_each (thread, &agenda->threads)
        vector_free(&thread->tasks);
    vector_free(&agenda->threads);
    vector_free(&agenda->open);
    vector_free(&agenda->locks);
    vector_free(&agenda->taken_seats);
}

static void enqueue(struct agenda *agenda, struct thread_queue *queue, uint32_t thread)
{
    *(queue->count++ ? &agenda->threads.items[queue->last].next : &queue->first) = thread;
    queue->last = thread;
}

static uint32_t dequeue(struct agenda *agenda, struct thread_queue *queue)
{
    uint32_t thread = queue->first;
    queue->first = agenda->threads.items[thread].next;
    queue->count--;
    return thread;
}

static struct agenda_thread *thread_numbered(struct agenda *agenda, uint32_t number)
{
    while (unlikely(agenda->threads.count <= number))
        vector_push(&agenda->threads, {.seat = NO_INDEX, .nearest_watch = UINT64_MAX});
    return &agenda->threads.items[number];
}

static struct task *next_task(const struct agenda_thread *thread)
{
    return thread->head < thread->tasks.count ? &thread->tasks.items[thread->head] : NULL;
}

static NEVER_INLINE void prepare_to_add(struct agenda *agenda, uint32_t number)
{
    struct agenda_thread *thread = thread_numbered(agenda, number);
    if (thread->tasks.count == thread->tasks.capacity && thread->head > thread->tasks.count / 2)
        vector_drop_front(&thread->tasks, &thread->head);
    vector_reserve(&thread->tasks, thread->tasks.count + 1);
    if (!thread->is_open)
        vector_push(&agenda->open, number);
    if (!thread->is_queued)
        enqueue(agenda, &agenda->ready, number);
    thread->is_open = thread->is_queued = true;
}

/* The caller fills in the rest: a task that was built on the stack would stall its copy. */
static inline struct task *add_task(struct agenda *agenda, uint32_t number, enum task_kind kind)
{
    const struct agenda_thread *known =
        number < agenda->threads.count ? &agenda->threads.items[number] : NULL;
    if (unlikely(!known || !known->is_queued || known->tasks.count == known->tasks.capacity))
        prepare_to_add(agenda, number);
    struct agenda_thread *thread = &agenda->threads.items[number];
    struct task *task = &thread->tasks.items[thread->tasks.count++];
    __builtin_prefetch(task + TASKS_AHEAD, 1);
    task->kind = kind;
    return task;
}

void agenda_run(struct agenda *agenda, uint32_t number, struct stint stint)
{
    struct task *task = add_task(agenda, number, TASK_RUN);
    task->piece = stint.piece;
    task->from = stint.from;
    task->to = stint.to;
}

void agenda_use_lock(struct agenda *agenda, uint32_t number, enum task_kind kind, uint32_t lock)
{
    if (unlikely(lock >= agenda->locks.count))
        vector_resize(&agenda->locks, lock + 1);
    struct task *task = add_task(agenda, number, kind);
    task->lock = lock;
    task->serial = agenda->lock_tasks++;
}

void agenda_exit(struct agenda *agenda, uint32_t number)
{
    add_task(agenda, number, TASK_EXIT);
}

void agenda_begin(struct agenda *agenda, uint32_t number, struct milestone milestone)
{
    struct task *task = add_task(agenda, number, TASK_AWAIT);
    task->awaited_thread = milestone.thread;
    task->awaited_tasks = milestone.tasks;
}

struct milestone agenda_latest(struct agenda *agenda, uint32_t number)
{
    const struct agenda_thread *thread = thread_numbered(agenda, number);
    return (struct milestone){number, thread->done + thread->tasks.count - thread->head};
}

void agenda_await(struct agenda *agenda, uint32_t thread, struct milestone milestone)
{
    if (milestone.tasks && milestone.thread != thread &&
        thread_numbered(agenda, milestone.thread)->done < milestone.tasks)
        agenda_begin(agenda, thread, milestone);
}

static void watch(struct agenda *agenda, uint32_t watcher)
{
    const struct task *task = next_task(&agenda->threads.items[watcher]);
    struct agenda_thread *watched = &agenda->threads.items[task->awaited_thread];
    bool is_passed = watched->done >= task->awaited_tasks;
    enqueue(agenda, is_passed ? &agenda->ready : &watched->watchers, watcher);
    if (!is_passed)
        watched->nearest_watch = min(watched->nearest_watch, task->awaited_tasks);
}

static NEVER_INLINE void review_watchers(struct agenda *agenda, struct agenda_thread *thread)
{
    thread->nearest_watch = UINT64_MAX;
    for (uint32_t count = thread->watchers.count; count; count--)
        watch(agenda, dequeue(agenda, &thread->watchers));
}

static void finish_task(struct agenda *agenda, struct agenda_thread *thread)
{
    thread->head++;
    if (unlikely(++thread->done >= thread->nearest_watch))
        review_watchers(agenda, thread);
}

/* Gives the thread that was running. */
static uint32_t end_slice(struct agenda *agenda)
{
    agenda->used_words = 0;
    return dequeue(agenda, &agenda->ready);
}

static uint32_t take_seat(struct agenda *agenda)
{
    uint32_t seat = 0;
    while (seat < agenda->taken_seats.count && agenda->taken_seats.items[seat])
        seat++;
    vector_resize(&agenda->taken_seats, max(agenda->taken_seats.count, seat + 1));
    agenda->taken_seats.items[seat] = true;
    return seat;
}

static NEVER_INLINE void close_thread(struct agenda *agenda, uint32_t number)
{
    struct agenda_thread *thread = &agenda->threads.items[number];
    if (thread->seat != NO_INDEX)
        agenda->taken_seats.items[thread->seat] = false;
    thread->seat = NO_INDEX;
    if (next_task(thread))
        return;
    vector_free(&thread->tasks);
    thread->head = 0;
    thread->is_open = false;
    uint32_t *place = agenda->open.items;
    while (*place != number)
        place++;
    *place = agenda->open.items[--agenda->open.count];
}

/* As with a futex, the one that is woken must still compete. */
static void wake_waiter(struct agenda *agenda, struct agenda_lock *lock)
{
    if (lock->waiters.count)
        enqueue(agenda, &agenda->ready, dequeue(agenda, &lock->waiters));
}

static inline bool try_lock(struct agenda *agenda, uint32_t thread, const struct task *task)
{
    struct agenda_lock *lock = &agenda->locks.items[task->lock];
    if ((lock->depth && lock->owner != thread) || (lock->readers && task->kind == TASK_LOCK)) {
        enqueue(agenda, &lock->waiters, end_slice(agenda));
        return false;
    }
    if (task->kind == TASK_LOCK) {
        lock->owner = thread;
        lock->depth++;
    } else {
        lock->readers++;
        wake_waiter(agenda, lock);
    }
    return true;
}

static void unlock(struct agenda *agenda, uint32_t number, struct agenda_lock *lock)
{
    struct agenda_thread *thread = &agenda->threads.items[number];
    if (unlikely(thread->lost_depth) && &agenda->locks.items[thread->lost_lock] == lock)
        thread->lost_depth--;
    else if (lock->depth && lock->owner == number)
        lock->depth--;
    else if (lock->readers)
        lock->readers--;
    if (!lock->depth && !lock->readers)
        wake_waiter(agenda, lock);
}

static void regain_lock(struct agenda *agenda, uint32_t number)
{
    struct agenda_thread *thread = &agenda->threads.items[number];
    if (!try_lock(agenda, number, &(struct task){.kind = TASK_LOCK, .lock = thread->lost_lock}))
        return;
    agenda->locks.items[thread->lost_lock].depth += thread->lost_depth - 1;
    thread->lost_depth = 0;
}

static void let_in(struct agenda *agenda, struct agenda_lock *lock, uint32_t thread)
{
    while (lock->waiters.first != thread)
        enqueue(agenda, &lock->waiters, dequeue(agenda, &lock->waiters));
    wake_waiter(agenda, lock);
}

/*
 * Locks that are taken in another order than the program's own may deadlock, or stay with a thread
 * whose words have not come yet. The oldest request then takes its lock from the owner.
 */
static bool break_lock(struct agenda *agenda)
{
    const struct task *oldest = NULL;
    uint32_t chosen = NO_INDEX;
    vector_for_each (number, &agenda->open) {
        const struct agenda_thread *thread = &agenda->threads.items[*number];
        const struct task *task = next_task(thread);
        if (!task || task->kind == TASK_AWAIT ||
            (oldest && (task->kind == TASK_RUN || task->serial > oldest->serial)))
            continue;
        oldest = task->kind == TASK_RUN ? NULL : task;
        chosen = *number;
    }
    if (chosen == NO_INDEX)
        return false;
    struct agenda_thread *thread = &agenda->threads.items[chosen];
    struct agenda_lock *lock = &agenda->locks.items[oldest ? oldest->lock : thread->lost_lock];
    if (!oldest) {
        thread->lost_depth = 0;
    } else {
        struct agenda_thread *owner = &agenda->threads.items[lock->owner];
        if (lock->depth) {
            owner->lost_lock = oldest->lock;
            owner->lost_depth = lock->depth;
        }
        lock->depth = lock->readers = 0;
    }
    let_in(agenda, lock, chosen);
    return true;
}

/* Takes words from the front of a task. A thread that runs alone need not be cut short. */
static uint16_t take_words(struct agenda *agenda, struct agenda_thread *thread, struct task *task)
{
    uint32_t length = max(agenda->slice_words, SLICE_WORDS), end = task->to;
    if (agenda->ready.count > 1)
        end = min(end, task->from + length - min(agenda->used_words, length - 1));
    agenda->used_words += end - task->from;
    task->from = end;
    if (end == task->to)
        finish_task(agenda, thread);
    if (agenda->used_words >= length)
        enqueue(agenda, &agenda->ready, end_slice(agenda));
    return end;
}

static inline void synchronise(struct agenda *agenda, uint32_t number, const struct task *task)
{
    enum task_kind kind = task->kind;
    if (kind == TASK_AWAIT &&
        agenda->threads.items[task->awaited_thread].done < task->awaited_tasks) {
        watch(agenda, end_slice(agenda));
        return;
    }
    if ((kind == TASK_LOCK || kind == TASK_LOCK_SHARED) && !try_lock(agenda, number, task))
        return;
    if (kind == TASK_UNLOCK)
        unlock(agenda, number, &agenda->locks.items[task->lock]);
    finish_task(agenda, &agenda->threads.items[number]);
    if (kind == TASK_EXIT)
        close_thread(agenda, number);
}

/* It goes on through the locks that it gets, since every slice has a cost of its own. */
static void cut_slice(struct agenda *agenda, uint32_t number, struct agenda_slice *slice)
{
    struct agenda_thread *thread = &agenda->threads.items[number];
    struct task *task = next_task(thread);
    if (unlikely(thread->seat == NO_INDEX))
        thread->seat = take_seat(agenda);
    *slice = (struct agenda_slice){number, thread->seat, {task->piece, task->from, task->from}};
    struct stint *stint = &slice->stint;
    do {
        __builtin_prefetch(task + TASKS_AHEAD);
        if (task->kind != TASK_RUN)
            synchronise(agenda, number, task);
        else if (task->piece == stint->piece && task->from == stint->to)
            stint->to = take_words(agenda, thread, task);
        else
            break;
    } while (agenda->used_words && (task = next_task(thread)));
}

bool agenda_next(struct agenda *agenda, bool presses_on, struct agenda_slice *slice)
{
    while (agenda->ready.count || (presses_on && break_lock(agenda))) {
        uint32_t number = agenda->ready.first;
        struct task *task = next_task(&agenda->threads.items[number]);
        if (!task) {
            agenda->threads.items[end_slice(agenda)].is_queued = false;
            if (!presses_on)
                return false;
        } else if (task->kind == TASK_RUN && unlikely(agenda->threads.items[number].lost_depth)) {
            regain_lock(agenda, number);
        } else if (likely(task->kind == TASK_RUN)) {
            cut_slice(agenda, number, slice);
            return true;
        } else {
            synchronise(agenda, number, task);
        }
    }
    return false;
}
