#include "objgrind/stream/trace_reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "objgrind/base/paths.h"
#include "objgrind/base/text.h"
#include "objgrind/stream/trace_codec.h"

struct trace_reader {
    const struct trace *trace;
    ZSTD_DCtx *expander;
    uint64_t start, end; /* Of the block at hand */
    uint64_t skipped;    /* Bytes before it that held no events */
    struct block_header header;
    byte_vector block;
    size_t unread; /* Where its next part starts */
    struct trace_codec codec;
};

/* What is kept in memory, for which a small file could otherwise ask any amount. */
struct allowance {
    const char *what;
    uint64_t mebibytes, used;
};

static struct error *damaged(const struct trace_reader *reader)
{
    return error_new("%s is damaged in the block at byte %" PRIu64, reader->trace->path,
                     reader->start);
}

static struct error *cut_short(const struct trace *trace)
{
    return error_new("%s is cut short at byte %" PRIu64 "; was the disk full, or a copy stopped?",
                     trace->path, trace->bytes);
}

static struct error *read_at(const struct trace *trace, uint64_t offset, void *to, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(trace->descriptor, (char *)to + done, bytes - done, offset + done);
        if (got <= 0)
            return got ? error_errno("cannot read %s", trace->path) : cut_short(trace);
        done += got;
    }
    return NULL;
}

static struct error *next_header(struct trace_reader *reader)
{
    struct block_header *header = &reader->header;
    reader->start = reader->end;
    TRY(read_at(reader->trace, reader->start, header, sizeof(*header)));
    if (header->check != block_check(header->kind, header->bytes))
        return damaged(reader);
    if (header->bytes > reader->trace->bytes - reader->start - sizeof(*header))
        return cut_short(reader->trace);
    reader->end = reader->start + sizeof(*header) + header->bytes;
    return NULL;
}

static struct error *load_block(struct trace_reader *reader)
{
    vector_reserve(&reader->block, reader->header.bytes + 1);
    reader->block.count = reader->header.bytes;
    reader->unread = 0;
    return read_at(reader->trace, reader->start + sizeof(reader->header), reader->block.items,
                   reader->block.count);
}

static struct error *expand_part(struct trace_reader *reader, void *to, size_t room, size_t *bytes)
{
    const uint8_t *frame = reader->block.items + reader->unread;
    size_t stored = ZSTD_findFrameCompressedSize(frame, reader->block.count - reader->unread);
    if (ZSTD_isError(stored))
        return damaged(reader);
    reader->unread += stored;
    *bytes = ZSTD_decompressDCtx(reader->expander, to, room, frame, stored);
    return ZSTD_isError(*bytes) ? damaged(reader) : NULL;
}

/* Appends the part, and leaves a NUL after it. */
static struct error *read_part(struct trace_reader *reader, struct allowance *allowance,
                               byte_vector *to)
{
    enum {
        LARGEST_RATIO = 1 << 15 /* Of zstd */
    };
    size_t rest = reader->block.count - reader->unread, bytes = 0;
    uint64_t room = ZSTD_getFrameContentSize(reader->block.items + reader->unread, rest);
    if (room / LARGEST_RATIO > rest)
        return damaged(reader);
    if ((allowance->used += room) > allowance->mebibytes << 20)
        return error_new("%s holds more than %" PRIu64 " MiB of %s", reader->trace->path,
                         allowance->mebibytes, allowance->what);
    vector_reserve(to, to->count + room + 1);
    TRY(expand_part(reader, to->items + to->count, room, &bytes));
    to->count += bytes;
    to->items[to->count] = '\0';
    return NULL;
}

static struct error *check_first_line(const struct trace *trace)
{
    char line[sizeof(TRACE_FIRST_LINE) + 8] = "";
    if (pread(trace->descriptor, line, sizeof(line) - 1, 0) < 0)
        return error_errno("cannot read %s", trace->path);
    if (!starts_with(line, TRACE_MAGIC))
        return error_new("%s is not a trace; `objgrind run --trace=yes` writes objgrind.trace.PID",
                         trace->path);
    if (trace->bytes < strlen(TRACE_FIRST_LINE))
        return cut_short(trace);
    unsigned long version = strtoul(line + strlen(TRACE_MAGIC), NULL, 10);
    if (version > 1)
        return error_new("%s is a trace of version %lu, which needs a later objgrind", trace->path,
                         version);
    if (!starts_with(line, TRACE_FIRST_LINE))
        return error_new("%s is damaged in its first line; was it copied as text?", trace->path);
    return NULL;
}

