#include "callgrind-compat/writer.h"

#include <inttypes.h>

#include "objgrind/base/printable.h"
#include "objgrind/profile/digits.h"
#include "objgrind/profile/sampling.h"

/* A real column, since callgrind_annotate cannot sort by a derived event. */
#define SCORE_NAME "MissCost"

/* Readers drop the blanks before a name, and take an empty one for a reference. */
static const char *writable(struct writer *writer, const char *name)
{
    name = name ? name + strspn(name, " ") : "";
    return *name ? printable(&writer->arena, name) : "???";
}

static uint32_t name_index(struct writer *writer, struct name_space *space, const char *name)
{
    uint32_t index = index_map_get(&space->by_address, (uint64_t)name);
    if (index == NO_INDEX) {
        index = string_table_add(&space->names, writable(writer, name));
        index_map_put(&space->by_address, (uint64_t)name, index);
    }
    return index;
}

/* A number always comes first, so a name that starts with a parenthesis is not taken for one. */
static void write_name(struct writer *writer, const char *key, struct name_space *space,
                       uint32_t index)
{
    vector_resize(&space->numbers, space->names.strings.count);
    bool is_new = !space->numbers.items[index];
    if (is_new)
        space->numbers.items[index] = ++space->last_number;
    put_word(writer->stream, key);
    putc_unlocked('(', writer->stream);
    put_decimal(writer->stream, space->numbers.items[index]);
    putc_unlocked(')', writer->stream);
    if (is_new) {
        putc_unlocked(' ', writer->stream);
        fputs_unlocked(space->names.strings.items[index], writer->stream);
    }
    putc_unlocked('\n', writer->stream);
}

static void name_space_deinit(struct name_space *space)
{
    string_table_deinit(&space->names);
    index_map_deinit(&space->by_address);
    vector_free(&space->numbers);
}

uint32_t writer_unique_name(struct writer *writer, const char *name, const char *qualifier)
{
    struct string_table *names = &writer->functions.names;
    uint32_t fresh = names->strings.count;
    name = writable(writer, name);
    if (string_table_add(names, name) == fresh)
        return fresh;
    name = arena_format(&writer->arena, "%s [%s]", name, writable(writer, qualifier));
    while (string_table_add(names, name) != fresh)
        name = arena_format(&writer->arena, "%s #%u", name, fresh);
    return fresh;
}

struct node writer_function_node(struct writer *writer, uint32_t function)
{
    const struct profile *profile = writer->profile;
    const struct profile_function *row = &profile->functions.items[function];
    struct site_text site =
        row->source.file ? source_site(row->source) : code_site(profile, function, row->address);
    return (struct node){
        .group = row->module == NO_INDEX ? NULL : profile->modules.items[row->module].path,
        .source = row->source,
        .name = writer_unique_name(writer, row->name ?: site.text, site.text),
    };
}

static void write_costs(struct writer *writer, const struct costs *costs)
{
    FILE *stream = writer->stream;
    uint64_t score = profile_miss_score(writer->profile, costs);
    if (writer->leads_with_score) {
        putc_unlocked(' ', stream);
        put_decimal(stream, score);
    }
    bool ends_with_score = (score || writer->pads_next) && writer->ends_with_score;
    put_costs(stream, costs, writer->events, ' ', ends_with_score || writer->pads_next);
    writer->pads_next = false;
    if (ends_with_score) {
        putc_unlocked(' ', stream);
        put_decimal(stream, score);
    }
    putc_unlocked('\n', stream);
}

static void write_events(struct writer *writer)
{
    FILE *stream = writer->stream;
    if (writer->leads_with_score || writer->ends_with_score)
        fputs("event: " SCORE_NAME " : Weighted misses\n", stream);
    event_set_for_each (event, writer->events)
        fprintf(stream, "event: %s : %s\n", event_name(event), event_description(event));
    fputs(writer->leads_with_score ? "positions: line\nevents: " SCORE_NAME
                                   : "positions: line\nevents:",
          stream);
    event_set_for_each (event, writer->events)
        fprintf(stream, " %s", event_name(event));
    fputs(writer->ends_with_score ? " " SCORE_NAME "\n" : "\n", stream);
}

