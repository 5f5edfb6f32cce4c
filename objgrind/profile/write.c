/* Writes the format of docs/profile-format.md. */
#include "objgrind/profile/digits.h"
#include "objgrind/profile/schema.h"

enum {
    MOST_CELL_BYTES = 64 /* Of a number, or of one of the schema's words */
};

struct writer {
    const struct profile *profile;
    FILE *stream;
    VECTOR(const char *) strings;   /* Those in use, in the order of the file */
    struct index_map id_by_address; /* A profile's strings are interned */
};

static uint32_t string_id(struct writer *writer, uint64_t address)
{
    uint32_t id = index_map_intern(&writer->id_by_address, address, writer->strings.count);
    if (id == writer->strings.count)
        vector_push(&writer->strings, (const char *)address);
    return id;
}

static void gather_strings(struct writer *writer, const struct schema_table *table)
{
    size_t rows = schema_row_count(writer->profile, table);
    schema_for_each_column (column, table) {
        uint64_t previous = 0;
        for (size_t row = 0; column->type == SCHEMA_STRING && row < rows; row++) {
            uint64_t address = schema_get(schema_row(writer->profile, table, row), column);
            if (address && address != previous)
                string_id(writer, address);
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

static char *append_value(struct writer *writer, char *at, const struct schema_column *column,
                          uint64_t value)
{
    bool may_be_unknown = column->type == SCHEMA_STRING || column->type == SCHEMA_REFERENCE;
    if (may_be_unknown && value == schema_unknown(column))
        return stpcpy(at, "-");
    if (column->type == SCHEMA_ADDRESS)
        return append_address(at, value);
    if (column->type == SCHEMA_WORD)
        return stpcpy(at, column->words[value]);
    return append_decimal(at, column->type == SCHEMA_STRING ? string_id(writer, value) : value);
}

static event_set events_of(const struct writer *writer, const struct schema_table *table)
{
    event_set absent = table == &schema_tables[TABLE_CALLS] ? self_only_events() : 0;
    return writer->profile->events & ~absent;
}

/* Each cell comes after a tab. */
static char *append_cells(struct writer *writer, char *at, const struct schema_table *table,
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

static void write_table(struct writer *writer, enum schema_table_id id)
{
    const struct schema_table *table = &schema_tables[id];
    size_t rows = schema_row_count(writer->profile, table);
    /* The header of the costs says which events were measured. */
    if (!rows && id != TABLE_COSTS)
        return;
    bool numbered = is_referred_to(id);
    write_header(writer, table, numbered);
    event_set events = events_of(writer, table);
    AUTO_FREE char *line = xcalloc(1 + table->column_count + EVENT_COUNT, MOST_CELL_BYTES);
    for (size_t row = 0; row < rows; row++) {
        char *end = append_cells(writer, numbered ? append_decimal(line, row) : line, table,
                                 schema_row(writer->profile, table, row), events);
        *end++ = '\n';
        put_span(writer->stream, line + !numbered, end);
    }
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
