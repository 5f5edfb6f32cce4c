/* One thing that happened in a sampled run, as the kernel, a file or the heap log told it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum incident_kind {
    INCIDENT_NONE, /* A record of no use here */
    INCIDENT_SAMPLE,
    INCIDENT_FIRST_TOUCH, /* A sample of a page fault, beside those of the run's source */
    INCIDENT_LOST,
    INCIDENT_FORK, /* Of a process or a thread */
    INCIDENT_EXEC,
    INCIDENT_EXIT,
    INCIDENT_MAP, /* As the kernel tells it: joined with its neighbours, and never undone */
    /* From the heap log. */
    INCIDENT_THREAD,
    INCIDENT_ALLOCATE,
    INCIDENT_ALLOCATE_BY_ARGUMENT,
    INCIDENT_FREE,
    INCIDENT_MAP_ANONYMOUS,
    INCIDENT_UNMAP,
};

struct sample {
    uint64_t ip;
    uint64_t address;     /* 0 if none */
    uint64_t data_source; /* A union perf_mem_data_src; 0 if none */
    uint64_t weight;      /* In cycles; 0 if none */
    bool has_registers;
    uint64_t registers[16]; /* As DWARF numbers them */
};

struct mapping {
    uint64_t address, bytes, file_offset;
    const char *path; /* Or "//anon", "[heap]", "[stack]" and the like */
    bool is_executable;
};

struct heap_change {
    uint64_t address, bytes;
    uint64_t replaces; /* The block that realloc was given, or 0 */
    uint64_t *return_addresses;
    uint32_t depth;
};

/* What it points to lasts until its source gives the next one. */
struct incident {
    enum incident_kind kind;
    uint32_t pid, tid;
    uint64_t time; /* Nanoseconds */
    union {
        struct sample sample;
        struct mapping mapping;
        struct heap_change heap;
        struct {
            uint64_t stack, stack_bytes, pointer;
        } thread;
        uint32_t parent_pid;
        uint64_t lost;
    };
};

static inline bool is_kernel_address(uint64_t address)
{
    return address >> 63;
}
