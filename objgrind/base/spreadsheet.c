#include "objgrind/base/spreadsheet.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <iconv.h>

#include "objgrind/base/line_reader.h"

enum {
    MAX_LINES_BEFORE_HEADER = 50,
    MAX_ROW_MIB = 1
};

struct reader {
    const struct spreadsheet_column *columns;
    size_t column_count;
    spreadsheet_visitor *visit;
    void *context;

    struct line_reader lines;
    iconv_t decoder;
    VECTOR(char) texts;    /* Of this row's fields, each with a NUL */
    VECTOR(size_t) fields; /* Offsets in `texts` */
    size_t *positions;     /* Of each column among the fields */
    size_t header_width;
    struct spreadsheet_row row;
    size_t row_line, row_bytes;
    struct error *error;
};

static void reader_deinit(struct reader *reader)
{
    line_reader_deinit(&reader->lines);
    iconv_close(reader->decoder);
    vector_free(&reader->texts);
    vector_free(&reader->fields);
    free(reader->positions);
    free(reader->row.fields);
}

static const char *field_at(const struct reader *reader, size_t position)
{
    return reader->texts.items + reader->fields.items[position];
}

static void begin_row(struct reader *reader)
{
    reader->fields.count = reader->texts.count = reader->row_bytes = 0;
}

/* How many bytes of a blank, which may be a no-break space, `text` starts with. */
static size_t blank_length(const char *text)
{
    return strncmp(text, "\u00a0", 2) == 0 ? 2 : *text == ' ' || *text == '\t';
}

static void on_field(void *bytes, size_t length, void *context)
{
    struct reader *reader = context;
    vector_resize(&reader->texts, reader->texts.count + length + 1);
    char *text = memcpy(vector_last(&reader->texts) - length, length ? bytes : "", length);
    while (blank_length(text))
        text += blank_length(text);
    char *end = text;
    for (char *at = text; *at; at += max(blank_length(at), 1))
        end = blank_length(at) ? end : at + 1;
    *end = 0;
    vector_push(&reader->fields, text - reader->texts.items);
}

static void parser_init(struct csv_parser *parser, char separator, unsigned char options)
{
    csv_init(parser, options);
    csv_set_delim(parser, separator);
}

static bool heading_is(const char *heading, const char *name)
{
    for (; *heading; heading++, name++) {
        if ((strchr(" -", *heading) ? '_' : tolower((unsigned char)*heading)) != *name)
            return false;
    }
    return !*name;
}

/* The first field from `start` on with this heading, or NO_INDEX. */
static size_t find_heading(const struct reader *reader, const char *name, size_t start)
{
    for (size_t i = start; i < reader->fields.count; i++) {
        if (heading_is(field_at(reader, i), name))
            return i;
    }
    return NO_INDEX;
}

/* Takes the line for the header. Returns how many needed columns it lacks, and one of them. */
static size_t try_header(struct reader *reader, char separator, const char **lacking)
{
    CLEANUP(csv_free) struct csv_parser parser;
    parser_init(&parser, separator, 0);
    begin_row(reader);
    csv_parse(&parser, reader->lines.line, reader->lines.length, on_field, NULL, reader);
    csv_fini(&parser, on_field, NULL, reader);
    reader->row.separator = separator;
    reader->header_width = reader->fields.count;
    size_t missing = 0;
    for (size_t i = 0; i < reader->column_count; i++) {
        reader->positions[i] = find_heading(reader, reader->columns[i].name, 0);
        if (reader->positions[i] == NO_INDEX && !reader->columns[i].optional && !missing++)
            *lacking = reader->columns[i].name;
    }
    return missing;
}

static struct error *check_headings(struct reader *reader)
{
    for (size_t i = 0; i < reader->column_count; i++) {
        if (find_heading(reader, reader->columns[i].name, reader->positions[i] + 1) != NO_INDEX)
            return error_new("two columns are named '%s'", reader->columns[i].name);
    }
    begin_row(reader);
    return NULL;
}

static struct error *blame(const struct reader *reader, size_t line, struct error *error)
{
    return error_wrap(error, "%s:%zu", reader->lines.path, line);
}

static bool is_utf8(const struct reader *reader)
{
    char *text = reader->lines.line;
    while (*text && !(*text & 0x80))
        text++;
    for (size_t left = strlen(text); left;) {
        wchar_t wide[256];
        size_t room = sizeof(wide);
        if (iconv(reader->decoder, &text, &left, &(char *){(char *)wide}, &room) == (size_t)-1 &&
            errno != E2BIG)
            return false;
    }
    return true;
}

