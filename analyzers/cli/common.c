/* Where a command's profile comes from, and where its answer goes. */
#include "analyzers/cli/common.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzers/cli/plot.h"
#include "objgrind/base/parallel.h"
#include "objgrind/stream/trace_reader.h"

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec >= b.tv_nsec;
}

/* Callgrind files and saved reports may have names like a profile's, so the contents decide. */
char *find_newest(const char *pattern, bool (*is_wanted)(const char *path))
{
    CLEANUP(globfree) glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    const char *newest = NULL;
    struct timespec newest_time = {0};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        if (stat(found.gl_pathv[i], &status) == 0 && is_later(status.st_mtim, newest_time) &&
            is_wanted(found.gl_pathv[i])) {
            newest = found.gl_pathv[i];
            newest_time = status.st_mtim;
        }
    }
    return newest ? xstrdup(newest) : NULL;
}

struct error *find_newest_profile(char **path)
{
    *path = find_newest("objgrind.out*", is_profile_file);
    if (!*path)
        return error_new("this folder has no profile objgrind.out.*; name one, or make one with "
                         "`objgrind run -- ./app`");
    return NULL;
}

struct error *read_narrowed_profile(const struct arguments *arguments, const char *path,
                                    struct profile *profile)
{
    if (is_trace_file(path))
        return error_new("%s is a trace; `objgrind replay` makes a profile of it", path);
    TRY(profile_read(profile, path));
    TRY(filter_check(&arguments->filter, profile));
    profile_narrow(profile, &arguments->filter);
    return NULL;
}

struct error *read_profile_operand(const struct arguments *arguments, struct profile *profile)
{
    if (arguments->operand_count > 1)
        return error_new("one profile is needed, and %d are named; `objgrind merge` joins them",
                         arguments->operand_count);
    AUTO_FREE char *newest = NULL;
    if (!arguments->operand_count)
        TRY(find_newest_profile(&newest));
    return read_narrowed_profile(arguments, newest ?: arguments->operands[0], profile);
}

struct reading {
    const char *path;
    struct profile *profile;
    struct error *error;
};

static void read_one(void *readings, size_t index)
{
    struct reading *reading = (struct reading *)readings + index;
    reading->error = profile_read(reading->profile, reading->path);
}

struct error *read_two_profiles(const struct arguments *arguments, struct profile *first,
                                struct profile *second)
{
    struct reading readings[] = {{arguments->operands[0], first, NULL},
                                 {arguments->operands[1], second, NULL}};
    parallel_for(ARRAY_SIZE(readings), read_one, readings);
    struct error *error = readings[0].error ?: take(readings[1].error);
    error_free(readings[1].error);
    return error;
}

struct error *check_output(const struct arguments *arguments, const char *path, enum file_kind kind)
{
    return check_is_no_input(path, (const char *const *)arguments->operands,
                             arguments->operand_count)
               ?: check_writable(path, kind);
}

struct error *open_answer_file(const struct arguments *arguments, const char *path,
                               struct output_file *file)
{
    return check_output(arguments, path, FILE_ANSWER) ?: output_file_open(file, path);
}

struct error *write_output(const struct arguments *arguments,
                           struct error *(*write)(const void *what, FILE *stream), const void *what)
{
    static char buffer[OUTPUT_BUFFER_BYTES];
    if (!arguments->output) {
        if (!isatty(STDOUT_FILENO) && fflush(stdout) == 0)
            setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
        return write(what, stdout);
    }
    CLEANUP(output_file_deinit) struct output_file file = {0};
    TRY(output_file_open(&file, arguments->output));
    TRY(write(what, file.stream));
    return output_file_commit(&file);
}

static struct error *render(const void *document, FILE *stream)
{
    return document_render(document, stream);
}

static const char *list_patterns(struct arena *arena, const char *option, const name_patterns *list)
{
    const char *text = "";
    vector_for_each (pattern, list)
        text = arena_format(arena, "%s --%s=%s", text, option, *pattern);
    return text;
}

/* A saved report must not pass for one of the whole run. */
static void note_filter(const struct profile_filter *filter, struct document *document)
{
    struct arena *arena = &document->arena;
    const char *options =
        arena_format(arena, "%s%s%s", list_patterns(arena, "object", &filter->objects),
                     list_patterns(arena, "function", &filter->functions),
                     list_patterns(arena, "file", &filter->files));
    document_paragraph(document, "This covers only%s.", options);
    document_value(document, "filter", cell_text(options + 1));
}

struct error *write_document(const struct arguments *arguments, struct document *document)
{
    if (document->view.plot.kind)
        return write_plot(arguments, document);
    if (!filter_is_empty(&arguments->filter))
        note_filter(&arguments->filter, document);
    return write_output(arguments, render, document);
}

struct error *report_on_profile(int argc, char **argv,
                                struct error *(*analyse)(const struct profile *profile,
                                                         struct document *document))
{
    CLEANUP(arguments_deinit) struct arguments arguments = {0};
    const struct command_option own[] = {FILTER_OPTIONS(&arguments), {0}};
    TRY(parse_arguments(argc, argv, own, &arguments));
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(read_profile_operand(&arguments, &profile));
    CLEANUP(document_deinit) struct document document = {.view = arguments.view};
    TRY(analyse(&profile, &document));
    return write_document(&arguments, &document);
}
