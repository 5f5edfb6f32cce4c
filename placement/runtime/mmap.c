/* Anonymous mappings stay where the kernel puts them, and are bound there. */
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "placement/runtime/contexts.h"
#include "placement/runtime/regions.h"

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */

static uintptr_t end_of(const void *address, size_t bytes)
{
    return (uintptr_t)address + round_up(bytes, PAGE_BYTES);
}

EXPORTED void *mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset)
{
    /* An allocator may map before libc has an environment, in which to find the plan. */
    uint32_t object =
        flags & MAP_ANONYMOUS && environ ? planned_object(THIS_FRAME, bytes) : NO_INDEX;
    if (flags & MAP_FIXED)
        regions_give_up((uintptr_t)address, end_of(address, bytes), true);
    void *start = system_mmap(address, bytes, protection, flags, file, offset);
    if (object != NO_INDEX && start != MAP_FAILED)
        regions_adopt(object, (uintptr_t)start, (uintptr_t)start, end_of(start, bytes));
    return start;
}

EXPORTED void *mmap64(void *address, size_t bytes, int protection, int flags, int file,
                      off64_t offset) __attribute__((alias("mmap")));

EXPORTED int munmap(void *address, size_t bytes)
{
    regions_give_up((uintptr_t)address, end_of(address, bytes), true);
    return syscall(SYS_munmap, address, bytes);
}

EXPORTED void *mremap(void *address, size_t old_bytes, size_t new_bytes, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    uint32_t object = regions_give_up((uintptr_t)address, end_of(address, old_bytes), false);
    /* The kernel remaps only what has one binding throughout. */
    if (object != NO_INDEX && plan.objects[object].is_split)
        syscall(SYS_mbind, address, old_bytes, 0L, NULL, 0L, 0L);
    void *start = (void *)syscall(SYS_mremap, address, old_bytes, new_bytes, (long)flags, wanted);
    if (object != NO_INDEX && start != MAP_FAILED)
        regions_follow(object, (uintptr_t)start, end_of(start, new_bytes));
    else if (object != NO_INDEX)
        regions_follow(object, (uintptr_t)address, end_of(address, old_bytes));
    return start;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
