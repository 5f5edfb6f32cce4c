#include "placement/runtime/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "placement/runtime/heap.h"
#include "placement/runtime/modules.h"
#include "placement/runtime/regions.h"

struct plan_table plan;
struct next_functions next;
bool process_started;

void *system_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset)
{
    return (void *)syscall(SYS_mmap, address, bytes, (long)protection, (long)flags, (long)file,
                           offset);
}

static void find_next_functions(void)
{
#define FIND(name) next.name = dlsym(RTLD_NEXT, #name)
    FIND(malloc);
    FIND(calloc);
    FIND(realloc);
    FIND(free);
    FIND(memalign);
    FIND(aligned_alloc);
    FIND(posix_memalign);
    FIND(malloc_usable_size);
    FIND(dlclose);
#undef FIND
}

/* The path goes by a process id, which another process may have been given since. */
static bool leads_to_table(const char *path)
{
    static const char wanted[] = "/memfd:" TABLE_FILE_NAME " (deleted)";
    char target[sizeof(wanted)] = "";
    return readlink(path, target, sizeof(target) - 1) > 0 && strcmp(target, wanted) == 0;
}

/* A process that outlives `objgrind apply` and then execs finds no table, and runs unplanned. */
static struct table_header *map_table(void)
{
    const char *path = getenv(TABLE_VARIABLE);
    int file = path && leads_to_table(path) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    void *table =
        system_mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return table == MAP_FAILED ? NULL : table;
}

/* There is one thread still, since making another allocates. */
void process_start(void)
{
    int saved_errno = errno;
    find_next_functions();
    process_started = true;
    struct table_header *header = map_table();
    if (header) {
        plan = table_view(header);
        count_shared(header->processes, 1);
        if (!regions_start())
            plan = (struct plan_table){0};
        heap_start();
        modules_start();
    }
    errno = saved_errno;
}

static void before_fork(void)
{
    heap_lock_all();
    regions_lock();
}

static void after_fork(void)
{
    regions_unlock();
    heap_unlock_all();
}

static void after_fork_in_child(void)
{
    regions_disown();
    after_fork();
}

__attribute__((constructor)) static void on_load(void)
{
    process_ensure_started();
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

__attribute__((destructor)) static void on_exit_of_process(void)
{
    regions_account_all();
}
