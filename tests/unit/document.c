#include "analyzers/report/document.h"

#include <jansson.h>
#include <libxml/parser.h>

#include "objgrind/base/printable.h"
#include "tests/unit/unit.h"

static char *render(struct document *document, enum document_format format)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    document->view.format = format;
    assert_ok(document_render(document, stream));
    fclose(stream);
    return text;
}

static void assert_renders(struct document *document, enum document_format format,
                           const char *wanted)
{
    AUTO_FREE char *text = render(document, format);
    ck_assert_str_eq(text, wanted);
}

static void fill(struct document *document)
{
    struct costs costs = {.of = {[EVENT_DR] = 7}};
    document_value(document, "whole", cell_flag(true));
    document_heading(document, "Title");
    struct table *loops =
        document_table(document, "loops", {"Loop", "site"}, {"Blank", NULL}, {"Misses", "misses"});
    struct table *objects = table_nest(loops, "objects", {"Object", "name"}, {"Misses", NULL},
                                       {"Share", "share"}, {NULL, "events"});
    table_row(loops, cell_text("a.c:1"), cell_none(), cell_count(10700000));
    table_row(objects, cell_text("ü"), cell_count(5), cell_percent(1, 4),
              cell_events(&costs, event_bit(EVENT_DR) | event_bit(EVENT_DW)));
    table_row(loops, cell_text("a.c:2"), cell_none(), cell_integer(-3));
    document_finding(document, "Pad it.");
    document_detail(document, "It gains.");
    document_code(document, "a;\n\tb;");
}

TEST(one_document_gives_each_format)
{
    CLEANUP(document_deinit) struct document document = {0};
    fill(&document);
    assert_renders(&document, FORMAT_TEXT,
                   "Title\n-----\n"
                   "Loop   Misses  Share\n"
                   "a.c:1   10.7M\n"
                   "  ü         5    25%\n"
                   "a.c:2      -3\n"
                   "\n1. Pad it.\n   It gains.\n\na;\n\tb;\n");
    assert_renders(
        &document, FORMAT_JSON,
        "{\n  \"whole\": true,\n  \"loops\": [\n"
        "    {\"site\": \"a.c:1\", \"misses\": 10700000, \"objects\": [\n"
        "      {\"name\": \"ü\", \"share\": 0.25, \"events\": {\"Dr\": 7, \"Dw\": 0}}]},\n"
        "    {\"site\": \"a.c:2\", \"misses\": -3, \"objects\": []}]\n}\n");
    assert_renders(&document, FORMAT_CSV, "site,misses\na.c:1,10700000\na.c:2,-3\n");
    document.view.table = "loops.objects";
    assert_renders(&document, FORMAT_CSV, "site,name,share,Dr,Dw\na.c:1,ü,0.25,7,0\n");
    document.view.table = "lops";
    assert_error(document_render(&document, stdout), "not one of loops, loops.objects");
}

TEST(lists_nest_and_two_sets_of_events_are_told_apart)
{
    CLEANUP(document_deinit) struct document document = {0};
    struct cell fields[] = {cell_text("x"), cell_text("y")};
    struct cell groups[] = {cell_list(fields, 2), cell_list(fields, 0)};
    struct cell events = cell_events(&(struct costs){.of = {[EVENT_DR] = 1}}, event_bit(EVENT_DR));
    table_row(document_table(&document, "advice", {"Groups", "groups"}, {NULL, "before"},
                             {NULL, "after"}),
              cell_list(groups, 2), events, events);
    assert_renders(&document, FORMAT_CSV, "groups,before.Dr,after.Dr\n\"{x, y}, {}\",1,1\n");
    AUTO_FREE char *json = render(&document, FORMAT_JSON);
    ck_assert(strstr(json, "\"groups\": [[\"x\", \"y\"], []]"));
}

TEST(hostile_names_stay_text)
{
    CLEANUP(document_deinit) struct document document = {0};
    const char *name = "=<b>\"&\n\033\xff";
    table_row(document_table(&document, "t", {"Name", "name"}), cell_text(name));
    assert_renders(&document, FORMAT_TEXT, "Name\n=<b>\"&\\x0a\\x1b\\xff\n");
    assert_renders(&document, FORMAT_CSV, "name\n\"'=<b>\"\"&\\x0a\\x1b\\xff\"\n");
    document_paragraph(&document, "%s", document.title = name);
    document_code(&document, "%s", name);
    assert_renders(&document, FORMAT_MARKDOWN,
                   "| Name |\n|---|\n| =\\<b\\>\"\\&\\\\x0a\\\\x1b\\\\xff |\n\n"
                   "=\\<b\\>\"\\&\\\\x0a\\\\x1b\\\\xff\n\n"
                   "```\n=<b>\"&\n\\x1b\\xff\n```\n\n");
    AUTO_FREE char *html = render(&document, FORMAT_HTML);
    ck_assert(strstr(html, "<td>=&#60;b&#62;&#34;&#38;\\x0a\\x1b\\xff</table>"));
    ck_assert(!strstr(html, "<b>") && !strpbrk(html, "\033\xff"));
    AUTO_FREE char *text = render(&document, FORMAT_JSON);
    json_t *json = json_loads(text, 0, NULL);
    const char *read;
    ck_assert_int_eq(json_unpack(json, "{s:[{s:s}]}", "t", "name", &read), 0);
    ck_assert_str_eq(read, "=<b>\"&\n\033\\xff");
    json_decref(json);
}

