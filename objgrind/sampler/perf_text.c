/*
 * Reads what PERF_SCRIPT_COMMAND prints. A line is "PID/TID SECONDS:" and then a record's name, or
 * a sample: its address, its data source in hexadecimal and in words, its weight, and its code's
 * address.
 */
#include <ctype.h>
#include <inttypes.h>

#include "objgrind/base/line_reader.h"
#include "objgrind/sampler/import.h"

static const char blanks[] = " \t";

static bool take_prefix(char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    bool matches = strncmp(*text, prefix, length) == 0;
    *text += matches ? length : 0;
    return matches;
}

/* "# arch : aarch64" */
static void read_comment(struct perf_recording *recording, char *line)
{
    if (take_prefix(&line, "# hostname : "))
        recording->host = arena_strdup(&recording->arena, line);
    else if (take_prefix(&line, "# cpudesc : "))
        recording->processor = arena_strdup(&recording->arena, line);
    else if (take_prefix(&line, "# cmdline : "))
        recording->command = arena_strdup(&recording->arena, line);
    else if (take_prefix(&line, "# arch : "))
        recording->source = source_of_architecture(line);
    else if (take_prefix(&line, "# event : name = page-faults"))
        recording->source = SOURCE_PAGE_FAULTS;
}

/* Microseconds, or nanoseconds with --ns. */
static bool take_thread_and_time(char **line, struct incident *incident)
{
    char fraction[] = "0000000000";
    uint64_t seconds;
    int length = 0;
    if (sscanf(*line, " %" SCNu32 "/%" SCNu32 " %" SCNu64 ".%9[0-9]: %n", &incident->pid,
               &incident->tid, &seconds, fraction, &length) < 4 ||
        !length)
        return false;
    memset(fraction + strlen(fraction), '0', 9 - strlen(fraction));
    fraction[9] = 0;
    incident->time = seconds * 1000000000 + strtoull(fraction, NULL, 10);
    *line += length;
    return true;
}

/* " 7/7: [0x400000(0x1000) @ 0 fd:01 42 0]: r-xp /bin/app". The older form has "x" or "r". */
static bool read_mapping(struct perf_recording *recording, char *text, struct incident *incident)
{
    struct mapping *mapping = &incident->mapping;
    char *rest = strstr(text, "]: "), rights[5], build_id[41];
    int length = 0;
    if (sscanf(text, " %" SCNu32 "/%" SCNu32 ": [%" SCNx64 "(%" SCNx64 ") @ %" SCNx64,
               &incident->pid, &incident->tid, &mapping->address, &mapping->bytes,
               &mapping->file_offset) < 5 ||
        !rest || sscanf(rest, "]: %4s %n", rights, &length) < 1)
        return false;
    incident->kind = is_kernel_address(mapping->address) ? INCIDENT_NONE : INCIDENT_MAP;
    mapping->is_executable = strchr(rights, 'x');
    mapping->path = arena_strdup(&recording->arena, rest + length);
    if (sscanf(text, "%*[^<]<%40[0-9a-f]>]", build_id) == 1)
        note_build_id(recording, mapping->path, build_id);
    return true;
}

/* "(8:8):(7:7)" */
static bool read_task(char *text, enum incident_kind kind, struct incident *incident)
{
    /* Those with no time were made up for processes that were running already. */
    bool is_read = sscanf(text, "(%" SCNu32 ":%" SCNu32 "):(%" SCNu32, &incident->pid,
                          &incident->tid, &incident->parent_pid) == 3;
    incident->kind = incident->time || incident->pid == incident->parent_pid ? kind : INCIDENT_NONE;
    return is_read;
}

