#include "analyzers/cli/help.h"

#include "objgrind/base/text.h"

enum {
    CODE_INDENT = 2,
    DEEPEST_OPTION = 4,
};

static const char usage_label[] = "usage: ";

static void append_line(struct help *help, const char **lines, const char *line)
{
    *lines = **lines ? arena_format(&help->arena, "%s\n%s", *lines, line) : line;
}

static void add_option(struct help *help, char *text)
{
    char *gap = strstr(text, "  ");
    const char *meaning = gap ? gap + strspn(gap, " ") : "";
    if (gap)
        *gap = '\0';
    vector_push(&help->items, (struct help_item){HELP_OPTION, text, meaning});
}

/* `open` is the item of the line before, or NULL at the start of a passage. */
static void add_line(struct help *help, struct help_item *open, char *line)
{
    size_t indent = strspn(line, " ");
    char *text = line + indent;
    if (starts_with(line, usage_label)) {
        vector_push(&help->items, (struct help_item){HELP_USAGE, line + strlen(usage_label), NULL});
    } else if (strcmp(line, "Examples:") == 0) {
        vector_push(&help->items, (struct help_item){HELP_EXAMPLE, "", NULL});
    } else if (indent && indent <= DEEPEST_OPTION && *text == '-') {
        add_option(help, text);
    } else if (open && open->kind == HELP_OPTION && indent) {
        append_line(help, &open->meaning, text);
    } else if (open && (open->kind != HELP_PROSE) == (indent > 0)) {
        append_line(help, &open->text,
                    open->kind == HELP_CODE ? line + min(indent, CODE_INDENT) : text);
    } else {
        vector_push(&help->items, (struct help_item){indent ? HELP_CODE : HELP_PROSE, text, NULL});
    }
}

void help_parse(struct help *help, const char *text)
{
    char *rest = arena_strdup(&help->arena, text);
    bool is_open = false;
    for (char *line; (line = strsep(&rest, "\n")); is_open = *line) {
        if (*line)
            add_line(help, is_open ? vector_last(&help->items) : NULL, line);
    }
}

void help_deinit(struct help *help)
{
    vector_free(&help->items);
    arena_deinit(&help->arena);
}
