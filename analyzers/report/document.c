#include "analyzers/report/document.h"

#include <assert.h>

#include "analyzers/report/chart.h"
#include "analyzers/report/render.h"

/* A browser scrolls, but a million rows would stall it. */
enum {
    HTML_PAGES = 20
};

static void table_deinit(struct table *table)
{
    for (; table; table = table->nested) {
        vector_free(&table->columns);
        vector_free(&table->cells);
        vector_free(&table->nested_starts);
    }
}

void document_deinit(struct document *document)
{
    vector_for_each (block, &document->blocks) {
        table_deinit(block->table);
        if (block->chart)
            chart_deinit(block->chart);
    }
    vector_free(&document->blocks);
    vector_for_each (kept, &document->kept)
        kept->release(kept->data);
    vector_free(&document->kept);
    arena_deinit(&document->arena);
}

void *document_keep(struct document *document, size_t bytes, void (*release)(void *data))
{
    void *data = arena_alloc(&document->arena, bytes);
    vector_push(&document->kept, {data, release});
    return data;
}

static const char *copy_text(struct document *document, const char *text)
{
    return text ? arena_strdup(&document->arena, text) : NULL;
}

static struct cell copy_cell(struct document *document, struct cell cell)
{
    if (cell.type == CELL_TEXT) {
        cell.text = copy_text(document, cell.text);
    } else if (cell.type == CELL_EVENTS) {
        uint64_t packed[PACKED_COSTS_MAX_WORDS];
        size_t bytes = costs_pack(cell.costs, packed) * sizeof(*packed);
        cell.packed_costs = memcpy(arena_alloc(&document->arena, bytes), packed, bytes);
    } else if (cell.type == CELL_LIST) {
        struct cell *items = arena_alloc(&document->arena, cell.item_count * sizeof(*items));
        for (size_t i = 0; i < cell.item_count; i++)
            items[i] = copy_cell(document, cell.items[i]);
        cell.items = items;
    }
    return cell;
}

PRINTF_LIKE(3, 0)
static void add_prose(struct document *document, enum block_kind kind, const char *format,
                      va_list arguments)
{
    AUTO_FREE char *text = xvformat(format, arguments);
    document->finding_count += kind == BLOCK_FINDING;
    vector_push(&document->blocks, (struct block){.kind = kind,
                                                  .text = copy_text(document, text),
                                                  .number = document->finding_count});
}

#define DEFINE_PROSE(name, kind)                                                                   \
    void name(struct document *document, const char *format, ...)                                  \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        add_prose(document, kind, format, arguments);                                              \
        va_end(arguments);                                                                         \
    }

DEFINE_PROSE(document_heading, BLOCK_HEADING)
DEFINE_PROSE(document_paragraph, BLOCK_PARAGRAPH)
DEFINE_PROSE(document_finding, BLOCK_FINDING)
DEFINE_PROSE(document_detail, BLOCK_DETAIL)
DEFINE_PROSE(document_code, BLOCK_CODE)

void document_value(struct document *document, const char *key, struct cell value)
{
    vector_push(&document->blocks, (struct block){.kind = BLOCK_VALUE,
                                                  .text = copy_text(document, key),
                                                  .value = copy_cell(document, value)});
}

size_t document_limit(const struct document *document, size_t count, size_t usual)
{
    if (document->view.top)
        return min(count, document->view.top);
    if (!document_is_for_people(document))
        return count;
    return min(count, document->view.format == FORMAT_HTML ? HTML_PAGES * usual : usual);
}

void table_add_column(struct table *table, const char *heading, const char *key)
{
    assert(!table->cells.count);
    vector_push(&table->columns, (struct column){copy_text(table->document, heading),
                                                 copy_text(table->document, key)});
}

void table_add_spare_column(struct table *table, const char *heading)
{
    assert(table->columns.count < 64);
    table->spare_columns |= 1ULL << table->columns.count;
    table_add_column(table, heading, NULL);
}

static struct table *new_table(struct document *document, const char *key,
                               const struct column *columns, size_t count)
{
    struct table *table = arena_alloc(&document->arena, sizeof(*table));
    table->document = document;
    table->key = copy_text(document, key);
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i].heading, columns[i].key);
    return table;
}

struct table *document_add_table(struct document *document, const char *key,
                                 const struct column *columns, size_t count)
{
    struct table *table = new_table(document, key, columns, count);
    vector_push(&document->blocks, (struct block){.kind = BLOCK_TABLE, .table = table});
    return table;
}

struct table *table_add_nested(struct table *parent, const char *key, const struct column *columns,
                               size_t count)
{
    assert(!parent->nested && !parent->cells.count);
    return parent->nested = new_table(parent->document, key, columns, count);
}

void table_add_cells(struct table *table, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        vector_push(&table->cells, copy_cell(table->document, cells[i]));
        if (table->cells.count < (table->row_count + 1) * table->columns.count)
            continue;
        table->row_count++;
        if (table->nested)
            vector_push(&table->nested_starts, table->nested->row_count);
    }
}

struct error *document_render(const struct document *document, FILE *stream)
{
    static void (*const renderers[FORMAT_COUNT])(const struct document *,
                                                 FILE *) = {[FORMAT_TEXT] = render_text,
                                                            [FORMAT_JSON] = render_json,
                                                            [FORMAT_XML] = render_xml,
                                                            [FORMAT_HTML] = render_html,
                                                            [FORMAT_MARKDOWN] = render_markdown};
    if (document->view.format == FORMAT_CSV)
        return render_csv(document, stream);
    renderers[document->view.format](document, stream);
    return NULL;
}

char *document_to_text(const struct document *document)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        abort();
    render_text(document, stream);
    fclose(stream);
    return text;
}
