/* `objgrind manual`, which the build runs: a manual page from each command's help. */
#include <ctype.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/help.h"
#include "objgrind/base/output_file.h"

static const char overview[] =
    "usage: objgrind COMMAND [ARGUMENTS]\n"
    "       valgrind --tool=objgrind [OPTIONS] PROGRAM [ARGUMENTS]\n\n"
    "objgrind simulates the caches under Valgrind, and charges every miss to a variable and to\n"
    "a loop, with its cause: cold, capacity, conflict or coherence. Build the program with -g.\n\n"
    "  -h, --help  list the commands or, after a command, describe it\n"
    "  --version  print the version\n\n"
    "Examples:\n"
    "  objgrind run -- ./app\n"
    "  objgrind report\n"
    "  objgrind advise -- ./app\n";

static const char overview_end[] =
    ".SH EXIT STATUS\n"
    "0 if done, 1 if a check that was asked for failed, and 2 after bad usage or input.\n"
    "\\fBrun\\fR, \\fBsample\\fR and \\fBapply\\fR exit as their program does.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B NO_COLOR\nUnless it is empty, a terminal gets no colour.\n"
    ".TP\n.B COLUMNS\nThe width that tables fit on a terminal, in place of its own.\n"
    ".SH SEE ALSO\n"
    ".BR valgrind (1),\n.BR kcachegrind (1)\n"
    ".PP\nThe tutorial and the manual are installed in share/doc/objgrind.\n";

static const char *roff_for(char character)
{
    switch (character) {
    case '\\':
        return "\\e";
    case '-':
        return "\\-";
    case '\'':
        return "\\(aq";
    case '~':
        return "\\(ti";
    case '^':
        return "\\(ha";
    default:
        return NULL;
    }
}

/* What stands between backticks becomes bold. */
static void write_lines(FILE *page, const char *text)
{
    bool is_bold = false;
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", page);
        if (*at == '`')
            fputs((is_bold = !is_bold) ? "\\fB" : "\\fR", page);
        else if (roff_for(*at))
            fputs(roff_for(*at), page);
        else
            putc(*at, page);
    }
    putc('\n', page);
}

static void write_item(FILE *page, const struct help_item *item)
{
    static const char *const opening[] = {[HELP_USAGE] = ".nf\n",
                                          [HELP_PROSE] = ".PP\n",
                                          [HELP_CODE] = ".IP\n.EX\n",
                                          [HELP_OPTION] = ".TP\n\\fB",
                                          [HELP_EXAMPLE] = ".EX\n"};
    fputs(opening[item->kind], page);
    write_lines(page, item->text);
    if (item->kind == HELP_OPTION) {
        fputs("\\fR", page);
        write_lines(page, item->meaning);
    } else if (item->kind != HELP_PROSE) {
        fputs(item->kind == HELP_USAGE ? ".fi\n" : ".EE\n", page);
    }
}

/* A line that ends in a colon goes with the options that it introduces. */
static const char *section_of(const struct help *help, const struct help_item *item)
{
    bool introduces_options = item < vector_last(&help->items) && item[1].kind == HELP_OPTION &&
                              strchr(item->text, '\0')[-1] == ':';
    if (item->kind == HELP_OPTION || introduces_options)
        return "OPTIONS";
    if (item->kind == HELP_USAGE)
        return "SYNOPSIS";
    return item->kind == HELP_EXAMPLE ? "EXAMPLES" : "DESCRIPTION";
}

static void write_help(FILE *page, const char *name, const char *summary, const char *text)
{
    fputs(".TH ", page);
    for (const char *letter = name; *letter; letter++)
        putc(toupper(*letter), page);
    fprintf(page, " 1 \"\" \"" PACKAGE_STRING "\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", name);
    write_lines(page, summary);
    CLEANUP(help_deinit) struct help help = {0};
    help_parse(&help, text);
    static const char *const sections[] = {"SYNOPSIS", "DESCRIPTION", "OPTIONS", "EXAMPLES"};
    for (size_t section = 0; section < ARRAY_SIZE(sections); section++) {
        unsigned written = 0;
        vector_for_each (item, &help.items) {
            if (strcmp(section_of(&help, item), sections[section]) != 0)
                continue;
            if (!written++)
                fprintf(page, ".SH %s\n", sections[section]);
            write_item(page, item);
        }
    }
}

static void write_overview(FILE *page)
{
    write_help(page, "objgrind", "Which data misses the cache, where, and why", overview);
    fputs(".SH COMMANDS\n", page);
    AUTO_FREE command_list commands = list_commands();
    vector_for_each (command, &commands) {
        fprintf(page, ".TP\n.BR objgrind\\-%s (1)\n", command->name);
        write_lines(page, command->summary);
    }
    fputs(overview_end, page);
}

/* For no command, the overview. */
static struct error *write_page(const char *folder, const struct command *command)
{
    AUTO_FREE char *name = command ? xformat("objgrind-%s", command->name) : xstrdup("objgrind");
    AUTO_FREE char *path = xformat("%s/%s.1", folder, name);
    CLEANUP(output_file_deinit) struct output_file page = {0};
    TRY(output_file_open(&page, path));
    if (command) {
        write_help(page.stream, name, command->summary, command->help);
        fputs(".SH SEE ALSO\n.BR objgrind (1)\n", page.stream);
    } else {
        write_overview(page.stream);
    }
    return output_file_commit(&page);
}

static struct error *run_manual(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    if (argc != 2)
        return error_new("usage: objgrind manual FOLDER");
    AUTO_FREE command_list commands = list_commands();
    vector_for_each (command, &commands)
        TRY(write_page(argv[1], command));
    return write_page(argv[1], NULL);
}

static const struct command manual_command = {
    .name = "manual",
    .help = "usage: objgrind manual FOLDER\n\nWrites the manual pages there.\n",
    .run = run_manual,
};
REGISTER_COMMAND(manual_command);
