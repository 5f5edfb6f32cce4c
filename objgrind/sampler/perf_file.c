/* Reads perf.data, in the form that seeks and in the form that perf writes to a pipe. */
#include "objgrind/base/text.h"
#include "objgrind/sampler/import.h"

enum {
    WORD = sizeof(uint64_t),
    PIPE_HEADER_BYTES = 16,
    SECTION_BYTES = 16,
    BUILD_ID_BYTES = 20,
    BUILD_ID_HAS_SIZE = 1 << 15,
};

/* Records of perf's own. */
enum {
    RECORD_ATTRIBUTES = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_AUX_TRACE = 71,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_ALIGNED = 83,
};

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_PROCESSOR = 8,
    FEATURE_COMMAND = 11,
    FEATURE_PMUS = 16,
};

struct file_reader {
    struct perf_recording *recording;
    struct index_map event_by_id;
    const char *architecture;
    uint32_t ibs_type; /* 0 if there is none */
};

static const char magic[] = "PERFILE2", swapped_magic[] = "2ELIFREP";

bool is_perf_file(const struct perf_recording *recording)
{
    return recording->size >= WORD && (memcmp(recording->bytes, magic, WORD) == 0 ||
                                       memcmp(recording->bytes, swapped_magic, WORD) == 0);
}

static struct byte_cursor take_part(struct byte_cursor *cursor, uint64_t bytes)
{
    const uint8_t *start = take_bytes(cursor, 1, bytes);
    return (struct byte_cursor){start ?: cursor->at, cursor->at, !start};
}

static struct byte_cursor whole_file(const struct perf_recording *recording)
{
    return (struct byte_cursor){recording->bytes, recording->bytes + recording->size, false};
}

/* An offset and a size. */
static struct byte_cursor take_section(const struct perf_recording *recording,
                                       struct byte_cursor *cursor)
{
    struct byte_cursor file = whole_file(recording);
    take_bytes(&file, 1, take_number(cursor, WORD));
    struct byte_cursor section = take_part(&file, take_number(cursor, WORD));
    section.overran |= cursor->overran | file.overran;
    return section;
}

static const char *take_string(struct byte_cursor *cursor)
{
    struct byte_cursor text = take_part(cursor, take_number(cursor, sizeof(uint32_t)));
    return take_text(&text);
}

/* A size below the header's own leaves the body overrun. */
static struct byte_cursor take_record(struct byte_cursor *cursor, struct perf_event_header *header)
{
    uint64_t word = take_number(cursor, WORD);
    memcpy(header, &word, sizeof(*header));
    return take_part(cursor, (uint64_t)header->size - sizeof(*header));
}

/* The structure grows with each version, and the file's may be shorter or longer than ours. */
static void add_event(struct file_reader *reader, struct byte_cursor attributes,
                      struct byte_cursor ids)
{
    struct perf_event_attr event = {0};
    memcpy(&event, attributes.at, min(sizeof(event), (size_t)(attributes.end - attributes.at)));
    uint32_t index = vector_push(&reader->recording->events, event);
    while (ids.at < ids.end)
        index_map_put(&reader->event_by_id, take_number(&ids, WORD), index);
}

static void add_build_id(struct perf_recording *recording, const char *path, const uint8_t *id,
                         size_t bytes)
{
    char text[2 * BUILD_ID_BYTES + 1];
    note_build_id(recording, path, spell_hexadecimal(text, id, min(bytes, BUILD_ID_BYTES)));
}

static void take_build_id(struct perf_recording *recording, struct perf_event_header header,
                          struct byte_cursor body)
{
    take_number(&body, sizeof(uint32_t));
    const uint8_t *id = take_bytes(&body, 1, BUILD_ID_BYTES + sizeof(uint32_t));
    const char *path = take_text(&body);
    if (!body.overran)
        add_build_id(recording, path, id,
                     header.misc & BUILD_ID_HAS_SIZE ? id[BUILD_ID_BYTES] : BUILD_ID_BYTES);
}

