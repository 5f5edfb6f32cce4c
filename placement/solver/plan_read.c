#include <inttypes.h>

#include "placement/solver/plan.h"
#include "placement/solver/xml.h"

enum {
    MAX_PHASES = 4096
};

static struct arena *arena_of(struct problem *plan)
{
    return &plan->workload.strings.arena;
}

static struct error *read_module(struct problem *plan, xmlNode *element)
{
    struct workload_module module = {0};
    uint64_t id = 0;
    const struct xml_attribute attributes[] = {{"id", .count = &id, .required = true},
                                               {"build-id", .text = &module.build_id},
                                               {"path", .text = &module.path},
                                               {0}};
    TRY(xml_read_element(element, "module", attributes, arena_of(plan)));
    if (id != vector_push(&plan->workload.modules, module))
        return xml_blame(element, error_new("modules must be numbered in order from 0"));
    return NULL;
}

static struct error *set_module(const struct problem *plan, const xmlNode *element, uint64_t id,
                                struct module_address *at)
{
    at->module = id;
    if (id == NO_INDEX || id < plan->workload.modules.count)
        return NULL;
    return xml_blame(element, error_new("there is no module %" PRIu64, id));
}

static struct error *read_context(struct problem *plan, xmlNode *element,
                                  struct workload_object *object)
{
    uint64_t least_bytes = 0;
    const struct xml_attribute own[] = {{"least-size", .size = &least_bytes}, {0}};
    TRY(xml_read_element(element, "context", own, NULL));
    uint32_t depth = 0;
    xml_for_each(child, element)
    {
        struct context_frame frame = {.depth = depth++, .least_bytes = least_bytes};
        uint64_t module = NO_INDEX, line = 0;
        const struct xml_attribute attributes[] = {
            {"module", .count = &module},
            {"return-address", .address = &frame.at.address, .required = true},
            {"file", .text = &frame.source.file},
            {"line", .count = &line},
            {0}};
        TRY(xml_read_element(child, "frame", attributes, arena_of(plan)));
        TRY(set_module(plan, child, module, &frame.at));
        frame.source.line = line;
        vector_push(&object->frames, frame);
    }
    return depth ? NULL : xml_blame(element, error_new("<context> holds no <frame>"));
}

static struct error *read_stay(struct problem *plan, xmlNode *element,
                               struct workload_object *object, struct index_map *last_by_phase)
{
    const char *phase = NULL, *memory = NULL;
    struct stay stay = {START_PHASE, 0, 0};
    const struct xml_attribute attributes[] = {{"phase", .text = &phase},
                                               {"from", .size = &stay.offset},
                                               {"memory", .text = &memory, .required = true},
                                               {0}};
    TRY(xml_read_element(element, "pages", attributes, arena_of(plan)));
    TRY(xml_blame(element, memories_find(&plan->memories, memory, &stay.memory)));
    if (phase)
        stay.phase = workload_phase(&plan->workload, phase);
    if (stay.phase >= MAX_PHASES)
        return xml_blame(element, error_new("there are more than %d phases", MAX_PHASES));
    uint32_t before = index_map_get(last_by_phase, stay.phase);
    if (before == NO_INDEX ? stay.offset != 0 : stay.offset <= object->stays.items[before].offset)
        return xml_blame(element, error_new("from: a phase's <pages> must begin at 0 and rise"));
    index_map_put(last_by_phase, stay.phase, vector_push(&object->stays, stay));
    return NULL;
}

static struct error *read_block(struct problem *plan, xmlNode *element,
                                struct workload_object *object)
{
    uint64_t offset = 0;
    const struct xml_attribute attributes[] = {{"offset", .size = &offset, .required = true}, {0}};
    TRY(xml_read_element(element, "block", attributes, arena_of(plan)));
    if (offset % SHIFT_UNIT || offset >= object->period)
        return xml_blame(element, error_new("offset: it must be a multiple of %d below the "
                                            "object's period",
                                            SHIFT_UNIT));
    vector_push(&object->offsets, offset);
    return NULL;
}

