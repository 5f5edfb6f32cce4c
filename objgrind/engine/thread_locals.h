/*
 * Each thread's copy of the thread-local variables. The modules that are loaded before the first
 * thread pointer is set have blocks at fixed distances below it; later ones get theirs from malloc.
 */
#pragma once

#include "objgrind/engine/object_map.h"

struct thread_locals {
    VECTOR(struct tls_block {
        uint32_t module;
        uint64_t distance;
        uint64_t bytes;
    }) blocks;
    VECTOR(uint64_t) pointers; /* For each thread; 0 if it has none */
};

/* A pointer of 0 ends the thread's copy. */
void thread_locals_set(struct thread_locals *locals, struct object_map *map, uint32_t thread,
                       uint64_t pointer);
void thread_locals_deinit(struct thread_locals *locals);