static struct error *next_line(struct reader *reader)
{
    TRY(line_reader_next(&reader->lines));
    if (!reader->lines.line)
        return NULL;
    reader->row_bytes += reader->lines.length + 1;
    if (reader->row_bytes > MAX_ROW_MIB << 20)
        return blame(reader, reader->row_line,
                     error_new("the row is longer than %d MiB; is a quotation mark not closed?",
                               MAX_ROW_MIB));
    if (!is_utf8(reader))
        return blame(reader, reader->lines.number,
                     error_new("this is not UTF-8 text; save the file as \"CSV UTF-8\""));
    return NULL;
}

/* Without one, blames the line that comes nearest. */
static struct error *find_header(struct reader *reader)
{
    size_t fewest_missing = SIZE_MAX, nearest = 0;
    const char *blamed = NULL;
    for (; reader->row_line <= MAX_LINES_BEFORE_HEADER; reader->row_line++) {
        TRY(next_line(reader));
        for (const char *separator = ",;\t"; reader->lines.line && *separator; separator++) {
            const char *lacking = NULL;
            size_t missing = try_header(reader, *separator, &lacking);
            if (!missing)
                return blame(reader, reader->row_line++, check_headings(reader));
            if (missing < fewest_missing) {
                fewest_missing = missing;
                blamed = lacking;
                nearest = reader->row_line;
            }
        }
    }
    return blamed ? blame(reader, nearest, error_new("the header row has no column '%s'", blamed))
                  : error_new("%s is empty", reader->lines.path);
}

static struct error *take_row(struct reader *reader)
{
    size_t width = reader->fields.count;
    while (width && !*field_at(reader, width - 1))
        width--;
    if (!width)
        return NULL;
    if (width > reader->header_width)
        return error_new("%zu fields under a header of %zu; quote any that holds a separator",
                         width, reader->header_width);
    for (size_t i = 0; i < reader->column_count; i++) {
        size_t position = reader->positions[i];
        reader->row.fields[i] = position < width ? field_at(reader, position) : "";
        if (!reader->row.fields[i][0] && !reader->columns[i].optional)
            return error_new("%s is empty", reader->columns[i].name);
    }
    return reader->visit(&reader->row, reader->context);
}

static void on_row_end(int terminator, void *context)
{
    (void)terminator;
    struct reader *reader = context;
    if (!reader->error)
        reader->error = blame(reader, reader->row_line, take_row(reader));
    reader->row_line = reader->lines.number + 1;
    begin_row(reader);
}

/* The parser is fed a line at a time, to know which line a row began on. */
static struct error *read_rows(struct reader *reader)
{
    CLEANUP(csv_free) struct csv_parser parser;
    parser_init(&parser, reader->row.separator, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    struct line_reader *lines = &reader->lines;
    struct error *error;
    while (!(error = next_line(reader)) && lines->line) {
        lines->line[lines->length] = '\n';
        if (csv_parse(&parser, lines->line, lines->length + 1, on_field, on_row_end, reader) <=
            lines->length)
            return reader->error
                       ?: blame(reader, reader->row_line,
                                error_new("a quotation mark is out of place"));
        TRY(reader->error);
    }
    if (!error && reader->row_bytes)
        return blame(reader, reader->row_line, error_new("a quotation mark is not closed"));
    return error;
}

struct error *spreadsheet_read(const char *path, const struct spreadsheet_column *columns,
                               spreadsheet_visitor *visit, void *context)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_errno("cannot open %s", path);
    CLEANUP(reader_deinit)
    struct reader reader = {.columns = columns,
                            .visit = visit,
                            .context = context,
                            .lines = {.stream = stream, .path = path},
                            .decoder = iconv_open("WCHAR_T", "UTF-8"),
                            .row_line = 1};
    while (columns[reader.column_count].name)
        reader.column_count++;
    reader.positions = xcalloc(reader.column_count, sizeof(*reader.positions));
    reader.row = (struct spreadsheet_row){columns, xcalloc(reader.column_count, sizeof(char *)), 0};
    return find_header(&reader) ?: read_rows(&reader);
}

bool spreadsheet_names_sum(const char *label)
{
    return strcasestr(label, "total") || strcasecmp(label, "sum") == 0;
}
