/* GitHub's Markdown, for a pull request or the summary of a CI job. */
#include "analyzers/report/render.h"
#include "objgrind/base/printable.h"

/* A word joiner after @ keeps a symbol such as memcpy@plt from notifying someone. */
static void write_escaped(FILE *stream, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (strchr("\\`*_[]<>|&~#$", *at) || strncmp(at, "://", 3) == 0)
            putc_unlocked('\\', stream);
        putc_unlocked(*at, stream);
        if (*at == '@')
            fputs("&#8288;", stream);
    }
}

static void write_table(FILE *stream, const struct table *table)
{
    CLEANUP(grid_deinit) struct grid grid;
    grid_init(&grid, table);
    if (!grid.rows.count)
        return;
    vector_for_each (column, &grid.columns) {
        fputs("| ", stream);
        write_escaped(stream, column->heading);
        putc(' ', stream);
    }
    fputs("|\n", stream);
    vector_for_each (column, &grid.columns)
        fputs(column->is_numeric ? "|--:" : "|---", stream);
    fputs("|\n", stream);
    vector_for_each (row, &grid.rows) {
        for (size_t column = 0; column < grid.columns.count; column++) {
            fputs(!column && row->depth ? "| &emsp;" : "| ", stream);
            write_escaped(stream, row->cells[column] ?: "");
            putc(' ', stream);
        }
        fputs("|\n", stream);
    }
    putc('\n', stream);
}

/* The fence is longer than any run of backticks inside it. */
static void write_code(FILE *stream, const char *code)
{
    size_t length = 3;
    for (const char *run = code; (run = strchr(run, '`')); run += strspn(run, "`"))
        length = max(length, strspn(run, "`") + 1);
    AUTO_FREE char *fence = memset(xcalloc(length + 1, 1), '`', length);
    fprintf(stream, "%s\n%s%s%s\n\n", fence, code,
            *code && strchr(code, '\0')[-1] == '\n' ? "" : "\n", fence);
}

static void write_prose(FILE *stream, const struct block *block, const char *text)
{
    if (block->kind == BLOCK_HEADING)
        fputs("### ", stream);
    else if (block->kind == BLOCK_FINDING)
        fprintf(stream, "%u. ", block->number);
    else if (block->kind == BLOCK_DETAIL)
        fprintf(stream, "%*s", snprintf(NULL, 0, "%u. ", block->number), "");
    text += strspn(text, " ");
    if (*text == '-' || *text == '+') /* It would start a list */
        putc('\\', stream);
    write_escaped(stream, text);
    fputs("\n\n", stream);
}

void render_markdown(const struct document *document, FILE *stream)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    vector_for_each (block, &document->blocks) {
        if (block->kind == BLOCK_TABLE)
            write_table(stream, block->table);
        else if (block->kind == BLOCK_CODE)
            write_code(stream, printable_lines(&arena, block->text));
        else if (block->kind != BLOCK_VALUE)
            write_prose(stream, block, printable(&arena, block->text));
    }
}
