/*
 * One object, with a line for each row. jansson escapes strings; the rest is streamed, since
 * a tree would take a hundred bytes and an allocation for each count of a large profile.
 */
#include <jansson.h>

#include "analyzers/report/render.h"
#include "objgrind/base/printable.h"

struct json_writer {
    FILE *stream;
    struct event_labels labels;
    struct arena arena;
};

static bool is_plain(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static void write_string(struct json_writer *writer, const char *text)
{
    const char *end = text;
    while (is_plain(*end))
        end++;
    if (!*end) {
        putc_unlocked('"', writer->stream);
        fwrite_unlocked(text, 1, end - text, writer->stream);
        putc_unlocked('"', writer->stream);
        return;
    }
    json_t *string = json_string(valid_utf8(&writer->arena, text));
    json_dumpf(string, writer->stream, JSON_ENCODE_ANY);
    json_decref(string);
}

static void write_cell(struct json_writer *writer, const struct cell *cell)
{
    if (cell->type == CELL_TEXT) {
        write_string(writer, cell->text);
    } else if (cell->type == CELL_ADDRESS) {
        write_string(writer, cell_for_people(&writer->arena, cell));
    } else if (cell->type == CELL_EVENTS) {
        putc_unlocked('{', writer->stream);
        cell_write_events(cell, &writer->labels, strlen(", "), writer->stream);
        putc_unlocked('}', writer->stream);
    } else if (cell->type == CELL_LIST) {
        putc_unlocked('[', writer->stream);
        for (size_t i = 0; i < cell->item_count; i++) {
            fputs_unlocked(i ? ", " : "", writer->stream);
            write_cell(writer, &cell->items[i]);
        }
        putc_unlocked(']', writer->stream);
    } else if (!cell_write_exact(cell, writer->stream)) {
        fputs_unlocked("null", writer->stream);
    }
}

static void write_key(struct json_writer *writer, const char *before, const char *key)
{
    fputs_unlocked(before, writer->stream);
    write_string(writer, key);
    fputs_unlocked(": ", writer->stream);
}

static void write_rows(struct json_writer *writer, const struct table *table, struct row_range rows,
                       unsigned indent)
{
    putc_unlocked('[', writer->stream);
    for (size_t row = rows.start; row < rows.end; row++) {
        if (row > rows.start)
            putc_unlocked(',', writer->stream);
        start_line(writer->stream, indent);
        putc_unlocked('{', writer->stream);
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
        putc_unlocked('}', writer->stream);
    }
    putc_unlocked(']', writer->stream);
}

void render_json(const struct document *document, FILE *stream)
{
    struct json_writer writer = {.stream = stream};
    event_labels_init(&writer.labels, ", \"", "\": ");
    unsigned members = 0;
    putc_unlocked('{', stream);
    vector_for_each (block, &document->blocks) {
        if (block->kind == BLOCK_VALUE) {
            write_key(&writer, members++ ? ",\n  " : "\n  ", block->text);
            write_cell(&writer, &block->value);
        } else if (block->kind == BLOCK_TABLE && block->table->key) {
            write_key(&writer, members++ ? ",\n  " : "\n  ", block->table->key);
            write_rows(&writer, block->table, table_all_rows(block->table), 4);
        }
    }
    fputs_unlocked("\n}\n", stream);
    arena_deinit(&writer.arena);
}
