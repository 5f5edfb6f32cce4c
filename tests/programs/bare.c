/*
 * A little of everything that a trace can hold, in a few kilobytes: -static -nostdlib.
 * With -DTHREADED a second thread writes the other half of a line, and both add to a locked total.
 */
#include <linux/futex.h>
#include <linux/sched.h>
#include <objgrind.h>
#include <stddef.h>
#include <sys/syscall.h>

enum {
    ROWS = 16,
    NODES = 48,
    BUMPS = 300
};

struct node {
    long key;
    struct node *next;
    char cold[48];
};

_Alignas(4096) volatile double table[ROWS][512];
_Alignas(64) volatile long counters[2];
/* Valgrind reads no symbols of a program without initialised data. */
static volatile int is_running = 1;
static _Alignas(64) char heap[8192], pool[256];

void *malloc(size_t bytes);
void free(void *block);

__attribute__((noipa)) void *malloc(size_t bytes)
{
    static size_t used;
    used += bytes;
    return heap + used - bytes;
}

__attribute__((noipa)) void free(void *block)
{
    (void)block;
}

static void system_call(long number, long first, long second, long third)
{
    __asm__ volatile("xor %%r10d, %%r10d; syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r10", "r11", "memory");
}

__attribute__((noipa)) static void bump(int which)
{
    for (int i = 0; i < BUMPS; i++)
        counters[which]++;
}

#ifdef THREADED
int pthread_mutex_lock(int *lock);
int pthread_mutex_unlock(int *lock);

__attribute__((noipa)) int pthread_mutex_lock(int *lock)
{
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
        system_call(SYS_futex, (long)lock, FUTEX_WAIT, 1);
    return 0;
}

__attribute__((noipa)) int pthread_mutex_unlock(int *lock)
{
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
    system_call(SYS_futex, (long)lock, FUTEX_WAKE, 1);
    return 0;
}

static void bump_with_total(int which)
{
    static _Alignas(64) int lock;
    static _Alignas(64) volatile long total;
    bump(which);
    for (int i = 0; i < ROWS; i++) {
        pthread_mutex_lock(&lock);
        total++;
        pthread_mutex_unlock(&lock);
    }
}

static void second_thread(void)
{
    bump_with_total(1);
    system_call(SYS_exit, 0, 0, 0);
}

static void bump_both(void)
{
    static _Alignas(64) char stack[16384];
    long flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                 CLONE_CHILD_CLEARTID,
         number = SYS_clone;
    __asm__ volatile("mov %4, %%r10; syscall; test %%eax, %%eax; jnz 1f; call *%3; 1:"
                     : "+a"(number)
                     : "D"(flags), "S"(stack + sizeof(stack)), "b"(second_thread), "d"(&is_running)
                     : "rcx", "r10", "r11", "memory");
    bump_with_total(0);
    while (is_running)
        system_call(SYS_futex, (long)&is_running, FUTEX_WAIT, 1);
}
#else
static void bump_both(void)
{
    bump(0);
    bump(is_running);
}
#endif

__attribute__((noipa)) static void read_columns(void)
{
    for (int column = 0; column < 16; column++)
        for (int row = 0; row < ROWS; row++)
            (void)table[row][column];
}

__attribute__((noipa)) static long sum_list(void)
{
    struct node *nodes = malloc(NODES * sizeof(*nodes));
    for (int i = 0; i < NODES; i++) {
        nodes[i].key = i;
        nodes[i].next = i + 1 < NODES ? &nodes[i + 1] : NULL;
    }
    for (int i = 0; i < NODES; i++)
        ((volatile struct node *)nodes)[i].key = i;
    long sum = 0;
    for (const volatile struct node *node = nodes; node; node = node->next)
        sum += node->key;
    free(nodes);
    return sum;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((force_align_arg_pointer)) void _start(void)
{
    OBJGRIND_PHASE("columns");
    read_columns();
    OBJGRIND_PHASE("list");
    OBJGRIND_NAME_POOL(pool, "cells");
    OBJGRIND_POOL_ALLOC(pool, pool, 64);
    OBJGRIND_NAME_RANGE(pool + 128, 64, "spare");
    *(volatile long *)pool = *(volatile long *)(pool + 128) = sum_list();
    OBJGRIND_POOL_FREE(pool, pool);
    bump_both();
    system_call(SYS_exit_group, 0, 0, 0);
}
