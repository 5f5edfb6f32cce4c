/* Sizes and counts, as people type them and read them. */
#pragma once

#include <stdint.h>

#include "objgrind/base/error.h"

/* A decimal whole number and nothing else. */
MUST_CHECK struct error *parse_count(const char *text, uint64_t *count);
/* "4096", "48K", "4 KiB", "1.5gb". Every unit is a power of 1024. */
MUST_CHECK struct error *parse_size(const char *text, uint64_t *bytes);

/* Returned by value, so that `format_size(n).text` can stand in an argument list. */
struct short_text {
    char text[32];
};

/* "512 B", "48 KiB", "1.5 MiB". */
struct short_text format_size(uint64_t bytes);
/* "9999", "10.7K", "10.7M", "312G". */
struct short_text format_count(uint64_t count);