static struct error *check_shift(const struct workload_object *object)
{
    if (object->period & (object->period - 1) || object->period > MAX_SHIFT_PERIOD ||
        (object->period && object->period < SHIFT_UNIT))
        return error_new("period: it must be a power of two from %d to 1 GiB", SHIFT_UNIT);
    if (object->period && !object->offsets.count)
        return error_new("an object with a period needs a <block>");
    if (object->period && object->kind != OBJECT_HEAP)
        return error_new("only heap objects can be shifted");
    return NULL;
}

static struct error *parse_kind(const char *name, enum object_kind *kind)
{
    for (*kind = 0; *kind < OBJECT_KIND_COUNT; ++*kind) {
        if (strcmp(object_kind_name(*kind), name) == 0)
            return NULL;
    }
    return error_new("'%s' is not a kind of object", name);
}

static struct error *read_object(struct problem *plan, xmlNode *element)
{
    const char *name = NULL, *kind = NULL, *memory = NULL;
    uint64_t bytes = 0, module = NO_INDEX, address = 0, period = 0;
    const struct xml_attribute attributes[] = {{"name", .text = &name, .required = true},
                                               {"kind", .text = &kind, .required = true},
                                               {"size", .size = &bytes, .required = true},
                                               {"memory", .text = &memory, .required = true},
                                               {"module", .count = &module},
                                               {"address", .address = &address},
                                               {"period", .size = &period},
                                               {0}};
    TRY(xml_read_element(element, "object", attributes, arena_of(plan)));
    if (string_table_find(&plan->workload.names, name) != NO_INDEX)
        return xml_blame(element, error_new("two objects are named '%s'", name));
    struct workload_object *object = workload_object(&plan->workload, name);
    workload_object_grow(object, bytes, plan->memories.page);
    object->symbol.address = address;
    TRY(set_module(plan, element, module, &object->symbol));
    TRY(xml_blame(element, parse_kind(kind, &object->kind)));
    TRY(xml_blame(element, memories_find(&plan->memories, memory, &object->pin)));
    object->period = period;
    CLEANUP(index_map_deinit) struct index_map last_by_phase = {0};
    xml_for_each(child, element)
    {
        TRY(xml_is(child, "pages")   ? read_stay(plan, child, object, &last_by_phase)
            : xml_is(child, "block") ? read_block(plan, child, object)
                                     : read_context(plan, child, object));
    }
    return xml_blame(element, check_shift(object));
}

/* A later version may have other attributes, and should be refused for its number. */
static struct error *read_root(xmlNode *root, uint64_t *ranks)
{
    uint64_t version = PLAN_VERSION;
    const struct xml_attribute attributes[] = {
        {"version", .count = &version, .required = true}, {"ranks", .count = ranks}, {0}};
    struct error *error = xml_read_element(root, "plan", attributes, NULL);
    if (version >= 1 && version <= PLAN_VERSION)
        return error;
    error_free(error);
    return xml_blame(root, error_new("the plan is of version %" PRIu64 ", and this objgrind reads "
                                     "up to version %d",
                                     version, PLAN_VERSION));
}

struct error *plan_read(struct problem *plan, const char *path)
{
    CLEANUP(xml_free) xmlDoc *document = NULL;
    TRY(xml_read(path, &document));
    xmlNode *root = xmlDocGetRootElement(document);
    TRY(read_root(root, &plan->workload.ranks));
    xml_for_each(child, root)
    {
        if (!plan->memories.count)
            TRY(memories_from_xml(&plan->memories, child));
        else
            TRY(xml_is(child, "module") ? read_module(plan, child) : read_object(plan, child));
    }
    return plan->memories.count ? NULL : xml_blame(root, error_new("<plan> holds no <memories>"));
}

struct error *plan_pin_objects(struct problem *problem, const char *path)
{
    CLEANUP(problem_deinit) struct problem plan = {0};
    TRY(plan_read(&plan, path));
    bool matched = false;
    vector_for_each (planned, &plan.workload.objects) {
        uint32_t index = string_table_find(&problem->workload.names, planned->name);
        matched |= index != NO_INDEX;
        if (index == NO_INDEX || planned->stays.count)
            continue;
        TRY(error_wrap(memories_find(&problem->memories, plan.memories.list[planned->pin].name,
                                     &problem->workload.objects.items[index].pin),
                       "%s", path));
    }
    return matched ? NULL : error_new("%s names none of these objects", path);
}
