/*
 * One table, so that the file is a rectangle. A nested table, "loops.objects", starts each row
 * with the text cells of the rows that hold it, but not their numbers, which a sum would repeat.
 */
#include <csv.h>

#include "analyzers/report/render.h"
#include "objgrind/base/printable.h"
#include "objgrind/profile/digits.h"

/* A column of the file: one of a table's, or one event of it. */
struct field {
    const char *key;
    unsigned depth;
    size_t column;
    enum event event; /* EVENT_COUNT for the cell itself */
};

struct csv_output {
    FILE *stream;
    unsigned chosen_depth;
    VECTOR(struct field) fields;
    VECTOR(const struct cell *) row_at_depth;
    struct arena arena;
};

/* An apostrophe keeps a spreadsheet from running the text as a formula. */
static void write_text(struct csv_output *output, const char *text)
{
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        text = arena_format(&output->arena, "'%s", text);
    if (strpbrk(text, ",;\" "))
        csv_fwrite(output->stream, text, strlen(text));
    else
        put_word(output->stream, text);
}

static void add_fields(struct csv_output *output, const struct table *table, struct field field)
{
    event_set events = 0;
    bool is_text = true;
    for (size_t row = 0; row < table->row_count; row++) {
        const struct cell *cell = table_cell(table, row, field.column);
        events |= cell->type == CELL_EVENTS ? cell->events : 0;
        is_text &= cell->type == CELL_TEXT || cell->type == CELL_NONE;
    }
    if (field.depth != output->chosen_depth && !is_text)
        return;
    if (!events)
        vector_push(&output->fields, field);
    event_set_for_each (event, events) {
        field.event = event;
        vector_push(&output->fields, field);
    }
}

static void choose_fields(struct csv_output *output, const struct table *table)
{
    for (unsigned depth = 0; depth <= output->chosen_depth; table = table->nested, depth++) {
        for (size_t column = 0; column < table->columns.count; column++) {
            const char *key = table->columns.items[column].key;
            if (key)
                add_fields(output, table, (struct field){key, depth, column, EVENT_COUNT});
        }
    }
}

/* Events go by their own names, unless the table has two columns of them ("before.D1mr"). */
static const char *field_name(struct csv_output *output, const struct field *field)
{
    if (field->event == EVENT_COUNT)
        return field->key;
    vector_for_each (other, &output->fields) {
        if (other->event != EVENT_COUNT && other->column != field->column)
            return arena_format(&output->arena, "%s.%s", field->key, event_name(field->event));
    }
    return event_name(field->event);
}

static void write_header(struct csv_output *output)
{
    vector_for_each (field, &output->fields) {
        if (field != output->fields.items)
            putc(',', output->stream);
        write_text(output, printable(&output->arena, field_name(output, field)));
    }
    putc('\n', output->stream);
}

static void write_row(struct csv_output *output)
{
    const struct cell *unpacked = NULL;
    struct costs costs;
    vector_for_each (field, &output->fields) {
        const struct cell *cell = &output->row_at_depth.items[field->depth][field->column];
        if (field != output->fields.items)
            putc_unlocked(',', output->stream);
        if (cell->type == CELL_EVENTS && cell != unpacked) {
            costs_clear(&costs);
            costs_add_packed(&costs, cell->packed_costs);
            unpacked = cell;
        }
        if (cell->type == CELL_EVENTS && field->event < EVENT_COUNT &&
            event_set_has(cell->events, field->event))
            put_decimal(output->stream, costs.of[field->event]);
        else if (!cell_write_exact(cell, output->stream))
            write_text(output, cell_for_people(&output->arena, cell));
    }
    putc_unlocked('\n', output->stream);
}

static void write_rows(struct csv_output *output, const struct table *table, struct row_range rows,
                       unsigned depth)
{
    vector_resize(&output->row_at_depth, depth + 1);
    for (size_t row = rows.start; row < rows.end; row++) {
        output->row_at_depth.items[depth] = table_cell(table, row, 0);
        if (depth == output->chosen_depth)
            write_row(output);
        else
            write_rows(output, table->nested, table_nested_rows(table, row), depth + 1);
    }
}

static void write_piece(const void *whole, struct table_piece piece, FILE *stream)
{
    struct csv_output output = *(const struct csv_output *)whole;
    output.stream = stream;
    output.arena = (struct arena){0};
    write_rows(&output, piece.table, piece.rows, 0);
    vector_free(&output.row_at_depth);
    arena_deinit(&output.arena);
}

static void write_table(FILE *stream, const struct table *outermost, unsigned chosen_depth)
{
    struct csv_output output = {.stream = stream, .chosen_depth = chosen_depth};
    CLEANUP(document_deinit) struct document scratch = {0};
    choose_fields(&output, table_sample(&scratch, outermost));
    write_header(&output);
    table_write_pieces(outermost, stream, write_piece, &output);
    vector_free(&output.fields);
    arena_deinit(&output.arena);
}

struct error *render_csv(const struct document *document, FILE *stream)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    const char *wanted = document->view.table, *known = NULL;
    vector_for_each (block, &document->blocks) {
        const char *path = NULL;
        unsigned depth = 0;
        for (const struct table *table = block->table; table && table->key;
             table = table->nested, depth++) {
            path = path ? arena_format(&arena, "%s.%s", path, table->key) : table->key;
            if (!wanted || strcmp(wanted, path) == 0) {
                write_table(stream, block->table, depth);
                return NULL;
            }
            known = known ? arena_format(&arena, "%s, %s", known, path) : path;
        }
    }
    if (!known)
        return error_new("this answer has no table to write as CSV");
    return error_new("--table: '%s' is not one of %s", wanted, known);
}
