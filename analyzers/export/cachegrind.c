#include <inttypes.h>

#include "analyzers/export/export.h"
#include "objgrind/base/printable.h"
#include "objgrind/profile/digits.h"
#include "objgrind/profile/rollup.h"

/* A cost row, under the numbers of its two names. */
struct entry {
    uint32_t file, owner, line, counts;
};

struct flat_profile {
    VECTOR(struct entry) entries;
    struct string_table names;
    struct index_map by_address; /* Spares escaping and hashing a profile's string again */
    struct arena arena;
};

static uint32_t name_number(struct flat_profile *flat, const char *name)
{
    uint32_t number = index_map_get(&flat->by_address, (uint64_t)name);
    if (number == NO_INDEX) {
        number =
            string_table_add(&flat->names, name && *name ? printable(&flat->arena, name) : "???");
        index_map_put(&flat->by_address, (uint64_t)name, number);
    }
    return number;
}

static int by_place(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return compare_values(key_pair(a->file, a->owner), key_pair(b->file, b->owner))
               ?: compare_values(a->line, b->line);
}

static void flatten(struct flat_profile *flat, const struct profile *profile, bool by_object)
{
    vector_for_each (cost, &profile->costs) {
        const struct profile_instruction *at = &profile->instructions.items[cost->instruction];
        const char *owner = profile->functions.items[at->function].name;
        if (by_object)
            owner = cost->object == NO_INDEX ? "(code)" : profile->objects.items[cost->object].name;
        uint32_t file = name_number(flat, at->source.file);
        vector_push(&flat->entries,
                    (struct entry){file, name_number(flat, owner), at->source.line, cost->counts});
    }
    vector_sort(&flat->entries, by_place);
}

/* cg_merge wants a `desc:` line, whatever it says. */
static void write_header(struct arena *arena, const struct profile *profile, FILE *stream)
{
    vector_for_each (cache, &profile->caches)
        fprintf(stream, "desc: %s cache:         %" PRIu64 " B, %u B, %u-way associative\n",
                printable(arena, cache->name), cache->bytes, cache->line, cache->ways);
    if (!profile->caches.count)
        fprintf(stream, "desc: Source: %s\n", printable(arena, profile->source ?: "???"));
    fprintf(stream, "cmd: %s\nevents:", printable(arena, profile->command ?: "???"));
    event_set_for_each (event, profile->events)
        fprintf(stream, " %s", event_name(event));
    putc('\n', stream);
}

static void write_entries(const struct flat_profile *flat, const struct profile *profile,
                          FILE *stream)
{
    const struct entry *previous = NULL;
    struct costs costs = {0};
    vector_for_each (entry, &flat->entries) {
        profile_add_counts(profile, entry->counts, &costs);
        if (entry < vector_last(&flat->entries) && by_place(entry, entry + 1) == 0)
            continue;
        bool is_new_file = !previous || previous->file != entry->file;
        if (is_new_file)
            fprintf(stream, "fl=%s\n", flat->names.strings.items[entry->file]);
        if (is_new_file || previous->owner != entry->owner)
            fprintf(stream, "fn=%s\n", flat->names.strings.items[entry->owner]);
        put_decimal(stream, entry->line);
        put_costs(stream, &costs, profile->events, ' ', true);
        putc_unlocked('\n', stream);
        costs = (struct costs){0};
        previous = entry;
    }
}

void export_cachegrind(const struct profile *profile, bool by_object, FILE *stream)
{
    struct flat_profile flat = {0};
    flatten(&flat, profile, by_object);
    write_header(&flat.arena, profile, stream);
    write_entries(&flat, profile, stream);
    struct costs totals = profile_totals(profile);
    fputs("summary:", stream);
    put_costs(stream, &totals, profile->events, ' ', true);
    putc('\n', stream);
    vector_free(&flat.entries);
    string_table_deinit(&flat.names);
    index_map_deinit(&flat.by_address);
    arena_deinit(&flat.arena);
}
