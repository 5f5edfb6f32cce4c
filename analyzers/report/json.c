/*
 * One object, with a line for each row. jansson escapes strings; the rest is streamed, since
 * a tree would take a hundred bytes and an allocation for each count of a large profile.
 */
#include <jansson.h>

#include "analyzers/report/render.h"
#include "objgrind/base/printable.h"
#include "objgrind/profile/digits.h"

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
        put_word(writer->stream, "null");
    }
}

static void write_key(struct json_writer *writer, bool needs_comma, const char *key)
{
    if (needs_comma)
        put_word(writer->stream, ", ");
    write_string(writer, key);
    put_word(writer->stream, ": ");
}

static void write_row(struct json_writer *writer, const struct table *table, size_t row,
                      bool is_first, unsigned indent)
{
    if (!is_first)
        putc_unlocked(',', writer->stream);
    start_line(writer->stream, indent);
    putc_unlocked('{', writer->stream);
    unsigned members = 0;
    for (size_t column = 0; column < table->columns.count; column++) {
        if (!table->columns.items[column].key)
            continue;
        write_key(writer, members++, table->columns.items[column].key);
        write_cell(writer, table_cell(table, row, column));
    }
    if (table->nested && table->nested->key) {
        struct row_range rows = table_nested_rows(table, row);
        write_key(writer, members, table->nested->key);
        putc_unlocked('[', writer->stream);
        for (size_t inner = rows.start; inner < rows.end; inner++)
            write_row(writer, table->nested, inner, inner == rows.start, indent + 2);
        putc_unlocked(']', writer->stream);
    }
    putc_unlocked('}', writer->stream);
}

static void writer_init(struct json_writer *writer, FILE *stream)
{
    *writer = (struct json_writer){.stream = stream};
    event_labels_init(&writer->labels, ", \"", "\": ");
}

static void write_piece(const void *unused, struct table_piece piece, FILE *stream)
{
    (void)unused;
    struct json_writer writer;
    writer_init(&writer, stream);
    for (size_t row = piece.rows.start; row < piece.rows.end; row++)
        write_row(&writer, piece.table, row, piece.is_first && row == 0, 4);
    arena_deinit(&writer.arena);
}

void render_json(const struct document *document, FILE *stream)
{
    struct json_writer writer;
    writer_init(&writer, stream);
    unsigned members = 0;
    putc_unlocked('{', stream);
    vector_for_each (block, &document->blocks) {
        bool is_value = block->kind == BLOCK_VALUE;
        if (!is_value && !(block->kind == BLOCK_TABLE && block->table->key))
            continue;
        fputs_unlocked(members++ ? ",\n  " : "\n  ", stream);
        write_key(&writer, false, is_value ? block->text : block->table->key);
        if (is_value) {
            write_cell(&writer, &block->value);
        } else {
            putc_unlocked('[', stream);
            table_write_pieces(block->table, stream, write_piece, NULL);
            putc_unlocked(']', stream);
        }
    }
    fputs_unlocked("\n}\n", stream);
    arena_deinit(&writer.arena);
}
