#include "objgrind/engine/topology.h"

#include <cpuid.h>
#include <hwloc.h>
#include <sched.h>

#include "objgrind/base/line_reader.h"

static void destroy_topology(hwloc_topology_t *topology)
{
    hwloc_topology_destroy(*topology);
}

static struct cache_geometry geometry_of(const struct hwloc_cache_attr_s *cache)
{
    struct cache_geometry geometry = {cache->size, cache->associativity, .line = cache->linesize};
    if (!geometry.line)
        return geometry;
    if (cache->associativity < 0)
        geometry.ways = geometry.bytes / geometry.line;
    /* Virtual machines report their share of a cache, which may not be whole sets. */
    if (geometry.ways)
        geometry.bytes -= geometry.bytes % ((uint64_t)geometry.ways * geometry.line);
    return geometry;
}

/* Cores differ on a hybrid processor, so the one that we are bound to matters. */
static hwloc_obj_t first_usable_processor(hwloc_topology_t topology)
{
    cpu_set_t allowed;
    bool bound = hwloc_topology_is_thissystem(topology) &&
                 sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
    for (hwloc_obj_t unit = NULL;
         bound && (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit));) {
        if (CPU_ISSET(unit->os_index, &allowed))
            return unit;
    }
    return hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);
}

static void describe(hwloc_obj_t unit, struct topology *result)
{
    struct cache_geometry *caches = result->machine.caches;
    for (hwloc_obj_t above = unit; above; above = above->parent) {
        const char *model = hwloc_obj_get_info_by_name(above, "CPUModel");
        if (model)
            snprintf(result->processor, sizeof(result->processor), "%s", model);
        if (!hwloc_obj_type_is_cache(above->type))
            continue;
        struct cache_geometry geometry = geometry_of(&above->attr->cache);
        if (above->type == HWLOC_OBJ_L1ICACHE) {
            caches[CACHE_I1] = geometry;
        } else if (above->type == HWLOC_OBJ_L1CACHE) {
            caches[CACHE_D1] = geometry;
        } else if (hwloc_obj_type_is_dcache(above->type)) {
            if (!caches[CACHE_L2].bytes)
                caches[CACHE_L2] = caches[CACHE_LL];
            caches[CACHE_LL] = geometry;
        }
    }
}

static uint32_t cores_under(hwloc_topology_t topology, hwloc_obj_t cache)
{
    return max(hwloc_get_nbobjs_inside_cpuset_by_type(topology, cache->cpuset, HWLOC_OBJ_CORE), 1);
}

static struct core_layout layout_around(hwloc_topology_t topology, hwloc_obj_t unit)
{
    hwloc_obj_t second = NULL, last = NULL;
    for (hwloc_obj_t above = unit; above; above = above->parent) {
        if (hwloc_obj_type_is_dcache(above->type) && above->type != HWLOC_OBJ_L1CACHE) {
            second = second ?: last;
            last = above;
        }
    }
    struct core_layout layout = {1, 1, second ? cores_under(topology, second) : 1, 1};
    if (last) {
        layout.last_levels = hwloc_get_nbobjs_by_depth(topology, last->depth);
        layout.l2s_per_last_level = max(cores_under(topology, last) / layout.cores_per_l2, 1);
    }
    return layout;
}

static void set_tlb(struct tlb_geometry *tlb, uint32_t entries, uint32_t ways)
{
    if (entries && ways && entries % ways == 0 && entries <= UINT16_MAX)
        *tlb = (struct tlb_geometry){entries, ways};
}

/* Intel's leaves here are zero. The second level gives its ways by a code. */
static void read_amd_tlbs(struct tlb_geometry *tlbs)
{
    static const uint8_t ways_by_code[15] = {0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128};
    unsigned first = 0, second = 0, features = 0, unused;
    __get_cpuid(0x80000005, &unused, &first, &unused, &unused);
    __get_cpuid(0x80000006, &unused, &second, &unused, &unused);
    __get_cpuid(0x80000021, &features, &unused, &unused, &unused);
    uint32_t entries = first >> 16 & 0xff, ways = first >> 24;
    set_tlb(&tlbs[0], entries, ways == 0xff ? entries : ways);
    entries = (second >> 16 & 0xfff) * (features >> 14 & 1 ? 32 : 1);
    set_tlb(&tlbs[1], entries, second >> 28 == 15 ? entries : ways_by_code[second >> 28]);
}

/* Those for small pages that loads use. A level may have two halves, which add up. */
static void read_intel_tlbs(struct tlb_geometry *tlbs)
{
    enum {
        DATA = 1,
        UNIFIED = 3,
        LOADS = 4
    };
    unsigned last = 0, eax, shape, sets, kind;
    for (unsigned i = 0; i <= last && __get_cpuid_count(0x18, i, &eax, &shape, &sets, &kind); i++) {
        last = i ? last : eax;
        unsigned type = kind & 31, level = (kind >> 5 & 7) - 1, ways = shape >> 16;
        if ((type == DATA || type == UNIFIED || type == LOADS) && level < TLB_LEVELS && shape & 1)
            set_tlb(&tlbs[level], tlbs[level].entries + sets * ways, tlbs[level].ways + ways);
    }
}

/* hwloc's own parser takes no line end but LF. */
static struct error *load_xml(hwloc_topology_t topology, const char *path)
{
    enum {
        MAX_FILE_MIB = 64
    };
    CLEANUP(line_reader_deinit)
    struct line_reader lines = {.stream = fopen(path, "re"), .path = path};
    if (!lines.stream)
        return error_errno("cannot read %s", path);
    AUTO_VECTOR(char, text);
    struct error *error;
    while (!(error = line_reader_next(&lines)) && lines.line) {
        if (text.count + lines.length > MAX_FILE_MIB << 20)
            return error_new("%s is larger than the limit of %d MiB", path, MAX_FILE_MIB);
        vector_resize(&text, text.count + lines.length + 1);
        *(char *)mempcpy(vector_last(&text) - lines.length, lines.line, lines.length) = '\n';
    }
    vector_push(&text, '\0');
    if (!error && (hwloc_topology_set_xmlbuffer(topology, text.items, text.count) ||
                   hwloc_topology_load(topology)))
        return error_new("%s is not hwloc XML; `lstopo FILE.xml` writes that", path);
    return error;
}

struct error *topology_read(const char *xml_path, struct topology *result)
{
    *result = (struct topology){0};
    CLEANUP(destroy_topology) hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_set_icache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (xml_path)
        TRY(load_xml(topology, xml_path));
    /* The kernel knows all that we need, and the CPUID backend would visit every core. */
    if (!xml_path &&
        (hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86") ||
         hwloc_topology_load(topology)))
        return error_errno("cannot read this host's caches");
    describe(first_usable_processor(topology), result);
    result->layout = layout_around(topology, first_usable_processor(topology));
    if (!xml_path) {
        read_amd_tlbs(result->machine.tlbs);
        read_intel_tlbs(result->machine.tlbs);
    }
    return NULL;
}
