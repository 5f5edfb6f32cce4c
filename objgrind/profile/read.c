/* Reads the format of docs/profile-format.md. */
#include <inttypes.h>
#include <sys/stat.h>

#include "objgrind/base/line_reader.h"
#include "objgrind/profile/cursor.h"
#include "objgrind/profile/schema.h"

enum {
    MAX_COLUMNS = 1024
};

/* A column of the file, and where its cells go. */
struct field {
    enum {
        FIELD_SKIPPED,
        FIELD_ID,
        FIELD_TEXT,
        FIELD_COLUMN,
        FIELD_EVENT
    } kind;
    const struct schema_column *column;
    enum event event;
};

struct reader {
    struct profile *profile;
    struct cursor cursor;
    VECTOR(const char *) strings; /* By their ids in the file */
    struct string_table sections_seen;
    bool has_run;

    enum {
        BEFORE_SECTIONS,
        IN_STRINGS,
        IN_TABLE,
        IN_UNKNOWN_SECTION,
        AFTER_END
    } place;
    const struct schema_table *table;
    const struct schema_column *counts_column; /* Of `table`, if it has one */
    VECTOR(struct field) fields;
    size_t needed_fields; /* Those after them are events, or unknown */
    size_t row_count;     /* Those of this section that are whole */
};

/* A row's counts. Only those in `nonzero` are set, so that zeros cost nothing to clear or pack. */
struct row_counts {
    event_set nonzero;
    struct costs costs;
};

static void set_count(struct row_counts *counts, enum event event, uint64_t count)
{
    counts->costs.of[event] = count;
    counts->nonzero |= (event_set)(count != 0) << event;
}

static struct error *read_string_cell(struct reader *reader, uint64_t *value)
{
    if (cursor_peek(&reader->cursor) == '"') {
        const char *text;
        TRY(cursor_string(&reader->cursor, &text));
        *value = (uint64_t)string_table_intern(&reader->profile->strings, text);
        return NULL;
    }
    TRY(cursor_number(&reader->cursor, value));
    if (*value >= reader->strings.count)
        return error_new("there is no string %" PRIu64 " above this line", *value);
    *value = (uint64_t)reader->strings.items[*value];
    return NULL;
}

static struct error *read_word_cell(struct reader *reader, const char *const *words,
                                    uint64_t *value)
{
    const char *word = cursor_word(&reader->cursor);
    for (*value = 0; words[*value]; ++*value) {
        if (strcmp(words[*value], word) == 0)
            return NULL;
    }
    return error_new("'%.40s' is unknown", word);
}

static struct error *read_reference_cell(struct reader *reader, const struct schema_table *target,
                                         uint64_t *value)
{
    TRY(cursor_number(&reader->cursor, value));
    size_t rows =
        target == reader->table ? reader->row_count : schema_row_count(reader->profile, target);
    if (*value >= rows)
        return error_new("[%s] has no row %" PRIu64 " above this line", target->name, *value);
    return NULL;
}

static struct error *read_value(struct reader *reader, const struct schema_column *column,
                                uint64_t *value)
{
    if (cursor_take_unknown(&reader->cursor)) {
        *value = schema_unknown(column);
        return column->required ? error_new("a value is needed") : NULL;
    }
    if (column->type == SCHEMA_REFERENCE)
        return read_reference_cell(reader, &schema_tables[column->target], value);
    if (column->type == SCHEMA_STRING)
        return read_string_cell(reader, value);
    if (column->type == SCHEMA_WORD)
        return read_word_cell(reader, column->words, value);
    TRY(cursor_number(&reader->cursor, value));
    uint64_t most = column->type == SCHEMA_FLAG ? 1 : UINT64_MAX >> (64 - 8 * column->width);
    return *value > most ? error_new("%" PRIu64 " is too large", *value) : NULL;
}

static struct error *read_id(struct reader *reader)
{
    uint64_t id;
    TRY(cursor_number(&reader->cursor, &id));
    if (id != reader->row_count)
        return error_new("found %" PRIu64 " where %zu comes next", id, reader->row_count);
    return NULL;
}

static struct error *read_text(struct reader *reader)
{
    const char *text;
    TRY(cursor_string(&reader->cursor, &text));
    vector_push(&reader->strings, string_table_intern(&reader->profile->strings, text));
    return NULL;
}

static struct error *read_cell(struct reader *reader, const struct field *field, void *row,
                               struct row_counts *counts)
{
    uint64_t value;
    switch (field->kind) {
    case FIELD_EVENT:
        TRY(cursor_number(&reader->cursor, &value));
        set_count(counts, field->event, value);
        return NULL;
    case FIELD_COLUMN:
        TRY(read_value(reader, field->column, &value));
        schema_set(row, field->column, value);
        return NULL;
    case FIELD_ID:
        return read_id(reader);
    case FIELD_TEXT:
        return read_text(reader);
    default:
        return cursor_skip(&reader->cursor);
    }
}

