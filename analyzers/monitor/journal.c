#include "analyzers/monitor/journal.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "objgrind/base/line_reader.h"
#include "objgrind/base/paths.h"

bool is_frames_file(const char *path)
{
    return file_starts_with(path, PROTOCOL_NAME "\t");
}

struct error *journal_open(struct journal *journal, const struct setup *setup, const char *path)
{
    *journal = (struct journal){.results.setup = setup, .path = path};
    if (!path)
        return NULL;
    struct stat status;
    bool replaces = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size;
    if (replaces && !is_frames_file(path))
        return error_new("%s is not a frames file, and would be replaced", path);
    TRY(output_file_open(&journal->file, path));
    AUTO_FREE byte_buffer head = {0};
    setup_write(setup, &head);
    buffer_printf(&head, SETUP_END "\n");
    fwrite(head.items, 1, head.count, journal->file.stream);
    if (fflush(journal->file.stream) != 0 || ferror(journal->file.stream))
        return error_errno("cannot write %s", path);
    return replaces ? NULL : output_file_reveal(&journal->file);
}

struct error *journal_add(struct journal *journal, uint64_t source, const char *line)
{
    AUTO_FREE char *copy = xstrdup(line);
    TRY(results_take(&journal->results, source, copy));
    if (journal->file.stream)
        fprintf(journal->file.stream, "%" PRIu64 "\t%s\n", source, line);
    return NULL;
}

void journal_add_own(struct journal *journal, uint64_t source, byte_buffer *lines)
{
    buffer_append(lines, "", 1);
    for (char *rest = lines->items; *rest;)
        error_free(journal_add(journal, source, strsep(&rest, "\n")));
    lines->count = 0;
    if (journal->file.stream)
        fflush(journal->file.stream);
}

struct error *journal_close(struct journal *journal)
{
    return output_file_commit(&journal->file);
}

void journal_deinit(struct journal *journal)
{
    output_file_deinit(&journal->file);
    results_deinit(&journal->results);
}

static struct error *read_message(struct results *results, char *line)
{
    struct fields fields = {.rest = line};
    uint64_t source = field_count(&fields);
    return fields.error ?: results_take(results, source, fields.rest ?: line);
}

struct error *journal_read(struct journal *journal, struct setup *setup, const char *path)
{
    *journal = (struct journal){.results.setup = setup, .path = path};
    CLEANUP(line_reader_deinit)
    struct line_reader lines = {.stream = fopen(path, "re"), .path = path};
    if (!lines.stream)
        return error_errno("cannot open %s", path);
    struct error *error = line_reader_next(&lines) ?: check_greeting(lines.line ?: (char[]){""});
    TRY(error_wrap(error, "cannot read %s as a frames file", path));
    bool has_setup = false;
    while (!(error = line_reader_next(&lines)) && lines.line && !lines.is_cut) {
        if (lines.line[strspn(lines.line, " \t")])
            TRY(error_wrap(has_setup ? read_message(&journal->results, lines.line)
                                     : setup_read_line(setup, lines.line, &has_setup),
                           "%s:%zu", path, lines.number));
    }
    return error || has_setup ? error : error_new("%s ends in its header", path);
}
