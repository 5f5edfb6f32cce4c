#include "analyzers/annotate/source_text.h"

#include <sys/stat.h>

#include "objgrind/base/line_reader.h"
#include "objgrind/base/printable.h"

enum {
    TAB_WIDTH = 8,
    LARGEST_SOURCE_MIB = 256,
};

static const char *expand_tabs(struct arena *arena, const char *line, size_t length)
{
    size_t tabs = 0;
    for (size_t at = 0; at < length; at++)
        tabs += line[at] == '\t';
    char *expanded = arena_alloc(arena, length + tabs * TAB_WIDTH + 1), *end = expanded;
    for (size_t at = 0, column = 0; at < length; at++) {
        if (line[at] == '\t') {
            end += sprintf(end, "%*s", (int)(TAB_WIDTH - column % TAB_WIDTH), "");
            column = 0;
        } else {
            *end++ = line[at];
            column += utf8_width(&line[at], 1);
        }
    }
    return expanded;
}

static struct error *read_lines(struct source_text *text, struct line_reader *reader)
{
    for (;;) {
        TRY(line_reader_next(reader));
        if (!reader->line)
            return NULL;
        size_t length = reader->length;
        while (length && strchr(" \t", reader->line[length - 1]))
            length--;
        vector_push(&text->lines, expand_tabs(&text->arena, reader->line, length));
    }
}

struct error *source_text_read(struct source_text *text, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_errno("cannot read %s", path);
    /* A profile may name anything, and a pipe or a device would never end. */
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE_MIB << 20)
        return error_new("%s is not a file of at most %d MiB", path, LARGEST_SOURCE_MIB);
    CLEANUP(line_reader_deinit)
    struct line_reader reader = {.stream = fopen(path, "re"), .path = path};
    if (!reader.stream)
        return error_errno("cannot read %s", path);
    text->modified = status.st_mtime;
    return read_lines(text, &reader);
}

void source_text_deinit(struct source_text *text)
{
    vector_free(&text->lines);
    arena_deinit(&text->arena);
}

char *locate_source(const char *recorded, const char *const *folders, size_t folder_count)
{
    for (const char *end = recorded; end; end = strchr(end, '/')) {
        end += strspn(end, "/");
        for (size_t i = 0; i < folder_count; i++) {
            AUTO_FREE char *path = xformat("%s/%s", folders[i], end);
            struct stat status;
            if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
                return take(path);
        }
    }
    return xstrdup(recorded);
}
