#include "analyzers/annotate/quotes.h"

static void read_text(struct source_quotes *quotes, const char *recorded_path)
{
    AUTO_FREE char *path = locate_source(recorded_path, quotes->folders, quotes->folder_count);
    struct source_text text = {0};
    struct error *error = source_text_read(&text, path);
    /* A folder that the user names is taken on trust, since copying a file renews its time. */
    if (error || (text.modified > quotes->recorded && strcmp(path, recorded_path) == 0))
        text.lines.count = 0;
    error_free(error);
    vector_push(&quotes->texts, text);
}

const char *source_quote(struct source_quotes *quotes, struct source_position position)
{
    if (!position.file)
        return NULL;
    uint32_t file = string_table_add(&quotes->paths, position.file);
    if (file == quotes->texts.count)
        read_text(quotes, position.file);
    const char *line = source_text_line(&quotes->texts.items[file], position.line);
    return line ? line + strspn(line, " ") : NULL;
}

void source_quotes_deinit(struct source_quotes *quotes)
{
    vector_for_each (text, &quotes->texts)
        source_text_deinit(text);
    vector_free(&quotes->texts);
    string_table_deinit(&quotes->paths);
}
