#include "analyzers/report/page.h"

struct table *document_object_table(struct document *document, const char *title)
{
    struct table *table = document_table(document, NULL, {"Object", NULL});
    vector_last(&document->blocks)->kind = BLOCK_OBJECT_TABLE;
    vector_last(&document->blocks)->text = arena_strdup(&document->arena, title);
    return table;
}

void document_chapter(struct document *document, const char *title, const struct profile *profile,
                      struct error *(*analyse)(const struct profile *profile,
                                               struct document *document))
{
    struct document_view view = document->view;
    const char *page_title = document->title;
    size_t start = vector_push(
        &document->blocks, {.kind = BLOCK_CHAPTER, .text = arena_strdup(&document->arena, title)});
    document->view.format = FORMAT_TEXT;
    document->is_in_chapter = true;
    document->finding_count = 0;
    error_free(analyse(profile, document));
    if (document->blocks.count == start + 1)
        document->blocks.count = start;
    document->view = view;
    document->title = page_title;
    document->is_in_chapter = false;
}