static const char *field_name(const struct field *field)
{
    static const char *const names[] = {
        [FIELD_SKIPPED] = "an unknown column", [FIELD_ID] = "id", [FIELD_TEXT] = "text"};
    if (field->kind == FIELD_EVENT)
        return event_name(field->event);
    return field->kind == FIELD_COLUMN ? field->column->name : names[field->kind];
}

/* Most of a profile is runs of plain counts. Returns how many fields it has read. */
static size_t read_plain_counts(struct reader *reader, size_t first, struct row_counts *counts)
{
    const struct field *start = reader->fields.items + first, *field = start;
    const struct field *last = reader->fields.items + reader->fields.count;
    char *at = reader->cursor.at;
    for (; field < last && field->kind == FIELD_EVENT && cursor_is_blank(*at); field++) {
        if (at[1] == '0' && at[2] == *at) {
            at += 2;
            continue;
        }
        uint64_t count;
        char *end = scan_short_decimal(at + 1, &count);
        if (!end)
            break;
        set_count(counts, field->event, count);
        at = end;
    }
    reader->cursor.at = at;
    return field - start;
}

/* A row may stop before events, which are then zero. An unknown column may be a newer event. */
static struct error *read_cells(struct reader *reader, void *row, struct row_counts *counts)
{
    const struct field *field = reader->fields.items;
    size_t read = 0;
    for (; cursor_peek(&reader->cursor); read++) {
        if (read == reader->fields.count)
            return error_new("the row has more cells than its section has columns");
        struct error *error = read_cell(reader, &field[read], row, counts);
        if (error)
            return error_wrap(error, "%s", field_name(&field[read]));
        read += read_plain_counts(reader, read + 1, counts);
    }
    for (; read < reader->needed_fields; read++) {
        if (field[read].kind != FIELD_EVENT && field[read].kind != FIELD_SKIPPED)
            return error_new("the row ends before its %s", field_name(&field[read]));
    }
    return NULL;
}

static struct error *read_row(struct reader *reader)
{
    if (reader->table == &schema_tables[TABLE_RUN]) {
        if (reader->has_run)
            return error_new("[run] has a second row");
        reader->has_run = true;
    }
    void *row = reader->table ? schema_add_row(reader->profile, reader->table) : NULL;
    struct row_counts counts;
    counts.nonzero = 0;
    TRY(read_cells(reader, row, &counts));
    if (reader->counts_column)
        schema_set(row, reader->counts_column,
                   profile_store_some_counts(reader->profile, &counts.costs, counts.nonzero));
    reader->row_count++;
    return NULL;
}

static struct field field_named(const struct reader *reader, const char *name)
{
    if (strcmp(name, "id") == 0)
        return (struct field){.kind = FIELD_ID};
    if (!reader->table)
        return (struct field){.kind = strcmp(name, "text") == 0 ? FIELD_TEXT : FIELD_SKIPPED};
    schema_for_each_column (column, reader->table) {
        if (column != reader->counts_column && strcmp(column->name, name) == 0)
            return (struct field){.kind = FIELD_COLUMN, .column = column};
    }
    enum event event = reader->counts_column ? event_by_name(name) : EVENT_COUNT;
    return (struct field){.kind = event < EVENT_COUNT ? FIELD_EVENT : FIELD_SKIPPED,
                          .event = event};
}

static struct error *check_required(const struct reader *reader, const struct string_table *names)
{
    if (!reader->table)
        return string_table_find(names, "text") == NO_INDEX
                   ? error_new("the column text is missing")
                   : NULL;
    schema_for_each_column (column, reader->table) {
        if (column->required && string_table_find(names, column->name) == NO_INDEX)
            return error_new("the column %s is missing", column->name);
    }
    return NULL;
}

static struct error *read_column_names(struct reader *reader)
{
    CLEANUP(string_table_deinit) struct string_table names = {0};
    reader->fields.count = reader->needed_fields = reader->row_count = 0;
    while (cursor_peek(&reader->cursor)) {
        const char *name = cursor_word(&reader->cursor);
        if (reader->fields.count == MAX_COLUMNS)
            return error_new("the section has more than %d columns", MAX_COLUMNS);
        if (string_table_add(&names, name) != reader->fields.count)
            return error_new("the column %.40s comes twice", name);
        struct field field = field_named(reader, name);
        vector_push(&reader->fields, field);
        if (field.kind != FIELD_EVENT && field.kind != FIELD_SKIPPED)
            reader->needed_fields = reader->fields.count;
        if (field.kind == FIELD_EVENT && reader->table == &schema_tables[TABLE_COSTS])
            reader->profile->events |= event_bit(field.event);
    }
    return check_required(reader, &names);
}

