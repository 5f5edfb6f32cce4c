#include "analyzers/report/document.h"

#include <jansson.h>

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
