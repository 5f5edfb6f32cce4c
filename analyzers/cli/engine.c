/* `objgrind engine OPTIONS -- COMMAND`: the process that the recorder starts and streams to. */
#include "objgrind/engine/engine.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/result_files.h"
#include "analyzers/cli/simulated_agent.h"
#include "analyzers/summary/brief.h"
#include "objgrind/base/host.h"
#include "objgrind/replay/recording.h"
#include "objgrind/stream/receiver.h"

struct service {
    struct receiver receiver;
    struct engine_options options;
    struct engine *engine;
    struct simulated_agent *agent;
    struct result_files files;
    struct recording recording; /* Of the trace */
    char *command;
    unsigned dumps;
    bool files_are_current; /* Nothing has run since they were written */
};

static void service_deinit(struct service *service)
{
    recording_deinit(&service->recording);
    simulated_agent_end(service->agent, service->engine);
    engine_free(service->engine);
    engine_options_deinit(&service->options);
    result_files_deinit(&service->files);
    receiver_deinit(&service->receiver);
    free(service->command);
}

/* The engine ends when the recorder does, and must hold open none of the program's files. */
static void detach(void)
{
    static const int ignored[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGPIPE, SIGCHLD, SIGXFSZ, SIGTTOU};
    for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
        signal(ignored[i], SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    closefrom(LINK_RING_FD + 1);
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (null > STDERR_FILENO)
        close(null);
    /* Each library of the program stays open. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static char *trace_path(const char *profile_path)
{
    return result_sibling(profile_path, "objgrind.trace", "");
}

static struct error *start_trace(struct service *service, char **options)
{
    AUTO_FREE char *profile = NULL;
    TRY(result_files_wanted_path(&service->files, &profile));
    AUTO_FREE char *path = trace_path(profile);
    return recording_init(&service->recording, path, service->command, options, &service->options);
}

static struct error *configure(struct service *service, char **options)
{
    char **arguments = options;
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        TRY(engine_options_parse(&service->options, *arguments));
    service->command = join_words(arguments + (*arguments != NULL));
    service->files.pattern = service->options.out_file;
    TRY(engine_options_finish(&service->options));
    TRY(result_files_check(&service->files));
    TRY(simulated_agent_new(&service->options, &service->agent));
    return service->options.tracing ? start_trace(service, options) : NULL;
}

/* `*summary` is for the log. */
static struct error *write_files(struct service *service, struct result_files *files, bool complete,
                                 char **summary)
{
    CLEANUP(profile_deinit) struct profile profile = {0};
    engine_profile(service->engine, &profile);
    profile.host = string_table_intern(&profile.strings, host_name().text);
    profile.command = string_table_intern(&profile.strings, service->command);
    profile.pid = files->pid;
    profile.complete = complete;
    TRY(result_files_write(files, &profile));
    AUTO_FREE char *brief = summary_brief(&profile);
    *summary = xformat("%s\nFor the rest: objgrind report %s\n", brief, files->path);
    return NULL;
}

static struct error *end_run(struct service *service, bool complete, char **summary)
{
    struct result_files *files = &service->files;
    if (service->options.tracing != TRACE_ONLY)
        TRY(write_files(service, files, complete, summary));
    else if (!files->path)
        TRY(result_files_wanted_path(files, &files->path));
    if (!service->options.tracing)
        return NULL;
    AUTO_FREE char *path = trace_path(files->path);
    return error_wrap(
        recording_finish(&service->recording, service->engine, path, files->pid, complete),
        "the trace is lost");
}

static void trace_chunk(void *service, const struct chunk *chunk)
{
    trace_writer_add_chunk(((struct service *)service)->recording.writer, chunk);
}

static void release_chunk(void *service)
{
    receiver_release_chunk(&((struct service *)service)->receiver);
}

static void take_chunk(struct service *service, struct chunk chunk)
{
    if (service->options.tracing == TRACE_ONLY) {
        trace_chunk(service, &chunk);
        release_chunk(service);
    } else {
        engine_feed(service->engine, chunk);
    }
}

static struct error *dump(struct service *service, char **summary)
{
    AUTO_FREE char *pattern =
        xformat("%s.dump%u", service->files.pattern ?: "objgrind.out.%p", ++service->dumps);
    CLEANUP(result_files_deinit)
    struct result_files files = {
        .pattern = pattern, .pid = service->files.pid, .is_child = service->files.is_child};
    return write_files(service, &files, true, summary);
}

static void answer(struct service *service, struct error *error, const char *text)
{
    receiver_reply(&service->receiver, error ? MESSAGE_FAILED : MESSAGE_DONE,
                   error ? error->message : text);
    error_free(error);
}

/* The child goes on with the forked program's link, and counts only that program's own work. */
static struct error *follow_fork(struct service *service)
{
    int socket = service->receiver.child_socket, ring = service->receiver.child_ring;
    engine_pause(service->engine);
    if (fork() != 0) {
        close(socket);
        close(ring);
        return NULL;
    }
    receiver_deinit(&service->receiver);
    TRY(receiver_init(&service->receiver, socket, ring));
    engine_zero(service->engine);
    recording_follow_fork(&service->recording);
    simulated_agent_follow_fork(service->agent);
    result_files_deinit(&service->files);
    service->files.is_child = true;
    service->dumps = 0;
    /* If the program's fork has failed, there is no one to say hello and nothing to write. */
    service->files_are_current = true;
    return NULL;
}

static struct error *serve(struct service *service)
{
    for (struct message message; receiver_next(&service->receiver, &message);) {
        AUTO_FREE char *summary = NULL;
        struct error *error = NULL;
        switch (message.kind) {
        case MESSAGE_CHUNK:
            take_chunk(service, receiver_take_chunk(&service->receiver));
            service->files_are_current = false;
            continue;
        case MESSAGE_FORK:
            TRY(follow_fork(service));
            continue;
        case MESSAGE_HELLO:
            service->files.pid = message.pid;
            break;
        case MESSAGE_DUMP:
            error = dump(service, &summary);
            break;
        default:
            service->recording.may_exec = message.kind == MESSAGE_EXEC;
            error = end_run(service, true, &summary);
            service->files_are_current = true;
        }
        answer(service, error, summary);
        if (message.kind == MESSAGE_EXIT)
            return NULL;
    }
    AUTO_FREE char *summary = NULL;
    return service->files_are_current ? NULL : end_run(service, false, &summary);
}

static struct error *run_engine(int argc, char **argv, int *exit_status)
{
    (void)argc;
    detach();
    CLEANUP(service_deinit) struct service service = {0};
    TRY(receiver_init(&service.receiver, LINK_SOCKET_FD, LINK_RING_FD));
    struct message hello;
    if (!receiver_next(&service.receiver, &hello))
        return error_new("the engine is for the Valgrind tool to start");
    service.files.pid = hello.pid;
    struct error *error = hello.value == STREAM_VERSION
                              ? configure(&service, argv + 1)
                              : error_new("the tool and the engine are from different releases");
    *exit_status = error ? EXIT_BAD_INPUT : EXIT_DONE;
    answer(&service, error, NULL);
    if (*exit_status != EXIT_DONE)
        return NULL;
    service.engine = engine_new(
        &service.options, (struct chunk_releaser){release_chunk, &service,
                                                  service.options.tracing ? trace_chunk : NULL});
    return serve(&service);
}

static const struct command engine_command = {
    .name = "engine",
    .help = "The Valgrind tool starts this command itself. See `objgrind run --help`.\n",
    .run = run_engine,
};
REGISTER_COMMAND(engine_command);
