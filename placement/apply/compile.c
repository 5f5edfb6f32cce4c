#include "placement/apply/compile.h"

#include <hwloc.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "objgrind/base/text.h"
#include "placement/apply/context_tree.h"

_Static_assert((int)MAX_MEMORIES <= (int)MAX_RANKS, "each memory has a rank");

struct compiler {
    struct compiled_plan *compiled;
    const struct problem *plan;
    VECTOR(struct table_module) modules;
    VECTOR(struct table_object) objects;
    VECTOR(struct table_stay) stays;
    VECTOR(uint64_t) offsets;
    VECTOR(struct table_move) moves;
    VECTOR(struct table_phase) phases;
    struct context_tree tree;
};

static void compiler_deinit(struct compiler *compiler)
{
    vector_free(&compiler->modules);
    vector_free(&compiler->objects);
    vector_free(&compiler->stays);
    vector_free(&compiler->offsets);
    vector_free(&compiler->moves);
    vector_free(&compiler->phases);
    context_tree_deinit(&compiler->tree);
}

/* A kernel without NUMA, or a container that forbids the call, leaves none usable. */
static void find_nodes(struct compiled_plan *compiled, const struct memories *memories)
{
    node_set allowed[1024 / MAX_NODES] = {0};
    syscall(SYS_get_mempolicy, NULL, allowed, 8 * sizeof(allowed), NULL, (long)MPOL_F_MEMS_ALLOWED);
    hwloc_bitmap_t listed = hwloc_bitmap_alloc();
    for (unsigned i = 0; i < memories->count; i++) {
        hwloc_bitmap_list_sscanf(listed, memories->list[i].nodes ?: "");
        compiled->nodes[i].wanted = hwloc_bitmap_to_ulong(listed);
        compiled->nodes[i].usable = compiled->nodes[i].wanted & allowed[0];
    }
    hwloc_bitmap_free(listed);
}

static bool plan_acts_on(const struct problem *plan, const struct workload_object *object)
{
    return !is_left_in_place(plan, object) || object->period;
}

static void add_stay(struct compiler *compiler, uint64_t offset, unsigned memory)
{
    struct memory_nodes *nodes = &compiler->compiled->nodes[memory];
    nodes->in_use = true;
    vector_push(&compiler->stays, {offset & -PAGE_BYTES, nodes->usable, memory});
}

/* Empty if the object has no stays in that phase. */
static struct table_layout add_layout(struct compiler *compiler,
                                      const struct workload_object *object, uint32_t phase)
{
    size_t first = compiler->stays.count;
    vector_for_each (stay, &object->stays) {
        if (stay->phase == phase)
            add_stay(compiler, stay->offset, stay->memory);
    }
    return (struct table_layout){first, compiler->stays.count - first};
}

/* A plan outlives an update of the system's libraries, whose own objects then go unplaced. */
static void rely_on(struct compiler *compiler, uint32_t module)
{
    if (module == NO_INDEX)
        return;
    const char *path = compiler->plan->workload.modules.items[module].path;
    compiler->modules.items[module].needed =
        path && !((starts_with(path, "/usr/lib") || starts_with(path, "/lib")) &&
                  strstr(basename(path), ".so"));
}

static void add_object(struct compiler *compiler, const struct workload_object *object)
{
    struct table_object entry = {.layout = add_layout(compiler, object, START_PHASE),
                                 .period = object->period,
                                 .first_offset = compiler->offsets.count,
                                 .offset_count = object->offsets.count,
                                 .module = object->symbol.module,
                                 .address = object->symbol.address,
                                 .planned_bytes =
                                     object->bytes / max(compiler->plan->workload.ranks, 1)};
    /* A block that is only to be shifted is left to the system's policy. */
    if (is_left_in_place(compiler->plan, object))
        vector_push(&compiler->stays, {0});
    else if (!entry.layout.count)
        add_stay(compiler, 0, object->pin);
    entry.layout.count = max(entry.layout.count, 1);
    vector_for_each (stay, &object->stays)
        entry.is_split |= stay->offset > 0;
    vector_for_each (offset, &object->offsets)
        vector_push(&compiler->offsets, *offset);
    rely_on(compiler, entry.module);
    vector_for_each (frame, &object->frames)
        rely_on(compiler, frame->at.module);
    context_tree_add(&compiler->tree, object, vector_push(&compiler->objects, entry));
    vector_push(&compiler->compiled->objects, object);
}

static void add_objects(struct compiler *compiler)
{
    vector_for_each (object, &compiler->plan->workload.objects) {
        if (!plan_acts_on(compiler->plan, object))
            continue;
        if (object->symbol.module != NO_INDEX && !object->frames.count &&
            object->bytes / max(compiler->plan->workload.ranks, 1) < PAGE_BYTES)
            compiler->compiled->small_statics++;
        else if (object->frames.count || object->symbol.module != NO_INDEX)
            add_object(compiler, object);
        else
            compiler->compiled->unidentified++;
    }
    vector_for_each (object, &compiler->plan->workload.objects) {
        if (!plan_acts_on(compiler->plan, object))
            context_tree_exempt(&compiler->tree, object);
    }
}

