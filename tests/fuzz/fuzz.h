/* What the parts of the fuzzer share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Changes `data` in place, and gives its new size. */
typedef size_t mutator(uint8_t *data, size_t size, size_t room);

/* Bytes anywhere; whole numbers and lines; what a trace's parts hold once they are expanded. */
mutator mutate_bytes, mutate_text, mutate_trace;

/* The input is also in the file INPUT. */
#define INPUT "input"

struct target {
    const char *name;
    void (*run)(const uint8_t *data, size_t size);
    mutator *mutate;
};

/* Ends with {0}. */
extern const struct target targets[];

/* Runs `objgrind` in this process. False if it refused its input. */
bool run_command(const char *const *words);
#define OBJGRIND(...) run_command((const char *const[]){"objgrind", __VA_ARGS__, NULL})

void write_file(const char *path, const void *data, size_t size);
