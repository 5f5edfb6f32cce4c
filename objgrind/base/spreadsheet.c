#include "objgrind/base/spreadsheet.h"

#include <csv.h>
#include <ctype.h>
#include <iconv.h>
#include <stdio.h>

#include "objgrind/base/arena.h"
#include "objgrind/base/vector.h"

enum {
    MAX_LINES_BEFORE_HEADER = 50
};

struct reader {
    const struct spreadsheet_column *columns;
    size_t column_count;
    spreadsheet_visitor *visit;
    void *context;

    struct arena arena;
    VECTOR(char *) fields;
    size_t *positions; /* Of each column among the fields */
    size_t header_width;
    struct spreadsheet_row row;
    unsigned line, row_line;
    struct error *error;
};

static void reader_deinit(struct reader *reader)
{
    arena_deinit(&reader->arena);
    vector_free(&reader->fields);
    free(reader->positions);
    free(reader->row.fields);
}

static size_t line_length(const char *text)
{
    size_t length = strcspn(text, "\r\n");
    return length + (text[length] == '\r' && text[length + 1] == '\n' ? 2 : text[length] != 0);
}

/* How many bytes of a blank, which may be a no-break space, `text` starts with. */
static size_t blank_length(const char *text)
{
    return strncmp(text, "\u00a0", 2) == 0 ? 2 : *text == ' ' || *text == '\t';
}

static void on_field(void *bytes, size_t length, void *context)
{
    struct reader *reader = context;
    char *text = arena_strndup(&reader->arena, length ? bytes : "", length);
    while (blank_length(text))
        text += blank_length(text);
    char *end = text;
    for (char *at = text; *at; at += max(blank_length(at), 1))
        end = blank_length(at) ? end : at + 1;
    *end = 0;
    vector_push(&reader->fields, text);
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
        if (heading_is(reader->fields.items[i], name))
            return i;
    }
    return NO_INDEX;
}

/* Takes the line for the header. Returns how many needed columns it lacks, and one of them. */
static size_t try_header(struct reader *reader, const char *line, char separator,
                         const char **lacking)
{
    CLEANUP(csv_free) struct csv_parser parser;
    parser_init(&parser, separator, 0);
    reader->fields.count = 0;
    csv_parse(&parser, line, line_length(line), on_field, NULL, reader);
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
    reader->fields.count = 0;
    return NULL;
}

/* Moves `text` past the header. Without one, blames the line that comes nearest. */
static struct error *find_header(struct reader *reader, const char **text)
{
    size_t fewest_missing = SIZE_MAX;
    const char *blamed = reader->columns[0].name;
    for (; **text && reader->line <= MAX_LINES_BEFORE_HEADER; reader->line++) {
        const char *line = *text, *lacking = NULL;
        *text += line_length(line);
        for (const char *separator = ",;\t"; *separator; separator++) {
            size_t missing = try_header(reader, line, *separator, &lacking);
            if (missing < fewest_missing) {
                fewest_missing = missing;
                blamed = lacking;
                reader->row_line = reader->line;
            }
            if (!missing)
                return check_headings(reader);
        }
    }
    return error_new("the header row has no column '%s'", blamed);
}

static struct error *take_row(struct reader *reader)
{
    size_t width = reader->fields.count;
    while (width && !reader->fields.items[width - 1][0])
        width--;
    if (!width)
        return NULL;
    if (width > reader->header_width)
        return error_new("%zu fields under a header of %zu; quote any that holds a separator",
                         width, reader->header_width);
    for (size_t i = 0; i < reader->column_count; i++) {
        size_t position = reader->positions[i];
        reader->row.fields[i] = position < width ? reader->fields.items[position] : "";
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
        reader->error = take_row(reader);
    if (!reader->error)
        reader->row_line = reader->line + 1;
    reader->fields.count = 0;
}

/* The parser is fed a line at a time, to know which line a row began on. */
static struct error *read_rows(struct reader *reader, const char *text)
{
    CLEANUP(csv_free) struct csv_parser parser;
    parser_init(&parser, reader->row.separator, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    reader->row_line++;
    for (size_t length; (length = line_length(text)) && !reader->error; text += length) {
        reader->line++;
        if (csv_parse(&parser, text, length, on_field, on_row_end, reader) < length)
            return reader->error ?: error_new("a quotation mark is out of place");
    }
    if (!reader->error && csv_fini(&parser, on_field, on_row_end, reader) != 0)
        return error_new("a quotation mark is not closed");
    return reader->error;
}

/* `length` counts a final NUL, if the file held one. */
static struct error *check_encoding(struct reader *reader, char *text, size_t length)
{
    size_t left = strlen(text), room = 4 * left + 1;
    AUTO_FREE char *wide = xcalloc(room, 1);
    char *reached = text, *written = wide;
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    iconv(decoder, &reached, &left, &written, &room);
    iconv_close(decoder);
    if (reached == text + length)
        return NULL;
    for (; *text && text + strcspn(text, "\r\n") < reached; text += line_length(text))
        reader->row_line++;
    return error_new("this is not UTF-8 text; save the file as \"CSV UTF-8\"");
}

static struct error *read_text(struct reader *reader, char *contents, size_t length)
{
    TRY(check_encoding(reader, contents, length));
    const char *text = contents + (strncmp(contents, "\ufeff", 3) == 0 ? 3 : 0);
    TRY(find_header(reader, &text));
    return read_rows(reader, text);
}

struct error *spreadsheet_read(const char *path, const struct spreadsheet_column *columns,
                               spreadsheet_visitor *visit, void *context)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_errno("cannot open %s", path);
    AUTO_FREE char *contents = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&contents, &capacity, 0, stream);
    struct error *error = ferror(stream) ? error_errno("cannot read %s", path) : NULL;
    fclose(stream);
    if (error || length <= 0)
        return error ?: error_new("%s is empty", path);

    CLEANUP(reader_deinit)
    struct reader reader = {.columns = columns, .visit = visit, .context = context};
    while (columns[reader.column_count].name)
        reader.column_count++;
    reader.positions = xcalloc(reader.column_count, sizeof(*reader.positions));
    reader.row = (struct spreadsheet_row){columns, xcalloc(reader.column_count, sizeof(char *)), 0};
    reader.line = reader.row_line = 1;
    error = read_text(&reader, contents, length);
    return error_wrap(error, "%s:%u", path, reader.row_line);
}