static bool same_layout(const struct compiler *compiler, struct table_layout a,
                        struct table_layout b)
{
    const struct table_stay *stays = compiler->stays.items;
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = stays[a.first + i].offset == stays[b.first + i].offset &&
               stays[a.first + i].rank == stays[b.first + i].rank;
    return same;
}

/* Equal layouts of an object are one, by which the allocator knows that nothing is to move. */
static void add_move(struct compiler *compiler, uint32_t object, struct table_layout layout)
{
    if (same_layout(compiler, layout, compiler->objects.items[object].layout))
        layout = compiler->objects.items[object].layout;
    vector_for_each (move, &compiler->moves) {
        if (move->object == object && same_layout(compiler, layout, move->layout))
            layout = move->layout;
    }
    vector_push(&compiler->moves, {object, layout});
}

static void add_phases(struct compiler *compiler)
{
    const struct workload *workload = &compiler->plan->workload;
    for (uint32_t phase = START_PHASE + 1; phase < workload->phases.count; phase++) {
        struct table_phase entry = {.first_move = compiler->moves.count};
        snprintf(entry.name, sizeof(entry.name), "%s", workload->phases.items[phase].name);
        for (size_t i = 0; i < compiler->objects.count; i++) {
            struct table_layout layout =
                add_layout(compiler, compiler->compiled->objects.items[i], phase);
            if (layout.count)
                add_move(compiler, i, layout);
        }
        entry.move_count = compiler->moves.count - entry.first_move;
        vector_push(&compiler->phases, entry);
    }
}

static void add_modules(struct compiler *compiler)
{
    vector_for_each (module, &compiler->plan->workload.modules) {
        struct table_module entry = {0};
        snprintf(entry.build_id, sizeof(entry.build_id), "%s", module->build_id ?: "");
        snprintf(entry.name, sizeof(entry.name), "%s", basename(module->path ?: ""));
        vector_push(&compiler->modules, entry);
    }
}

struct part {
    const void *items;
    size_t count, item_bytes;
};

#define VECTOR_PART(vector)                                                                        \
    {                                                                                              \
        (vector).items, (vector).count, sizeof(*(vector).items)                                    \
    }
#define MAP_PART(map)                                                                              \
    {                                                                                              \
        (map).slots, (map).capacity, sizeof(*(map).slots)                                          \
    }

static struct error *share(struct compiled_plan *compiled, const struct part *parts)
{
    struct table_header header = {0};
    compiled->bytes = sizeof(header);
    for (unsigned i = 0; i < PART_COUNT; i++) {
        header.parts[i].offset = round_up(compiled->bytes, 64);
        header.parts[i].count = parts[i].count;
        compiled->bytes = header.parts[i].offset + parts[i].count * parts[i].item_bytes;
    }
    int file = compiled->file = memfd_create(TABLE_FILE_NAME, MFD_CLOEXEC);
    char *memory = file < 0 || ftruncate(file, compiled->bytes) != 0
                       ? MAP_FAILED
                       : mmap(NULL, compiled->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return error_errno("cannot share the plan with the program");
    for (unsigned i = 0; i < PART_COUNT; i++) {
        if (parts[i].count)
            memcpy(memory + header.parts[i].offset, parts[i].items,
                   parts[i].count * parts[i].item_bytes);
    }
    compiled->table = table_view(memcpy(memory, &header, sizeof(header)));
    return NULL;
}

struct error *plan_compile(struct compiled_plan *compiled, const struct problem *plan,
                           const char *program)
{
    CLEANUP(compiler_deinit) struct compiler compiler = {.compiled = compiled, .plan = plan};
    context_tree_init(&compiler.tree);
    find_nodes(compiled, &plan->memories);
    add_modules(&compiler);
    add_objects(&compiler);
    add_phases(&compiler);
    TRY(context_tree_finish(&compiler.tree, &plan->workload, program));
    const struct part parts[PART_COUNT] = {
        [PART_MODULES] = VECTOR_PART(compiler.modules),
        [PART_SITE_SLOTS] = MAP_PART(compiler.tree.site_by_key),
        [PART_CONTEXTS] = VECTOR_PART(compiler.tree.contexts),
        [PART_EDGE_SLOTS] = MAP_PART(compiler.tree.edges),
        [PART_OBJECTS] = VECTOR_PART(compiler.objects),
        [PART_STAYS] = VECTOR_PART(compiler.stays),
        [PART_OFFSETS] = VECTOR_PART(compiler.offsets),
        [PART_MOVES] = VECTOR_PART(compiler.moves),
        [PART_PHASES] = VECTOR_PART(compiler.phases),
    };
    TRY(share(compiled, parts));
    compiled->table.header->large_bytes = compiler.tree.large_bytes;
    return NULL;
}

void compiled_plan_deinit(struct compiled_plan *compiled)
{
    vector_free(&compiled->objects);
    if (!compiled->table.header)
        return;
    munmap(compiled->table.header, compiled->bytes);
    close(compiled->file);
}
