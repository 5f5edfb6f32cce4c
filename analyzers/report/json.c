/*
 * One object, with a line for each row. jansson encodes the strings; the rest is streamed, since
 * a tree would take a hundred bytes and an allocation for each count of a large profile.
 */
#include <jansson.h>

#include "analyzers/report/render.h"
#include "objgrind/base/printable.h"
#include "objgrind/profile/digits.h"

struct json_writer {
    FILE *stream;
    struct arena arena;
};

static void write_string(struct json_writer *writer, const char *text)
{
    json_t *string = json_string(valid_utf8(&writer->arena, text));
    json_dumpf(string, writer->stream, JSON_ENCODE_ANY);
    json_decref(string);
}

/* For the name of an event, which needs no escape. */
static void write_count(FILE *stream, const char *name, uint64_t count)
{
    putc_unlocked('"', stream);
    while (*name)
        putc_unlocked(*name++, stream);
    fputs_unlocked("\": ", stream);
    put_decimal(stream, count);
}

static void write_events(FILE *stream, const struct cell *cell)
{
    struct costs costs = {0};
    costs_add_packed(&costs, cell->packed_costs);
    putc_unlocked('{', stream);
    event_set_for_each (event, cell->events) {
        write_count(stream, event_name(event), costs.of[event]);
        if (cell->events >> event > 1)
            fputs_unlocked(", ", stream);
    }
    putc_unlocked('}', stream);
}

static void write_cell(struct json_writer *writer, const struct cell *cell)
{
    if (cell->type == CELL_TEXT) {
        write_string(writer, cell->text);
    } else if (cell->type == CELL_ADDRESS) {
        write_string(writer, cell_for_people(&writer->arena, cell));
    } else if (cell->type == CELL_EVENTS) {
        write_events(writer->stream, cell);
    } else if (cell->type == CELL_LIST) {
        putc('[', writer->stream);
        for (size_t i = 0; i < cell->item_count; i++) {
            fputs(i ? ", " : "", writer->stream);
            write_cell(writer, &cell->items[i]);
        }
        putc(']', writer->stream);
    } else if (!cell_write_exact(cell, writer->stream)) {
        fputs("null", writer->stream);
    }
}

static void write_key(struct json_writer *writer, const char *before, const char *key)
{
    fputs(before, writer->stream);
    write_string(writer, key);
    fputs(": ", writer->stream);
}

static void write_rows(struct json_writer *writer, const struct table *table, struct row_range rows,
                       int indent)
{
    putc('[', writer->stream);
    for (size_t row = rows.start; row < rows.end; row++) {
        fprintf(writer->stream, "%s\n%*s{", row > rows.start ? "," : "", indent, "");
        unsigned members = 0;
        for (size_t column = 0; column < table->columns.count; column++) {
            if (!table->columns.items[column].key)
                continue;
            write_key(writer, members++ ? ", " : "", table->columns.items[column].key);
            write_cell(writer, table_cell(table, row, column));
        }
        if (table->nested && table->nested->key) {
            write_key(writer, members ? ", " : "", table->nested->key);
            write_rows(writer, table->nested, table_nested_rows(table, row), indent + 2);
        }
        putc('}', writer->stream);
    }
    putc(']', writer->stream);
}

void render_json(const struct document *document, FILE *stream)
{
    struct json_writer writer = {.stream = stream};
    unsigned members = 0;
    putc('{', stream);
    vector_for_each (block, &document->blocks) {
        if (block->kind == BLOCK_VALUE) {
            write_key(&writer, members++ ? ",\n  " : "\n  ", block->text);
            write_cell(&writer, &block->value);
        } else if (block->kind == BLOCK_TABLE && block->table->key) {
            write_key(&writer, members++ ? ",\n  " : "\n  ", block->table->key);
            write_rows(&writer, block->table, table_all_rows(block->table), 4);
        }
    }
    fputs("\n}\n", stream);
    arena_deinit(&writer.arena);
}
