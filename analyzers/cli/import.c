/* `objgrind import`: a profile from what perf recorded. */
#include "objgrind/sampler/import.h"

#include <unistd.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/new_profile.h"
#include "analyzers/cli/result_files.h"
#include "objgrind/base/printable.h"

static struct error *list_samples(const struct arguments *arguments,
                                  const struct perf_recording *recording)
{
    CLEANUP(document_deinit)
    struct document document = {.view = arguments->view, .title = "Samples"};
    struct table *table = document_table(
        &document, "samples", {"Process", "pid"}, {"Thread", "tid"}, {"Nanoseconds", "time"},
        {"Code", "ip"}, {"Data", "address"}, {"Source", "data_src"}, {"Cycles", "weight"});
    for (size_t i = 0;
         i < recording->order.count && table->row_count < (arguments->view.top ?: SIZE_MAX); i++) {
        struct incident at;
        perf_recording_get(recording, i, &at);
        if (at.kind == INCIDENT_SAMPLE)
            table_row(table, cell_integer(at.pid), cell_integer(at.tid), cell_integer(at.time),
                      cell_address(at.sample.ip), cell_address(at.sample.address),
                      cell_address(at.sample.data_source), cell_integer(at.sample.weight));
    }
    return write_document(arguments, &document);
}

static struct error *write_profile(const struct arguments *arguments,
                                   struct perf_recording *recording, struct import_options *options,
                                   const char *out_file)
{
    CLEANUP(result_files_deinit) struct result_files files = {.pattern = out_file, .pid = getpid()};
    AUTO_FREE char *wanted = NULL;
    TRY(result_files_wanted_path(&files, &wanted));
    TRY(check_output(arguments, wanted, FILE_PROFILE));
    TRY(result_files_check(&files));
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(import_recording(recording, options, &profile));
    TRY(result_files_write(&files, &profile));
    if (options->first_missing)
        fprintf(stderr,
                "objgrind: no matching x86-64 build of %s%s was found, so names are missing; "
                "--binaries=FOLDER says where to look\n",
                printable(&recording->arena, options->first_missing),
                options->missing > 1 ? " and other files" : "");
    return show_new_profile(arguments, &profile, files.path, stdout);
}

static struct error *run_import(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    struct import_options options = {0};
    unsigned source = NO_INDEX;
    const char *out_file = NULL;
    bool lists = false;
    const struct command_option own[] = {
        {"binaries", .text = &options.binaries},
        {"pid", .count = &options.pid},
        {"source", .choice = &source, .choices = sample_source_names},
        {"list", .flag = &lists},
        {"objgrind-out-file", .text = &out_file},
        {0}};
    struct arguments arguments;
    TRY(parse_arguments(argc, argv, own, &arguments));
    if (arguments.operand_count > 1)
        return error_new("import takes one file; `objgrind merge` joins profiles");
    if (options.binaries && access(options.binaries, X_OK) != 0)
        return error_errno("--binaries=%s", options.binaries);
    CLEANUP(perf_recording_deinit) struct perf_recording recording = {0};
    TRY(perf_recording_read(&recording,
                            arguments.operand_count ? arguments.operands[0] : "perf.data"));
    recording.source = source == NO_INDEX ? recording.source : source;
    return lists ? list_samples(&arguments, &recording)
                 : write_profile(&arguments, &recording, &options, out_file);
}

static const struct command import_command = {
    .name = "import",
    .summary = "A profile from perf.data, or from perf's text",
    .help =
        "usage: objgrind import [OPTIONS] [FILE]\n\n"
        "Reads what `perf mem record` wrote (default: perf.data), and writes objgrind.out.PID and\n"
        "the two callgrind files. For Arm SPE and POWER, FILE is the output of\n"
        "  " PERF_SCRIPT_COMMAND "\n\n"
        "  --binaries=FOLDER  where the programs and libraries are, by path or by name alone\n"
        "  --pid=N            only this process's samples\n"
        "  --source=pebs|ibs|spe|power  where the file does not say\n"
        "  --list             list the samples, and write no profile\n"
        "  --objgrind-out-file=FILE  the profile's name, with %p and %q{VAR}\n" COMMON_OPTIONS_HELP
        "\nExamples:\n"
        "  perf mem record ./app && objgrind import\n"
        "  objgrind import --binaries=build/ from-the-cluster.data\n",
    .run = run_import,
};
REGISTER_COMMAND(import_command);
