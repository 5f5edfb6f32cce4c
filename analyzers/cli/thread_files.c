#include "analyzers/cli/thread_files.h"

#include "analyzers/cli/result_files.h"
#include "callgrind-compat/callgrind.h"
#include "objgrind/base/output_file.h"
#include "objgrind/profile/rollup.h"

static struct error *write_file(const char *profile_path, uint32_t thread, const char *kind,
                                void (*writer)(const struct profile *, FILE *),
                                const struct profile *part)
{
    AUTO_FREE char *suffix = xformat(".thread%02u.%s", thread_label(thread), kind);
    AUTO_FREE char *path = result_sibling(profile_path, "callgrind.out", suffix);
    CLEANUP(output_file_deinit) struct output_file output = {0};
    TRY(output_file_open(&output, path));
    writer(part, output.stream);
    return output_file_commit(&output);
}

static struct error *write_thread(const char *profile_path, const struct profile *profile,
                                  const struct grouping *rows, uint32_t thread)
{
    AUTO_FREE __typeof__((struct profile){0}.costs) costs = {0};
    grouping_for_each (index, rows, thread) {
        const struct profile_thread_cost *cost = &profile->thread_costs.items[*index];
        vector_push(&costs, {cost->instruction, cost->object, cost->counts});
    }
    if (!costs.count)
        return NULL;
    /* It borrows all the other tables. */
    struct profile part = *profile;
    part.costs = costs;
    part.calls.count = part.jumps.count = 0;
    part.events &= cache_events();
    TRY(write_file(profile_path, thread, "code", callgrind_write_code, &part));
    return write_file(profile_path, thread, "data", callgrind_write_data, &part);
}

struct error *thread_files_write(const char *profile_path, const struct profile *profile)
{
    uint32_t threads = 0;
    vector_for_each (cost, &profile->thread_costs)
        threads = max(threads, cost->thread + 1);
    CLEANUP(grouping_deinit) struct grouping rows;
    grouping_by_member(&rows, &profile->thread_costs, thread, threads);
    for (uint32_t thread = 0; thread < threads; thread++)
        TRY(write_thread(profile_path, profile, &rows, thread));
    return NULL;
}
