/* Builds the tree of allocation contexts, and reads each frame of it once. */
#include "objgrind/base/text.h"
#include "objgrind/engine/allocation_sites.h"

enum {
    DEEPEST_CONTEXT = 32
};

bool is_runtime_library(const struct modules *modules, uint32_t module)
{
    static const char *const prefixes[] = {
        "ld-linux", "libc.so",     "libc-2.", "libpthread", "libm.so",  "libgcc_s.", "libstdc++.",
        "libc++",   "libgfortran", "libgomp", "libomp.",    "libiomp5", "libstd-",   "libquadmath"};
    const char *name = basename(modules->all.items[module].path);
    for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return false;
}

static bool is_wrapper(const void *patterns, const char *function)
{
    return patterns_match(patterns, function, NULL);
}

/* Each source of blocks has a context of no frames, which says how the pointer arrives. */
void allocation_contexts_init(struct allocation_sites *sites)
{
    sites->reader =
        (struct allocation_reader){.is_wrapper = is_wrapper, .context = sites->wrapper_functions};
    for (enum block_source source = 0; source < BLOCK_SOURCE_COUNT; source++) {
        struct allocation_frame *frame = arena_alloc(&sites->arena, sizeof(*frame));
        if (source == BLOCK_FROM_POOL)
            frame->handover.is_announced = true;
        else
            frame->handover = allocator_handover(source == BLOCK_BY_ARGUMENT);
        vector_push(&sites->contexts, {.inner = NO_INDEX, .frame = frame});
    }
}

static uint32_t calling_function(struct allocation_sites *sites, struct code_place place)
{
    place.address--;
    return modules_function_at(sites->modules, place);
}

const char *allocation_context_function(struct allocation_sites *sites,
                                        const struct allocation_context *context)
{
    return modules_function_name(sites->modules, calling_function(sites, context->return_address));
}

const char *allocating_file(const struct allocation_sites *sites,
                            const struct allocation_context *context)
{
    while (context->depth > 1)
        context = &sites->contexts.items[context->inner];
    return basename(sites->modules->all.items[context->return_address.module].path);
}

static const struct allocation_frame *
frame_at(struct allocation_sites *sites, struct code_place place, const struct handover *received)
{
    static const struct allocation_frame generated = {
        .keeper = {"(generated code)", "(generated code)"}, .handover.is_kept = true};
    if (place.module == NO_FILE_MODULE)
        return &generated;
    uint64_t key =
        hash_bytes(hash_mix(hash_mix(0, place.module), place.address), received, sizeof(*received));
    uint32_t index = index_map_intern(&sites->frame_by_key, key, sites->frames.count);
    if (index < sites->frames.count)
        return sites->frames.items[index];
    struct call_site site = {modules_binary(sites->modules, place.module),
                             basename(sites->modules->all.items[place.module].path),
                             is_runtime_library(sites->modules, place.module), place.address};
    struct allocation_frame *frame = arena_alloc(&sites->arena, sizeof(*frame));
    *frame = read_allocation_frame(&sites->reader, &site, received);
    vector_push(&sites->frames, frame);
    return frame;
}

static void take_frame(struct allocation_sites *sites, struct allocation_context *context,
                       struct code_place place)
{
    const struct allocation_frame *frame = frame_at(sites, place, &context->frame->handover);
    context->frame = frame;
    context->element = fuller_element(context->element, frame->element);
    context->likely_element = context->likely_element ?: frame->likely_element;
    if (!context->is_kept && frame->keeper.key) {
        context->is_kept = true;
        context->keeper = &frame->keeper;
        context->owner = frame->keeper.is_constructor ? NULL : &frame->keeper;
    }
    /* An owner without a name is better than none, and than one that is only borrowed. */
    if (frame->owner.key && (frame->owner.name || !context->owner))
        context->owner = &frame->owner;
    context->is_recursive |= context->is_kept && frame->is_recursive && frame->handover.count;
}

/* A function that jumped to the inner one has left no frame, but may have moved the arguments. */
static void take_tail_call(struct allocation_sites *sites, struct allocation_context *context,
                           struct code_place place)
{
    if (!context->depth || place.module == NO_FILE_MODULE)
        return;
    uint32_t inner = calling_function(sites, context->return_address);
    const struct binary_function *callee = sites->modules->functions.items[inner].extent;
    if (callee && (place.address = find_tail_call(modules_binary(sites->modules, place.module),
                                                  place.address, callee)))
        take_frame(sites, context, place);
}

/* The context within `index` whose outermost frame is this function's, or NO_INDEX. */
static uint32_t earlier_visit(struct allocation_sites *sites, uint32_t index,
                              struct code_place place)
{
    uint32_t function = calling_function(sites, place);
    for (; index >= BLOCK_SOURCE_COUNT; index = sites->contexts.items[index].inner)
        if (calling_function(sites, sites->contexts.items[index].return_address) == function)
            return index;
    return NO_INDEX;
}

static void follow_loader(const struct modules *modules, struct allocation_context *context,
                          uint32_t module)
{
    if (context->is_in_loader && !is_runtime_library(modules, module))
        context->loader_user = module;
    context->is_in_loader = (context->is_in_loader || !context->depth) &&
                            starts_with(basename(modules->all.items[module].path), "ld-linux");
}

uint32_t allocation_context_add(struct allocation_sites *sites, uint32_t inner,
                                struct code_place place)
{
    struct allocation_context context = sites->contexts.items[inner];
    uint32_t earlier = earlier_visit(sites, inner, place);
    if (earlier != NO_INDEX && !context.is_kept)
        return earlier;
    follow_loader(sites->modules, &context, place.module);
    take_tail_call(sites, &context, place);
    take_frame(sites, &context, place);
    context.inner = inner;
    context.return_address = place;
    context.groups[0] = context.groups[1] = context.bytes = 0;
    context.is_recursive |= earlier != NO_INDEX;
    context.is_last = ++context.depth == DEEPEST_CONTEXT ||
                      (context.is_kept && (context.is_recursive || !context.frame->handover.count));
    return vector_push(&sites->contexts, context);
}
