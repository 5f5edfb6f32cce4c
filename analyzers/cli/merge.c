#include "objgrind/profile/merge.h"

#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/cli/terminal.h"
#include "objgrind/base/output_file.h"
#include "objgrind/base/parallel.h"

/* One profile is merged while the next is read. */
struct step {
    struct merger *merger;
    const char *path, *next_path; /* NULL before the first, and after the last */
    struct profile profile, next;
    struct error *error, *next_error;
};

static void merge_or_read(void *data, size_t reads)
{
    struct step *step = data;
    if (reads && step->next_path)
        step->next_error = profile_read(&step->next, step->next_path);
    if (!reads && step->path)
        step->error =
            error_wrap(merger_add(step->merger, &step->profile), "cannot merge %s", step->path);
}

static struct error *add_files(struct merger *merger, const struct arguments *arguments)
{
    struct step step = {.merger = merger};
    for (int i = 0; i <= arguments->operand_count && !step.error; i++) {
        show_progress("Merging", i / (arguments->operand_count + 1.0));
        step.next_path = i < arguments->operand_count ? arguments->operands[i] : NULL;
        parallel_for(2, merge_or_read, &step);
        profile_deinit(&step.profile);
        struct error *error = step.error ?: take(step.next_error);
        error_free(step.next_error);
        step = (struct step){merger, step.next_path, .profile = step.next, .error = error};
    }
    profile_deinit(&step.profile);
    show_progress("Merging", 1);
    return step.error;
}

static struct error *run_merge(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    struct arguments arguments;
    const char *path = NULL;
    const struct command_option own[] = {{"output", .text = &path}, {0}};
    TRY(parse_arguments(argc, argv, own, &arguments));
    if (!arguments.operand_count || !path || strcmp(path, "-") == 0)
        return error_new("usage: objgrind merge PROFILE... -o FILE");
    if (arguments.view.format != FORMAT_TEXT || arguments.view.top)
        return error_new(
            "merge writes a whole profile; `objgrind report` gives other formats of it");
    /* The sum cannot be taken apart again, and a second `merge * -o all` would count it twice. */
    TRY(check_output(&arguments, path, FILE_PROFILE));
    CLEANUP(output_file_deinit) struct output_file file = {0};
    TRY(output_file_open(&file, path));
    CLEANUP(merger_deinit) struct merger merger = {0};
    TRY(add_files(&merger, &arguments));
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
