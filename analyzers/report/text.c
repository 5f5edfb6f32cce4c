/* For a terminal: prose is wrapped, and tables give up the middle of long names, to fit a page. */
#include "analyzers/report/render.h"
#include "objgrind/base/printable.h"

enum {
    PAGE_WIDTH = 100,
    COLUMN_GAP = 2,
    NESTING_INDENT = 2,
    NARROWEST_TEXT = 10,
};

static const char ellipsis[] = "...";

static size_t width_of(const char *text)
{
    return utf8_width(text, strlen(text));
}

/* Returns the width that it took. `room` is wider than the ellipsis, if the text overflows it. */
static size_t write_elided(FILE *stream, const char *text, size_t room)
{
    size_t width = width_of(text);
    if (width <= room) {
        fputs(text, stream);
        return width;
    }
    size_t kept = room - strlen(ellipsis), tail = kept / 2;
    fwrite(text, 1, utf8_skip(text, kept - tail) - text, stream);
    fputs(ellipsis, stream);
    fputs(utf8_skip(text, width - tail), stream);
    return room;
}

/* The stream stands at column `indent`. */
static void write_wrapped(FILE *stream, const char *text, int indent)
{
    for (;;) {
        const char *end = utf8_skip(text, PAGE_WIDTH - indent);
        const char *space = *end ? memrchr(text, ' ', end - text + 1) : NULL;
        end = space ? space : end;
        fprintf(stream, "%.*s\n", (int)(end - text), text);
        text = end + strspn(end, " ");
        if (!*text)
            return;
        fprintf(stream, "%*s", indent, "");
    }
}

static size_t indent_of(const struct grid_row *row, size_t column)
{
    return column ? 0 : NESTING_INDENT * row->depth;
}

static size_t natural_width(const struct grid *grid, size_t column)
{
    size_t width = width_of(grid->columns.items[column].heading);
    vector_for_each (row, &grid->rows) {
        size_t wanted = indent_of(row, column) + width_of(row->cells[column] ?: "");
        width = max(width, wanted);
    }
    return width;
}

static size_t natural_table_width(const struct grid *grid)
{
    size_t total = 0;
    for (size_t column = 0; column < grid->columns.count; column++)
        total += (column ? COLUMN_GAP : 0) + natural_width(grid, column);
    return total;
}

static void drop_spare_columns(struct grid *grid)
{
    vector_for_each (column, &grid->columns)
        column->is_used = !column->is_spare;
    grid_drop_unused_columns(grid);
}

/* Narrows the widest column of text until the table fits. Numbers are never cut. */
static size_t *fit_widths(const struct grid *grid)
{
    size_t count = grid->columns.count, total = natural_table_width(grid);
    size_t *widths = xcalloc(count, sizeof(*widths));
    for (size_t column = 0; column < count; column++)
        widths[column] = natural_width(grid, column);
    for (; total > PAGE_WIDTH; total--) {
        size_t *widest = NULL;
        for (size_t column = 0; column < count; column++) {
            if (!grid->columns.items[column].is_numeric && widths[column] > NARROWEST_TEXT &&
                (!widest || widths[column] >= *widest))
                widest = &widths[column];
        }
        if (!widest)
            break;
        --*widest;
    }
    return widths;
}

static void write_row(FILE *stream, const struct grid *grid, const size_t *widths,
                      const struct grid_row *row)
{
    size_t column_start = 0, written = 0;
    for (size_t column = 0; column < grid->columns.count; column++) {
        const char *text = row->cells[column];
        if (text && *text) {
            size_t indent = grid->columns.items[column].is_numeric ? widths[column] - width_of(text)
                                                                   : indent_of(row, column);
            written += fprintf(stream, "%*s", (int)(column_start + indent - written), "");
            written += write_elided(stream, text, widths[column] - indent);
        }
        column_start += widths[column] + COLUMN_GAP;
    }
    putc('\n', stream);
}

static void write_grid(FILE *stream, struct grid *grid)
{
    if (natural_table_width(grid) > PAGE_WIDTH)
        drop_spare_columns(grid);
    AUTO_FREE size_t *widths = fit_widths(grid);
    const char **headings = arena_alloc(&grid->arena, grid->columns.count * sizeof(*headings));
    for (size_t column = 0; column < grid->columns.count; column++)
        headings[column] = grid->columns.items[column].heading;
    write_row(stream, grid, widths, &(struct grid_row){.cells = headings});
    vector_for_each (row, &grid->rows)
        write_row(stream, grid, widths, row);
}

static void write_prose(FILE *stream, const struct block *block)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    if (block->kind == BLOCK_CODE) {
        const char *code = printable_lines(&arena, block->text);
        fprintf(stream, "%s%s", code, *code && strchr(code, '\0')[-1] == '\n' ? "" : "\n");
        return;
    }
    const char *text = printable(&arena, block->text);
    const char *label = arena_format(&arena, "%u. ", block->number);
    int indent = block->kind == BLOCK_FINDING || block->kind == BLOCK_DETAIL ? strlen(label) : 0;
    fprintf(stream, "%*s", indent, block->kind == BLOCK_FINDING ? label : "");
    write_wrapped(stream, text, indent);
    if (block->kind == BLOCK_HEADING) {
        char rule[PAGE_WIDTH];
        int width = min(width_of(text), PAGE_WIDTH);
        fprintf(stream, "%.*s\n", width, (char *)memset(rule, '-', width));
    }
}

void render_text(const struct document *document, FILE *stream)
{
    bool wants_gap = false;
    vector_for_each (block, &document->blocks) {
        CLEANUP(grid_deinit) struct grid grid = {0};
        if (block->kind == BLOCK_TABLE)
            grid_init(&grid, block->table);
        if (block->kind == BLOCK_VALUE || (block->kind == BLOCK_TABLE && !grid.rows.count))
            continue;
        if (wants_gap && block->kind != BLOCK_DETAIL)
            putc('\n', stream);
        wants_gap = block->kind != BLOCK_HEADING;
        if (block->kind == BLOCK_TABLE)
            write_grid(stream, &grid);
        else
            write_prose(stream, block);
    }
}
