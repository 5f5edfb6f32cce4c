#include "objgrind/binary/source.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

struct source_file {
    char *text;
    VECTOR(const char *) lines;
};

struct source_files {
    struct index_map by_path;
    VECTOR(struct source_file) files;
};

static struct source_file read_source(const struct binary *binary, const char *path)
{
    struct source_file file = {0};
    struct stat source, built;
    if (stat(path, &source) != 0 || !S_ISREG(source.st_mode) ||
        fstat(binary->file.descriptor, &built) != 0 || source.st_mtime > built.st_mtime)
        return file;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return file;
    file.text = xcalloc(source.st_size + 1, 1);
    char *rest = fread(file.text, 1, source.st_size, stream) ? file.text : NULL;
    fclose(stream);
    while (rest)
        vector_push(&file.lines, strsep(&rest, "\n"));
    return file;
}

const char *source_line(struct binary *binary, struct binary_position position)
{
    if (!position.file || position.file[0] != '/' || position.line == 0)
        return NULL;
    if (!binary->source_files)
        binary->source_files = xcalloc(1, sizeof(*binary->source_files));
    struct source_files *all = binary->source_files;
    uint32_t index = index_map_intern(&all->by_path, (uintptr_t)position.file, all->files.count);
    if (index == all->files.count)
        vector_push(&all->files, read_source(binary, position.file));
    const struct source_file *file = &all->files.items[index];
    return position.line <= file->lines.count ? file->lines.items[position.line - 1] : NULL;
}

void source_files_free(struct source_files *files)
{
    if (!files)
        return;
    vector_for_each (file, &files->files) {
        free(file->text);
        vector_free(&file->lines);
    }
    vector_free(&files->files);
    index_map_deinit(&files->by_path);
    free(files);
}

static size_t indentation(const char *text)
{
    size_t columns = 0;
    for (; *text == ' ' || *text == '\t'; text++)
        columns = *text == '\t' ? round_up(columns + 1, 8) : columns + 1;
    return columns;
}

static bool begins_with_word(const char *text, const char *word)
{
    text += strspn(text, " \t");
    size_t length = strlen(word);
    return strncasecmp(text, word, length) == 0 && !isalnum((unsigned char)text[length]) &&
           text[length] != '_';
}

static bool begins_loop(const char *text)
{
    return begins_with_word(text, "for") || begins_with_word(text, "while") ||
           begins_with_word(text, "do") || begins_with_word(text, "loop");
}

/* Lines that can hold a loop's branch without being a loop, as an array statement or macro is. */
static bool is_inner_test(const char *text)
{
    return begins_with_word(text, "if") || begins_with_word(text, "else") ||
           begins_with_word(text, "switch") || begins_with_word(text, "end") ||
           begins_with_word(text, "enddo") || text[strspn(text, " \t")] == '}';
}

static bool is_code(const char *text)
{
    text += strspn(text, " \t\r");
    return *text && !strchr("#/*!{", *text) && !strstr(text, ":");
}

/* Goes up through the lines that enclose the test, as their indentation shows. */
uint32_t loop_statement_line(struct binary *binary, struct binary_position test)
{
    enum {
        FARTHEST = 2000
    };
    const char *text = source_line(binary, test);
    if (!text || !is_inner_test(text))
        return test.line;
    bool closes = text[strspn(text, " \t")] == '}' || begins_with_word(text, "end") ||
                  begins_with_word(text, "enddo");
    size_t limit = indentation(text) + closes;
    for (struct binary_position above = test;
         limit > 0 && --above.line > 0 && test.line - above.line < FARTHEST;) {
        text = source_line(binary, above);
        if (indentation(text) >= limit)
            continue;
        if (begins_loop(text))
            return above.line;
        if (is_code(text))
            limit = indentation(text);
    }
    return test.line;
}
