/* One page that needs no other file, and holds no script. */
#include "analyzers/report/render.h"
#include "objgrind/base/printable.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n<style>\n"
    ":root { color-scheme: light dark }\n"
    "body { font: 15px/1.4 system-ui, sans-serif; margin: 2em }\n"
    "p { max-width: 60em; overflow-wrap: anywhere }\n"
    "table { border-collapse: collapse; margin: 1em 0 }\n"
    "th, td { padding: .2em .7em; text-align: left; vertical-align: top; max-width: 36em }\n"
    "td { overflow-wrap: break-word }\n"
    "tr { border-top: 1px solid #8884 }\n"
    "tr.nested { border-top: none; opacity: .8 }\n"
    "tr.nested td:first-child { padding-left: 2em }\n"
    ".number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }\n"
    ".finding { font-weight: bold; margin-bottom: 0 }\n"
    ".detail { margin: 0 0 0 1.2em }\n"
    "pre { background: #8882; padding: .7em; overflow-x: auto }\n"
    "</style>\n";

static void write_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            putc_unlocked(*text, stream);
    }
}

/* `class` may be NULL. */
static void write_element(FILE *stream, const char *tag, const char *class, const char *text)
{
    if (class)
        fprintf(stream, "<%s class=\"%s\">", tag, class);
    else
        fprintf(stream, "<%s>", tag);
    write_escaped(stream, text);
    fprintf(stream, "</%s>", tag);
}

static const char *class_of(const struct grid_column *column)
{
    return column->is_numeric ? "number" : NULL;
}

static void write_table(FILE *stream, const struct table *table)
{
    CLEANUP(grid_deinit) struct grid grid;
    grid_init(&grid, table);
    if (!grid.rows.count)
        return;
    fputs("<table>\n<thead><tr>", stream);
    vector_for_each (column, &grid.columns)
        write_element(stream, "th", class_of(column), column->heading);
    fputs("</tr></thead>\n<tbody>\n", stream);
    vector_for_each (row, &grid.rows) {
        fputs(row->depth ? "<tr class=\"nested\">" : "<tr>", stream);
        for (size_t column = 0; column < grid.columns.count; column++)
            write_element(stream, "td", class_of(&grid.columns.items[column]),
                          row->cells[column] ?: "");
        fputs("</tr>\n", stream);
    }
    fputs("</tbody>\n</table>\n", stream);
}

static void write_prose(FILE *stream, struct arena *arena, const struct block *block)
{
    static const struct {
        const char *tag, *class;
    } elements[] = {
        [BLOCK_HEADING] = {"h2", NULL},     [BLOCK_PARAGRAPH] = {"p", NULL},
        [BLOCK_FINDING] = {"p", "finding"}, [BLOCK_DETAIL] = {"p", "detail"},
        [BLOCK_CODE] = {"pre", NULL},
    };
    const char *text =
        (block->kind == BLOCK_CODE ? printable_lines : printable)(arena, block->text);
    if (block->kind == BLOCK_FINDING)
        text = arena_format(arena, "%u. %s", block->number, text);
    write_element(stream, elements[block->kind].tag, elements[block->kind].class, text);
    putc('\n', stream);
}

void render_html(const struct document *document, FILE *stream)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    fputs(head, stream);
    write_element(stream, "title", NULL, printable(&arena, document->title ?: PACKAGE_NAME));
    fputs("\n</head>\n<body>\n", stream);
    vector_for_each (block, &document->blocks) {
        if (block->kind == BLOCK_TABLE)
            write_table(stream, block->table);
        else if (block->kind < BLOCK_VALUE)
            write_prose(stream, &arena, block);
    }
    fputs("</body>\n</html>\n", stream);
}
