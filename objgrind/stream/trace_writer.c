#include "objgrind/stream/trace_writer.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <zstd.h>

#include "objgrind/base/output_file.h"
#include "objgrind/stream/trace_codec.h"

enum {
    COMPRESSION_LEVEL = 1,
    /* Short and far matches seldom pay in the columns: these save a sixth of the time. */
    SHORTEST_MATCH = 7,
    HASH_BITS = 11,
};

struct trace_writer {
    struct trace_codec codec;
    ZSTD_CCtx *compressor;
    byte_vector block;

    char *path;
    struct output_file file; /* Only for its name: a stream's buffer would not survive a fork */
    int descriptor;
    uint64_t bytes;
    bool is_borrowed; /* The descriptor is the parent's */
    struct error *failure;
};

void facts_add(byte_vector *facts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *fact = xvformat(format, arguments);
    va_end(arguments);
    size_t start = facts->count;
    vector_resize(facts, start + strlen(fact) + 1);
    strcpy((char *)facts->items + start, fact);
}

static struct error *create_file(struct trace_writer *writer)
{
    writer->descriptor = -1;
    TRY(output_file_open(&writer->file, writer->path));
    if (!writer->file.temporary)
        return error_new("cannot write %s: it is not a regular file", writer->path);
    writer->descriptor = open(writer->file.temporary, O_RDWR | O_CLOEXEC);
    return writer->descriptor < 0 ? error_errno("cannot write %s", writer->path)
                                  : output_file_close(&writer->file);
}

static struct error *copy_parents_file(struct trace_writer *writer)
{
    int parents = writer->descriptor;
    writer->is_borrowed = false;
    struct error *error = create_file(writer);
    for (off_t done = 0; !error && (uint64_t)done < writer->bytes;) {
        if (sendfile(writer->descriptor, parents, &done, writer->bytes - done) <= 0)
            error = error_errno("cannot write %s", writer->path);
    }
    close(parents);
    return error;
}

static struct error *append(struct trace_writer *writer, const void *data, size_t bytes)
{
    if (writer->is_borrowed)
        TRY(copy_parents_file(writer));
    for (const char *at = data, *end = at + bytes; at < end;) {
        ssize_t written = write(writer->descriptor, at, end - at);
        if (written < 0)
            return error_errno("cannot write %s", writer->path);
        at += written;
    }
    writer->bytes += bytes;
    return NULL;
}

static void close_file(struct trace_writer *writer)
{
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    writer->descriptor = -1;
    output_file_deinit(&writer->file);
}

static void add_part(struct trace_writer *writer, const void *data, size_t bytes)
{
    byte_vector *block = &writer->block;
    block->count = max(block->count, sizeof(struct block_header));
    vector_reserve(block, block->count + ZSTD_compressBound(bytes));
    size_t stored = ZSTD_compress2(writer->compressor, block->items + block->count,
                                   block->capacity - block->count, data, bytes);
    if (!ZSTD_isError(stored))
        block->count += stored;
    else if (!writer->failure)
        writer->failure = error_new("cannot compress the trace: %s", ZSTD_getErrorName(stored));
}

static void end_block(struct trace_writer *writer, enum trace_block kind)
{
    uint64_t bytes = writer->block.count - sizeof(struct block_header);
    *(struct block_header *)writer->block.items =
        (struct block_header){kind, block_check(kind, bytes), bytes};
    if (!writer->failure)
        writer->failure = append(writer, writer->block.items, writer->block.count);
    if (writer->failure)
        close_file(writer);
    writer->block.count = 0;
}

static size_t pending_bytes(const struct trace_codec *codec)
{
    size_t bytes = 0;
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        bytes += codec->at[column] - codec->columns[column];
    return bytes;
}

static void write_events(struct trace_writer *writer)
{
    struct trace_codec *codec = &writer->codec;
    if (!pending_bytes(codec))
        return;
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        add_part(writer, codec->columns[column], codec->at[column] - codec->columns[column]);
    end_block(writer, TRACE_EVENTS);
    trace_codec_rewind(codec);
}

struct error *trace_writer_new(const char *path, const byte_vector *facts,
                               struct trace_writer **result)
{
    struct trace_writer *writer = *result = xcalloc(1, sizeof(*writer));
    trace_codec_init(&writer->codec);
    writer->path = xstrdup(path);
    writer->compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_minMatch, SHORTEST_MATCH);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_hashLog, HASH_BITS);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    TRY(create_file(writer));
    TRY(append(writer, TRACE_FIRST_LINE, strlen(TRACE_FIRST_LINE)));
    add_part(writer, facts->items, facts->count);
    end_block(writer, TRACE_FACTS);
    return take(writer->failure);
}

void trace_writer_free(struct trace_writer *writer)
{
    if (!writer)
        return;
    close_file(writer);
    trace_codec_deinit(&writer->codec);
    ZSTD_freeCCtx(writer->compressor);
    vector_free(&writer->block);
    error_free(writer->failure);
    free(writer->path);
    free(writer);
}

void trace_writer_add_chunk(struct trace_writer *writer, const struct chunk *chunk)
{
    if (writer->failure)
        return;
    trace_encode(&writer->codec, chunk);
    if (pending_bytes(&writer->codec) >= EVENT_BLOCK_BYTES)
        write_events(writer);
}

void trace_writer_add_file(struct trace_writer *writer, const byte_vector *facts,
                           const void *contents, size_t bytes)
{
    if (writer->failure)
        return;
    add_part(writer, facts->items, facts->count);
    add_part(writer, contents, bytes);
    end_block(writer, TRACE_FILE);
}

struct error *trace_writer_finish(struct trace_writer *writer, const char *path,
                                  const byte_vector *facts)
{
    write_events(writer);
    add_part(writer, facts->items, facts->count);
    end_block(writer, TRACE_END);
    if (writer->failure)
        return error_new("%s", writer->failure->message);
    if (!writer->file.temporary)
        return NULL;
    free(writer->file.path);
    writer->file.path = xstrdup(path);
    return output_file_commit(&writer->file);
}

void trace_writer_follow_fork(struct trace_writer *writer)
{
    free(take(writer->file.temporary));
    output_file_deinit(&writer->file);
    writer->is_borrowed = true;
    /* The child counts only its own work. */
    union control_words zero = control_words(CONTROL_ZERO_COUNTS);
    if (!writer->failure)
        trace_encode(&writer->codec, &(struct chunk){zero.words, zero.words, 0, 2});
}

bool trace_writer_is_borrowed(const struct trace_writer *writer)
{
    return writer->is_borrowed;
}