TEST(valid_utf8_agrees_with_jansson)
{
    static const char bytes[] = "a\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xe2\xed\xf0\xf4\xf5\xff";
    CLEANUP(arena_deinit) struct arena arena = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[5] = "";
        for (size_t at = 1 + random_below(&seed, 4); at-- > 0;)
            text[at] = bytes[random_below(&seed, strlen(bytes))];
        const char *made = valid_utf8(&arena, text);
        json_t *original = json_string(text), *valid = json_string(made);
        if (!valid || (made == text) != (original != NULL))
            ck_abort_msg("they differ on %s", made);
        json_decref(original);
        json_decref(valid);
    }
}

TEST_ROUNDS(text_fits_the_page_and_keeps_its_numbers, 20)
{
    CLEANUP(document_deinit) struct document document = {0};
    uint64_t seed = _i;
    const char *names[3];
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        names[i] = "end";
        for (size_t length = random_below(&seed, 200); length > 0; length--)
            names[i] = arena_format(&document.arena, "%s%s", random_below(&seed, 30) ? "é" : " ",
                                    names[i]);
    }
    document_finding(&document, "%s", names[0]);
    table_row(document_table(&document, NULL, {"A", NULL}, {"B", NULL}, {"N", NULL}, {"C", NULL}),
              cell_text(names[0]), cell_text(names[1]), cell_integer(1234567890123),
              cell_text(names[2]));
    AUTO_FREE char *text = document_to_text(&document);
    ck_assert(strstr(text, "end  1234567890123"));
    ck_assert_ptr_eq(valid_utf8(&document.arena, text), text);
    for (const char *line = text; *line; line = strchr(line, '\n') + 1)
        ck_assert_uint_le(utf8_width(line, strcspn(line, "\n")), 100);
}

enum {
    LONG_ROWS = 9000 /* Several pieces */
};

/* Row n holds n % 3 rows, and one in the middle holds more than a piece's buffer does. */
static void add_numbered_rows(const void *data, size_t start, size_t end, struct table *table)
{
    for (size_t row = start; row < end; row++) {
        AUTO_FREE char *name = xformat("n%zu", row);
        table_row(table, cell_text(name));
        for (size_t inner = 0; inner < (row == LONG_ROWS / 2 ? 3000 : row % 3); inner++)
            table_row(table->nested, cell_count(inner),
                      cell_text(row == LONG_ROWS / 2 ? data : ""));
    }
}

static char *expected_long_table(enum document_format format, const char *long_text)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    fputs(format == FORMAT_CSV ? "name,n,text\n" : "{\n  \"all\": [", stream);
    for (size_t row = 0; row < LONG_ROWS; row++) {
        bool is_long = row == LONG_ROWS / 2;
        if (format == FORMAT_JSON)
            fprintf(stream, "%s\n    {\"name\": \"n%zu\", \"in\": [", row ? "," : "", row);
        for (size_t inner = 0; inner < (is_long ? 3000 : row % 3); inner++) {
            if (format == FORMAT_CSV)
                fprintf(stream, "n%zu,%zu,%s\n", row, inner, is_long ? long_text : "");
            else
                fprintf(stream, "%s\n      {\"n\": %zu, \"text\": %s%s%s}", inner ? "," : "", inner,
                        is_long ? "\"" : "", is_long ? long_text : "null", is_long ? "\"" : "");
        }
        fputs(format == FORMAT_JSON ? "]}" : "", stream);
    }
    fputs(format == FORMAT_JSON ? "]\n}\n" : "", stream);
    fclose(stream);
    return text;
}

static char *render_long_table(enum document_format format, const char *long_text, bool is_kept)
{
    CLEANUP(document_deinit) struct document document = {.view = {format, .table = "all.in"}};
    struct table *table = document_table(&document, "all", {NULL, "name"});
    table_nest(table, "in", {NULL, "n"}, {NULL, "text"});
    if (is_kept)
        add_numbered_rows(long_text, 0, LONG_ROWS, table);
    else
        table_add_source(table, (struct row_source){add_numbered_rows, long_text, LONG_ROWS, 0});
    return render(&document, format);
}

TEST_ROUNDS(a_long_table_comes_out_whole_and_in_order, 2)
{
    char long_text[1000] = "";
    memset(long_text, 'x', sizeof(long_text) - 1);
    for (enum document_format format = FORMAT_JSON; format <= FORMAT_CSV; format++) {
        AUTO_FREE char *made = render_long_table(format, long_text, _i);
        AUTO_FREE char *expected = expected_long_table(format, long_text);
        ck_assert(strcmp(made, expected) == 0);
    }
    AUTO_FREE char *xml = render_long_table(FORMAT_XML, long_text, _i);
    xmlDoc *tree = xmlReadMemory(xml, (int)strlen(xml), NULL, NULL, 0);
    ck_assert_ptr_nonnull(tree);
    ck_assert_uint_eq(xmlChildElementCount(xmlFirstElementChild(xmlDocGetRootElement(tree))),
                      LONG_ROWS);
    ck_assert_ptr_null(strstr(xml, ">>"));
    xmlFreeDoc(tree);
}
