/*
 * The tables of a run with several threads; all are empty if it had one. Threads are numbered from
 * 0 as they are created, and each that the other tables name has a row in `threads`.
 */
#pragma once

#include <stdint.h>

/* As users see it. Like Valgrind, they count from 1. */
static inline uint32_t thread_label(uint32_t number)
{
    return number + 1;
}

struct profile_thread {
    uint32_t number;
    uint32_t counts;
};

/* What one thread's instruction cost on one object. Only with --separate-threads=yes. */
struct profile_thread_cost {
    uint32_t thread, instruction, object;
    uint32_t counts;
};

enum sharing_kind {
    SHARING_FALSE, /* Other threads had written only other bytes of the line */
    SHARING_TRUE,
    SHARING_KIND_COUNT,
};

/* The smallest thing that holds the bytes of both sides. */
enum sharing_scope {
    SCOPE_ELEMENT,
    SCOPE_BLOCK,
    SCOPE_LINE, /* They are in neighbouring blocks or variables */
    SHARING_SCOPE_COUNT,
};

struct sharing_side {
    uint32_t thread;
    uint32_t instruction, object; /* The writer's may be NO_INDEX */
    const char *field;            /* NULL unless the elements are structs */
    uint64_t offset;              /* Of that field in its struct */
};

/* Misses of one thread on lines that another had taken from it by writing. */
struct profile_sharing {
    struct sharing_side victim, writer;
    enum sharing_kind kind;
    enum sharing_scope scope;
    uint32_t counts;  /* Of those misses alone, or their samples */
    uint64_t address; /* The lowest that they were for; 0 if unknown */
};

/* Lines, or samples, that one thread read for the first time since another had written them. */
struct profile_transfer {
    uint32_t writer, reader, object;
    uint64_t lines;
};

/* Where one thread went in one object, in a loop or in a function outside its loops. */
struct profile_thread_range {
    uint32_t function, loop, object, thread;
    uint64_t block;     /* The start of the lowest block that it touched */
    uint64_t low, high; /* Addresses of the first byte, and after the last */
    uint64_t accesses;  /* Those that were looked at */
};

/* An object's pages that one thread touched first, and one missed in most. They may be the same. */
struct profile_page_use {
    uint32_t object, first_thread, main_thread;
    uint64_t pages;
    uint64_t misses; /* Of all threads, in the first level; or samples */
};
