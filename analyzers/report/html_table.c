/* A page's tables. End tags that HTML implies are left out, since they would be a third of it. */
#include "analyzers/report/html.h"
#include "objgrind/base/printable.h"
#include "objgrind/profile/digits.h"

enum {
    FIRST_ROWS = 15,
    FIRST_NESTING_ROWS = 8,
    FEW_MORE_ROWS = 5, /* Not worth a click */
};

static bool lists_objects(const struct table *table, unsigned depth)
{
    while (depth--)
        table = table->nested;
    vector_for_each (column, &table->columns) {
        if (column->heading)
            return strcmp(column->heading, "Object") == 0;
    }
    return false;
}

/* Bars of # and . need every character to be as wide. */
static void write_cell(FILE *stream, const char *tag, const struct grid_column *column,
                       const char *text)
{
    bool is_drawing = *text && !text[strspn(text, "#.")];
    put_word(stream, tag);
    put_word(stream, column->is_numeric ? " class=n>" : is_drawing ? " class=drawing>" : ">");
    html_write_escaped(stream, text);
}

static void write_row(FILE *stream, const struct table *table, const struct grid *grid,
                      const struct grid_row *row)
{
    static const char *const starts[2][2] = {{"<tr>", "<tr class=object>"},
                                             {"<tr class=nested>", "<tr class=\"nested object\">"}};
    put_word(stream, starts[row->depth > 0][lists_objects(table, row->depth)]);
    for (size_t column = 0; column < grid->columns.count; column++)
        write_cell(stream, "<td", &grid->columns.items[column], row->cells[column] ?: "");
}

/* A body is a row with those nested in it. A template holds those that are not shown at first. */
void html_write_table(FILE *stream, const struct table *table)
{
    CLEANUP(grid_deinit) struct grid grid;
    grid_init(&grid, table);
    if (!grid.rows.count)
        return;
    put_word(stream, "<div class=table><table>\n<thead><tr>");
    vector_for_each (column, &grid.columns)
        write_cell(stream, "<th", column, column->heading);
    size_t first = table->nested ? FIRST_NESTING_ROWS : FIRST_ROWS;
    size_t bodies = 0, shown = table->row_count > first + FEW_MORE_ROWS ? first : SIZE_MAX;
    vector_for_each (row, &grid.rows) {
        if (!row->depth || !bodies)
            put_word(stream, bodies++ == shown ? "</tbody><template><tbody>" : "<tbody>");
        write_row(stream, table, &grid, row);
    }
    fprintf(stream, "%s</table></div>\n", bodies > shown ? "</template>" : "");
    if (bodies > shown)
        fprintf(stream, "<noscript><p class=note>%zu more rows need JavaScript.</p></noscript>\n",
                bodies - shown);
}

/* Of printable text. With no <, nothing in it can end the element or start a comment. */
static void write_json_string(FILE *stream, const char *text)
{
    putc_unlocked('"', stream);
    for (; *text; text++) {
        if (*text == '<' || *text == '"' || *text == '\\')
            fprintf(stream, "\\u%04x", *text);
        else
            putc_unlocked(*text, stream);
    }
    putc_unlocked('"', stream);
}

static void write_json_rows(FILE *stream, const struct grid *grid)
{
    const char *last = NULL;
    vector_for_each (row, &grid->rows) {
        const char *name = row->cells[0] ?: "";
        put_word(stream, last ? ",\n[" : "\n[");
        if (last && strcmp(last, name) == 0)
            putc_unlocked('0', stream);
        else
            write_json_string(stream, name);
        for (size_t column = 1; column < grid->columns.count; column++) {
            putc_unlocked(',', stream);
            write_json_string(stream, row->cells[column] ?: "");
        }
        putc_unlocked(']', stream);
        last = name;
    }
}

void html_write_object_table(FILE *stream, const char *title, const struct table *table)
{
    CLEANUP(grid_deinit) struct grid grid;
    grid_init(&grid, table);
    put_word(stream, "<script type=\"application/json\" class=object-table>{\"title\":");
    write_json_string(stream, printable(&grid.arena, title));
    put_word(stream, ",\"columns\":[");
    for (size_t i = 1; i < grid.columns.count; i++) {
        fprintf(stream, "%s{\"numeric\":%s,\"heading\":", i > 1 ? "," : "",
                grid.columns.items[i].is_numeric ? "true" : "false");
        write_json_string(stream, grid.columns.items[i].heading);
        putc('}', stream);
    }
    put_word(stream, "],\"rows\":[");
    write_json_rows(stream, &grid);
    put_word(stream, "]}</script>\n");
}
