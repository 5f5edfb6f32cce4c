/* Writes the format of docs/profile-format.md. */
#include "objgrind/base/parallel_output.h"
#include "objgrind/profile/digits.h"
#include "objgrind/profile/schema.h"

enum {
    ROWS_IN_A_PIECE = 8192,
    MOST_CELL_BYTES = 64, /* Of a number, or of one of the schema's words */
};

struct writer {
    const struct profile *profile;
    FILE *stream;
    VECTOR(const char *) strings;   /* Those in use, in the order of the file */
    struct index_map id_by_address; /* A profile's strings are interned */
};

static void note_string(struct writer *writer, uint64_t address)
{
    size_t fresh = writer->strings.count;
    if (index_map_intern(&writer->id_by_address, address, fresh) == fresh)
        vector_push(&writer->strings, (const char *)address);
}

static void gather_strings(struct writer *writer, const struct schema_table *table)
{
    size_t rows = schema_row_count(writer->profile, table);
    schema_for_each_column (column, table) {
        uint64_t previous = 0;
        for (size_t row = 0; column->type == SCHEMA_STRING && row < rows; row++) {
            uint64_t address = schema_get(schema_row(writer->profile, table, row), column);
            if (address && address != previous)
                note_string(writer, address);
            previous = address;
        }
    }
}

static void write_quoted(FILE *stream, const char *text)
{
    putc_unlocked('"', stream);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte == '"' || *byte == '\\')
            putc_unlocked('\\', stream);
        if (*byte < ' ' || *byte == 0x7f)
            fprintf(stream, "\\x%02x", *byte);
        else
            putc_unlocked(*byte, stream);
    }
    putc_unlocked('"', stream);
}

static void write_strings(struct writer *writer)
{
    fputs("\n[strings]\tid\ttext\n", writer->stream);
    for (size_t id = 0; id < writer->strings.count; id++) {
        put_decimal(writer->stream, id);
        putc_unlocked('\t', writer->stream);
        write_quoted(writer->stream, writer->strings.items[id]);
        putc_unlocked('\n', writer->stream);
    }
}

static char *append_value(const struct writer *writer, char *at, const struct schema_column *column,
                          uint64_t value)
{
    bool may_be_unknown = column->type == SCHEMA_STRING || column->type == SCHEMA_REFERENCE;
    if (may_be_unknown && value == schema_unknown(column))
        return stpcpy(at, "-");
    if (column->type == SCHEMA_ADDRESS)
        return append_address(at, value);
    if (column->type == SCHEMA_WORD)
        return stpcpy(at, column->words[value]);
    if (column->type == SCHEMA_STRING)
        value = index_map_get(&writer->id_by_address, value);
    return append_decimal(at, value);
}

static event_set events_of(const struct writer *writer, const struct schema_table *table)
{
    event_set absent = table == &schema_tables[TABLE_CALLS] ? self_only_events() : 0;
    return writer->profile->events & ~absent;
}

/* Each cell comes after a tab. */
static char *append_cells(const struct writer *writer, char *at, const struct schema_table *table,
                          const void *row, event_set events)
{
    schema_for_each_column (column, table) {
        uint64_t value = schema_get(row, column);
        if (column->type == SCHEMA_COUNTS)
            return append_costs(at, profile_packed_counts(writer->profile, value), events, '\t',
                                false);
        *at++ = '\t';
        at = append_value(writer, at, column, value);
    }
    return at;
}

static void write_header(struct writer *writer, const struct schema_table *table, bool numbered)
{
    fprintf(writer->stream, "\n[%s]%s", table->name, numbered ? "\tid" : "");
    schema_for_each_column (column, table) {
        if (column->type != SCHEMA_COUNTS) {
            fprintf(writer->stream, "\t%s", column->name);
            continue;
        }
        event_set_for_each (event, events_of(writer, table))
            fprintf(writer->stream, "\t%s", event_name(event));
    }
    putc_unlocked('\n', writer->stream);
}

static bool is_referred_to(enum schema_table_id id)
{
    for (unsigned table = id; table < TABLE_COUNT; table++) {
        schema_for_each_column (column, &schema_tables[table]) {
            if (column->type == SCHEMA_REFERENCE && column->target == id)
                return true;
        }
    }
    return false;
}

struct section {
    const struct writer *writer;
    const struct schema_table *table;
    bool numbered;
};

static void write_rows(const void *data, size_t start, size_t end, FILE *stream)
{
    const struct section *section = data;
    const struct schema_table *table = section->table;
    event_set events = events_of(section->writer, table);
    AUTO_FREE char *line = xcalloc(1 + table->column_count + EVENT_COUNT, MOST_CELL_BYTES);
    for (size_t row = start; row < end; row++) {
        char *at =
            append_cells(section->writer, section->numbered ? append_decimal(line, row) : line,
                         table, schema_row(section->writer->profile, table, row), events);
        *at++ = '\n';
        put_span(stream, line + !section->numbered, at);
    }
}

static void write_table(struct writer *writer, enum schema_table_id id)
{
    struct section section = {writer, &schema_tables[id], is_referred_to(id)};
    size_t rows = schema_row_count(writer->profile, section.table);
    /* The header of the costs says which events were measured. */
    if (!rows && id != TABLE_COSTS)
        return;
    write_header(writer, section.table, section.numbered);
    write_in_parallel(writer->stream, rows, ROWS_IN_A_PIECE, write_rows, &section);
}

void profile_write(const struct profile *profile, FILE *stream)
{
    struct writer writer = {.profile = profile, .stream = stream};
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        gather_strings(&writer, &schema_tables[table]);
    fputs(PROFILE_SIGNATURE PROFILE_VERSION "\n", stream);
    write_strings(&writer);
    for (unsigned table = 0; table < TABLE_COUNT; table++)
        write_table(&writer, table);
    fputs("\n[end]\n", stream);
    vector_free(&writer.strings);
    index_map_deinit(&writer.id_by_address);
}
