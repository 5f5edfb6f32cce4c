/*
 * Which cores may hold each line, and who wrote it last. Caches do not say what they evict, so a
 * set of sharers may be too large.
 *
 * A page that one thread alone has used costs one entry. Any other has a leaf with an entry for
 * each line. Leaves are limited, and the oldest is summed up in its page's entry to make room.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "objgrind/base/vector.h"

enum {
    PAGE_LINES = 64,
    CORE_SET_BITS = 64,
    DIRECTORY_LEAVES = 1 << 14,
};

/* Cores whose numbers are equal modulo CORE_SET_BITS have the same bit. */
typedef uint64_t core_set;

static inline core_set core_bit(uint32_t core)
{
    return 1ULL << core % CORE_SET_BITS;
}

struct line_entry {
    core_set sharers;
    core_set losers; /* Those that lost it to a write, and may not have missed it yet */
    uint32_t writer; /* A thread, or NO_INDEX */
    uint32_t writer_core : 31;
    uint32_t is_exclusive : 1; /* No other core has asked for it since */
};

struct page_entry {
    core_set sharers; /* 0 until the page is first met */
    uint64_t exclusive_lines;
    uint32_t writer, writer_core; /* Of those */
    uint32_t only_thread;         /* NO_INDEX once a second has come */
    uint16_t leaf;                /* From 1 */
    bool is_inherited;            /* It was in use before there was a second thread */
};

struct directory_leaf {
    uint64_t first_line;
    struct line_entry lines[PAGE_LINES];
};

struct directory {
    struct page_entry *pages;
    struct directory_leaf *leaves;
    uint64_t leaves_made;
    /* Told of each exclusive line of a leaf that is about to go. */
    void (*revoke)(void *context, uint64_t line, struct line_entry *entry);
    void *context;
};

#define DIRECTORY_PAGES (1ULL << 26)

/* Set `revoke` and `context` afterwards. */
void directory_init(struct directory *directory);
void directory_deinit(struct directory *directory);

static inline struct page_entry *directory_page(const struct directory *directory, uint64_t line)
{
    return &directory->pages[line / PAGE_LINES % DIRECTORY_PAGES];
}

/* Only for prefetching: if the page has no leaf, it is some other line's. */
static inline const struct line_entry *directory_peek(const struct directory *directory,
                                                      uint64_t line)
{
    return &directory->leaves[max(directory_page(directory, line)->leaf, 1) - 1]
                .lines[line % PAGE_LINES];
}

void directory_add_leaf(struct directory *directory, uint64_t line);

/* For a page that is not one thread's own. It lasts until the next call. */
static inline struct line_entry *directory_line(struct directory *directory, uint64_t line)
{
    const struct page_entry *page = directory_page(directory, line);
    if (unlikely(!page->leaf))
        directory_add_leaf(directory, line);
    return &directory->leaves[page->leaf - 1].lines[line % PAGE_LINES];
}
