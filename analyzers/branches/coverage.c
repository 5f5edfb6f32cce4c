#include "analyzers/branches/branches.h"
#include "objgrind/profile/rollup.h"

struct whole_block {
    const struct profile_block *first;
    uint64_t bytes;
};

static int hottest_first(const void *left, const void *right)
{
    const struct whole_block *a = left, *b = right;
    return compare_values(b->first->runs, a->first->runs) ?: compare_values(a->first, b->first);
}

static void add_blocks(const struct profile *profile, struct document *document)
{
    AUTO_VECTOR(struct whole_block, blocks);
    vector_for_each (piece, &profile->blocks) {
        if (!piece->continues || !blocks.count)
            vector_push(&blocks, {piece, 0});
        vector_last(&blocks)->bytes += piece->bytes;
    }
    vector_sort(&blocks, hottest_first);
    document_heading(document, "Basic blocks");
    struct table *table =
        document_table(document, "blocks", {"Block", "site"}, {"Function", "function"},
                       {"Address", "address"}, {"Size", "bytes"}, {"Runs", "runs"});
    for (size_t i = 0; i < document_limit(document, blocks.count, 10); i++) {
        const struct profile_block *at = blocks.items[i].first;
        table_row(table, cell_text(place_site(profile, at->function, at->address, at->source).text),
                  cell_text(profile->functions.items[at->function].name), cell_address(at->address),
                  cell_size(blocks.items[i].bytes), cell_count(at->runs));
    }
}

struct share {
    uint64_t run, all;
};

static void share_add(struct share *share, bool has_run)
{
    share->run += has_run;
    share->all++;
}

struct file_coverage {
    const char *path;
    struct share lines, blocks;
    const char *missed; /* "12-14, 20" */
};

static int by_position(const void *left, const void *right)
{
    const struct profile_block *a = left, *b = right;
    return (a->source.file == b->source.file ? 0 : strcmp(a->source.file, b->source.file))
               ?: compare_values(a->source.line, b->source.line)
                      ?: compare_values(b->runs, a->runs);
}

static int least_covered_first(const void *left, const void *right)
{
    const struct file_coverage *a = left, *b = right;
    return compare_values(b->lines.all - b->lines.run, a->lines.all - a->lines.run)
               ?: strcmp(a->path, b->path);
}

/* The pieces are one file's, in the order of by_position: a line has run if its first piece has. */
static struct file_coverage cover_file(const struct profile_block *pieces,
                                       const struct profile_block *end, struct arena *arena)
{
    struct file_coverage file = {.path = pieces->source.file};
    AUTO_VECTOR(uint32_t, missed);
    for (const struct profile_block *piece = pieces; piece < end; piece++) {
        if (!piece->continues)
            share_add(&file.blocks, piece->runs);
        if (piece > pieces && piece[-1].source.line == piece->source.line)
            continue;
        share_add(&file.lines, piece->runs);
        if (!piece->runs)
            vector_push(&missed, piece->source.line);
    }
    AUTO_FREE char *text = format_lines(missed.items, missed.count);
    file.missed = arena_strdup(arena, text);
    return file;
}

static void add_files(const struct profile *profile, struct document *document)
{
    AUTO_VECTOR(struct profile_block, pieces);
    vector_for_each (piece, &profile->blocks) {
        if (piece->source.file && piece->source.line)
            vector_push(&pieces, *piece);
    }
    vector_sort(&pieces, by_position);
    AUTO_VECTOR(struct file_coverage, files);
    for (size_t first = 0, end = 0; first < pieces.count; first = end) {
        while (end < pieces.count &&
               pieces.items[end].source.file == pieces.items[first].source.file)
            end++;
        vector_push(&files, cover_file(pieces.items + first, pieces.items + end, &document->arena));
    }
    vector_sort(&files, least_covered_first);
    struct table *table =
        document_table(document, "coverage", {"File", NULL}, {NULL, "file"}, {"Lines", "lines"},
                       {NULL, "lines_run"}, {"Run", NULL}, {"Blocks", "blocks"},
                       {NULL, "blocks_run"}, {"Run", NULL}, {"Lines never run", "never_run"});
    for (size_t i = 0; i < document_limit(document, files.count, 15); i++) {
        const struct file_coverage *file = &files.items[i];
        table_row(table, cell_text(basename(file->path)), cell_text(file->path),
                  cell_count(file->lines.all), cell_count(file->lines.run),
                  cell_percent(file->lines.run, file->lines.all), cell_count(file->blocks.all),
                  cell_count(file->blocks.run), cell_percent(file->blocks.run, file->blocks.all),
                  cell_text(file->missed));
    }
}

static void add_overall_coverage(const struct profile *profile, struct document *document)
{
    struct share blocks = {0}, functions = {0};
    AUTO_FREE struct share *own = xcalloc(profile->functions.count, sizeof(*own));
    vector_for_each (piece, &profile->blocks) {
        share_add(&own[piece->function], piece->runs);
        if (!piece->continues)
            share_add(&blocks, piece->runs);
    }
    struct table *unused =
        document_table(document, "functions_never_run", {NULL, "name"}, {NULL, "site"});
    vector_for_each (function, &profile->functions) {
        struct share share = own[function - profile->functions.items];
        if (share.all)
            share_add(&functions, share.run);
        if (share.all && !share.run)
            table_row(unused, cell_text(function->name),
                      cell_text(source_site(function->source).text));
    }
    document_paragraph(document, "%lu of %lu functions ran, and %lu of %lu blocks.", functions.run,
                       functions.all, blocks.run, blocks.all);
}

void add_blocks_and_coverage(const struct profile *profile, struct document *document)
{
    add_blocks(profile, document);
    document_heading(document, "Coverage");
    add_overall_coverage(profile, document);
    add_files(profile, document);
}
