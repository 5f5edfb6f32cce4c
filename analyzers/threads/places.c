/* Who reads whose writes, where each thread goes, and whose pages it uses. */
#include "analyzers/report/chart.h"
#include "analyzers/threads/threads.h"
#include "objgrind/profile/sampling.h"
#include "objgrind/profile/thread_sums.h"

enum {
    GRID_THREADS = 12,
    USUAL_PAIRS = 12,
    USUAL_GROUPS = 4,
    USUAL_RANGES = 8,
    USUAL_PAGE_OBJECTS = 6,
    CHART_THREADS = 64,
    BAR_WIDTH = 32,
    NEGLIGIBLE_RATIO = 50,
    FEW_PAGES = 8,
};

typedef VECTOR(struct profile_transfer) transfer_list;

static int most_lines_first(const void *left, const void *right)
{
    const struct profile_transfer *a = left, *b = right;
    return compare_values(b->lines, a->lines)
               ?: compare_values(key_pair(a->writer, a->reader), key_pair(b->writer, b->reader));
}

/* Over all objects. Each pair keeps the object with the most lines. */
static transfer_list sum_transfers(const struct profile *profile)
{
    AUTO_FREE transfer_list rows = {0};
    vector_for_each (transfer, &profile->transfers)
        vector_push(&rows, *transfer);
    vector_sort(&rows, most_lines_first);
    transfer_list pairs = {0};
    CLEANUP(index_map_deinit) struct index_map places = {0};
    vector_for_each (row, &rows) {
        uint32_t place = index_map_intern(&places, key_pair(row->writer, row->reader), pairs.count);
        if (place == pairs.count)
            vector_push(&pairs, *row);
        else
            pairs.items[place].lines += row->lines;
    }
    vector_sort(&pairs, most_lines_first);
    return pairs;
}

static void add_grid(const transfer_list *pairs, uint32_t threads, struct document *document)
{
    uint64_t lines[GRID_THREADS][GRID_THREADS] = {0};
    vector_for_each (pair, pairs)
        lines[pair->writer][pair->reader] = pair->lines;
    struct table *table = document_table(document, NULL, {"Writer \\ reader", NULL});
    for (uint32_t reader = 0; reader < threads; reader++)
        table_add_column(table, arena_format(&document->arena, "%u", thread_label(reader)), NULL);
    for (uint32_t writer = 0; writer < threads; writer++) {
        table_row(table, cell_integer(thread_label(writer)));
        for (uint32_t reader = 0; reader < threads; reader++)
            table_row(table, reader == writer ? cell_none() : cell_count(lines[writer][reader]));
    }
}

void add_matrix(const struct profile *profile, struct document *document)
{
    AUTO_FREE transfer_list pairs = sum_transfers(profile);
    uint32_t last = 0;
    vector_for_each (pair, &pairs)
        last = max(last, max(pair->writer, pair->reader));
    if (pairs.count)
        document_heading(document, "Who reads whose writes, in %s",
                         profile_is_sampled(profile) ? "samples" : "lines");
    if (pairs.count && last < GRID_THREADS && document_is_for_people(document)) {
        add_grid(&pairs, last + 1, document);
        return;
    }
    struct table *table =
        document_table(document, "matrix", {"Writer", "writer"}, {"Reader", "reader"},
                       {"Lines", "lines"}, {"Mostly of", "object"});
    for (size_t i = 0; i < document_limit(document, pairs.count, USUAL_PAIRS); i++) {
        const struct profile_transfer *pair = &pairs.items[i];
        table_row(table, cell_integer(thread_label(pair->writer)),
                  cell_integer(thread_label(pair->reader)), cell_count(pair->lines),
                  cell_text(profile->objects.items[pair->object].name));
    }
}

static const char *draw_range(const struct range_group *group,
                              const struct profile_thread_range *range, struct arena *arena)
{
    char *bar = arena_alloc(arena, BAR_WIDTH + 1);
    double step = (double)(group->high - group->low) / BAR_WIDTH;
    for (unsigned i = 0; i < BAR_WIDTH; i++) {
        bool is_touched = (double)(range->low - group->low) < (i + 1) * step &&
                          (double)(range->high - group->low) > i * step;
        bar[i] = is_touched ? '#' : '.';
    }
    bar[BAR_WIDTH] = '\0';
    return bar;
}

static bool is_negligible(const range_groups *groups, size_t index, const struct document *document)
{
    return document->view.format == FORMAT_TEXT && !document->view.top &&
           groups->items[index].score < groups->items[0].score / NEGLIGIBLE_RATIO;
}

