/*
 * What JSON holds, in the same shape. A table is an element that holds a <row> for each row; a
 * number, flag or text is an attribute; events and lists are elements; a null is left out.
 * It is written directly, since libxml2's writer takes a microsecond for each count.
 */
#include "analyzers/report/render.h"
#include "objgrind/profile/digits.h"

struct xml_writer {
    FILE *stream;
    unsigned depth;
    bool is_in_tag; /* Attributes may follow */
    struct event_labels labels;
    struct arena arena;
};

static bool is_element(const struct cell *cell)
{
    return cell->type == CELL_EVENTS || cell->type == CELL_LIST;
}

/* The text is printable, so only markup needs escaping. */
static void write_value(struct xml_writer *writer, const struct cell *cell)
{
    static const char *const entities[UINT8_MAX + 1] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};
    if (cell_write_exact(cell, writer->stream))
        return;
    for (const char *text = cell_for_people(&writer->arena, cell); *text; text++) {
        if (entities[(uint8_t)*text])
            put_word(writer->stream, entities[(uint8_t)*text]);
        else
            putc_unlocked(*text, writer->stream);
    }
}

static void start_element(struct xml_writer *writer, const char *name)
{
    if (writer->is_in_tag)
        putc_unlocked('>', writer->stream);
    start_line(writer->stream, writer->depth++);
    putc_unlocked('<', writer->stream);
    put_word(writer->stream, name);
    writer->is_in_tag = true;
}

static void end_element(struct xml_writer *writer, const char *name)
{
    writer->depth--;
    if (writer->is_in_tag) {
        put_word(writer->stream, "/>");
    } else {
        start_line(writer->stream, writer->depth);
        put_word(writer->stream, "</");
        put_word(writer->stream, name);
        putc_unlocked('>', writer->stream);
    }
    writer->is_in_tag = false;
}

static void write_attribute(struct xml_writer *writer, const char *key, const struct cell *cell)
{
    if (cell->type == CELL_NONE)
        return;
    putc_unlocked(' ', writer->stream);
    put_word(writer->stream, key);
    put_word(writer->stream, "=\"");
    write_value(writer, cell);
    putc_unlocked('"', writer->stream);
}

static void end_with_text(struct xml_writer *writer, const char *name, const struct cell *cell)
{
    putc_unlocked('>', writer->stream);
    write_value(writer, cell);
    fprintf(writer->stream, "</%s>", name);
    writer->depth--;
    writer->is_in_tag = false;
}

static void write_element(struct xml_writer *writer, const char *key, const struct cell *cell)
{
    start_element(writer, key);
    if (!is_element(cell)) {
        end_with_text(writer, key, cell);
        return;
    }
    if (cell->type == CELL_EVENTS && cell->events) {
        cell_write_events(cell, &writer->labels, strlen("\""), writer->stream);
        putc_unlocked('"', writer->stream);
    }
    for (size_t i = 0; cell->type == CELL_LIST && i < cell->item_count; i++)
        write_element(writer, "item", &cell->items[i]);
    end_element(writer, key);
}

/* Attributes come before elements, so each member is offered twice. */
static void write_member(struct xml_writer *writer, const char *key, const struct cell *cell,
                         bool wants_elements)
{
    if (key && is_element(cell) == wants_elements)
        (wants_elements ? write_element : write_attribute)(writer, key, cell);
}

static void write_row(struct xml_writer *writer, const struct table *table, size_t row)
{
    start_element(writer, "row");
    for (int wants_elements = 0; wants_elements <= 1; wants_elements++) {
        for (size_t column = 0; column < table->columns.count; column++)
            write_member(writer, table->columns.items[column].key, table_cell(table, row, column),
                         wants_elements);
    }
    if (table->nested && table->nested->key) {
        struct row_range rows = table_nested_rows(table, row);
        start_element(writer, table->nested->key);
        for (size_t inner = rows.start; inner < rows.end; inner++)
            write_row(writer, table->nested, inner);
        end_element(writer, table->nested->key);
    }
    end_element(writer, "row");
}

static void writer_init(struct xml_writer *writer, FILE *stream)
{
    *writer = (struct xml_writer){.stream = stream};
    /* Each label ends the attribute before it. */
    event_labels_init(&writer->labels, "\" ", "=\"");
}

static void write_piece(const void *unused, struct table_piece piece, FILE *stream)
{
    (void)unused;
    struct xml_writer writer;
    writer_init(&writer, stream);
    writer.depth = 2; /* In the root and the table */
    writer.is_in_tag = piece.is_first;
    for (size_t row = piece.rows.start; row < piece.rows.end; row++)
        write_row(&writer, piece.table, row);
    arena_deinit(&writer.arena);
}

static void write_table(struct xml_writer *writer, const struct table *table)
{
    start_element(writer, table->key);
    table_write_pieces(table, writer->stream, write_piece, NULL);
    writer->is_in_tag = !table_length(table);
    end_element(writer, table->key);
}

void render_xml(const struct document *document, FILE *stream)
{
    struct xml_writer writer;
    writer_init(&writer, stream);
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>", stream);
    start_element(&writer, "objgrind");
    for (int wants_elements = 0; wants_elements <= 1; wants_elements++) {
        vector_for_each (block, &document->blocks) {
            if (block->kind == BLOCK_VALUE)
                write_member(&writer, block->text, &block->value, wants_elements);
            else if (block->kind == BLOCK_TABLE && block->table->key && wants_elements)
                write_table(&writer, block->table);
        }
    }
    end_element(&writer, "objgrind");
    putc('\n', stream);
    arena_deinit(&writer.arena);
}
