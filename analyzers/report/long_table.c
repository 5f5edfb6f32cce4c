/* Tables of a million rows: cut into pieces, which are made and written on all cores. */
#include "analyzers/report/render.h"
#include "objgrind/base/parallel_output.h"

enum {
    ROWS_IN_A_PIECE = 2048 /* With the nested ones */
};

void table_add_source(struct table *table, struct row_source source)
{
    if (document_is_for_people(table->document))
        source.add_rows(source.data, 0, source.count, table);
    else
        table->source = source;
}

static struct table *copy_columns(struct document *document, const struct table *table)
{
    struct table *copy =
        document_add_table(document, table->key, table->columns.items, table->columns.count);
    for (struct table *parent = copy; (table = table->nested);)
        parent = table_add_nested(parent, table->key, table->columns.items, table->columns.count);
    return copy;
}

static size_t rows_in_a_piece(const struct table *table)
{
    size_t all = table->source.count + table->source.nested_count;
    for (const struct table *part = table; part; part = part->nested)
        all += part->row_count;
    return 1 + table_length(table) * ROWS_IN_A_PIECE / (all + 1);
}

static struct table_piece make_piece(struct document *scratch, const struct table *table,
                                     size_t start, size_t end)
{
    if (!table->source.count)
        return (struct table_piece){table, {start, end}, start == 0};
    scratch->view = table->document->view;
    struct table *made = copy_columns(scratch, table);
    table->source.add_rows(table->source.data, start, end, made);
    return (struct table_piece){made, table_all_rows(made), start == 0};
}

const struct table *table_sample(struct document *scratch, const struct table *table)
{
    return make_piece(scratch, table, 0, min(rows_in_a_piece(table), table_length(table))).table;
}

struct writing {
    const struct table *table;
    piece_writer *write;
    const void *data;
};

static void write_piece(const void *data, size_t start, size_t end, FILE *stream)
{
    const struct writing *writing = data;
    CLEANUP(document_deinit) struct document scratch = {0};
    writing->write(writing->data, make_piece(&scratch, writing->table, start, end), stream);
}

void table_write_pieces(const struct table *table, FILE *stream, piece_writer *write,
                        const void *data)
{
    write_in_parallel(stream, table_length(table), rows_in_a_piece(table), write_piece,
                      &(struct writing){table, write, data});
}
