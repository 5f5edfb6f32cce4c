/* Records as a trace holds them: a code, a position, numbers and a text. */
#include "objgrind/stream/trace_codec.h"

struct record_form {
    enum record_kind kind;
    unsigned fields; /* 64-bit members. One may be added at the end: older traces give it 0 */
    bool has_text;
};

#define FIELDS(type) (sizeof(struct type) / sizeof(uint64_t))

/* A record's code is its place here, from 1. Add to the end, and to docs/trace-format.md. */
static const struct record_form forms[] = {
    {RECORD_SEGMENT, 0, false},
    {RECORD_MAP, FIELDS(map_record), true},
    {RECORD_UNMAP, FIELDS(range_record), false},
    {RECORD_ALLOCATE, FIELDS(allocate_record), false},
    {RECORD_FREE, FIELDS(address_record), false},
    {RECORD_THREAD_CREATE, FIELDS(thread_record), false},
    {RECORD_THREAD_SWITCH, FIELDS(thread_record), false},
    {RECORD_THREAD_EXIT, FIELDS(thread_record), false},
    {RECORD_THREAD_STACK, FIELDS(range_record), false},
    {RECORD_THREAD_POINTER, FIELDS(address_record), false},
    {RECORD_SIGNAL_ENTER, FIELDS(range_record), false},
    {RECORD_SIGNAL_RETURN, 0, false},
    {RECORD_CONTROL, FIELDS(control_record), false},
    {RECORD_NAME, FIELDS(name_record), true},
    {RECORD_POOL, FIELDS(pool_record), true},
    {RECORD_TAP, FIELDS(tap_record), true},
    {RECORD_PHASE, FIELDS(phase_record), true},
    {RECORD_VALUE, FIELDS(value_record), false},
    {RECORD_WASTE, FIELDS(waste_record), false},
    {RECORD_SYNC, FIELDS(sync_record), false},
};
_Static_assert(ARRAY_SIZE(forms) == RECORD_KIND_COUNT, "give the new record a line in forms[]");

enum {
    SEGMENT_WORDS = (sizeof(struct segment) + 7) / sizeof(uint64_t),
};

/* More than Valgrind lets a program map. */
#define LARGEST_RANGE (1ULL << 40)

static void put_segment(struct trace_codec *codec, const struct segment *segment)
{
    uint8_t **at = &codec->at[COLUMN_RECORDS];
    put_number(at, zigzag(segment->address - codec->code_address));
    codec->code_address = segment_instruction_address(segment, segment->instruction_count);
    *(*at)++ = segment->instruction_count;
    *(*at)++ = segment->access_count | segment->ending << 3 | segment->continued << 5;
    *at = mempcpy(*at, segment->lengths, segment->instruction_count);
    for (unsigned i = 0; i < segment->access_count; i++) {
        *(*at)++ = segment->accesses[i].instruction;
        *(*at)++ = (segment->accesses[i].bytes - 1) | segment->accesses[i].flags << 5;
    }
    trace_codec_add_segment(codec, segment);
}

static bool get_segment(struct trace_codec *codec, struct segment *segment)
{
    uint8_t **at = &codec->at[COLUMN_RECORDS];
    memset(segment, 0, sizeof(*segment));
    segment->address = codec->code_address + unzigzag(get_number(at));
    segment->instruction_count = *(*at)++;
    uint8_t shape = *(*at)++;
    segment->access_count = shape & 7;
    segment->ending = shape >> 3 & 3;
    segment->continued = shape >> 5 & 1;
    bool whole = segment->instruction_count - 1U < SEGMENT_MAX_INSTRUCTIONS &&
                 segment->access_count <= SEGMENT_MAX_ACCESSES &&
                 (segment->access_count || segment->ending == ENDS_PLAINLY) &&
                 codec->segments.count < MAX_SEGMENTS;
    for (unsigned i = 0; whole && i < segment->instruction_count; i++) {
        segment->lengths[i] = *(*at)++;
        whole = segment->lengths[i] - 1U < ACCESS_MAX_BYTES;
    }
    for (unsigned i = 0; whole && i < segment->access_count; i++, *at += 2) {
        segment->accesses[i] = (struct segment_access){(*at)[0], (*at)[1] % 32 + 1, (*at)[1] >> 5};
        whole = segment->accesses[i].instruction < segment->instruction_count;
    }
    if (whole) {
        codec->code_address = segment_instruction_address(segment, segment->instruction_count);
        trace_codec_add_segment(codec, segment);
    }
    return whole;
}

