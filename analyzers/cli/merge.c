#include "objgrind/profile/merge.h"

#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/cli/terminal.h"
#include "objgrind/base/output_file.h"

static struct error *add_file(struct merger *merger, const char *path)
{
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_read(&profile, path));
    return error_wrap(merger_add(merger, &profile), "cannot merge %s", path);
}

static struct error *run_merge(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    struct arguments arguments;
    TRY(parse_arguments(argc, argv, NULL, &arguments));
    if (!arguments.operand_count || !arguments.output)
        return error_new("usage: objgrind merge PROFILE... -o FILE");
    if (arguments.view.format != FORMAT_TEXT || arguments.view.top)
        return error_new(
            "merge writes a whole profile; `objgrind report` gives other formats of it");
    /* The sum cannot be taken apart again, and a second `merge * -o all` would count it twice. */
    TRY(check_output_is_no_operand(&arguments));
    CLEANUP(output_file_deinit) struct output_file file = {0};
    TRY(output_file_open(&file, arguments.output));
    CLEANUP(merger_deinit) struct merger merger = {0};
    struct error *error = NULL;
    for (int i = 0; i < arguments.operand_count && !error; i++) {
        show_progress("Merging", (double)i / arguments.operand_count);
        error = add_file(&merger, arguments.operands[i]);
    }
    show_progress("Merging", 1);
    TRY(error);
    profile_write(merger_finish(&merger), file.stream);
    return output_file_commit(&file);
}

static const struct command merge_command = {
    .name = "merge",
    .summary = "One profile from those of many ranks or runs",
    .help =
        "usage: objgrind merge PROFILE... -o FILE\n\n"
        "Sums the costs of profiles that were made with the same caches, and keeps each object's\n"
        "minimum, mean and maximum over them. Merged profiles merge again.\n\n"
        "  -o, --output=FILE  the merged profile\n\nExamples:\n"
        "  objgrind merge objgrind.out.* -o job.profile && objgrind report job.profile\n",
    .run = run_merge,
};
REGISTER_COMMAND(merge_command);
