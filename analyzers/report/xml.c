/*
 * What JSON holds, in the same shape. A table is an element that holds a <row> for each row; a
 * number, flag or text is an attribute; events and lists are elements; a null is left out.
 */
#include <libxml/xmlwriter.h>

#include "analyzers/report/render.h"

struct xml_writer {
    xmlTextWriter *out;
    FILE *numbers; /* Writes to `number` */
    char number[32];
    struct arena arena;
};

static bool is_element(const struct cell *cell)
{
    return cell->type == CELL_EVENTS || cell->type == CELL_LIST;
}

/* Valid until the next call. */
static const xmlChar *exact_text(struct xml_writer *writer, const struct cell *cell)
{
    rewind(writer->numbers);
    if (!cell_write_exact(cell, writer->numbers))
        return BAD_CAST cell_for_people(&writer->arena, cell);
    putc('\0', writer->numbers);
    fflush(writer->numbers);
    return BAD_CAST writer->number;
}

static void write_attribute(struct xml_writer *writer, const char *key, const struct cell *cell)
{
    if (cell->type != CELL_NONE)
        xmlTextWriterWriteAttribute(writer->out, BAD_CAST key, exact_text(writer, cell));
}

static void write_element(struct xml_writer *writer, const char *key, const struct cell *cell)
{
    xmlTextWriterStartElement(writer->out, BAD_CAST key);
    if (cell->type == CELL_EVENTS) {
        struct costs costs = {0};
        costs_add_packed(&costs, cell->packed_costs);
        event_set_for_each (event, cell->events) {
            struct cell count = cell_count(costs.of[event]);
            write_attribute(writer, event_name(event), &count);
        }
    } else if (cell->type == CELL_LIST) {
        for (size_t i = 0; i < cell->item_count; i++)
            write_element(writer, "item", &cell->items[i]);
    } else {
        xmlTextWriterWriteString(writer->out, exact_text(writer, cell));
    }
    xmlTextWriterEndElement(writer->out);
}

/* Attributes come before elements, so each member is offered twice. */
static void write_member(struct xml_writer *writer, const char *key, const struct cell *cell,
                         bool wants_elements)
{
    if (key && is_element(cell) == wants_elements)
        (wants_elements ? write_element : write_attribute)(writer, key, cell);
}

static void write_rows(struct xml_writer *writer, const struct table *table, struct row_range rows)
{
    xmlTextWriterStartElement(writer->out, BAD_CAST table->key);
    for (size_t row = rows.start; row < rows.end; row++) {
        xmlTextWriterStartElement(writer->out, BAD_CAST "row");
        for (int wants_elements = 0; wants_elements <= 1; wants_elements++) {
            for (size_t column = 0; column < table->columns.count; column++)
                write_member(writer, table->columns.items[column].key,
                             table_cell(table, row, column), wants_elements);
        }
        if (table->nested && table->nested->key)
            write_rows(writer, table->nested, table_nested_rows(table, row));
        xmlTextWriterEndElement(writer->out);
    }
    xmlTextWriterEndElement(writer->out);
}

/* The stream keeps the error for the caller, and libxml2 would print one of its own. */
static int write_to_stream(void *stream, const char *bytes, int count)
{
    fwrite(bytes, 1, count, stream);
    return count;
}

void render_xml(const struct document *document, FILE *stream)
{
    struct xml_writer writer = {
        .out = xmlNewTextWriter(xmlOutputBufferCreateIO(write_to_stream, NULL, stream, NULL))};
    writer.numbers = fmemopen(writer.number, sizeof(writer.number), "w");
    xmlTextWriterSetIndent(writer.out, 1);
    xmlTextWriterStartDocument(writer.out, NULL, "UTF-8", NULL);
    xmlTextWriterStartElement(writer.out, BAD_CAST "objgrind");
    for (int wants_elements = 0; wants_elements <= 1; wants_elements++) {
        vector_for_each (block, &document->blocks) {
            if (block->kind == BLOCK_VALUE)
                write_member(&writer, block->text, &block->value, wants_elements);
            else if (block->kind == BLOCK_TABLE && block->table->key && wants_elements)
                write_rows(&writer, block->table, table_all_rows(block->table));
        }
    }
    xmlTextWriterEndDocument(writer.out);
    xmlFreeTextWriter(writer.out);
    fclose(writer.numbers);
    arena_deinit(&writer.arena);
}
