#include "analyzers/cli/result_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzers/cli/overwriting.h"
#include "analyzers/cli/thread_files.h"
#include "callgrind-compat/callgrind.h"
#include "objgrind/base/output_file.h"
#include "objgrind/base/parallel.h"
#include "objgrind/base/text.h"

enum {
    FILE_COUNT = 3
};

static const char default_stem[] = "objgrind.out";

char *result_sibling(const char *profile_path, const char *prefix, const char *suffix)
{
    /* KCachegrind lists only callgrind.out*, and with a file opens all whose names begin with its.
     */
    const char *name = basename(profile_path), *rest = name;
    if (starts_with(name, default_stem))
        rest += strlen(default_stem);
    return xformat("%.*s%s%s%s%s", (int)(name - profile_path), profile_path, prefix,
                   rest == name ? "." : "", rest, suffix);
}

static char *path_of(const char *profile_path, unsigned file)
{
    return file == 0 ? xstrdup(profile_path)
                     : result_sibling(profile_path, "callgrind.out", file == 1 ? ".code" : ".data");
}

/* Writes what one % sequence stands for, and moves past it. */
static struct error *expand_sequence(const struct result_files *files, const char **at, FILE *out,
                                     bool *has_pid)
{
    const char *sequence = *at, *close = strchr(sequence, '}');
    *at += 2;
    if (sequence[1] == '%') {
        fputc('%', out);
    } else if (sequence[1] == 'p') {
        fprintf(out, "%" PRIu64, files->pid);
        *has_pid = true;
    } else if (sequence[1] == 'q' && sequence[2] == '{' && close) {
        AUTO_FREE char *variable = xformat("%.*s", (int)(close - sequence - 3), sequence + 3);
        if (!getenv(variable))
            return error_new("the variable %s is not set", variable);
        fputs(getenv(variable), out);
        *at = close + 1;
    } else {
        return error_new("%% must begin %%p, %%q{VAR} or %%%%");
    }
    return NULL;
}

static struct error *expand(const struct result_files *files, char **path, bool *has_pid)
{
    const char *pattern = files->pattern ?: "objgrind.out.%p";
    struct error *error = NULL;
    size_t length;
    FILE *out = open_memstream(path, &length);
    *has_pid = false;
    for (const char *at = pattern; !error && *at;) {
        if (*at == '%')
            error = expand_sequence(files, &at, out, has_pid);
        else
            fputc(*at++, out);
    }
    if (files->is_child && !*has_pid) {
        fprintf(out, ".%" PRIu64, files->pid);
        *has_pid = true;
    }
    fclose(out);
    return error_wrap(error, "--objgrind-out-file=%s", pattern);
}

static struct error *open_all(const char *profile_path, struct output_file outputs[FILE_COUNT])
{
    struct stat status;
    if (stat(profile_path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_new("cannot write %s: it is not a regular file", profile_path);
    for (unsigned file = 0; file < FILE_COUNT; file++) {
        AUTO_FREE char *path = path_of(profile_path, file);
        TRY(output_file_open(&outputs[file], path));
    }
    return NULL;
}

static void discard_all(struct output_file (*outputs)[FILE_COUNT])
{
    for (unsigned file = 0; file < FILE_COUNT; file++)
        output_file_deinit(&(*outputs)[file]);
}

struct error *result_files_wanted_path(const struct result_files *files, char **path)
{
    bool has_pid;
    return expand(files, path, &has_pid);
}

struct error *result_files_check(const struct result_files *files)
{
    AUTO_FREE char *path = NULL;
    TRY(result_files_wanted_path(files, &path));
    TRY(check_writable(path, FILE_PROFILE));
    CLEANUP(discard_all) struct output_file outputs[FILE_COUNT] = {0};
    return open_all(path, outputs);
}

static bool any_exists(const char *profile_path)
{
    for (unsigned file = 0; file < FILE_COUNT; file++) {
        AUTO_FREE char *path = path_of(profile_path, file);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static void drop_claim(char **claim)
{
    if (*claim)
        unlink(*claim);
    free(take(*claim));
}

/* The claim keeps the name from other hosts that share the folder, until the files are there. */
static char *unused_path(const char *wanted, char **claim)
{
    for (unsigned attempt = 1;; attempt++) {
        AUTO_FREE char *path = attempt == 1 ? xstrdup(wanted) : xformat("%s-%u", wanted, attempt);
        AUTO_FREE char *marker = result_sibling(path, ".objgrind.claim", "");
        int descriptor = open(marker, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno == EEXIST)
            continue;
        if (descriptor >= 0) {
            close(descriptor);
            *claim = take(marker);
        }
        if (!any_exists(path))
            return take(path);
        drop_claim(claim);
    }
}

struct writing {
    const struct profile *profile;
    struct output_file *outputs;
    struct error *errors[FILE_COUNT];
};

static void write_file(void *data, size_t file)
{
    static void (*const writers[FILE_COUNT])(const struct profile *, FILE *) = {
        profile_write, callgrind_write_code, callgrind_write_data};
    struct writing *writing = data;
    writers[file](writing->profile, writing->outputs[file].stream);
    writing->errors[file] = output_file_close(&writing->outputs[file]);
}

/* The program has ended and the user is waiting, so the files are written side by side. */
static struct error *write_all(const struct profile *profile,
                               struct output_file outputs[FILE_COUNT])
{
    struct writing writing = {.profile = profile, .outputs = outputs};
    parallel_for(FILE_COUNT, write_file, &writing);
    struct error *first = NULL;
    for (unsigned file = 0; file < FILE_COUNT; file++) {
        first = first ?: take(writing.errors[file]);
        error_free(writing.errors[file]);
    }
    return first;
}

struct error *result_files_write(struct result_files *files, const struct profile *profile)
{
    CLEANUP(drop_claim) char *claim = NULL;
    if (!files->path) {
        AUTO_FREE char *wanted = NULL;
        bool has_pid;
        TRY(expand(files, &wanted, &has_pid));
        files->path = has_pid ? unused_path(wanted, &claim) : take(wanted);
    }
    CLEANUP(discard_all) struct output_file outputs[FILE_COUNT] = {0};
    TRY(open_all(files->path, outputs));
    TRY(write_all(profile, outputs));
    /* The profile comes last, so that the others are there for whoever waits on it. */
    for (unsigned file = FILE_COUNT; file-- > 0;)
        TRY(output_file_commit(&outputs[file]));
    return thread_files_write(files->path, profile);
}

void result_files_deinit(struct result_files *files)
{
    free(take(files->path));
}
