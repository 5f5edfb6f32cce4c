/* `objgrind sample`: profiles a program that runs natively. */
#include <unistd.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/new_profile.h"
#include "analyzers/cli/result_files.h"
#include "analyzers/cli/valgrind.h"
#include "objgrind/base/host.h"
#include "objgrind/sampler/heap_log.h"
#include "objgrind/sampler/live.h"

static void describe_run(char *const *command, struct profile *profile)
{
    AUTO_FREE char *text = join_words(command);
    profile->command = string_table_intern(&profile->strings, text);
    profile->host = string_table_intern(&profile->strings, host_name().text);
}

static struct error *find_preload(char **path)
{
    AUTO_FREE char *folder = NULL;
    TRY(find_tool_folder(&folder));
    *path = xformat("%s/" PRELOAD_NAME, folder);
    return access(*path, R_OK) == 0 ? NULL : error_errno("cannot read %s", *path);
}

static void warn_of_gaps(const struct live_run *run, const struct profile *profile)
{
    if (run->preload && !run->saw_allocations)
        fputs("objgrind: allocations were not seen, so the heap has no names; is the program "
              "linked statically?\n",
              stderr);
    if (run->unlogged_threads)
        fprintf(stderr,
                "objgrind: the allocations of %u threads were not seen: too many ran at once\n",
                run->unlogged_threads);
    if (profile->lost_samples)
        fputs("objgrind: samples were lost; a longer --period avoids that\n", stderr);
}

static struct error *sample_and_write(struct live_run *run, const struct arguments *arguments,
                                      const char *out_file)
{
    CLEANUP(result_files_deinit) struct result_files files = {.pattern = out_file, .pid = getpid()};
    TRY(result_files_check(&files));
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(live_sample(run, &profile));
    describe_run(run->command, &profile);
    files.pid = profile.pid;
    TRY(result_files_write(&files, &profile));
    warn_of_gaps(run, &profile);
    return show_new_profile(arguments, &profile, files.path, stderr);
}

static struct error *run_sample(int argc, char **argv, int *exit_status)
{
    const char *sources[SOURCE_PAGE_FAULTS + 2] = {0}, *out_file = NULL;
    memcpy(sources, sample_source_names, sizeof(sources) - sizeof(*sources));
    struct live_run run = {.request.source = NO_INDEX};
    bool follows_allocations = true;
    AUTO_FREE option_values wrappers = {0};
    const struct command_option own[] = {
        {"source", .choice = &run.request.source, .choices = sources},
        {"period", .count = &run.request.period},
        {"latency", .count = &run.request.least_latency},
        {"first-touch", .flag = &run.request.first_touches},
        {"allocations", .flag = &follows_allocations},
        {"alloc-fn", .each = &wrappers},
        {"objgrind-out-file", .text = &out_file},
        {0}};
    struct arguments arguments;
    TRY(parse_arguments(argc, argv, own, &arguments));
    if (arguments.program != arguments.operands || !arguments.operand_count)
        return error_new("give the program after `--`, as in `objgrind sample -- ./app`");
    AUTO_FREE char *preload = NULL;
    if (follows_allocations)
        TRY(find_preload(&preload));
    run.command = arguments.program;
    run.preload = preload;
    run.wrapper_functions = (pattern_list){wrappers.items, wrappers.count, wrappers.capacity};
    TRY(sample_and_write(&run, &arguments, out_file));
    *exit_status = run.exit_status;
    return NULL;
}

static const struct command sample_command = {
    .name = "sample",
    .summary = "Profile a program at full speed, from hardware or timer samples",
    .help =
        "usage: objgrind sample [OPTIONS] -- PROGRAM [ARGUMENTS]\n\n"
        "Runs the program natively, with its threads and children, and writes objgrind.out.PID\n"
        "and the two callgrind files. The program's output and exit status are its own.\n\n"
        "  --source=pebs|ibs|timer|page-faults\n"
        "                     (default: the processor's own, or\n"
        "                     else timer, whose samples measure time and not misses)\n"
        "  --period=N         events, or the timer's nanoseconds, for each sample\n"
        "  --latency=CYCLES   PEBS samples only loads slower than this (default: 8)\n"
        "  --first-touch=yes  also note which thread touches each page first, for `threads`\n"
        "  --allocations=no   preload nothing; the heap then has no names\n"
        "  --alloc-fn=NAME    a function that only wraps an allocator\n"
        "  --objgrind-out-file=FILE  the profile's name, with %p and %q{VAR}\n" COMMON_OPTIONS_HELP
        "\nExamples:\n"
        "  objgrind sample -- ./app input.dat\n"
        "  objgrind sample --source=page-faults -o report.html -- ./app\n",
    .run = run_sample,
};
REGISTER_COMMAND(sample_command);