static bool read_record(struct perf_recording *recording, char *text, struct incident *incident)
{
    if (take_prefix(&text, "MMAP2") || take_prefix(&text, "MMAP"))
        return read_mapping(recording, text, incident);
    if (take_prefix(&text, "FORK"))
        return read_task(text, INCIDENT_FORK, incident);
    if (take_prefix(&text, "EXIT"))
        return read_task(text, INCIDENT_EXIT, incident);
    if (take_prefix(&text, "COMM exec"))
        incident->kind = INCIDENT_EXEC;
    if (sscanf(text, "LOST lost %" SCNu64, &incident->lost) == 1)
        incident->kind = INCIDENT_LOST;
    return true;
}

static bool cut_last_number(char *text, int base, uint64_t *number)
{
    char *start = text + strlen(text), *end;
    while (start > text && isblank((unsigned char)start[-1]))
        *--start = 0;
    while (start > text && isxdigit((unsigned char)start[-1]))
        start--;
    *number = strtoull(start, &end, base);
    bool is_whole = end > start && !*end && start > text && isblank((unsigned char)start[-1]);
    *start = 0;
    return is_whole;
}

static bool read_sample(char *text, struct incident *incident)
{
    struct sample *sample = &incident->sample;
    incident->kind = INCIDENT_SAMPLE;
    /* The event's name, if it was asked for. */
    size_t first = strcspn(text, blanks);
    text += first && text[first - 1] == ':' ? first : 0;
    char bar = 0;
    return sscanf(text, "%" SCNx64 " %" SCNx64 " %c", &sample->address, &sample->data_source,
                  &bar) == 3 &&
           bar == '|' && cut_last_number(text, 16, &sample->ip) &&
           cut_last_number(text, 10, &sample->weight);
}

/* perf prints an SPE record once for each event that it counts as: access, miss, TLB and so on. */
static bool repeats_last(const struct perf_recording *recording, const struct incident *incident)
{
    if (recording->source != SOURCE_SPE || incident->kind != INCIDENT_SAMPLE ||
        !recording->incidents.count)
        return false;
    const struct incident *last = vector_last(&recording->incidents);
    return last->kind == INCIDENT_SAMPLE && last->time == incident->time &&
           last->tid == incident->tid && last->sample.ip == incident->sample.ip &&
           last->sample.address == incident->sample.address;
}

static bool read_line(struct perf_recording *recording, char *line)
{
    line[strcspn(line, "\r")] = 0;
    take_prefix(&line, "\xef\xbb\xbf");
    line += strspn(line, blanks);
    if (*line == '#')
        read_comment(recording, line);
    if (*line == '#' || !*line || take_prefix(&line, "PERF_RECORD_"))
        return true;
    struct incident incident;
    memset(&incident, 0, sizeof(incident));
    if (!take_thread_and_time(&line, &incident) ||
        !(take_prefix(&line, "PERF_RECORD_") ? read_record(recording, line, &incident)
                                             : read_sample(line, &incident)))
        return false;
    if (incident.kind && !repeats_last(recording, &incident)) {
        /* perf has sorted them, by finer times than it prints. */
        vector_push(&recording->order, {.at = recording->incidents.count});
        vector_push(&recording->incidents, incident);
        recording->samples += incident.kind == INCIDENT_SAMPLE;
    }
    return true;
}

struct error *read_perf_text(struct perf_recording *recording)
{
    AUTO_VECTOR(char, line);
    const uint8_t *end = recording->bytes + recording->size;
    size_t number = 1;
    for (const uint8_t *at = recording->bytes; at < end; number++) {
        size_t longest = (size_t)MAX_LINE_MIB << 20, seen = min((size_t)(end - at), longest);
        size_t length = ((const uint8_t *)memchr(at, '\n', seen) ?: at + seen) - at;
        if (length == longest)
            return error_new("line %zu is longer than %d MiB", number, MAX_LINE_MIB);
        vector_reserve(&line, length + 1);
        *(char *)mempcpy(line.items, at, length) = 0;
        if (strlen(line.items) < length || !read_line(recording, line.items))
            return error_new(
                "line %zu: it is neither perf.data nor the output of `" PERF_SCRIPT_COMMAND "`",
                number);
        at += min(length + 1, (size_t)(end - at));
    }
    return NULL;
}
