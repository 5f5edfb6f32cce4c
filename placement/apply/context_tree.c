#include "placement/apply/context_tree.h"

#include "objgrind/base/text.h"
#include "placement/solver/module_file.h"

/* In place of an object, where no context of the plan ends. */
#define UNDECIDED (NO_INDEX - 1)

void context_tree_init(struct context_tree *tree)
{
    *tree = (struct context_tree){0};
    vector_push(&tree->contexts, {{NO_INDEX, NO_INDEX}, true});
    vector_push(&tree->inner_contexts, NO_INDEX);
}

static uint32_t add_site(struct context_tree *tree, struct module_address at)
{
    uint32_t site = index_map_intern(&tree->site_by_key, site_key(at.module, at.address),
                                     tree->site_addresses.count);
    if (site == tree->site_addresses.count)
        vector_push(&tree->site_addresses, at);
    return site;
}

static uint32_t add_context(struct context_tree *tree, uint32_t inner, struct module_address at)
{
    uint32_t outer =
        index_map_intern(&tree->edges, key_pair(inner, add_site(tree, at)), tree->contexts.count);
    if (outer == tree->contexts.count) {
        vector_push(&tree->contexts, {{UNDECIDED, UNDECIDED}, false});
        vector_push(&tree->inner_contexts, inner);
    }
    tree->contexts.items[inner].goes_on = true;
    return outer;
}

static const struct context_frame *end_of_context(const struct workload_object *object,
                                                  const struct context_frame *frame)
{
    do
        frame++;
    while (frame <= vector_last(&object->frames) && frame->depth);
    return frame;
}

/* Code outside any file has no lasting address, so a context through it is never met again. */
static void add_frames(struct context_tree *tree, const struct context_frame *first,
                       const struct context_frame *end, uint32_t number)
{
    for (const struct context_frame *frame = first; frame < end; frame++) {
        if (frame->at.module == NO_INDEX)
            return;
    }
    uint32_t context = ROOT_CONTEXT;
    for (const struct context_frame *frame = first; frame < end; frame++)
        context = add_context(tree, context, frame->at);
    uint32_t *object = &tree->contexts.items[context].objects[first->least_bytes > 0];
    if (*object == UNDECIDED)
        *object = number;
    tree->large_bytes = max(tree->large_bytes, first->least_bytes);
}

void context_tree_add(struct context_tree *tree, const struct workload_object *object,
                      uint32_t number)
{
    vector_for_each (frame, &object->frames) {
        if (!frame->depth)
            add_frames(tree, frame, end_of_context(object, frame), number);
    }
}

static bool meets_an_object(const struct context_tree *tree, const struct context_frame *frame,
                            const struct context_frame *end)
{
    for (uint32_t context = ROOT_CONTEXT; frame < end; frame++) {
        uint32_t site =
            index_map_get(&tree->site_by_key, site_key(frame->at.module, frame->at.address));
        context = index_map_get(&tree->edges, key_pair(context, site));
        if (context == NO_INDEX)
            break;
        const uint32_t *objects = tree->contexts.items[context].objects;
        if (objects[false] < UNDECIDED || objects[true] < UNDECIDED)
            return true;
    }
    return false;
}

void context_tree_exempt(struct context_tree *tree, const struct workload_object *object)
{
    vector_for_each (frame, &object->frames) {
        if (!frame->depth && meets_an_object(tree, frame, end_of_context(object, frame)))
            add_frames(tree, frame, end_of_context(object, frame), NO_INDEX);
    }
}

/* Placement new allocates nothing. */
static bool is_operator_new(const char *symbol)
{
    return (starts_with(symbol, "_Znwm") || starts_with(symbol, "_Znam")) &&
           strchr("RS", symbol[5]);
}

/*
 * A program with its own operator new reaches the allocator one frame further in than a profile
 * has it. Each address in there leads from the root back to the root.
 */
static void see_through(struct context_tree *tree, uint32_t module, const GElf_Sym *function)
{
    for (uint64_t offset = 1; offset <= min(function->st_size, PAGE_BYTES); offset++) {
        uint32_t site =
            add_site(tree, (struct module_address){module, function->st_value + offset});
        index_map_intern(&tree->edges, key_pair(ROOT_CONTEXT, site), ROOT_CONTEXT);
    }
}

static void see_through_operators(struct context_tree *tree, uint32_t module, Elf *file)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
            if (is_operator_new(elf_strptr(file, header.sh_link, symbol.st_name) ?: ""))
                see_through(tree, module, &symbol);
        }
    }
}

static void read_module(struct context_tree *tree, const struct workload *workload, uint32_t module,
                        const char *program)
{
    const struct workload_module *wanted = &workload->modules.items[module];
    bool has_sites = false;
    vector_for_each (at, &tree->site_addresses)
        has_sites |= at->module == module;
    /* Without a build id, nothing shows that a file is the one that will run. */
    if (!has_sites || !wanted->build_id)
        return;
    CLEANUP(module_file_close) Elf *file = NULL;
    const char *paths[] = {program, wanted->path};
    for (size_t i = 0; !file && i < ARRAY_SIZE(paths); i++) {
        if (paths[i])
            error_free(module_file_open(paths[i], wanted->build_id, &file));
    }
    if (file)
        see_through_operators(tree, module, file);
}

/* A site whose blocks were small in a reduced run keeps its object when they are large. */
static void inherit(uint32_t *objects, const uint32_t *inner)
{
    if (objects[true] == UNDECIDED)
        objects[true] = objects[false] == UNDECIDED ? inner[true] : objects[false];
    if (objects[false] == UNDECIDED)
        objects[false] = inner[false];
}

struct error *context_tree_finish(struct context_tree *tree, const struct workload *workload,
                                  const char *program)
{
    for (size_t i = ROOT_CONTEXT + 1; i < tree->contexts.count; i++)
        inherit(tree->contexts.items[i].objects,
                tree->contexts.items[tree->inner_contexts.items[i]].objects);
    for (uint32_t module = 0; module < workload->modules.count; module++)
        read_module(tree, workload, module, program);
    if (tree->site_addresses.count > MAX_SITES)
        return error_new("the plan moves blocks from more than %d calls", MAX_SITES);
    return NULL;
}

void context_tree_deinit(struct context_tree *tree)
{
    vector_free(&tree->site_addresses);
    index_map_deinit(&tree->site_by_key);
    index_map_deinit(&tree->edges);
    vector_free(&tree->contexts);
    vector_free(&tree->inner_contexts);
}
