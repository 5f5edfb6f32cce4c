/* Runs gnuplot. Its three streams are files in memory, so neither side can block the other. */
#include "analyzers/report/figure.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STREAM_COUNT = 3
};

struct streams {
    FILE *of[STREAM_COUNT]; /* By file descriptor */
};

void figure_init(struct figure *figure, const struct document *document)
{
    *figure = (struct figure){.view = document->view.plot};
    vector_for_each (block, &document->blocks) {
        if (block->kind == BLOCK_CHART && !chart_is_empty(block->chart))
            vector_push(&figure->panels, block->chart);
    }
}

void figure_deinit(struct figure *figure)
{
    vector_free(&figure->panels);
}

static void streams_close(struct streams *streams)
{
    for (int i = 0; i < STREAM_COUNT && streams->of[i]; i++)
        fclose(streams->of[i]);
}

static struct error *streams_open(struct streams *streams)
{
    for (int i = 0; i < STREAM_COUNT; i++) {
        streams->of[i] = fdopen(memfd_create("gnuplot", MFD_CLOEXEC), "w+");
        if (!streams->of[i])
            return error_errno("cannot make a file for gnuplot");
    }
    return NULL;
}

/* After the line at fault and a caret, gnuplot's last words are the cause. */
static struct error *describe_failure(FILE *log)
{
    char line[256], cause[sizeof(line)] = "it gave no reason";
    rewind(log);
    while (fgets(line, sizeof(line), log)) {
        line[strcspn(line, "\n")] = '\0';
        if (line[strspn(line, " ")])
            memcpy(cause, line, sizeof(line));
    }
    return error_new("gnuplot failed: %s", cause + strspn(cause, " "));
}

static struct error *run_gnuplot(const struct streams *streams)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAM_COUNT; i++)
        posix_spawn_file_actions_adddup2(&actions, fileno(streams->of[i]), i);
    /* The user's ~/.gnuplot could change the picture, or print into it. */
    char *const command[] = {"gnuplot", "--default-settings", NULL};
    pid_t child;
    errno = posix_spawnp(&child, command[0], &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (errno == ENOENT)
        return error_new("plots need gnuplot, which is not installed (on Debian: gnuplot-nox)");
    int status = 0;
    if (errno || (waitpid(child, &status, 0) < 0 && errno != ECHILD))
        return error_errno("cannot run gnuplot");
    return status ? describe_failure(streams->of[STDERR_FILENO]) : NULL;
}

/* Without the form feed that would clear a terminal, or spaces at the ends of lines. */
static void copy_text(FILE *picture, FILE *stream)
{
    int spaces = 0;
    for (int byte; (byte = getc_unlocked(picture)) != EOF;) {
        if (byte != ' ' && byte != '\f')
            fprintf(stream, "%*s%c", byte == '\n' ? 0 : spaces, "", byte);
        spaces = byte == ' ' ? spaces + 1 : 0;
    }
}

struct error *figure_draw(const struct figure *figure, FILE *stream)
{
    CLEANUP(streams_close) struct streams streams = {0};
    TRY(streams_open(&streams));
    FILE *script = streams.of[STDIN_FILENO], *picture = streams.of[STDOUT_FILENO];
    figure_write_script(figure, NULL, NULL, script);
    if (fflush(script) != 0 || lseek(fileno(script), 0, SEEK_SET) != 0)
        return error_errno("cannot write gnuplot's script");
    TRY(run_gnuplot(&streams));
    rewind(picture);
    if (figure->view.format == PICTURE_TEXT)
        copy_text(picture, stream);
    char buffer[BUFSIZ];
    for (size_t bytes; (bytes = fread(buffer, 1, sizeof(buffer), picture));)
        fwrite(buffer, 1, bytes, stream);
    return NULL;
}
