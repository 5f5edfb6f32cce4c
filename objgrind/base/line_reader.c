#include "objgrind/base/line_reader.h"

enum {
    BLOCK_BYTES = 64 << 10
};

/* Leaves a NUL after what it has read. */
static struct error *read_block(struct line_reader *reader)
{
    if (reader->taken)
        vector_drop_front(&reader->buffer, &reader->taken);
    vector_reserve(&reader->buffer, reader->buffer.count + BLOCK_BYTES + 1);
    reader->buffer.count +=
        fread(reader->buffer.items + reader->buffer.count, 1, BLOCK_BYTES, reader->stream);
    reader->buffer.items[reader->buffer.count] = '\0';
    return ferror(reader->stream) ? error_errno("cannot read %s", reader->path) : NULL;
}

/* Reads on until the line's end is at hand, with the byte after it, which may be a CR's LF. */
static struct error *find_end(struct line_reader *reader)
{
    if (!reader->buffer.items)
        TRY(read_block(reader));
    for (reader->length = 0;;) {
        reader->length += strcspn(reader->buffer.items + reader->taken + reader->length, "\r\n");
        if (reader->length > (size_t)MAX_LINE_MIB << 20)
            return error_new("%s:%zu: the line is longer than %d MiB", reader->path,
                             reader->number + 1, MAX_LINE_MIB);
        if (reader->taken + reader->length + 1 < reader->buffer.count || feof(reader->stream))
            return NULL;
        TRY(read_block(reader));
    }
}

struct error *line_reader_next(struct line_reader *reader)
{
    reader->line = NULL;
    TRY(find_end(reader));
    if (reader->taken == reader->buffer.count)
        return NULL;
    char *line = reader->buffer.items + reader->taken, *end = line + reader->length;
    reader->number++;
    reader->is_cut = reader->taken + reader->length == reader->buffer.count;
    if (!*end && !reader->is_cut)
        return error_new("%s:%zu: this is not UTF-8 text: the line holds a NUL byte", reader->path,
                         reader->number);
    reader->taken += reader->length + !reader->is_cut + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    reader->line = line + (reader->number == 1 && strncmp(line, "\ufeff", 3) == 0 ? 3 : 0);
    reader->length = end - reader->line;
    return NULL;
}

void line_reader_deinit(struct line_reader *reader)
{
    if (reader->stream)
        fclose(reader->stream);
    vector_free(&reader->buffer);
}
