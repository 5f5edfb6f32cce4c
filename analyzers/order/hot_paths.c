#include "analyzers/order/hot_paths.h"

#include "objgrind/profile/rollup.h"

/* A block is cold if fewer than one call in this many runs it. */
enum {
    COLD_RATIO = 100
};

static const uint64_t cold_area = 1ULL << 44;

static bool is_hot(const struct hot_path *path, const struct profile_block *piece)
{
    return piece->runs * COLD_RATIO >= max(path->calls, 1);
}

static struct hot_path path_of(const struct profile_block *first, const struct profile_block *end)
{
    struct hot_path path = {first, end, .calls = first->runs};
    while (path.end > first && !is_hot(&path, path.end - 1))
        path.end--;
    for (const struct profile_block *piece = first; piece < path.end; piece++)
        *(is_hot(&path, piece) ? &path.hot_bytes : &path.cold_bytes) += piece->bytes;
    return path;
}

static void close_up(const struct hot_path *path, struct link_trial *trial)
{
    uint64_t removed = 0;
    for (const struct profile_block *piece = path->first; piece < path->end; piece++) {
        bool stays = is_hot(path, piece);
        removed += stays ? 0 : piece->bytes;
        /* With the padding after it. */
        uint64_t bytes = piece + 1 < path->end ? piece[1].address - piece->address : piece->bytes;
        if (removed)
            vector_push(&trial->moves,
                        {piece->address, bytes, piece->address + (stays ? -removed : cold_area)});
    }
}

static int by_address(const void *left, const void *right)
{
    const struct hot_path *a = left, *b = right;
    return compare_values(a->first->address, b->first->address);
}

void hot_paths_find(const struct linked_module *linked, hot_paths *paths, struct link_trial *trial)
{
    const struct profile *profile = &linked->profile;
    const struct profile_block *pieces = profile->blocks.items;
    for (size_t first = 0, end = 0; first < profile->blocks.count; first = end) {
        while (end < profile->blocks.count && pieces[end].function == pieces[first].function)
            end++;
        struct hot_path path = path_of(pieces + first, pieces + end);
        if (path.hot_bytes &&
            profile->functions.items[pieces[first].function].module == linked->module) {
            close_up(&path, trial);
            vector_push(paths, path);
        }
    }
    vector_sort(paths, by_address);
}

static int compare_with_path(const void *key, const void *item)
{
    const struct hot_path *path = item;
    uint64_t address = *(const uint64_t *)key;
    return address < path->first->address ? -1
                                          : address >= path->end[-1].address + path->end[-1].bytes;
}

static struct hot_path *path_at(const hot_paths *paths, uint64_t address)
{
    return paths->count ? bsearch(&address, paths->items, paths->count, sizeof(*paths->items),
                                  compare_with_path)
                        : NULL;
}

static int64_t saving_of(const struct hot_path *path)
{
    return path->cold_bytes ? (int64_t)(path->misses - path->misses_after) : 0;
}

static int greatest_saving_first(const void *left, const void *right)
{
    const struct hot_path *a = left, *b = right;
    return compare_values(saving_of(b), saving_of(a))
               ?: compare_values(b->misses, a->misses) ?: by_address(a, b);
}

void hot_paths_weigh(hot_paths *paths, const struct link_trial *original,
                     const struct link_trial *trial)
{
    struct hot_path *path;
    vector_for_each (place, &original->places) {
        if ((path = path_at(paths, place->address)))
            path->misses += place->misses;
    }
    vector_for_each (place, &trial->places) {
        if ((path = path_at(paths, place->address)))
            path->misses_after += place->misses;
    }
    vector_sort(paths, greatest_saving_first);
}

static int ascending(const void *left, const void *right)
{
    return compare_values(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Those of the function's own file. A line with any hot code is not cold. Free it. */
static char *lines_of(const struct hot_path *path, const char *file, bool wants_hot)
{
    CLEANUP(index_map_deinit) struct index_map hot = {0};
    for (const struct profile_block *piece = path->first; piece < path->end; piece++) {
        if (piece->source.file == file && is_hot(path, piece))
            index_map_put(&hot, piece->source.line, 0);
    }
    AUTO_VECTOR(uint32_t, lines);
    for (const struct profile_block *piece = path->first; piece < path->end; piece++) {
        if (piece->source.file == file && piece->source.line &&
            (index_map_get(&hot, piece->source.line) != NO_INDEX) == wants_hot)
            vector_push(&lines, piece->source.line);
    }
    vector_sort(&lines, ascending);
    return format_lines(lines.items, lines.count);
}

void hot_paths_report(const hot_paths *paths, const struct profile *profile,
                      struct document *document)
{
    struct table *table = document_table(
        document, "hot_paths", {"Function", "function"}, {"Site", "site"}, {NULL, "calls"},
        {"Hot", "hot_bytes"}, {"Hot lines", "hot_lines"}, {"Cold", "cold_bytes"},
        {"Cold lines", "cold_lines"}, {"Misses", "misses"}, {"Saved", "saved"});
    for (size_t i = 0; i < document_limit(document, paths->count, 10); i++) {
        const struct hot_path *path = &paths->items[i];
        const struct profile_function *function = &profile->functions.items[path->first->function];
        const char *file = function->source.file ?: path->first->source.file;
        AUTO_FREE char *hot = lines_of(path, file, true);
        AUTO_FREE char *cold = lines_of(path, file, false);
        table_row(table, cell_text(function->name), cell_text(source_site(function->source).text),
                  cell_count(path->calls), cell_size(path->hot_bytes), cell_text(hot),
                  cell_size(path->cold_bytes), cell_text(cold), cell_count(path->misses),
                  cell_count(max(saving_of(path), 0)));
    }
}
