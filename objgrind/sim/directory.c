#include "objgrind/sim/directory.h"

void directory_init(struct directory *directory)
{
    *directory = (struct directory){
        .pages = sparse_alloc(DIRECTORY_PAGES * sizeof(struct page_entry)),
        .leaves = sparse_alloc(DIRECTORY_LEAVES * sizeof(struct directory_leaf))};
    sparse_use_huge_pages(directory->leaves, DIRECTORY_LEAVES * sizeof(struct directory_leaf));
}

void directory_deinit(struct directory *directory)
{
    sparse_free(directory->pages, DIRECTORY_PAGES * sizeof(struct page_entry));
    sparse_free(directory->leaves, DIRECTORY_LEAVES * sizeof(struct directory_leaf));
}

/* The page remembers one writer's lines. Of the rest it keeps only who may hold them. */
static void sum_up(struct directory *directory, struct directory_leaf *leaf)
{
    struct page_entry *page = directory_page(directory, leaf->first_line);
    page->leaf = 0;
    page->exclusive_lines = 0;
    page->sharers = 0;
    for (unsigned i = 0; i < PAGE_LINES; i++) {
        struct line_entry *line = &leaf->lines[i];
        page->sharers |= line->sharers;
        if (!line->is_exclusive)
            continue;
        if (!page->exclusive_lines || line->writer == page->writer) {
            page->exclusive_lines |= 1ULL << i;
            page->writer = line->writer;
            page->writer_core = line->writer_core;
        }
        directory->revoke(directory->context, leaf->first_line + i, line);
    }
}

void directory_add_leaf(struct directory *directory, uint64_t line)
{
    size_t index = directory->leaves_made % DIRECTORY_LEAVES;
    struct directory_leaf *leaf = &directory->leaves[index];
    if (directory->leaves_made++ >= DIRECTORY_LEAVES)
        sum_up(directory, leaf);
    struct page_entry *page = directory_page(directory, line);
    page->leaf = index + 1;
    page->only_thread = NO_INDEX;
    leaf->first_line = line - line % PAGE_LINES;
    const struct line_entry kinds[] = {
        {.sharers = page->sharers, .writer = NO_INDEX},
        {core_bit(page->writer_core), 0, page->writer, page->writer_core, true}};
    for (unsigned i = 0; i < PAGE_LINES; i++)
        leaf->lines[i] = kinds[page->exclusive_lines >> i & 1];
}
