/* One page that needs no other file, and may fetch none. */
#include "analyzers/report/html.h"

#include "analyzers/report/figure.h"
#include "objgrind/base/parallel.h"
#include "objgrind/base/printable.h"

enum {
    FEWEST_LINKS = 3,
    MOST_LINKS = 12,
    MOST_FIGURES = 40, /* Each takes a run of gnuplot */
};

/* A block that takes long, and so is written ahead, beside the others. */
struct part {
    const struct block *block;
    char *text;
    size_t length;
    struct error *error;
};

struct page {
    FILE *stream;
    struct arena arena;
    bool is_in_chapter;
    unsigned sections;
    VECTOR(struct part) parts; /* In the order of their blocks */
    size_t parts_taken;
    bool lacks_plots;
};

void html_write_escaped(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (*text == '<' || *text == '>' || *text == '&' || *text == '"' || *text == '\'')
            fprintf(stream, "&#%d;", *text);
        else
            putc_unlocked(*text, stream);
    }
}

static void write_element(struct page *page, const char *tag, const char *attributes,
                          const char *text)
{
    fprintf(page->stream, "<%s%s>", tag, attributes);
    html_write_escaped(page->stream,
                       (strcmp(tag, "pre") == 0 ? printable_lines : printable)(&page->arena, text));
    fprintf(page->stream, "</%s>\n", tag);
}

/* Prose names a command as `objgrind advise`. */
static void write_prose(struct page *page, const char *attributes, const char *text)
{
    char *rest = arena_strdup(&page->arena, printable(&page->arena, text));
    fprintf(page->stream, "<p%s>", attributes);
    for (char *start, *end; (start = strstr(rest, "`objgrind ")) && (end = strchr(start + 1, '`'));
         rest = end + 1) {
        *start = *end = '\0';
        html_write_escaped(page->stream, rest);
        fputs("<code>", page->stream);
        html_write_escaped(page->stream, start + 1);
        fputs("</code>", page->stream);
    }
    html_write_escaped(page->stream, rest);
    fputs("</p>\n", page->stream);
}

/* Headings lead sections until the first chapter, and from there lie inside the chapters. */
static bool starts_section(const struct block *block, bool *is_in_chapter)
{
    *is_in_chapter |= block->kind == BLOCK_CHAPTER;
    return block->kind == (*is_in_chapter ? BLOCK_CHAPTER : BLOCK_HEADING);
}

static void write_links(struct page *page, const struct document *document)
{
    AUTO_VECTOR(const char *, titles);
    bool is_in_chapter = false;
    vector_for_each (block, &document->blocks) {
        if (starts_section(block, &is_in_chapter))
            vector_push(&titles, block->text);
    }
    if (titles.count < FEWEST_LINKS)
        return;
    fputs("<nav>\n", page->stream);
    for (size_t i = 0; i < min(titles.count, MOST_LINKS); i++)
        write_element(page, "a", arena_format(&page->arena, " href=\"#section%zu\"", i + 1),
                      titles.items[i]);
    fputs("</nav>\n", page->stream);
}

static void make_part(void *parts, size_t index)
{
    struct part *part = (struct part *)parts + index;
    const struct block *block = part->block;
    const struct chart *chart = block->chart;
    FILE *stream = open_memstream(&part->text, &part->length);
    if (!stream)
        abort();
    if (block->kind == BLOCK_TABLE)
        html_write_table(stream, block->table);
    else if (block->kind == BLOCK_OBJECT_TABLE)
        html_write_object_table(stream, block->text, block->table);
    else
        part->error = figure_draw(
            &(struct figure){{.format = PICTURE_SVG, .has_titles = true}, {&chart, 1, 1}}, stream);
    fclose(stream);
}

static void make_parts(struct page *page, const struct document *document)
{
    unsigned figures = 0;
    vector_for_each (block, &document->blocks) {
        if (block->table ||
            (block->chart && !chart_is_empty(block->chart) && figures++ < MOST_FIGURES))
            vector_push(&page->parts, {.block = block});
    }
    parallel_for(page->parts.count, make_part, page->parts.items);
}

/* A failure costs the plots only, and is told once. */
static void write_figure(struct page *page, const struct part *part)
{
    if (!part->error)
        fprintf(page->stream, "<figure>%s</figure>\n", strstr(part->text, "<svg") ?: "");
    else if (!page->lacks_plots)
        write_element(page, "p", " class=note",
                      arena_format(&page->arena, "Plots are left out: %s.", part->error->message));
    page->lacks_plots |= part->error != NULL;
}

static void write_part(struct page *page, const struct block *block)
{
    if (page->parts_taken == page->parts.count ||
        page->parts.items[page->parts_taken].block != block)
        return;
    struct part *part = &page->parts.items[page->parts_taken++];
    if (block->chart)
        write_figure(page, part);
    else
        fwrite(part->text, 1, part->length, page->stream);
    free(part->text);
    error_free(part->error);
}

static void write_block(struct page *page, const struct block *block)
{
    struct arena *arena = &page->arena;
    switch (block->kind) {
    case BLOCK_CHAPTER:
    case BLOCK_HEADING:
        if (starts_section(block, &page->is_in_chapter))
            write_element(page, "h2", arena_format(arena, " id=section%u", ++page->sections),
                          block->text);
        else
            write_element(page, "h3", "", block->text);
        break;
    case BLOCK_PARAGRAPH:
        write_prose(page, "", block->text);
        break;
    case BLOCK_FINDING:
        write_element(page, "p", " class=finding",
                      arena_format(arena, "%u. %s", block->number, block->text));
        break;
    case BLOCK_DETAIL:
        write_prose(page, " class=detail", block->text);
        break;
    case BLOCK_CODE:
        write_element(page, "pre", "", block->text);
        break;
    case BLOCK_TABLE:
    case BLOCK_OBJECT_TABLE:
    case BLOCK_CHART:
        write_part(page, block);
        break;
    case BLOCK_VALUE:
        break;
    }
}

void render_html(const struct document *document, FILE *stream)
{
    struct page page = {.stream = stream};
    const char *title =
        document->title
            ?: arena_format(&page.arena, PACKAGE_NAME " %s", document->view.command ?: "");
    make_parts(&page, document);
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
          "<meta name=\"viewport\" content=\"width=device-width\">\n"
          "<meta name=\"generator\" content=\"" PACKAGE_STRING "\">\n",
          stream);
    write_element(&page, "title", "", title);
    fprintf(stream, "<style>\n%s</style>\n</head>\n<body>\n", page_css);
    write_links(&page, document);
    write_element(&page, "h1", "", title);
    vector_for_each (block, &document->blocks)
        write_block(&page, block);
    fprintf(stream, "<script>\n%s</script>\n</body>\n</html>\n", page_js);
    vector_free(&page.parts);
    arena_deinit(&page.arena);
}
