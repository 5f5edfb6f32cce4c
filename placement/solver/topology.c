#include "placement/solver/topology.h"

#include <hwloc.h>
#include <regex.h>
#include <string.h>

#include "objgrind/base/memory.h"

bool is_node_list(const char *text)
{
    regex_t list;
    regcomp(&list, "^[0-9]{1,4}(-[0-9]{1,4})?(,[0-9]{1,4}(-[0-9]{1,4})?)*$",
            REG_EXTENDED | REG_NOSUB);
    bool matches = regexec(&list, text, 0, NULL, 0) == 0;
    regfree(&list);
    return matches;
}

static const char *kind_of(hwloc_obj_t node)
{
    return node->subtype ?: "DRAM";
}

static uint64_t assumed_latency(const char *kind)
{
    if (!strcmp(kind, "HBM") || !strcmp(kind, "MCDRAM") || !strcmp(kind, "SPM"))
        return LATENCY_HBM;
    if (strstr(kind, "NVM"))
        return LATENCY_NVM;
    return strcmp(kind, "DRAM") == 0 ? LATENCY_DRAM : LATENCY_CXL;
}

/* From the nearest processors. 0 if the machine does not say. */
static uint64_t nanoseconds_to(hwloc_topology_t topology, hwloc_obj_t node)
{
    struct hwloc_location nearest;
    hwloc_uint64_t latency;
    int status = hwloc_memattr_get_best_initiator(topology, HWLOC_MEMATTR_ID_LATENCY, node, 0,
                                                  &nearest, &latency);
    return status == 0 ? latency : 0;
}

static hwloc_obj_t next_node(hwloc_topology_t topology, hwloc_obj_t node)
{
    do
        node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node);
    while (node && !node->attr->numanode.local_memory);
    return node;
}

/* `kinds` has each memory's kind, which its name may not be. */
static struct error *add_node(struct memories *memories, const char **kinds, hwloc_obj_t node,
                              uint64_t latency)
{
    const char *kind = kind_of(node);
    unsigned namesakes = 0;
    for (unsigned i = 0; i < memories->count; i++) {
        struct memory *memory = &memories->list[i];
        if (strcmp(kinds[i], kind) != 0)
            continue;
        namesakes++;
        if (memory->load_latency == latency) {
            memory->bytes += node->attr->numanode.local_memory;
            memory->nodes = arena_format(&memories->arena, "%s,%u", memory->nodes, node->os_index);
            return NULL;
        }
    }
    if (memories->count == MAX_MEMORIES)
        return error_new("the machine has more than %d kinds of memory", MAX_MEMORIES);
    kinds[memories->count] = kind;
    memories->list[memories->count++] = (struct memory){
        .name = namesakes ? arena_format(&memories->arena, "%s-%u", kind, namesakes + 1)
                          : arena_strdup(&memories->arena, kind),
        .bytes = node->attr->numanode.local_memory,
        .load_latency = latency,
        .nodes = arena_format(&memories->arena, "%u", node->os_index),
    };
    return NULL;
}

static struct error *add_nodes(struct memories *memories, hwloc_topology_t topology,
                               uint64_t clock_mhz)
{
    /* Reported and assumed latencies do not compare, so all are of one sort. */
    for (hwloc_obj_t node = NULL; (node = next_node(topology, node));)
        memories->latencies_assumed |= !nanoseconds_to(topology, node);
    const char *kinds[MAX_MEMORIES];
    for (hwloc_obj_t node = NULL; (node = next_node(topology, node));) {
        uint64_t reported = (nanoseconds_to(topology, node) * clock_mhz + 500) / 1000;
        TRY(add_node(memories, kinds, node,
                     memories->latencies_assumed ? assumed_latency(kind_of(node)) : reported));
    }
    return memories->count ? NULL : error_new("no NUMA node has any memory");
}

static void topology_free(hwloc_topology_t *topology)
{
    if (*topology)
        hwloc_topology_destroy(*topology);
}

struct error *memories_from_topology(struct memories *memories, xmlDoc *document,
                                     uint64_t clock_mhz)
{
    AUTO_FREE xmlChar *text = NULL;
    int length = 0;
    if (document)
        xmlDocDumpMemory(document, &text, &length);
    CLEANUP(topology_free) hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0 ||
        (text && hwloc_topology_set_xmlbuffer(topology, (const char *)text, length + 1) != 0) ||
        hwloc_topology_load(topology) != 0)
        return error_errno("hwloc cannot load the topology");
    return add_nodes(memories, topology, clock_mhz);
}
