#include "analyzers/summary/threads.h"

#include "objgrind/profile/rollup.h"
#include "objgrind/profile/sampling.h"

enum {
    USUAL_THREADS = 8
};

struct thread_row {
    uint32_t number;
    uint64_t score;
    struct costs costs;
};

static int costliest_first(const void *left, const void *right)
{
    const struct thread_row *a = left, *b = right;
    return compare_values(b->score, a->score) ?: compare_values(a->number, b->number);
}

static struct cell cell_if(bool is_known, uint64_t count)
{
    return is_known ? cell_count(count) : cell_none();
}

void add_threads_table(struct document *document, const struct profile *profile)
{
    if (profile->threads.count < 2)
        return;
    AUTO_VECTOR(struct thread_row, rows);
    uint64_t total = 0;
    vector_for_each (thread, &profile->threads) {
        struct thread_row row = {.number = thread->number};
        profile_add_counts(profile, thread->counts, &row.costs);
        total += row.score = profile_miss_score(profile, &row.costs);
        vector_push(&rows, row);
    }
    vector_sort(&rows, costliest_first);
    bool is_sampled = profile_is_sampled(profile);
    document_heading(document, "Threads");
    struct table *table =
        document_table(document, "threads", {"Thread", "thread"}, {NULL, "events"},
                       {is_sampled ? "Samples" : "Instructions", NULL}, {"L1", NULL}, {"L2", NULL},
                       {"LL", NULL}, {"Coherence", NULL}, {"Share", NULL});
    size_t count = document_limit(document, rows.count, USUAL_THREADS);
    for (const struct thread_row *row = rows.items; row < rows.items + count; row++) {
        table_row(table, cell_integer(thread_label(row->number)),
                  cell_events(&row->costs, profile->events & (is_sampled ? ~0ULL : cache_events())),
                  cell_count(row->costs.of[is_sampled ? EVENT_SAMPLES : EVENT_IR]));
        for (unsigned level = 0; level < EVENT_LEVELS; level++)
            table_row(table, cell_if(profile_has_level(profile, level),
                                     costs_data_misses(&row->costs, level)));
        table_row(table,
                  cell_if(!is_sampled, max(row->costs.of[EVENT_D1COH], row->costs.of[EVENT_D2COH])),
                  cell_percent(row->score, total));
    }
    document_paragraph(document, "%zu threads ran. `objgrind threads` says what they share.",
                       rows.count);
}
