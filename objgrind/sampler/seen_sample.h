/* A sample whose object, instruction and thread have been found. */
#pragma once

#include "objgrind/engine/statics.h"
#include "objgrind/sampler/data_source.h"

struct seen_sample {
    uint64_t time;
    uint64_t address;  /* 0 unless it is known exactly */
    struct span block; /* Around the address */
    uint32_t process, thread;
    uint32_t tally; /* Of its instruction and object */
    uint64_t latency;
    struct data_source source;
    uint8_t bytes;
    bool writes;
};

/* Where in its block a sample fell. */
struct element_place {
    uint64_t element;  /* Its address, or 0 if the block has no type */
    const char *field; /* NULL unless it is a struct */
    uint64_t offset;   /* Of that field */
};
