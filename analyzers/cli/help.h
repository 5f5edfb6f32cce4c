/*
 * A command's help, taken apart, so that manual pages and completion need no text of their own.
 * Blank lines divide the help into passages:
 *
 *     usage: objgrind NAME ...          the first
 *     Prose.
 *       --option=VALUE  its meaning,    after two spaces or more, or on the next line;
 *                       continued       a VALUE such as `yes|no` gives the choices
 *       anything else indented          is code
 *     Examples:                         before indented commands
 */
#pragma once

#include "objgrind/base/arena.h"
#include "objgrind/base/vector.h"

enum help_kind {
    HELP_USAGE,
    HELP_PROSE,
    HELP_CODE,
    HELP_OPTION,
    HELP_EXAMPLE,
};

struct help_item {
    enum help_kind kind;
    const char *text;    /* Lines; for an option, as in "-o, --output=FILE" */
    const char *meaning; /* An option's lines */
};

struct help {
    VECTOR(struct help_item) items;
    struct arena arena;
};

/* Adds to a zeroed help, or to what it has. */
void help_parse(struct help *help, const char *text);
void help_deinit(struct help *help);
