/* Fields come in the order that <linux/perf_event.h> documents, which is not that of their bits. */
#include "objgrind/sampler/perf_record.h"

#include <string.h>
#include <sys/mman.h>

#include "objgrind/base/attributes.h"

enum {
    WORD = sizeof(uint64_t),
    AFTER_ID_IN_TRAILER = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
    TRAILER_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | AFTER_ID_IN_TRAILER,
    /* Newer than the oldest headers that we build with. */
    FORMAT_HAS_LOST = 1 << 4,
    BRANCHES_HAVE_COUNTERS = 1 << 19,
};

const uint8_t *take_bytes(struct byte_cursor *cursor, uint64_t count, uint64_t bytes_each)
{
    uint64_t bytes;
    if (__builtin_mul_overflow(count, bytes_each, &bytes) ||
        bytes > (uint64_t)(cursor->end - cursor->at)) {
        cursor->overran = true;
        cursor->at = cursor->end;
        return NULL;
    }
    cursor->at += bytes;
    return cursor->at - bytes;
}

uint64_t take_number(struct byte_cursor *cursor, size_t bytes)
{
    uint64_t number = 0;
    const uint8_t *start = take_bytes(cursor, 1, bytes);
    if (start)
        memcpy(&number, start, bytes);
    return number;
}

const char *take_text(struct byte_cursor *cursor)
{
    size_t bytes = cursor->end - cursor->at;
    const char *text = (const char *)take_bytes(cursor, 1, bytes);
    cursor->overran |= !bytes || !memchr(text, 0, bytes);
    return cursor->overran ? "" : text;
}

static uint64_t take_if(struct byte_cursor *cursor, uint64_t is_present)
{
    return is_present ? take_number(cursor, WORD) : 0;
}

/* A word for each bit. */
static void skip_fields(struct byte_cursor *cursor, uint64_t fields)
{
    take_bytes(cursor, __builtin_popcountll(fields), WORD);
}

static void skip_counter_values(struct byte_cursor *body, uint64_t format)
{
    uint64_t counters = format & PERF_FORMAT_GROUP ? take_number(body, WORD) : 1;
    skip_fields(body, format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
    take_bytes(body, counters,
               WORD * (1 + __builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_HAS_LOST))));
}

static void skip_branches(struct byte_cursor *body, uint64_t type)
{
    uint64_t branches = take_number(body, WORD);
    skip_fields(body, type & PERF_SAMPLE_BRANCH_HW_INDEX);
    take_bytes(body, branches,
               sizeof(struct perf_branch_entry) + (type & BRANCHES_HAVE_COUNTERS ? WORD : 0));
}

static void take_registers(struct byte_cursor *body, uint64_t mask, struct sample *sample)
{
    /* The kernel's order is ax, bx, cx, dx, si, di, bp, sp, eight others, and r8 to r15. */
    static const uint8_t numbers[] = {0, 3, 2, 1, 4, 5, 6, 7};
    uint64_t abi = take_number(body, WORD);
    sample->has_registers =
        abi == PERF_SAMPLE_REGS_ABI_64 && (mask & GENERAL_REGISTER_MASK) == GENERAL_REGISTER_MASK;
    for (; abi && mask; mask &= mask - 1) {
        unsigned bit = __builtin_ctzll(mask);
        uint64_t value = take_number(body, WORD);
        if (GENERAL_REGISTER_MASK >> bit & 1)
            sample->registers[bit < ARRAY_SIZE(numbers) ? numbers[bit] : bit - 8] = value;
    }
}

