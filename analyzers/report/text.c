/* For a terminal: prose is wrapped, and tables give up the middle of long names, to fit a page. */
#include "analyzers/report/render.h"
#include "objgrind/base/printable.h"

enum {
    PAGE_WIDTH = 100,
    COLUMN_GAP = 2,
    NESTING_INDENT = 2,
    NARROWEST_TEXT = 10,
    LARGE_SHARE = 20, /* Percent */
    NOTABLE_SHARE = 5,
};

#define BOLD "\033[1m"
#define RED "\033[1;31m"
#define YELLOW "\033[33m"
#define PLAIN "\033[m"

struct page {
    FILE *stream;
    size_t table_width, prose_width;
    bool is_terminal, has_colour;
};

/* `style` may be NULL. */
static void begin_style(const struct page *page, const char *style)
{
    if (style && page->has_colour)
        fputs(style, page->stream);
}

static void end_style(const struct page *page, const char *style)
{
    begin_style(page, style ? PLAIN : NULL);
}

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
static void write_wrapped(const struct page *page, const char *text, int indent, const char *style)
{
    FILE *stream = page->stream;
    for (;;) {
        const char *end = utf8_skip(text, page->prose_width - indent);
        const char *space = *end ? memrchr(text, ' ', end - text + 1) : NULL;
        end = space ? space : end;
        begin_style(page, style);
        fwrite(text, 1, end - text, stream);
        end_style(page, style);
        putc('\n', stream);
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

/* The first column, which names the rows, and those from `start` to before `end`. */
struct panel {
    size_t start, end;
};

static size_t next_column(struct panel panel, size_t column)
{
    return column ? column + 1 : panel.start;
}

/* Narrows the widest column of text until the panel fits. Numbers are never cut. */
static bool fit_widths(const struct grid *grid, struct panel panel, size_t room, size_t *widths)
{
    size_t total = 0;
    for (size_t column = 0; column < panel.end; column = next_column(panel, column)) {
        widths[column] = natural_width(grid, column);
        total += (column ? COLUMN_GAP : 0) + widths[column];
    }
    for (; total > room; total--) {
        size_t *widest = NULL;
        for (size_t column = 0; column < panel.end; column = next_column(panel, column)) {
            if (!grid->columns.items[column].is_numeric && widths[column] > NARROWEST_TEXT &&
                (!widest || widths[column] >= *widest))
                widest = &widths[column];
        }
        if (!widest)
            return false;
        --*widest;
    }
    return true;
}

static const char *style_of_cell(const struct grid_column *column, const char *text)
{
    if (text == column->heading)
        return BOLD;
    long share = strcmp(column->heading, "Share") == 0 ? strtol(text, NULL, 10) : 0;
    if (share >= LARGE_SHARE)
        return RED;
    return share >= NOTABLE_SHARE ? YELLOW : NULL;
}

static void write_row(const struct page *page, const struct grid *grid, struct panel panel,
                      const size_t *widths, const struct grid_row *row)
{
    size_t column_start = 0, written = 0;
    for (size_t column = 0; column < panel.end; column = next_column(panel, column)) {
        const char *text = row->cells[column];
        if (text && *text) {
            size_t indent = grid->columns.items[column].is_numeric ? widths[column] - width_of(text)
                                                                   : indent_of(row, column);
            const char *style = style_of_cell(&grid->columns.items[column], text);
            written += fprintf(page->stream, "%*s", (int)(column_start + indent - written), "");
            begin_style(page, style);
            written += write_elided(page->stream, text, widths[column] - indent);
            end_style(page, style);
        }
        column_start += widths[column] + COLUMN_GAP;
    }
    putc('\n', page->stream);
}

/* On a terminal, the columns that find no room follow in a further panel. */
static void write_grid(const struct page *page, struct grid *grid)
{
    if (natural_table_width(grid) > page->table_width)
        drop_spare_columns(grid);
    size_t count = grid->columns.count;
    AUTO_FREE size_t *widths = xcalloc(count, sizeof(*widths));
    const char **headings = arena_alloc(&grid->arena, count * sizeof(*headings));
    for (size_t column = 0; column < count; column++)
        headings[column] = grid->columns.items[column].heading;
    for (struct panel panel = {1, count};; panel = (struct panel){panel.end, count}) {
        while (!fit_widths(grid, panel, page->table_width, widths) && page->is_terminal &&
               panel.end > panel.start + 1)
            panel.end--;
        write_row(page, grid, panel, widths, &(struct grid_row){.cells = headings});
        vector_for_each (row, &grid->rows)
            write_row(page, grid, panel, widths, row);
        if (panel.end == count)
            return;
        putc('\n', page->stream);
    }
}

static void write_prose(const struct page *page, const struct block *block)
{
    FILE *stream = page->stream;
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
    bool stands_out = block->kind == BLOCK_HEADING || block->kind == BLOCK_FINDING;
    write_wrapped(page, text, indent, stands_out ? BOLD : NULL);
    if (block->kind == BLOCK_HEADING) {
        char rule[PAGE_WIDTH];
        int width = min(width_of(text), page->prose_width);
        fprintf(stream, "%.*s\n", width, (char *)memset(rule, '-', width));
    }
}

void render_text(const struct document *document, FILE *stream)
{
    size_t width = document->view.width ?: PAGE_WIDTH;
    const struct page page = {stream, width, min(width, PAGE_WIDTH), document->view.width > 0,
                              document->view.has_colour};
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
            write_grid(&page, &grid);
        else
            write_prose(&page, block);
    }
}
