/*
 * `objgrind plot KIND` runs the command whose analysis has that chart, under the name "plot KIND".
 * The command knows nothing of it: parse_arguments and write_document call these.
 */
#pragma once

#include "analyzers/cli/common.h"

typedef VECTOR(struct command_option) option_list;

/* If `command` is such a name, sets the view's kind of plot and adds the options that plots take.
 */
void add_plot_options(const char *command, struct arguments *arguments, option_list *options);
/* Once the options are read. */
MUST_CHECK struct error *settle_plot_options(struct arguments *arguments);
MUST_CHECK struct error *write_plot(const struct arguments *arguments,
                                    const struct document *document);
