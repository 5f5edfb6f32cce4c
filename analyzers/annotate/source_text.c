#include "analyzers/annotate/source_text.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    TAB_WIDTH = 8,
    LARGEST_SOURCE_MIB = 256,
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

static const char *expand_tabs(struct arena *arena, const char *line, size_t length)
{
    size_t tabs = 0;
    for (size_t at = 0; at < length; at++)
        tabs += line[at] == '\t';
    char *expanded = arena_alloc(arena, length + tabs * TAB_WIDTH + 1), *end = expanded;
    for (size_t at = 0; at < length; at++) {
        if (line[at] == '\t')
            end += sprintf(end, "%*s", (int)(TAB_WIDTH - (end - expanded) % TAB_WIDTH), "");
        else
            *end++ = line[at];
    }
    return expanded;
}

static void add_line(struct source_text *text, const char *line)
{
    if (!text->lines.count && strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    size_t length = strlen(line);
    while (length && strchr(" \t\r\n", line[length - 1]))
        length--;
    vector_push(&text->lines, expand_tabs(&text->arena, line, length));
}

struct error *source_text_read(struct source_text *text, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_errno("cannot read %s", path);
    /* A profile may name anything, and a pipe or a device would never end. */
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE_MIB << 20)
        return error_new("%s is not a file of at most %d MiB", path, LARGEST_SOURCE_MIB);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_errno("cannot read %s", path);
    text->modified = status.st_mtime;
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stream) > 0;)
        add_line(text, line);
    struct error *error = ferror(stream) ? error_errno("cannot read %s", path) : NULL;
    fclose(stream);
    return error;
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