static void put_fields(struct trace_codec *codec, const struct record_form *form,
                       const uint64_t *payload)
{
    uint8_t **at = &codec->at[COLUMN_RECORDS];
    put_number(at, form->fields);
    for (unsigned i = 0; i < form->fields; i++) {
        put_number(at, zigzag(payload[i] - codec->fields[form->kind][i]));
        codec->fields[form->kind][i] = payload[i];
    }
    if (form->has_text)
        *at = (uint8_t *)stpcpy((char *)*at, (const char *)(payload + form->fields)) + 1;
}

/*
 * Whether the recorder could have sent it, where a stage would take time or memory in proportion.
 * The numbers in a program's own requests may be anything.
 */
static bool is_possible(struct trace_codec *codec, const struct record *record)
{
    const struct range_record *range = (const struct range_record *)record->payload;
    switch (record->kind) {
    case RECORD_THREAD_CREATE:
        return record->payload[0] <= ++codec->created_threads;
    case RECORD_THREAD_SWITCH:
    case RECORD_THREAD_EXIT:
        return record->payload[0] <= codec->created_threads;
    case RECORD_MAP:
    case RECORD_ALLOCATE:
        return range->bytes <= LARGEST_RANGE && range->address <= UINT64_MAX - range->bytes;
    default:
        return true;
    }
}

static bool get_fields(struct trace_codec *codec, const struct record_form *form,
                       struct record *record, size_t room)
{
    uint8_t **at = &codec->at[COLUMN_RECORDS];
    uint64_t *fields = codec->fields[form->kind], stored = get_number(at);
    if (stored > form->fields)
        return false;
    for (unsigned i = 0; i < stored; i++)
        fields[i] += unzigzag(get_number(at));
    size_t length = form->has_text ? strnlen((char *)*at, STREAM_MAX_TEXT) : 0;
    record->payload_words = form->fields + (form->has_text ? length / sizeof(uint64_t) + 1 : 0);
    if (length == STREAM_MAX_TEXT || record->payload_words > room)
        return false;
    memcpy(record->payload, fields, form->fields * sizeof(uint64_t));
    if (form->has_text) {
        record->payload[record->payload_words - 1] = 0;
        memcpy(record->payload + form->fields, *at, length);
        *at += length + 1;
    }
    return is_possible(codec, record);
}

void trace_encode_records(struct trace_codec *codec, const struct chunk *chunk)
{
    uint8_t **at = &codec->at[COLUMN_RECORDS];
    uint32_t position = 0;
    for (const struct record *record = NULL; (record = chunk_next_record(chunk, record));) {
        const struct record_form *form = forms;
        while (form->kind != record->kind)
            form++;
        put_number(at, form - forms + 1);
        put_number(at, record->position - position);
        position = record->position;
        if (record->kind == RECORD_SEGMENT)
            put_segment(codec, (const struct segment *)record->payload);
        else
            put_fields(codec, form, record->payload);
    }
    put_number(at, 0);
}

bool trace_decode_records(struct trace_codec *codec, struct chunk_buffer *buffer,
                          struct chunk *chunk)
{
    uint8_t **at = &codec->at[COLUMN_RECORDS];
    uint32_t position = 0;
    for (uint64_t code; (code = get_number(at));) {
        uint64_t step = get_number(at);
        if (code > ARRAY_SIZE(forms) || step > chunk->word_count - position ||
            chunk->record_words == CHUNK_MAX_RECORD_WORDS || *at > codec->ends[COLUMN_RECORDS])
            return false;
        position += step;
        const struct record_form *form = &forms[code - 1];
        struct record *record = (struct record *)(buffer->records + chunk->record_words);
        size_t room = CHUNK_MAX_RECORD_WORDS - chunk->record_words - 1;
        *record = (struct record){form->kind, SEGMENT_WORDS, position};
        if (form->kind == RECORD_SEGMENT
                ? room < SEGMENT_WORDS || !get_segment(codec, (struct segment *)record->payload)
                : !get_fields(codec, form, record, room))
            return false;
        chunk->record_words += 1 + record->payload_words;
    }
    return true;
}
