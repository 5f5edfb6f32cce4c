#include "objgrind/binary/source.h"

#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

struct source_file {
    const char *path;
    char *whole, *text; /* The second is cut into lines */
    VECTOR(const char *) lines;
    statement_vector loops;
    const struct loop_statement **loop_of_line; /* NULL until the loops are scanned */
};

struct source_files {
    struct index_map by_path;
    VECTOR(struct source_file) files;
};

/* NULL if the file is gone, or is newer than the binary. */
static char *read_text(const struct binary *binary, const char *path)
{
    struct stat source;
    if (stat(path, &source) != 0 || !S_ISREG(source.st_mode) ||
        nanoseconds(source.st_mtim) > nanoseconds(binary->file.status.st_mtim))
        return NULL;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return NULL;
    AUTO_FREE char *text = xcalloc(source.st_size + 1, 1);
    size_t bytes = fread(text, 1, source.st_size, stream);
    fclose(stream);
    return bytes ? take(text) : NULL;
}

static char *copied_text(const struct binary *binary, const char *path)
{
    vector_for_each (copy, &binary->copies) {
        if (copy->role == COPY_OF_SOURCE && strcmp(copy->path, path) == 0)
            return xformat("%.*s", (int)copy->bytes, (const char *)copy->contents);
    }
    return NULL;
}

static struct source_file read_source(const struct binary *binary, const char *path)
{
    struct source_file file = {
        .path = path, .whole = (binary->copies.count ? copied_text : read_text)(binary, path)};
    file.text = file.whole ? xstrdup(file.whole) : NULL;
    for (char *rest = file.text; rest;)
        vector_push(&file.lines, strsep(&rest, "\n"));
    return file;
}

void list_source_copies(const struct binary *binary, binary_copies *copies)
{
    if (!binary->source_files)
        return;
    vector_for_each (file, &binary->source_files->files) {
        if (file->whole)
            vector_push(copies, {COPY_OF_SOURCE, file->path, file->whole, strlen(file->whole)});
    }
}

/* NULL unless the file has that line. */
static struct source_file *file_at(struct binary *binary, struct binary_position position)
{
    if (!position.file || position.file[0] != '/' || position.line == 0)
        return NULL;
    if (!binary->source_files)
        binary->source_files = xcalloc(1, sizeof(*binary->source_files));
    struct source_files *all = binary->source_files;
    uint32_t index = index_map_intern(&all->by_path, (uintptr_t)position.file, all->files.count);
    if (index == all->files.count)
        vector_push(&all->files, read_source(binary, position.file));
    struct source_file *file = &all->files.items[index];
    return position.line <= file->lines.count ? file : NULL;
}

const char *source_line(struct binary *binary, struct binary_position position)
{
    const struct source_file *file = file_at(binary, position);
    return file ? file->lines.items[position.line - 1] : NULL;
}

static const char *suffix_of(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot + 1 : "";
}

static bool is_fortran(const char *path)
{
    return strncasecmp(suffix_of(path), "f", 1) == 0;
}

bool may_hide_loop(struct binary *binary, struct binary_position position)
{
    const char *text = source_line(binary, position);
    return !text ||
           (!is_test_or_block_end(text) && (is_fortran(position.file) || strchr(text, '(')));
}

static void scan_loops(struct source_file *file, const char *path)
{
    if (is_fortran(path))
        scan_fortran_loops(file->lines.items, file->lines.count, &file->loops);
    else
        scan_braced_loops(file->lines.items, file->lines.count, strcmp(suffix_of(path), "rs") == 0,
                          &file->loops);
    file->loop_of_line = xcalloc(file->lines.count + 1, sizeof(void *));
    vector_for_each (loop, &file->loops) {
        const struct loop_statement *parent = file->loop_of_line[loop->line];
        while (parent && parent->last < loop->last)
            parent = parent->parent;
        loop->parent = parent;
        for (uint32_t line = loop->first; line <= loop->last; line++)
            file->loop_of_line[line] = loop;
    }
}

const struct loop_statement *loop_statement_at(struct binary *binary,
                                               struct binary_position position)
{
    struct source_file *file = file_at(binary, position);
    if (!file)
        return NULL;
    if (!file->loop_of_line)
        scan_loops(file, position.file);
    return file->loop_of_line[position.line];
}

void source_files_free(struct source_files *files)
{
    if (!files)
        return;
    vector_for_each (file, &files->files) {
        free(file->whole);
        free(file->text);
        vector_free(&file->lines);
        vector_free(&file->loops);
        free((void *)file->loop_of_line);
    }
    vector_free(&files->files);
    index_map_deinit(&files->by_path);
    free(files);
}
