#include "objgrind/base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "objgrind/base/memory.h"

static FILE *create_beside(struct output_file *file)
{
    const char *name = basename(file->path);
    for (unsigned attempt = 0;; attempt++) {
        AUTO_FREE char *temporary = xformat("%.*s.%.200s.%d-%u.part", (int)(name - file->path),
                                            file->path, name, getpid(), attempt);
        FILE *stream = fopen(temporary, "wxe");
        if (stream)
            file->temporary = take(temporary);
        if (stream || errno != EEXIST)
            return stream;
    }
}

static void do_nothing(int signal)
{
    (void)signal;
}

/* Makes `ulimit -f` fail a write, as a full disk does. No program inherits a handler. */
static void survive_size_limit(void)
{
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
}

struct error *output_file_open(struct output_file *file, const char *path)
{
    survive_size_limit();
    struct stat status;
    bool exists = stat(path, &status) == 0;
    bool in_place = exists && !S_ISREG(status.st_mode);
    /* Renaming onto a symbolic link would replace the link and not its file. */
    char *target = exists && !in_place ? realpath(path, NULL) : NULL;
    *file = (struct output_file){.path = target ? target : xstrdup(path)};
    if (!exists || access(path, W_OK) == 0)
        file->stream = in_place ? fopen(path, "we") : create_beside(file);
    if (!file->stream) {
        struct error *error = error_errno("cannot write %s", path);
        output_file_deinit(file);
        return error;
    }
    if (!in_place) {
        file->buffer = xreallocarray(NULL, OUTPUT_BUFFER_BYTES, 1);
        setvbuf(file->stream, file->buffer, _IOFBF, OUTPUT_BUFFER_BYTES);
    }
    if (exists && !in_place)
        fchmod(fileno(file->stream), status.st_mode & ACCESSPERMS);
    return NULL;
}

struct error *output_file_close(struct output_file *file)
{
    if (!file->stream)
        return NULL;
    bool has_failed = ferror(file->stream);
    if (fclose(take(file->stream)) != 0)
        return error_errno("cannot write %s", file->path);
    /* errno has long since lost the cause. */
    return has_failed ? error_new("cannot write all of %s; is the disk full?", file->path) : NULL;
}

struct error *output_file_reveal(struct output_file *file)
{
    if (file->temporary && rename(file->temporary, file->path) != 0)
        return error_errno("cannot write %s", file->path);
    free(take(file->temporary));
    return NULL;
}

struct error *output_file_commit(struct output_file *file)
{
    return output_file_close(file) ?: output_file_reveal(file);
}

void output_file_deinit(struct output_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->buffer);
    free(file->temporary);
    free(file->path);
    *file = (struct output_file){0};
}

struct error *make_temporary_folder(char **path)
{
    const char *parent = getenv("TMPDIR");
    AUTO_FREE char *folder =
        xformat("%s/objgrind-XXXXXX", parent && *parent == '/' ? parent : P_tmpdir);
    if (!mkdtemp(folder))
        return error_errno("cannot make the folder %s", folder);
    *path = take(folder);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void remove_folder(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