static struct error *read_all_but_events(struct trace *trace, struct trace_reader *reader)
{
    struct allowance facts = {"options and other facts", 64, 0};
    struct allowance copies = {"copied files", 16 << 10, 0};
    do {
        TRY(next_header(reader));
        if (reader->header.kind == TRACE_FACTS || reader->header.kind == TRACE_END) {
            TRY(load_block(reader));
            TRY(read_part(reader, &facts, &trace->facts));
        } else if (reader->header.kind == TRACE_FILE) {
            vector_push(&trace->files, (struct trace_file){0});
            TRY(load_block(reader));
            TRY(read_part(reader, &facts, &vector_last(&trace->files)->facts));
            TRY(read_part(reader, &copies, &vector_last(&trace->files)->contents));
        }
    } while (reader->header.kind != TRACE_END || reader->end < trace->bytes);
    return NULL;
}

static struct error *open_file(struct trace *trace, const char *path)
{
    struct stat status;
    trace->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (trace->descriptor < 0)
        return error_errno("cannot read %s", path);
    trace->path = xstrdup(path);
    if (fstat(trace->descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return error_new("%s is not a regular file, as a trace must be", path);
    trace->bytes = status.st_size;
    return check_first_line(trace);
}

struct error *trace_open(struct trace *trace, const char *path)
{
    TRY(open_file(trace, path));
    struct trace_reader *reader = trace_reader_new(trace);
    struct error *error = read_all_but_events(trace, reader);
    trace_reader_free(reader);
    return error;
}

void trace_close(struct trace *trace)
{
    if (trace->path)
        close(trace->descriptor);
    free(take(trace->path));
    vector_free(&trace->facts);
    vector_for_each (file, &trace->files) {
        vector_free(&file->facts);
        vector_free(&file->contents);
    }
    vector_free(&trace->files);
}

bool is_trace_file(const char *path)
{
    return file_starts_with(path, TRACE_MAGIC);
}

const char *facts_next(const byte_vector *facts, const char *key, const char *after)
{
    const char *fact = after ? after + strlen(after) + 1 : (const char *)facts->items;
    for (; fact && fact < (const char *)facts->items + facts->count; fact += strlen(fact) + 1) {
        if (starts_with(fact, key) && fact[strlen(key)] == '=')
            return fact + strlen(key) + 1;
    }
    return NULL;
}

const char *facts_get(const byte_vector *facts, const char *key)
{
    const char *last = "";
    for (const char *value = NULL; (value = facts_next(facts, key, value));)
        last = value;
    return last;
}

struct trace_reader *trace_reader_new(const struct trace *trace)
{
    struct trace_reader *reader = xcalloc(1, sizeof(*reader));
    reader->trace = trace;
    reader->expander = ZSTD_createDCtx();
    reader->end = strlen(TRACE_FIRST_LINE);
    trace_codec_init(&reader->codec);
    return reader;
}

void trace_reader_free(struct trace_reader *reader)
{
    ZSTD_freeDCtx(reader->expander);
    vector_free(&reader->block);
    trace_codec_deinit(&reader->codec);
    free(reader);
}

static struct error *read_columns(struct trace_reader *reader)
{
    struct trace_codec *codec = &reader->codec;
    TRY(load_block(reader));
    trace_codec_rewind(codec);
    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        size_t bytes = 0;
        TRY(expand_part(reader, codec->columns[column], COLUMN_BYTES, &bytes));
        codec->ends[column] = codec->columns[column] + bytes;
    }
    return NULL;
}

double trace_reader_progress(const struct trace_reader *reader)
{
    return (double)(reader->start - reader->skipped) / (reader->trace->bytes - reader->skipped);
}

struct error *trace_reader_next(struct trace_reader *reader, struct chunk_buffer *buffer,
                                struct chunk *chunk)
{
    struct trace_codec *codec = &reader->codec;
    *chunk = (struct chunk){0};
    while (codec->at[COLUMN_RECORDS] == codec->ends[COLUMN_RECORDS]) {
        if (reader->end == reader->trace->bytes)
            return NULL;
        TRY(next_header(reader));
        if (reader->header.kind == TRACE_EVENTS)
            TRY(read_columns(reader));
        else
            reader->skipped += reader->end - reader->start;
    }
    return trace_decode(codec, buffer, chunk) ? NULL : damaged(reader);
}
