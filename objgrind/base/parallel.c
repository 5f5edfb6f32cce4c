#include "objgrind/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "objgrind/base/attributes.h"

enum {
    MAX_THREADS = 16
};

struct queue {
    void (*job)(void *data, size_t index);
    void *data;
    size_t count;
    atomic_size_t next;
};

static void *take_jobs(void *argument)
{
    struct queue *queue = argument;
    for (size_t index; (index = queue->next++) < queue->count;)
        queue->job(queue->data, index);
    return NULL;
}

/* The call fails only where there are more cores than a set holds. */
size_t usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

void parallel_for(size_t count, void (*job)(void *data, size_t index), void *data)
{
    struct queue queue = {job, data, count, 0};
    pthread_t helpers[MAX_THREADS];
    size_t wanted = min(min(count, MAX_THREADS), usable_cores()), started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, take_jobs, &queue) == 0)
        started++;
    take_jobs(&queue);
    while (started)
        pthread_join(helpers[--started], NULL);
}
