/* The library that `objgrind sample` preloads. It uses only libc, and never allocates. */
#pragma once

#include "objgrind/base/unwinder.h"
#include "objgrind/sampler/heap_log.h"

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* preload_log.c. All do nothing inside one another, or without a sampler. */
void log_thread(void);
void log_allocation(enum incident_kind kind, const void *block, size_t bytes, const void *replaces,
                    const struct frame *frame);
void log_free(const void *block);
