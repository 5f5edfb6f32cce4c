#include "objgrind/stream/trace_writer.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>
#define ZSTD_STATIC_LINKING_ONLY /* For the name of one parameter */
#include <zstd.h>

#include "objgrind/base/output_file.h"
#include "objgrind/stream/trace_codec.h"

enum {
    COMPRESSION_LEVEL = 1,
    /* Short and far matches seldom pay in the columns: these save a sixth of the time. */
    SHORTEST_MATCH = 7,
    HASH_BITS = 11,
    BLOCKS_PER_CHOICE = 64,
};

/* Noise has only short matches, which cost much time and save little. */
enum effort {
    FIND_MATCHES,
    CODE_BYTES,
    STORE_BYTES,
    EFFORT_COUNT,
};

/* How much larger than with matches a column may get for the time that is saved. */
static const unsigned allowed_percent[] = {[CODE_BYTES] = 200, [STORE_BYTES] = 130};

struct trace_writer {
    struct trace_codec codec;
    ZSTD_CCtx *compressors[EFFORT_COUNT];
    enum effort efforts[COLUMN_COUNT];
    uint64_t event_blocks;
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

static ZSTD_CCtx *compressor_new(enum effort effort)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel,
                           effort == FIND_MATCHES ? COMPRESSION_LEVEL : ZSTD_minCLevel());
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode,
                           effort == STORE_BYTES ? ZSTD_ps_disable : ZSTD_ps_enable);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, SHORTEST_MATCH);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, HASH_BITS);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    return compressor;
}

/* Gives the bytes that it has added to the block. */
static size_t add_part(struct trace_writer *writer, enum effort effort, const void *data,
                       size_t bytes)
{
    byte_vector *block = &writer->block;
    block->count = max(block->count, sizeof(struct block_header));
    vector_reserve(block, block->count + ZSTD_compressBound(bytes));
    size_t stored = ZSTD_compress2(writer->compressors[effort], block->items + block->count,
                                   block->capacity - block->count, data, bytes);
    if (ZSTD_isError(stored)) {
        writer->failure =
            writer->failure
                ?: error_new("cannot compress the trace: %s", ZSTD_getErrorName(stored));
        return 0;
    }
    block->count += stored;
    return stored;
}

/* Now and then it tries every effort, and chooses one for the blocks to come. */
static void add_column(struct trace_writer *writer, unsigned column)
{
    const uint8_t *data = writer->codec.columns[column];
    size_t bytes = writer->codec.at[column] - data;
    enum effort *chosen = &writer->efforts[column];
    bool chooses = writer->event_blocks % BLOCKS_PER_CHOICE == 1;
    if (chooses)
        *chosen = FIND_MATCHES;
    size_t least = add_part(writer, *chosen, data, bytes);
    /* A column that is all but empty says nothing of the next. */
    for (enum effort effort = CODE_BYTES; chooses && least > 4096 && effort < EFFORT_COUNT;
         effort++) {
        size_t stored = add_part(writer, effort, data, bytes);
        writer->block.count -= stored;
        if (100 * stored <= allowed_percent[effort] * least)
            *chosen = effort;
    }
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
        add_column(writer, column);
    writer->event_blocks++;
    end_block(writer, TRACE_EVENTS);
    trace_codec_rewind(codec);
}

struct error *trace_writer_new(const char *path, const byte_vector *facts,
                               struct trace_writer **result)
{
    struct trace_writer *writer = *result = xcalloc(1, sizeof(*writer));
    trace_codec_init(&writer->codec);
    writer->path = xstrdup(path);
    for (enum effort effort = 0; effort < EFFORT_COUNT; effort++)
        writer->compressors[effort] = compressor_new(effort);
    TRY(create_file(writer));
    TRY(append(writer, TRACE_FIRST_LINE, strlen(TRACE_FIRST_LINE)));
    add_part(writer, FIND_MATCHES, facts->items, facts->count);
    end_block(writer, TRACE_FACTS);
    return take(writer->failure);
}

void trace_writer_free(struct trace_writer *writer)
{
    if (!writer)
        return;
    close_file(writer);
    trace_codec_deinit(&writer->codec);
    for (enum effort effort = 0; effort < EFFORT_COUNT; effort++)
        ZSTD_freeCCtx(writer->compressors[effort]);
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
    add_part(writer, FIND_MATCHES, facts->items, facts->count);
    add_part(writer, FIND_MATCHES, contents, bytes);
    end_block(writer, TRACE_FILE);
}

struct error *trace_writer_finish(struct trace_writer *writer, const char *path,
                                  const byte_vector *facts)
{
    write_events(writer);
    add_part(writer, FIND_MATCHES, facts->items, facts->count);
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