static void enter_section(struct reader *reader, const char *name)
{
    reader->table = NULL;
    reader->counts_column = NULL;
    reader->place = strcmp(name, "end") == 0       ? AFTER_END
                    : strcmp(name, "strings") == 0 ? IN_STRINGS
                                                   : IN_UNKNOWN_SECTION;
    for (const struct schema_table *table = schema_tables; table < schema_tables + TABLE_COUNT;
         table++) {
        if (strcmp(table->name, name) == 0) {
            const struct schema_column *last = &table->columns[table->column_count - 1];
            reader->place = IN_TABLE;
            reader->table = table;
            reader->counts_column = last->type == SCHEMA_COUNTS ? last : NULL;
        }
    }
}

static struct error *read_section_header(struct reader *reader)
{
    const char *name = reader->cursor.at + 1;
    char *bracket = strchr(name, ']');
    if (!bracket)
        return error_new("the section's name lacks its ]");
    *bracket = '\0';
    reader->cursor.at = bracket + 1;
    enter_section(reader, name);
    if (reader->place == AFTER_END)
        return reader->has_run ? NULL : error_new("the profile has no row of [run]");
    if (reader->place == IN_UNKNOWN_SECTION)
        return NULL;
    if (string_table_find(&reader->sections_seen, name) != NO_INDEX)
        return error_new("[%s] comes twice", name);
    string_table_add(&reader->sections_seen, name);
    return read_column_names(reader);
}

static struct error *read_line(struct reader *reader, char *line)
{
    reader->cursor.at = line;
    char first = cursor_peek(&reader->cursor);
    if (!first || first == '#')
        return NULL;
    if (reader->place == AFTER_END)
        return error_new("text follows [end]; `objgrind merge` joins profiles");
    if (first == '[')
        return read_section_header(reader);
    if (reader->place == BEFORE_SECTIONS)
        return error_new("a row comes before any section");
    return reader->place == IN_UNKNOWN_SECTION ? NULL : read_row(reader);
}

static struct error *read_sections(struct reader *reader, struct line_reader *lines)
{
    TRY(line_reader_next(lines));
    while (lines->line) {
        struct error *error = read_line(reader, lines->line);
        /* Whatever is wrong with a line that was cut, the cut is the cause. */
        if (error && (!lines->is_cut || reader->place == AFTER_END))
            return error_wrap(error, "%s:%zu", lines->path, lines->number);
        error_free(error);
        TRY(line_reader_next(lines));
    }
    if (reader->place != AFTER_END)
        return error_new("%s:%zu: the profile is cut short: it has no [end]", lines->path,
                         lines->number);
    return NULL;
}

/* Reads only a few bytes, so that a large file of another kind is refused at once. */
static struct error *read_version(FILE *stream, const char *path)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char line[64] = "";
    if (!fgets(line, sizeof(line), stream))
        return ferror(stream) ? error_errno("cannot read %s", path)
                              : error_new("%s is empty", path);
    line[strcspn(line, "\r\n")] = '\0';
    char *text = line + (strstr(line, byte_order_mark) == line ? strlen(byte_order_mark) : 0);
    if (strstr(text, "# callgrind format") == text)
        return error_new("%s is a callgrind file; the profile is named objgrind.out.PID", path);
    if (strstr(text, PROFILE_SIGNATURE) != text)
        return error_new("%s:1: this is not an objgrind profile", path);
    const char *version = cursor_word(&(struct cursor){text + strlen(PROFILE_SIGNATURE)});
    if (strcmp(version, PROFILE_VERSION) != 0)
        return error_new(
            "%s:1: the format has version '%s', and this objgrind reads version " PROFILE_VERSION,
            path, version);
    return NULL;
}

struct error *profile_read(struct profile *profile, const char *path)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_errno("cannot read %s", path);
    struct reader reader = {.profile = profile};
    CLEANUP(line_reader_deinit) struct line_reader lines = {stream, path, .number = 1};
    struct error *error = read_version(stream, path) ?: read_sections(&reader, &lines);
    vector_free(&reader.strings);
    vector_free(&reader.fields);
    string_table_deinit(&reader.sections_seen);
    if (error)
        profile_deinit(profile);
    return error;
}

bool is_profile_file(const char *path)
{
    struct stat status; /* A pipe or a terminal would block, or lose what we read */
    FILE *stream = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!stream)
        return false;
    struct error *error = read_version(stream, path);
    bool is_profile = !error;
    error_free(error);
    fclose(stream);
    return is_profile;
}
