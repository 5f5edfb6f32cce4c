#include <inttypes.h>
#include <libxml/chvalid.h>
#include <libxml/xmlwriter.h>

#include "placement/solver/plan.h"

static void begin(xmlTextWriter *writer, const char *name)
{
    xmlTextWriterStartElement(writer, BAD_CAST name);
}

/* Skips NULL. A byte that XML cannot hold becomes '?'. */
static void write_text(xmlTextWriter *writer, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    AUTO_FREE char *clean = xstrdup(text);
    for (char *at = clean, *end = clean + strlen(clean); at < end;) {
        int length = min(end - at, 4), character = xmlGetUTF8Char(BAD_CAST at, &length);
        int shortest = 1 + (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
        if (xmlIsCharQ(character) && length == shortest && (*at & 0xc0) != 0x80)
            at += length;
        else
            *at++ = '?';
    }
    xmlTextWriterWriteAttribute(writer, BAD_CAST name, BAD_CAST clean);
}

static void write_number(xmlTextWriter *writer, const char *name, uint64_t number)
{
    xmlTextWriterWriteFormatAttribute(writer, BAD_CAST name, "%" PRIu64, number);
}

static void write_address(xmlTextWriter *writer, const char *name, struct module_address at)
{
    if (at.module != NO_INDEX)
        write_number(writer, "module", at.module);
    xmlTextWriterWriteFormatAttribute(writer, BAD_CAST name, "0x%" PRIx64, at.address);
}

static void write_memories(xmlTextWriter *writer, const struct memories *memories)
{
    begin(writer, "memories");
    write_number(writer, "page", memories->page);
    for (unsigned i = 0; i < memories->count; i++) {
        const struct memory *memory = &memories->list[i];
        begin(writer, "memory");
        write_text(writer, "name", memory->name);
        write_number(writer, "size", memory->bytes);
        write_number(writer, "load-latency", memory->load_latency);
        write_number(writer, "store-latency", memory->store_latency);
        write_text(writer, "node", memory->nodes);
        write_text(writer, "allocator", memory->allocator);
        write_text(writer, "cached", memory->is_uncached ? "false" : NULL);
        write_text(writer, "default", i == memories->default_memory ? "true" : NULL);
        xmlTextWriterEndElement(writer);
    }
    xmlTextWriterEndElement(writer);
}

static void write_contexts(xmlTextWriter *writer, const struct workload_object *object)
{
    vector_for_each (frame, &object->frames) {
        if (frame == object->frames.items || !frame->depth) {
            begin(writer, "context");
            if (frame->least_bytes)
                write_number(writer, "least-size", min(frame->least_bytes, (uint64_t)INT64_MAX));
        }
        begin(writer, "frame");
        write_address(writer, "return-address", frame->at);
        write_text(writer, "file", frame->source.file);
        if (frame->source.line)
            write_number(writer, "line", frame->source.line);
        xmlTextWriterEndElement(writer);
        if (frame == vector_last(&object->frames) || !frame[1].depth)
            xmlTextWriterEndElement(writer);
    }
}

static void write_stays(xmlTextWriter *writer, const struct problem *problem,
                        const struct workload_object *object)
{
    vector_for_each (stay, &object->stays) {
        begin(writer, "pages");
        if (stay->phase != START_PHASE)
            write_text(writer, "phase", problem->workload.phases.items[stay->phase].name);
        write_number(writer, "from", stay->offset);
        write_text(writer, "memory", problem->memories.list[stay->memory].name);
        xmlTextWriterEndElement(writer);
    }
}

static void write_object(xmlTextWriter *writer, const struct problem *problem,
                         const struct workload_object *object, const struct memory *memory)
{
    begin(writer, "object");
    write_text(writer, "name", object->name);
    write_text(writer, "kind", object_kind_name(object->kind));
    write_number(writer, "size", object->bytes);
    write_text(writer, "memory", memory->name);
    if (object->symbol.module != NO_INDEX)
        write_address(writer, "address", object->symbol);
    if (object->period)
        write_number(writer, "period", object->period);
    write_contexts(writer, object);
    for (size_t i = 0; object->period && i < object->offsets.count; i++) {
        begin(writer, "block");
        write_number(writer, "offset", object->offsets.items[i]);
        xmlTextWriterEndElement(writer);
    }
    write_stays(writer, problem, object);
    xmlTextWriterEndElement(writer);
}

/* Never fails, since libxml2 would print its own message. The stream remembers. */
static int put_bytes(void *stream, const char *bytes, int length)
{
    fwrite(bytes, 1, length, stream);
    return length;
}

void plan_write(const struct problem *problem, const uint8_t *memory_of, FILE *stream)
{
    xmlTextWriter *writer =
        xmlNewTextWriter(xmlOutputBufferCreateIO(put_bytes, NULL, stream, NULL));
    xmlTextWriterSetIndent(writer, 1);
    xmlTextWriterSetIndentString(writer, BAD_CAST "  ");
    xmlTextWriterStartDocument(writer, NULL, "UTF-8", NULL);
    begin(writer, "plan");
    write_number(writer, "version", PLAN_VERSION);
    if (problem->workload.ranks > 1)
        write_number(writer, "ranks", problem->workload.ranks);
    write_memories(writer, &problem->memories);
    vector_for_each (module, &problem->workload.modules) {
        begin(writer, "module");
        write_number(writer, "id", module - problem->workload.modules.items);
        write_text(writer, "build-id", module->build_id);
        write_text(writer, "path", module->path);
        xmlTextWriterEndElement(writer);
    }
    for (size_t i = 0; i < problem->workload.objects.count; i++)
        write_object(writer, problem, &problem->workload.objects.items[i],
                     &problem->memories.list[memory_of[i]]);
    xmlTextWriterEndDocument(writer);
    xmlFreeTextWriter(writer);
}

struct left_out plan_unnamed(const struct problem *problem, const uint8_t *memory_of)
{
    struct left_out left_out = {0};
    vector_for_each (object, &problem->workload.objects) {
        bool moved = *memory_of++ != problem->memories.default_memory || object->stays.count;
        if (moved && !object->frames.count && object->symbol.module == NO_INDEX)
            leave_out(&left_out, object);
    }
    return left_out;
}
