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

#include "analyzers/report/document.h"
#include "objgrind/base/output_file.h"
#include "objgrind/profile/profile.h"

/* For the end of a command's list of options. */
#define COMMON_OPTIONS_HELP                                                                        \
    "  --format=FORMAT   text, json, csv, html or markdown (default: by -o's suffix, or text)\n"   \
    "  -o, --output=FILE write to FILE instead of standard output\n"                               \
    "  --top=N           list only the worst N\n"                                                  \
    "  --table=KEY       the list that CSV holds, by its key in the JSON (default: the first)\n"

typedef VECTOR(const char *) option_values;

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
};

/* Takes the shared options, and `own`, which may be NULL. Options may follow operands. */
MUST_CHECK struct error *parse_arguments(int argc, char **argv, const struct command_option *own,
                                         struct arguments *arguments);

/* The newest file that matches a glob and is wanted, or NULL. Free it. */
char *find_newest(const char *pattern, bool (*is_wanted)(const char *path));
/* The newest objgrind.out.* in the current folder. The caller frees `*path`. */
MUST_CHECK struct error *find_newest_profile(char **path);
/* Reads the one profile that is named, or else the newest. */
MUST_CHECK struct error *read_profile_operand(const struct arguments *arguments,
                                              struct profile *profile);
/* For a command that was given -o. */
MUST_CHECK struct error *check_output_is_no_operand(const struct arguments *arguments);
/* Refuses to replace an operand or a profile. */
MUST_CHECK struct error *open_answer_file(const struct arguments *arguments, const char *path,
                                          struct output_file *file);
/* To standard output, or to a file that appears whole. Never replaces an operand or a profile. */
MUST_CHECK struct error *write_document(const struct arguments *arguments,
                                        const struct document *document);

/* The whole of a command that has no options of its own, and says what `analyse` finds. */
MUST_CHECK struct error *report_on_profile(int argc, char **argv,
                                           struct error *(*analyse)(const struct profile *profile,
                                                                    struct document *document));
