#include "placement/apply/apply_report.h"

#include <inttypes.h>

#include "objgrind/base/quantity.h"

enum {
    USUAL_OBJECTS = 20
};

struct error *check_applied(const struct compiled_plan *compiled, const struct problem *plan)
{
    const struct plan_table *table = &compiled->table;
    if (!table->header->processes)
        return error_new("the program ran without the plan: a static or set-user-ID program "
                         "cannot load the allocator");
    const char *absent = NULL;
    bool any_loaded = false;
    for (size_t i = 0; i < plan->workload.modules.count; i++) {
        const struct table_module *module = &table->modules[i];
        if (module->needed && module->other_build_loaded && !module->loaded)
            return error_new("the plan is for another build of %s; profile this one and plan again",
                             module->name);
        any_loaded |= module->needed && module->loaded;
        absent = absent ?: module->needed ? module->name : NULL;
    }
    if (absent && !any_loaded)
        return error_new("the plan is for another program: nothing that ran was its build of %s",
                         absent);
    return NULL;
}

static uint64_t pages_found(const struct table_object *object)
{
    uint64_t pages = 0;
    for (unsigned node = 0; node < MAX_NODES; node++)
        pages += object->pages_on[node];
    return pages;
}

static const char *planned_place(struct arena *arena, const struct problem *plan,
                                 const struct workload_object *object)
{
    if (is_left_in_place(plan, object))
        return "shifted";
    return object_memories_text(arena, object, &plan->memories, object->pin);
}

static const char *nodes_text(struct arena *arena, const struct table_object *object)
{
    const char *text = "";
    for (unsigned node = 0; node < MAX_NODES; node++) {
        if (object->pages_on[node])
            text = arena_format(arena, "%s%s%u: %s", text, *text ? ", " : "", node,
                                format_size(object->pages_on[node] * PAGE_BYTES).text);
    }
    return text;
}

static const char *note_on(struct arena *arena, const struct table_object *object)
{
    if (object->blocks_turned_away)
        return arena_format(arena, "no room for %" PRIu64 " blocks", object->blocks_turned_away);
    if (object->bind_error)
        return arena_format(arena, "cannot bind: %s", strerror(object->bind_error));
    if (object->blocks)
        return NULL;
    if (object->module == NO_INDEX)
        return "never allocated";
    return object->planned_bytes < 2 * PAGE_BYTES ? "shares its pages" : "not loaded at the start";
}

static int largest_first(const void *a, const void *b)
{
    const struct table_object *left = *(void *const *)a, *right = *(void *const *)b;
    return compare_values(right->bytes, left->bytes) ?: compare_values(left, right);
}

static void add_objects(struct document *document, const struct compiled_plan *compiled,
                        const struct problem *plan)
{
    AUTO_VECTOR(const struct table_object *, order);
    for (size_t i = 0; i < compiled->objects.count; i++)
        vector_push(&order, &compiled->table.objects[i]);
    vector_sort(&order, largest_first);
    struct table *table = document_table(
        document, "objects", {"Object", "name"}, {"Plan", "memory"}, {"Blocks", "blocks"},
        {"Size", "bytes"}, {"Moves", "moves"}, {NULL, "pages"}, {NULL, "pages_as_planned"},
        {NULL, "pages_by_node"}, {"On nodes", NULL}, {"As planned", NULL}, {"Note", "note"});
    size_t shown = document_limit(document, order.count, USUAL_OBJECTS);
    for (size_t i = 0; i < shown; i++) {
        const struct table_object *object = order.items[i];
        const struct workload_object *planned =
            compiled->objects.items[object - compiled->table.objects];
        struct cell by_node[MAX_NODES];
        size_t nodes = 0;
        for (unsigned node = 0; node < MAX_NODES; node++) {
            by_node[node] = cell_integer(object->pages_on[node]);
            nodes = object->pages_on[node] ? node + 1 : nodes;
        }
        uint64_t pages = pages_found(object), in_place = pages - object->pages_astray;
        bool binds = !is_left_in_place(plan, planned);
        table_row(table, cell_text(planned->name),
                  cell_text(planned_place(&document->arena, plan, planned)),
                  cell_count(object->blocks), cell_size(object->bytes),
                  object->moves ? cell_count(object->moves) : cell_none(), cell_count(pages),
                  binds ? cell_count(in_place) : cell_none(), cell_list(by_node, nodes),
                  cell_text(nodes_text(&document->arena, object)),
                  cell_percent(in_place, binds ? pages : 0),
                  cell_text(note_on(&document->arena, object)));
    }
    if (shown < order.count)
        document_paragraph(document, "%zu more objects are smaller; --top=%zu lists all.",
                           order.count - shown, order.count);
}

static void add_verdict(struct document *document, const struct compiled_plan *compiled,
                        const struct problem *plan)
{
    uint64_t matched = 0, pages = 0, astray = 0;
    for (size_t i = 0; i < compiled->objects.count; i++) {
        const struct table_object *object = &compiled->table.objects[i];
        matched += object->blocks > 0;
        if (!is_left_in_place(plan, compiled->objects.items[i])) {
            pages += pages_found(object);
            astray += object->pages_astray;
        }
    }
    size_t planned = compiled->objects.count + compiled->unidentified;
    const char *found = "";
    if (pages)
        found =
            arena_format(&document->arena, " Of their %s in memory, %s fell back to other nodes.",
                         format_size(pages * PAGE_BYTES).text,
                         astray ? format_size(astray * PAGE_BYTES).text : "none");
    document_paragraph(document, "objgrind matched %" PRIu64 " of the %zu objects to place.%s",
                       matched, planned, found);
    document_value(document, "planned", cell_count(planned));
    document_value(document, "matched", cell_count(matched));
    document_value(document, "pages", cell_count(pages));
    document_value(document, "pages_as_planned", cell_count(pages - astray));
}

static void add_missing_nodes(struct document *document, const struct compiled_plan *compiled,
                              const struct memories *memories)
{
    struct cell missing[MAX_MEMORIES];
    size_t count = 0;
    for (unsigned i = 0; i < memories->count; i++) {
        const struct memory *memory = &memories->list[i];
        const struct memory_nodes *nodes = &compiled->nodes[i];
        if (!nodes->in_use || (nodes->usable && nodes->usable == nodes->wanted))
            continue;
        missing[count++] = cell_text(memory->name);
        if (!memory->nodes)
            document_paragraph(document,
                               "%s has no node, so nothing was bound to it; give "
                               "--node=%s=NODES.",
                               memory->name, memory->name);
        else
            document_paragraph(document, "%s is node %s, which is %s missing or forbidden here. %s",
                               memory->name, memory->nodes, nodes->usable ? "partly" : "either",
                               nodes->usable ? "The rest was used."
                                             : "Its objects fell back to the usual nodes.");
    }
    document_value(document, "missing_memories", cell_list(missing, count));
}

void report_applied(struct document *document, const struct compiled_plan *compiled,
                    const struct problem *plan)
{
    add_verdict(document, compiled, plan);
    add_objects(document, compiled, plan);
    add_missing_nodes(document, compiled, &plan->memories);
    if (compiled->unidentified)
        document_paragraph(document, "The plan has no context or address for %zu of the objects.",
                           compiled->unidentified);
    if (compiled->small_statics)
        document_paragraph(document, "Statics smaller than a page stay where they are: %zu more.",
                           compiled->small_statics);
    for (size_t i = 0; i < table_count(&compiled->table, PART_PHASES); i++) {
        const struct table_phase *phase = &compiled->table.phases[i];
        if (!phase->entries)
            document_paragraph(document, "The phase '%s' never began.", phase->name);
    }
}