static const char *take_command(struct perf_recording *recording, struct byte_cursor *body)
{
    AUTO_FREE char *command = NULL;
    size_t length;
    FILE *stream = open_memstream(&command, &length);
    for (uint32_t words = take_number(body, sizeof(uint32_t)); words-- > 0 && !body->overran;)
        fprintf(stream, "%s%s", take_string(body), words ? " " : "");
    fclose(stream);
    return arena_strdup(&recording->arena, command);
}

/* The samples stand without these, so a damaged one gives what it can. */
static void take_feature(struct file_reader *reader, uint64_t feature, struct byte_cursor body)
{
    struct perf_recording *recording = reader->recording;
    struct perf_event_header header;
    switch (feature) {
    case FEATURE_BUILD_IDS:
        while (body.at < body.end) {
            struct byte_cursor entry = take_record(&body, &header);
            take_build_id(recording, header, entry);
        }
        break;
    case FEATURE_HOST:
        recording->host = take_string(&body);
        break;
    case FEATURE_ARCHITECTURE:
        reader->architecture = take_string(&body);
        break;
    case FEATURE_PROCESSOR:
        recording->processor = take_string(&body);
        break;
    case FEATURE_COMMAND:
        recording->command = take_command(recording, &body);
        break;
    case FEATURE_PMUS:
        for (take_number(&body, sizeof(uint32_t)); body.at < body.end;) {
            uint32_t type = take_number(&body, sizeof(uint32_t));
            reader->ibs_type = strcmp(take_string(&body), "ibs_op") == 0 ? type : reader->ibs_type;
        }
        break;
    default:
        break;
    }
}

/* SOURCE_COUNT for an event whose samples lead to no data address. */
static enum sample_source source_of(const struct file_reader *reader,
                                    const struct perf_event_attr *event)
{
    bool has_address = event->sample_type & PERF_SAMPLE_ADDR;
    if (event->type == PERF_TYPE_SOFTWARE) {
        if (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK)
            return event->sample_type & PERF_SAMPLE_REGS_USER ? SOURCE_TIMER : SOURCE_COUNT;
        bool counts_faults = event->config == PERF_COUNT_SW_PAGE_FAULTS ||
                             event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
                             event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
        return counts_faults && has_address ? SOURCE_PAGE_FAULTS : SOURCE_COUNT;
    }
    if (!has_address || event->type == PERF_TYPE_TRACEPOINT)
        return SOURCE_COUNT;
    bool is_amd = strstr(reader->recording->processor ?: "", "AMD");
    if ((reader->ibs_type && event->type == reader->ibs_type) || (is_amd && event->precise_ip))
        return SOURCE_IBS;
    if (strcmp(reader->architecture, "x86_64") == 0)
        return event->precise_ip ? SOURCE_PEBS : SOURCE_COUNT;
    return source_of_architecture(reader->architecture);
}

/* Time, faults and accesses cannot be added up, so the first kind that is met is the one kept. */
static bool accept_sample(struct file_reader *reader, const struct perf_event_attr *event)
{
    struct perf_recording *recording = reader->recording;
    enum sample_source source = source_of(reader, event);
    uint64_t period = event->freq ? 0 : event->sample_period;
    if (source == SOURCE_COUNT || (recording->samples && source != recording->source))
        return false;
    recording->period = !recording->samples++ || period == recording->period ? period : 0;
    recording->source = source;
    return true;
}