/* KCachegrind insists on this order. */
void writer_begin(struct writer *writer, const struct profile *profile, FILE *stream,
                  event_set events, bool leads_with_score)
{
    bool has_score = !profile_is_sampled(profile);
    *writer = (struct writer){.profile = profile,
                              .stream = stream,
                              .events = events,
                              .padded_file = NO_INDEX,
                              .leads_with_score = has_score && leads_with_score,
                              .ends_with_score = has_score && !leads_with_score,
                              .totals = profile_totals(profile)};
    fputs("# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\n", stream);
    if (profile->pid)
        fprintf(stream, "pid: %" PRIu64 "\n", profile->pid);
    fprintf(stream, "cmd: %s\n", writable(writer, profile->command));
    vector_for_each (cache, &profile->caches) {
        fprintf(stream, "desc: %s cache: %" PRIu64 " B, %u B, %u-way associative\n",
                writable(writer, cache->name), cache->bytes, cache->line, cache->ways);
    }
    if (!has_score)
        fprintf(stream, "desc: Samples: %s\n", sample_meaning(profile_sample_source(profile)));
    if (!profile->complete)
        fputs("desc: Trigger: The program was killed, and its last events are missing\n", stream);
    write_events(writer);
    fputs("summary:", stream);
    write_costs(writer, &writer->totals);
}

void writer_end(struct writer *writer)
{
    fputs("\ntotals:", writer->stream);
    write_costs(writer, &writer->totals);
    name_space_deinit(&writer->groups);
    name_space_deinit(&writer->files);
    name_space_deinit(&writer->functions);
    arena_deinit(&writer->arena);
}

void writer_enter(struct writer *writer, const struct node *node)
{
    writer->group = name_index(writer, &writer->groups, node->group);
    writer->file = name_index(writer, &writer->files, node->source.file);
    putc_unlocked('\n', writer->stream);
    write_name(writer, "ob=", &writer->groups, writer->group);
    write_name(writer, "fl=", &writer->files, writer->file);
    write_name(writer, "fn=", &writer->functions, node->name);
}

/* Inlined code is in another file than its function. Code with no line stays where it is. */
static void move_to_file(struct writer *writer, const char *path)
{
    uint32_t file = path ? name_index(writer, &writer->files, path) : writer->file;
    if (file != writer->file)
        write_name(writer, "fi=", &writer->files, file);
    writer->file = file;
}

void writer_self_cost(struct writer *writer, struct source_position at, const struct costs *costs)
{
    move_to_file(writer, at.file);
    /* callgrind_annotate warns unless some line of the source has every column. */
    writer->pads_next = at.line && writer->file != writer->padded_file;
    if (writer->pads_next)
        writer->padded_file = writer->file;
    put_decimal(writer->stream, at.line);
    write_costs(writer, costs);
}

void writer_call(struct writer *writer, struct source_position at, const struct node *callee,
                 uint64_t calls, const struct costs *inclusive)
{
    move_to_file(writer, at.file);
    uint32_t group = name_index(writer, &writer->groups, callee->group);
    uint32_t file = name_index(writer, &writer->files, callee->source.file);
    if (group != writer->group)
        write_name(writer, "cob=", &writer->groups, group);
    if (file != writer->file)
        write_name(writer, "cfi=", &writer->files, file);
    write_name(writer, "cfn=", &writer->functions, callee->name);
    /* After "calls=0", callgrind_annotate would take the next line for self cost. */
    put_word(writer->stream, "calls=");
    put_decimal(writer->stream, max(calls, 1));
    putc_unlocked(' ', writer->stream);
    put_decimal(writer->stream, callee->source.line);
    putc_unlocked('\n', writer->stream);
    put_decimal(writer->stream, at.line);
    write_costs(writer, inclusive);
}

void writer_jump(struct writer *writer, struct source_position at, struct source_position target,
                 uint64_t taken, uint64_t executed)
{
    move_to_file(writer, at.file);
    uint32_t file = target.file ? name_index(writer, &writer->files, target.file) : writer->file;
    if (file != writer->file)
        write_name(writer, "jfi=", &writer->files, file);
    if (executed)
        fprintf(writer->stream, "jcnd=%" PRIu64 "/%" PRIu64, taken, executed);
    else
        fprintf(writer->stream, "jump=%" PRIu64, taken);
    fprintf(writer->stream, " %u\n%u\n", target.line, at.line);
}