/* Of very many threads, every so many are drawn. */
static void chart_ranges(const struct profile *profile, const struct range_group *group,
                         struct document *document)
{
    const char *object = profile->objects.items[group->object].name;
    struct chart *chart = document_chart(
        document, CHART_RANGES, chart_limit(document, SIZE_MAX, USUAL_GROUPS), "Ranges of %s: %s",
        object, region_title(&document->arena, profile, group->region));
    if (!chart)
        return;
    chart->x = (struct axis){.title = "Offset in the object", UNIT_BYTES};
    struct series *bars = chart_series(chart, MARK_BARS, NULL);
    for (size_t i = 0; i < group->ranges.count;
         i += 1 + (group->ranges.count - 1) / CHART_THREADS) {
        const struct profile_thread_range *range = &group->ranges.items[i];
        series_add(bars,
                   .y = chart_add_name(chart, &chart->y, "thread %u", thread_label(range->thread)),
                   .low = (double)(range->low - group->origin),
                   .high = (double)(range->high - group->origin));
    }
}

void add_ranges(const struct profile *profile, struct document *document)
{
    CLEANUP(range_groups_deinit) range_groups groups = range_groups_of(profile);
    if (groups.count)
        document_heading(document, "Where each thread goes, in bytes from the object's start");
    vector_for_each (group, &groups) {
        if (document->view.top || group->score >= groups.items[0].score / NEGLIGIBLE_RATIO)
            chart_ranges(profile, group, document);
    }
    struct table *table = document_table(document, "ranges", {"Loop", "site"}, {NULL, "function"},
                                         {"Object", "object"}, {"Range", "pattern"});
    struct table *threads = table_nest(table, "threads", {NULL, "thread"}, {"Loop", NULL},
                                       {"Range", NULL}, {"From", "from"}, {"To", "to"});
    for (size_t i = 0; i < document_limit(document, groups.count, USUAL_GROUPS) &&
                       !is_negligible(&groups, i, document);
         i++) {
        const struct range_group *group = &groups.items[i];
        table_row(table, cell_text(region_site(profile, group->region).text),
                  cell_text(region_owner(profile, group->region)),
                  cell_text(profile->objects.items[group->object].name),
                  cell_text(group->pattern == RANGES_DISJOINT ? "disjoint" : "overlapping"));
        for (size_t j = 0; j < document_limit(document, group->ranges.count, USUAL_RANGES); j++) {
            const struct profile_thread_range *range = &group->ranges.items[j];
            table_row(
                threads, cell_integer(thread_label(range->thread)),
                cell_text(arena_format(&document->arena, "thread %u", thread_label(range->thread))),
                cell_text(draw_range(group, range, &document->arena)),
                cell_integer(range->low - group->origin),
                cell_integer(range->high - group->origin));
        }
    }
}

struct object_pages {
    uint32_t object;
    uint64_t pages, foreign_pages, foreign_misses;
    const struct profile_page_use *worst;
};

static int most_foreign_first(const void *left, const void *right)
{
    const struct object_pages *a = left, *b = right;
    return compare_values(b->foreign_misses, a->foreign_misses)
               ?: compare_values(a->object, b->object);
}

void add_pages(const struct profile *profile, struct document *document)
{
    AUTO_VECTOR(struct object_pages, objects);
    vector_resize(&objects, profile->objects.count);
    vector_for_each (use, &profile->page_uses) {
        struct object_pages *object = &objects.items[use->object];
        object->object = use->object;
        object->pages += use->pages;
        if (use->first_thread == use->main_thread)
            continue;
        object->foreign_pages += use->pages;
        object->foreign_misses += use->misses;
        object->worst = object->worst && object->worst->pages >= use->pages ? object->worst : use;
    }
    size_t count = 0;
    vector_for_each (object, &objects) {
        if (object->foreign_pages >= FEW_PAGES)
            objects.items[count++] = *object;
    }
    objects.count = count;
    vector_sort(&objects, most_foreign_first);
    if (count) {
        document_heading(document, "Pages whose first toucher is not their main user");
        document_paragraph(document, "Linux puts a page on the NUMA node that touches it first. "
                                     "Initialise each part in the thread that will use it.");
    }
    struct table *table =
        document_table(document, "pages", {"Object", "object"}, {"Pages", "pages"},
                       {"Of", "used_pages"}, {"First touched by", "first_thread"},
                       {profile_is_sampled(profile) ? "Samples" : "Misses", "count"});
    for (size_t i = 0; i < document_limit(document, count, USUAL_PAGE_OBJECTS); i++) {
        const struct object_pages *object = &objects.items[i];
        table_row(table, cell_text(profile->objects.items[object->object].name),
                  cell_count(object->foreign_pages), cell_count(object->pages),
                  cell_integer(thread_label(object->worst->first_thread)),
                  cell_count(object->foreign_misses));
    }
}