static struct error *take_kernel_record(struct file_reader *reader, struct perf_event_header header,
                                        struct byte_cursor body)
{
    enum {
        MAPPED_BUILD_ID_OFFSET = 32
    };
    struct perf_recording *recording = reader->recording;
    if (!recording->events.count)
        return error_new("it comes before any event is described");
    /* The records that perf makes up have no id, and the first event's form. */
    uint32_t event =
        index_map_get(&reader->event_by_id, perf_record_id(recording->events.items, header, body));
    event = event == NO_INDEX ? 0 : event;
    struct incident incident;
    if (!perf_record_decode(&recording->events.items[event], header, body, &incident))
        return error_new("it is shorter than its fields");
    if (header.type == PERF_RECORD_MMAP2 && header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        add_build_id(recording, incident.mapping.path,
                     body.at + MAPPED_BUILD_ID_OFFSET + sizeof(uint32_t),
                     body.at[MAPPED_BUILD_ID_OFFSET]);
    if (incident.kind && (incident.kind != INCIDENT_SAMPLE ||
                          accept_sample(reader, &recording->events.items[event])))
        vector_push(&recording->order,
                    {incident.time, body.at - sizeof(header) - recording->bytes, event});
    return NULL;
}

static struct error *take_next_record(struct file_reader *reader, struct byte_cursor *data)
{
    struct perf_event_header header;
    struct byte_cursor body = take_record(data, &header), peek = body;
    if (body.overran)
        return error_new("it is cut short or damaged");
    if (header.type < RECORD_ATTRIBUTES)
        return take_kernel_record(reader, header, body);
    if (header.type == RECORD_ATTRIBUTES) {
        struct byte_cursor attributes = take_part(&body, take_number(&peek, WORD) >> 32);
        add_event(reader, attributes, body);
    } else if (header.type == RECORD_FEATURE) {
        uint64_t feature = take_number(&body, WORD);
        take_feature(reader, feature, body);
    } else if (header.type == RECORD_BUILD_ID) {
        take_build_id(reader->recording, header, body);
    } else if (header.type == RECORD_TRACING_DATA) {
        take_bytes(data, 1, take_number(&body, sizeof(uint32_t)));
    } else if (header.type == RECORD_AUX_TRACE) {
        return error_new(
            "it is a hardware trace, such as Arm SPE's; import the output of `" PERF_SCRIPT_COMMAND
            " --itrace=M`");
    } else if (header.type == RECORD_COMPRESSED || header.type == RECORD_COMPRESSED_ALIGNED) {
        return error_new(
            "it is compressed; record without -z, or import the output of `" PERF_SCRIPT_COMMAND
            "`");
    }
    return NULL;
}

static struct error *take_records(struct file_reader *reader, struct byte_cursor data)
{
    while (data.at < data.end) {
        size_t offset = data.at - reader->recording->bytes;
        TRY(error_wrap(take_next_record(reader, &data), "the record at byte %zu", offset));
    }
    return NULL;
}

static struct error *take_sections(struct file_reader *reader, struct byte_cursor header)
{
    struct perf_recording *recording = reader->recording;
    uint64_t event_bytes = take_number(&header, WORD);
    struct byte_cursor events = take_section(recording, &header),
                       data = take_section(recording, &header);
    take_bytes(&header, 1, SECTION_BYTES);
    uint64_t features = take_number(&header, WORD);
    if (header.overran || events.overran || data.overran ||
        event_bytes < PERF_ATTR_SIZE_VER0 + SECTION_BYTES)
        return error_new("it is cut short, or its header is damaged");
    if (data.at == data.end)
        return error_new("perf did not finish writing it");
    for (size_t id_bytes = 0; events.at < events.end;) {
        struct byte_cursor attributes = take_part(&events, event_bytes - SECTION_BYTES),
                           ids = take_section(recording, &events);
        if (ids.overran || (id_bytes += ids.end - ids.at) > recording->size)
            return error_new("its list of events is damaged");
        add_event(reader, attributes, ids);
    }
    struct byte_cursor table = {data.end, whole_file(recording).end, false};
    for (; features; features &= features - 1) {
        struct byte_cursor section = take_section(recording, &table);
        if (section.overran)
            return error_new("it is cut short after its samples");
        take_feature(reader, __builtin_ctzll(features), section);
    }
    return take_records(reader, data);
}

struct error *read_perf_file(struct perf_recording *recording)
{
    struct byte_cursor file = whole_file(recording);
    if (memcmp(take_bytes(&file, 1, WORD), swapped_magic, WORD) == 0)
        return error_new("it is big-endian; import the output of `" PERF_SCRIPT_COMMAND "`");
    struct file_reader reader = {.recording = recording, .architecture = ""};
    bool is_pipe = take_number(&file, WORD) == PIPE_HEADER_BYTES;
    struct error *error = is_pipe ? take_records(&reader, file) : take_sections(&reader, file);
    index_map_deinit(&reader.event_by_id);
    return error;
}