static void take_variable_fields(const struct perf_event_attr *attributes, struct byte_cursor *body,
                                 struct sample *sample)
{
    uint64_t type = attributes->sample_type;
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(body, attributes->read_format);
    take_bytes(body, take_if(body, type & PERF_SAMPLE_CALLCHAIN), WORD);
    if (type & PERF_SAMPLE_RAW)
        take_bytes(body, take_number(body, sizeof(uint32_t)), 1);
    if (type & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(body, attributes->branch_sample_type);
    if (type & PERF_SAMPLE_REGS_USER)
        take_registers(body, attributes->sample_regs_user, sample);
    uint64_t stack_bytes = take_if(body, type & PERF_SAMPLE_STACK_USER);
    take_bytes(body, stack_bytes, 1);
    take_if(body, stack_bytes);
}

static void take_thread_and_time(uint64_t type, struct byte_cursor *cursor,
                                 struct incident *incident)
{
    uint64_t ids = take_if(cursor, type & PERF_SAMPLE_TID);
    incident->pid = ids;
    incident->tid = ids >> 32;
    incident->time = take_if(cursor, type & PERF_SAMPLE_TIME);
}

static void take_sample(const struct perf_event_attr *attributes, struct byte_cursor *body,
                        struct incident *incident)
{
    uint64_t type = attributes->sample_type;
    struct sample *sample = &incident->sample;
    incident->kind = INCIDENT_SAMPLE;
    skip_fields(body, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = take_if(body, type & PERF_SAMPLE_IP);
    take_thread_and_time(type, body, incident);
    sample->address = take_if(body, type & PERF_SAMPLE_ADDR);
    skip_fields(body, type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                              PERF_SAMPLE_PERIOD));
    take_variable_fields(attributes, body, sample);
    /* The first 32 bits are the latency in both forms. */
    sample->weight =
        (uint32_t)take_if(body, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
    sample->data_source = take_if(body, type & PERF_SAMPLE_DATA_SRC);
}

static void take_mapping(struct perf_event_header header, struct byte_cursor *body,
                         struct incident *incident)
{
    enum {
        FILE_IDENTITY_BYTES = 24
    };
    struct mapping *mapping = &incident->mapping;
    incident->pid = take_number(body, sizeof(uint32_t));
    incident->tid = take_number(body, sizeof(uint32_t));
    mapping->address = take_number(body, WORD);
    mapping->bytes = take_number(body, WORD);
    mapping->file_offset = take_number(body, WORD);
    mapping->is_executable = !(header.misc & PERF_RECORD_MISC_MMAP_DATA);
    if (header.type == PERF_RECORD_MMAP2)
        take_bytes(body, 1, FILE_IDENTITY_BYTES + 2 * sizeof(uint32_t));
    mapping->path = take_text(body);
    incident->kind = is_kernel_address(mapping->address) ? INCIDENT_NONE : INCIDENT_MAP;
}

static void take_task(struct perf_event_header header, struct byte_cursor *body,
                      struct incident *incident)
{
    incident->pid = take_number(body, sizeof(uint32_t));
    incident->parent_pid = take_number(body, sizeof(uint32_t));
    incident->tid = take_number(body, sizeof(uint32_t));
    incident->kind = header.type == PERF_RECORD_FORK ? INCIDENT_FORK : INCIDENT_EXIT;
    /* perf makes these up for processes that were running already, and lists their mappings. */
    if (header.misc & PERF_RECORD_MISC_FORK_EXEC && incident->pid != incident->parent_pid)
        incident->kind = INCIDENT_NONE;
}

/* Splits off the fields that end every record but a sample. */
static struct byte_cursor take_trailer(const struct perf_event_attr *attributes,
                                       struct byte_cursor *body)
{
    ptrdiff_t bytes = attributes->sample_id_all
                          ? WORD * __builtin_popcountll(attributes->sample_type & TRAILER_FIELDS)
                          : 0;
    struct byte_cursor trailer = {body->end - min(bytes, body->end - body->at), body->end, false};
    body->end = trailer.at;
    return trailer;
}

bool perf_record_decode(const struct perf_event_attr *attributes, struct perf_event_header header,
                        struct byte_cursor body, struct incident *incident)
{
    memset(incident, 0, sizeof(*incident));
    if (header.type == PERF_RECORD_SAMPLE) {
        take_sample(attributes, &body, incident);
        return !body.overran;
    }
    struct byte_cursor trailer = take_trailer(attributes, &body);
    take_thread_and_time(attributes->sample_type, &trailer, incident);
    switch (header.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        take_mapping(header, &body, incident);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        take_task(header, &body, incident);
        break;
    case PERF_RECORD_COMM:
        incident->pid = take_number(&body, sizeof(uint32_t));
        incident->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? INCIDENT_EXEC : INCIDENT_NONE;
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        take_if(&body, header.type == PERF_RECORD_LOST);
        incident->lost = take_number(&body, WORD);
        /* At its end perf repeats the rings' losses as records of lost samples, with no time. */
        if (header.type == PERF_RECORD_LOST || incident->time)
            incident->kind = INCIDENT_LOST;
        break;
    default:
        break;
    }
    return !body.overran;
}

uint64_t perf_record_id(const struct perf_event_attr *attributes, struct perf_event_header header,
                        struct byte_cursor body)
{
    uint64_t type = attributes->sample_type, before = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    if (header.type == PERF_RECORD_SAMPLE) {
        before = type & PERF_SAMPLE_IDENTIFIER ? 0 : before | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR;
    } else {
        body = take_trailer(attributes, &body);
        before = type & PERF_SAMPLE_IDENTIFIER ? TRAILER_FIELDS & ~PERF_SAMPLE_IDENTIFIER : before;
    }
    skip_fields(&body, type & before);
    return take_if(&body, type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER));
}
