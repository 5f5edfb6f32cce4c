/* Runs of pages that belong to planned objects: binds them, moves them, and asks where they are. */
#pragma once

#include <sys/queue.h>

#include "placement/runtime/process.h"

#pragma GCC visibility push(hidden)

struct region {
    LIST_ENTRY(region) link;
    uintptr_t start, end; /* Whole pages */
    uintptr_t origin;     /* From which the stays' offsets count */
    uint32_t object;
    uint32_t generation; /* Of the process that answers for it */
};

MUST_CHECK bool regions_start(void);
void regions_lock(void);
void regions_unlock(void);

/* These two need the lock. Closing counts the pages, so they must be mapped still. */
void region_open(struct region *region);
void region_close(struct region *region);

/* For a static or a mapping, which counts as one block. */
void regions_adopt(uint32_t object, uintptr_t origin, uintptr_t start, uintptr_t end);
/* Call before the range is unmapped. Gives the object that had pages there, or NO_INDEX. */
uint32_t regions_give_up(uintptr_t start, uintptr_t end, bool count_pages);
/* As regions_adopt, for a block that has been counted. */
void regions_follow(uint32_t object, uintptr_t start, uintptr_t end);

/* After a fork: the parent will count the pages that the two share. */
void regions_disown(void);
void regions_account_all(void);

#pragma GCC visibility pop
