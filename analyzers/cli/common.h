/*
 * The options, inputs and output that commands share. A typical command is:
 *
 *     const struct command_option own[] = {{"memories", .text = &path}, {0}};
 *     struct arguments arguments;
 *     TRY(parse_arguments(argc, argv, own, &arguments));
 *     CLEANUP(profile_deinit) struct profile profile = {0};
 *     TRY(read_profile_operand(&arguments, &profile));
 *     CLEANUP(document_deinit) struct document document = {.view = arguments.view};
 *     ...
 *     return write_document(&arguments, &document);
 */
#pragma once

#include "analyzers/cli/overwriting.h"
#include "analyzers/report/document.h"
#include "objgrind/base/output_file.h"
#include "objgrind/profile/filter.h"

/* For the end of a command's list of options. */
#define COMMON_OPTIONS_HELP                                                                        \
    "  --format=text|json|csv|xml|html|markdown\n"                                                 \
    "                     (default: by -o's suffix, or text)\n"                                    \
    "  -o, --output=FILE  write to FILE instead of standard output\n"                              \
    "  --top=N            list only the worst N\n"                                                 \
    "  --table=KEY        the list that CSV holds, by its key in the JSON (default: the first)\n"

#define FILTER_OPTIONS_HELP                                                                        \
    "  --object=NAME      only this object, or the one allocated at FILE:LINE. Each of these\n"    \
    "                     filters may be repeated, and takes * and ?\n"                            \
    "  --function=NAME    only this function's code\n"                                             \
    "  --file=PATH        only the code of the source file whose path ends so\n"

/* Among a command's own options. Its `arguments` then need arguments_deinit. */
/* clang-format off */
#define FILTER_OPTIONS(arguments) \
    {"object", .each = &(arguments)->filter.objects}, \
    {"function", .each = &(arguments)->filter.functions}, \
    {"file", .each = &(arguments)->filter.files}
/* clang-format on */

typedef name_patterns option_values;

/* `--name`, and the one place that takes its value. A list of them ends with {0}. */
struct command_option {
    const char *name;
    bool *flag; /* `--name`, `--name=yes` or `--name=no` */
    const char **text;
    uint64_t *count;
    uint64_t *size;      /* "48K" */
    option_values *each; /* May be repeated; the caller frees the vector */
    unsigned *choice;    /* An index into `choices`, which ends with NULL */
    const char *const *choices;
};

struct arguments {
    struct document_view view;
    bool names_format;      /* By --format */
    const char *output;     /* NULL for standard output */
    const char *saved_plot; /* By `plot --save` */
    char **operands;        /* All that is no option, with what follows `--` */
    int operand_count;
    char **program; /* What follows `--`, up to a NULL; NULL without `--` */
    struct profile_filter filter;
};

void arguments_deinit(struct arguments *arguments);

/*
 * Takes `own`, which may be NULL, and the shared options that it does not replace. Options may
 * follow operands.
 */
MUST_CHECK struct error *parse_arguments(int argc, char **argv, const struct command_option *own,
                                         struct arguments *arguments);

/* The newest file that matches a glob and is wanted, or NULL. Free it. */
char *find_newest(const char *pattern, bool (*is_wanted)(const char *path));
/* The newest objgrind.out.* in the current folder. The caller frees `*path`. */
MUST_CHECK struct error *find_newest_profile(char **path);
/* Reads a profile, and narrows it by the filters. */
MUST_CHECK struct error *read_narrowed_profile(const struct arguments *arguments, const char *path,
                                               struct profile *profile);
/* Likewise the one that is named, or else the newest. */
MUST_CHECK struct error *read_profile_operand(const struct arguments *arguments,
                                              struct profile *profile);
/* The first two operands, whole, and side by side. */
MUST_CHECK struct error *read_two_profiles(const struct arguments *arguments, struct profile *first,
                                           struct profile *second);
/* As check_writable, and it must be no operand. parse_arguments has done this for -o. */
MUST_CHECK struct error *check_output(const struct arguments *arguments, const char *path,
                                      enum file_kind kind);
/* Checks and opens the file of some other option. */
MUST_CHECK struct error *open_answer_file(const struct arguments *arguments, const char *path,
                                          struct output_file *file);
/* Writes to standard output, or to the file of -o. */
MUST_CHECK struct error *write_output(const struct arguments *arguments,
                                      struct error *(*write)(const void *what, FILE *stream),
                                      const void *what);
/* To standard output, or to a file that appears whole. */
MUST_CHECK struct error *write_document(const struct arguments *arguments,
                                        struct document *document);

/* The whole of a command that has no options but the filters, and says what `analyse` finds. */
MUST_CHECK struct error *report_on_profile(int argc, char **argv,
                                           struct error *(*analyse)(const struct profile *profile,
                                                                    struct document *document));
