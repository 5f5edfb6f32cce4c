#include "placement/solver/memories.h"

#include <string.h>
#include <unistd.h>

#include "objgrind/base/memory.h"
#include "placement/solver/topology.h"
#include "placement/solver/xml.h"

#define MIB(count) ((uint64_t)(count) << 20)
#define GIB(count) ((uint64_t)(count) << 30)
#define MEMORY(name_, bytes_, latency, ...)                                                        \
    {                                                                                              \
        .name = (name_), .bytes = (bytes_), .load_latency = (latency), __VA_ARGS__                 \
    }

static const struct preset {
    const char *name;
    struct memory list[5]; /* Ends with {0} */
} presets[] = {
    {"scenario1",
     {MEMORY("SP", MIB(8), 20, .is_uncached = true), MEMORY("3D", GIB(8), LATENCY_HBM),
      MEMORY("DRAM", GIB(32), LATENCY_DRAM)}},
    {"scenario2",
     {MEMORY("SP", MIB(8), 20, .is_uncached = true), MEMORY("3D", GIB(1), LATENCY_HBM),
      MEMORY("DRAM", GIB(4), LATENCY_DRAM), MEMORY("NVRAM", GIB(32), 20000)}},
    {"hbm-ddr",
     {MEMORY("HBM", GIB(16), LATENCY_HBM, .nodes = "1"),
      MEMORY("DDR", GIB(96), LATENCY_DRAM, .nodes = "0")}},
    {"ddr-cxl",
     {MEMORY("DDR", GIB(64), LATENCY_DRAM, .nodes = "0"),
      MEMORY("CXL", GIB(256), LATENCY_CXL, .nodes = "1")}},
};

static unsigned index_of(const struct memories *memories, const char *name)
{
    for (unsigned i = 0; i < memories->count; i++) {
        if (strcasecmp(memories->list[i].name, name) == 0)
            return i;
    }
    return NO_INDEX;
}

struct error *memories_find(const struct memories *memories, const char *name, unsigned *index)
{
    *index = index_of(memories, name);
    if (*index != NO_INDEX)
        return NULL;
    CLEANUP(arena_deinit) struct arena arena = {0};
    const char *names = memories->list[0].name;
    for (unsigned i = 1; i < memories->count; i++)
        names = arena_format(&arena, "%s, %s", names, memories->list[i].name);
    return error_new("'%s' is not one of the memories (%s)", name, names);
}

static unsigned claim_to_default(const struct memory *memory)
{
    bool named_so = !strcasecmp(memory->name, "DRAM") || !strncasecmp(memory->name, "DDR", 3);
    bool first_node = memory->nodes && strtoul(memory->nodes, NULL, 10) == 0;
    return 4 * memory->is_default + 2 * named_so + first_node;
}

static int fastest_first(const void *a, const void *b)
{
    const struct memory *left = a, *right = b;
    return compare_values(left->load_latency, right->load_latency)
               ?: compare_values(left->store_latency, right->store_latency)
               ?: strcmp(left->name, right->name);
}

static void sort_and_choose_default(struct memories *memories)
{
    qsort(memories->list, memories->count, sizeof(struct memory), fastest_first);
    for (unsigned i = 1; i < memories->count; i++) {
        const struct memory *memory = &memories->list[i];
        const struct memory *chosen = &memories->list[memories->default_memory];
        int order = compare_values(claim_to_default(memory), claim_to_default(chosen));
        if (order > 0 || (order == 0 && memory->bytes >= chosen->bytes))
            memories->default_memory = i;
    }
}

static struct error *add_memory(struct memories *memories, struct memory memory)
{
    if (memories->count == MAX_MEMORIES)
        return error_new("there may be at most %d memories", MAX_MEMORIES);
    if (index_of(memories, memory.name) != NO_INDEX)
        return error_new("two memories are named '%s'", memory.name);
    if (memory.nodes && !is_node_list(memory.nodes))
        return error_new("node: '%s' is not a list of nodes such as 1 or 0,4-7", memory.nodes);
    for (unsigned i = 0; i < memories->count; i++) {
        if (memory.is_default && memories->list[i].is_default)
            return error_new("%s is the default memory already", memories->list[i].name);
    }
    memories->list[memories->count++] = memory;
    return NULL;
}

static struct error *read_memory(struct memories *memories, xmlNode *element)
{
    struct memory memory = {0};
    bool is_cached = true;
    const struct xml_attribute attributes[] = {
        {"name", .text = &memory.name, .required = true},
        {"size", .size = &memory.bytes, .required = true},
        {"load-latency", .count = &memory.load_latency, .required = true},
        {"store-latency", .count = &memory.store_latency},
        {"node", .text = &memory.nodes},
        {"allocator", .text = &memory.allocator},
        {"default", .flag = &memory.is_default},
        {"cached", .flag = &is_cached},
        {0},
    };
    TRY(xml_read_element(element, "memory", attributes, &memories->arena));
    memory.is_uncached = !is_cached;
    if (xmlFirstElementChild(element))
        return xml_blame(element, error_new("<memory> holds no elements; end it with />"));
    return xml_blame(element, add_memory(memories, memory));
}

struct error *memories_from_xml(struct memories *memories, xmlNode *element)
{
    memories->page = USUAL_PAGE;
    const struct xml_attribute attributes[] = {{"page", .size = &memories->page}, {0}};
    TRY(xml_read_element(element, "memories", attributes, &memories->arena));
    if (!memories->page)
        return xml_blame(element, error_new("page: it cannot be 0"));
    xml_for_each(child, element) TRY(read_memory(memories, child));
    if (!memories->count)
        return xml_blame(element, error_new("<memories> holds no <memory>"));
    sort_and_choose_default(memories);
    return NULL;
}

static bool use_preset(struct memories *memories, const char *name)
{
    for (const struct preset *preset = presets; preset < presets + ARRAY_SIZE(presets); preset++) {
        if (strcasecmp(preset->name, name) != 0)
            continue;
        for (const struct memory *memory = preset->list; memory->name; memory++)
            memories->list[memories->count++] = *memory;
        return memories->latencies_assumed = true;
    }
    return false;
}

struct error *memories_load(struct memories *memories, const char *source, uint64_t clock_mhz)
{
    memories->page = USUAL_PAGE;
    if (strcmp(source, "host") == 0) {
        TRY(memories_from_topology(memories, NULL, clock_mhz));
    } else if (!use_preset(memories, source)) {
        if (!strpbrk(source, "./") && access(source, F_OK) != 0)
            return error_new("'%s' is neither a file nor one of host, scenario1, scenario2, "
                             "hbm-ddr and ddr-cxl",
                             source);
        CLEANUP(xml_free) xmlDoc *document = NULL;
        TRY(xml_read(source, &document));
        if (!xml_is(xmlDocGetRootElement(document), "topology"))
            return memories_from_xml(memories, xmlDocGetRootElement(document));
        TRY(error_wrap(memories_from_topology(memories, document, clock_mhz), "%s", source));
    }
    sort_and_choose_default(memories);
    return NULL;
}

void memories_deinit(struct memories *memories)
{
    arena_deinit(&memories->arena);
}
