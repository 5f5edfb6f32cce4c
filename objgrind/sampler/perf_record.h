/* The kernel's perf_event records, as its rings and perf.data hold them. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>

#include "objgrind/sampler/incident.h"

/* Reads little-endian fields. Past its end it gives zeros, and remembers that. */
struct byte_cursor {
    const uint8_t *at, *end;
    bool overran;
};

/* NULL if fewer are left. */
const uint8_t *take_bytes(struct byte_cursor *cursor, uint64_t count, uint64_t bytes_each);
/* A number of up to 8 bytes. */
uint64_t take_number(struct byte_cursor *cursor, size_t bytes);
/* All that is left, which must hold a NUL; "" if it does not. */
const char *take_text(struct byte_cursor *cursor);

/* The mask of the sixteen general registers, for `sample_regs_user`. */
#define GENERAL_REGISTER_MASK 0xff00ffULL

/* `body` follows the header. False if it is shorter than `attributes` say. */
bool perf_record_decode(const struct perf_event_attr *attributes, struct perf_event_header header,
                        struct byte_cursor body, struct incident *incident);
/* Which event wrote a record, where several share a file; 0 if it does not say. */
uint64_t perf_record_id(const struct perf_event_attr *attributes, struct perf_event_header header,
                        struct byte_cursor body);
