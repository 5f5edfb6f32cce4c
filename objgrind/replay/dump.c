#include "objgrind/replay/dump.h"

#include <inttypes.h>

#include "objgrind/base/vector.h"

enum {
    TEXT_BYTES = 1 << 16,
    RUN_BYTES = 32 * (SEGMENT_MAX_INSTRUCTIONS + SEGMENT_MAX_ACCESSES), /* At most */
};

struct dump {
    struct stage stage;
    enum dump_format format;
    FILE *stream;
    VECTOR(struct segment) segments;
    char text[TEXT_BYTES + RUN_BYTES];
    struct chunk_buffer room;
};

/* By format, and then by an access's read and write flags; a fetch has neither. */
static const char *const prefixes[][4] = {
    [DUMP_TEXT] = {"I  ", " L ", " S ", " M "}, [DUMP_DINERO] = {"i ", "r ", "w ", "r "}};

/* By hand, since printf would take ten times as long as the rest of a replay. */
static char *put_access(enum dump_format format, char *at, unsigned flags, uint64_t address,
                        unsigned bytes)
{
    static const char digits[] = "0123456789abcdef";
    memcpy(at, prefixes[format][flags & (ACCESS_READS | ACCESS_WRITES)], 3);
    at += format == DUMP_TEXT ? 3 : 2;
    for (int shift = (63 - __builtin_clzll(address | 1U << 31)) / 4 * 4; shift >= 0; shift -= 4)
        *at++ = digits[address >> shift & 15];
    *at++ = format == DUMP_TEXT ? ',' : ' ';
    unsigned tens = format == DUMP_TEXT ? bytes / 10 : bytes / 16;
    if (tens)
        *at++ = digits[tens];
    *at++ = digits[format == DUMP_TEXT ? bytes % 10 : bytes % 16];
    *at++ = '\n';
    return at;
}

static char *put_run(const struct dump *self, char *at, const uint64_t *run)
{
    const struct segment *segment = &self->segments.items[fetch_segment(*run)];
    const struct segment_access *access = segment->accesses, *end = access + segment->access_count;
    uint64_t address = segment->address;
    for (unsigned i = 0; i < segment->instruction_count; address += segment->lengths[i++]) {
        if (i >= segment->continued)
            at = put_access(self->format, at, 0, address, segment->lengths[i]);
        for (; access < end && access->instruction == i; access++)
            at = put_access(self->format, at, access->flags, data_address(*++run), access->bytes);
    }
    return at;
}

static void write_runs(struct dump *self, const uint64_t *run, const uint64_t *end)
{
    while (run < end) {
        char *at = self->text;
        for (; run < end && at < self->text + TEXT_BYTES; run += 1 + fetch_accesses(*run))
            at = put_run(self, at, run);
        fwrite(self->text, 1, at - self->text, self->stream);
    }
}

static void write_record(struct dump *self, const struct record *record)
{
    const struct allocate_record *block = (const struct allocate_record *)record->payload;
    if (record->kind == RECORD_THREAD_SWITCH)
        fprintf(self->stream, "# thread %" PRIu64 "\n", record->payload[0] + 1);
    if (record->kind == RECORD_FREE || (record->kind == RECORD_ALLOCATE && block->replaces))
        fprintf(self->stream, "# free %08" PRIx64 "\n",
                record->kind == RECORD_FREE ? record->payload[0] : block->replaces);
    if (record->kind == RECORD_ALLOCATE)
        fprintf(self->stream, "# allocate %08" PRIx64 ",%" PRIu64 "\n", block->address,
                block->bytes);
}

static void dump_feed(struct stage *stage, struct chunk chunk)
{
    struct dump *self = (struct dump *)stage;
    if (ferror(self->stream))
        return;
    size_t done = 0;
    for (const struct record *record = NULL; (record = chunk_next_record(&chunk, record));) {
        write_runs(self, chunk.words + done, chunk.words + record->position);
        done = record->position;
        if (record->kind == RECORD_SEGMENT)
            vector_push(&self->segments, *(const struct segment *)record->payload);
        if (self->format == DUMP_TEXT)
            write_record(self, record);
    }
    write_runs(self, chunk.words + done, chunk.words + chunk.word_count);
}

static struct chunk_buffer *dump_room(struct stage *stage)
{
    return &((struct dump *)stage)->room;
}

static void dump_free(struct stage *stage)
{
    vector_free(&((struct dump *)stage)->segments);
    free(stage);
}

struct stage *dump_stage_new(enum dump_format format, FILE *stream)
{
    struct dump *self = xcalloc(1, sizeof(*self));
    self->stage = (struct stage){dump_room, dump_feed, NULL, dump_free, NULL};
    self->format = format;
    self->stream = stream;
    return &self->stage;
}
