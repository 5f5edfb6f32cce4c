#include "objgrind/sampler/processes.h"

#include "objgrind/base/text.h"

static struct process *current(struct processes *processes)
{
    return &processes->all.items[processes->current];
}

static void swap_sets(struct range_set *a, struct range_set *b)
{
    struct range_set held = *a;
    *a = *b;
    *b = held;
}

static void swap_with_space(struct processes *processes)
{
    for (unsigned layer = 0; layer < LAYER_COUNT; layer++)
        swap_sets(&processes->space.map.layers[layer], &current(processes)->layers[layer]);
    swap_sets(&processes->space.modules.loaded, &current(processes)->loaded);
}

static void switch_to(struct processes *processes, uint32_t index)
{
    young_blocks_settle(&processes->young, &processes->space);
    swap_with_space(processes);
    processes->current = index;
    processes->current_pid = NO_INDEX;
    swap_with_space(processes);
}

static void process_deinit(struct process *process)
{
    for (unsigned layer = 0; layer < LAYER_COUNT; layer++)
        range_set_deinit(&process->layers[layer]);
    range_set_deinit(&process->loaded);
    range_set_deinit(&process->inherited_blocks);
    range_set_deinit(&process->inherited_mappings);
    thread_locals_deinit(&process->thread_locals);
    index_map_deinit(&process->thread_numbers);
    *process = (struct process){0};
}

/* Process 0 is none: it owns the ranges before any other is entered. */
void processes_init(struct processes *processes, const pattern_list *wrapper_functions)
{
    *processes = (struct processes){.current_pid = NO_INDEX};
    address_space_init(&processes->space, wrapper_functions);
    vector_resize(&processes->all, 1);
    processes->chains = xcalloc(KNOWN_CHAIN_SLOTS, sizeof(*processes->chains));
}

void processes_deinit(struct processes *processes)
{
    vector_for_each (process, &processes->all)
        process_deinit(process);
    vector_free(&processes->all);
    vector_free(&processes->ended);
    index_map_deinit(&processes->by_pid);
    free(processes->chains);
    known_images_deinit(&processes->known_images);
    young_blocks_deinit(&processes->young);
    address_space_deinit(&processes->space);
}

static void empty_ended(struct processes *processes)
{
    vector_for_each (index, &processes->ended) {
        switch_to(processes, *index);
        for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
            object_map_erase(&processes->space.map, layer, 0, UINT64_MAX);
        modules_unload(&processes->space.modules, 0, UINT64_MAX, processes->space.objects.clock);
        process_deinit(current(processes));
    }
    processes->ended.count = 0;
}

static uint32_t start_process(struct processes *processes, uint32_t pid)
{
    empty_ended(processes);
    uint32_t index = vector_push(&processes->all, {.threads_made = 1, .threads_alive = 1});
    index_map_put(&processes->all.items[index].thread_numbers, pid, 0);
    index_map_put(&processes->by_pid, pid, index);
    processes->current_pid = NO_INDEX;
    return index;
}

static void processes_enter(struct processes *processes, uint32_t pid)
{
    if (likely(pid == processes->current_pid))
        return;
    uint32_t index = index_map_get(&processes->by_pid, pid);
    switch_to(processes, index == NO_INDEX ? start_process(processes, pid) : index);
    processes->current_pid = pid;
}

/* Ranges that overlap those already there are left out. */
static void copy_ranges(struct range_set *to, struct range_set *from)
{
    for (const struct range *range = range_set_next(from, 0); range;
         range = range_set_next(from, range->end))
        range_set_add(to, *range);
}

static void fork_process(struct processes *processes, uint32_t parent_pid, uint32_t pid)
{
    uint32_t index = start_process(processes, pid);
    processes_enter(processes, parent_pid);
    struct process *child = &processes->all.items[index], *parent = current(processes);
    struct range_set *layers = processes->space.map.layers;
    copy_ranges(&child->loaded, &processes->space.modules.loaded);
    copy_ranges(&child->layers[LAYER_STACK], &layers[LAYER_STACK]);
    copy_ranges(&child->layers[LAYER_THREAD_LOCAL], &layers[LAYER_THREAD_LOCAL]);
    copy_ranges(&child->inherited_blocks, &layers[LAYER_HEAP]);
    copy_ranges(&child->inherited_blocks, &parent->inherited_blocks);
    copy_ranges(&child->inherited_mappings, &layers[LAYER_MAPPING]);
    copy_ranges(&child->inherited_mappings, &parent->inherited_mappings);
    child->has_heap_log = parent->has_heap_log;
}

static uint32_t thread_number(struct processes *processes, uint32_t tid)
{
    struct process *process = current(processes);
    uint32_t number = index_map_intern(&process->thread_numbers, tid, process->threads_made);
    if (number == process->threads_made) {
        process->threads_made++;
        process->threads_alive++;
    }
    processes->most_threads = max(processes->most_threads, process->threads_made);
    return number;
}

uint32_t processes_enter_thread(struct processes *processes, const struct incident *incident)
{
    processes_enter(processes, incident->pid);
    return thread_number(processes, incident->tid);
}

static void end_process(struct processes *processes, uint32_t pid)
{
    vector_push(&processes->ended, processes->current);
    index_map_remove(&processes->by_pid, pid);
    processes->current_pid = NO_INDEX;
}

static void end_thread(struct processes *processes, const struct incident *incident)
{
    struct process *process = current(processes);
    uint32_t number = thread_number(processes, incident->tid);
    if (number < process->thread_locals.pointers.count)
        thread_locals_set(&process->thread_locals, &processes->space.map, number, 0);
    index_map_remove(&process->thread_numbers, incident->tid);
    if (!--process->threads_alive)
        end_process(processes, incident->pid);
}

/* Thread-local blocks are laid out for the images that count as alive. */
static void keep_only_own_images_alive(struct address_space *space)
{
    vector_for_each (image, &space->modules.images)
        image->died = min(image->died, space->objects.clock);
    struct range_set *loaded = &space->modules.loaded;
    for (const struct range *range = range_set_next(loaded, 0); range;
         range = range_set_next(loaded, range->end))
        space->modules.images.items[range->value].died = UINT64_MAX;
}

static void describe_thread(struct processes *processes, const struct incident *incident)
{
    struct process *process = current(processes);
    uint32_t number = thread_number(processes, incident->tid);
    process->has_heap_log = true;
    if (number)
        address_space_stack(&processes->space, number, incident->thread.stack,
                            incident->thread.stack_bytes);
    if (!process->thread_locals.pointers.count)
        keep_only_own_images_alive(&processes->space);
    thread_locals_set(&process->thread_locals, &processes->space.map, number,
                      incident->thread.pointer);
}

struct logged_chain {
    struct call_chain chain;
    struct modules *modules;
    const struct heap_change *change;
    uint32_t used;
};

static bool is_in_operator_new(struct modules *modules, struct code_place place)
{
    struct binary *binary = modules_binary(modules, place.module);
    const struct binary_function *function =
        binary ? binary_function_at(binary, place.address - 1) : NULL;
    const char *symbol = function && function->symbol ? function->symbol : "";
    return starts_with(symbol, "_Znwm") || starts_with(symbol, "_Znam");
}

/* To the recorder, operator new is the allocator; here it is a caller of malloc. */
static bool next_logged_address(struct call_chain *base, struct code_place *place)
{
    struct logged_chain *chain = (struct logged_chain *)base;
    while (chain->used < chain->change->depth) {
        *place = modules_place(chain->modules, chain->change->return_addresses[chain->used++]);
        if (!is_in_operator_new(chain->modules, *place))
            return true;
    }
    return false;
}

void processes_free(struct processes *processes, uint64_t address)
{
    struct range block;
    struct range_set *inherited = &current(processes)->inherited_blocks;
    if (range_set_is_empty(inherited) || !range_set_take(inherited, address, &block))
        young_blocks_free(&processes->young, &processes->space, address);
}

static struct logged_chain chain_of(struct processes *processes, const struct heap_change *change)
{
    return (struct logged_chain){{next_logged_address}, &processes->space.modules, change, 0};
}

static const struct known_chain *know_chain(struct processes *processes, enum incident_kind kind,
                                            const struct heap_change *change)
{
    bool is_large = change->bytes >= LARGE_BLOCK_BYTES;
    uint64_t hash = hash_mix(key_pair(processes->current, processes->space.modules.images.count),
                             (uint64_t)(2 * kind + is_large) << 56);
    for (uint32_t i = 0; i < change->depth; i++)
        hash = hash_mix(hash, change->return_addresses[i]);
    struct known_chain *known = &processes->chains[hash % KNOWN_CHAIN_SLOTS];
    if (likely(known->hash == hash))
        return known;
    struct logged_chain chain = chain_of(processes, change);
    enum block_source source =
        kind == INCIDENT_ALLOCATE_BY_ARGUMENT ? BLOCK_BY_ARGUMENT : BLOCK_RETURNED;
    uint32_t context =
        allocation_sites_context(&processes->space.sites, &chain.chain, source, is_large);
    *known = (struct known_chain){hash, context, chain.used};
    return known;
}

uint32_t processes_allocate(struct processes *processes, enum incident_kind kind,
                            const struct heap_change *change)
{
    const struct known_chain *known = know_chain(processes, kind, change);
    uint32_t object =
        address_space_claim(&processes->space, known->context, change->address, change->bytes);
    if (object)
        young_blocks_add(&processes->young, &processes->space, change->address, change->bytes,
                         object);
    return known->depth;
}

static uint32_t reallocate(struct processes *processes, const struct incident *incident)
{
    const struct heap_change *change = &incident->heap;
    struct logged_chain chain = chain_of(processes, &incident->heap);
    struct range old;
    range_set_take(&current(processes)->inherited_blocks, change->replaces, &old);
    young_blocks_settle_one(&processes->young, &processes->space, change->replaces);
    struct allocate_record record = {
        .address = change->address, .bytes = change->bytes, .replaces = change->replaces};
    address_space_allocate(&processes->space, &record, &chain.chain);
    return chain.used;
}

static uint32_t map_anonymous(struct processes *processes, const struct incident *incident)
{
    struct logged_chain chain = chain_of(processes, &incident->heap);
    add_anonymous_mapping(&processes->space, incident->heap.address, incident->heap.bytes,
                          &chain.chain);
    return chain.used;
}

uint32_t processes_apply(struct processes *processes, const struct incident *incident)
{
    if (incident->kind < INCIDENT_ALLOCATE || incident->kind > INCIDENT_FREE)
        young_blocks_settle(&processes->young, &processes->space);
    if (incident->kind == INCIDENT_FORK && incident->pid != incident->parent_pid) {
        fork_process(processes, incident->parent_pid, incident->pid);
        return 0;
    }
    processes_enter(processes, incident->pid);
    switch (incident->kind) {
    case INCIDENT_FORK:
        thread_number(processes, incident->tid);
        break;
    case INCIDENT_EXEC:
        end_process(processes, incident->pid);
        break;
    case INCIDENT_EXIT:
        end_thread(processes, incident);
        break;
    case INCIDENT_MAP:
        add_kernel_mapping(&processes->space, &processes->known_images, incident->mapping,
                           current(processes)->has_heap_log);
        break;
    case INCIDENT_THREAD:
        describe_thread(processes, incident);
        break;
    case INCIDENT_ALLOCATE:
    case INCIDENT_ALLOCATE_BY_ARGUMENT:
        return incident->heap.replaces
                   ? reallocate(processes, incident)
                   : processes_allocate(processes, incident->kind, &incident->heap);
    case INCIDENT_MAP_ANONYMOUS:
        return map_anonymous(processes, incident);
    case INCIDENT_FREE:
        processes_free(processes, incident->heap.address);
        break;
    case INCIDENT_UNMAP:
        address_space_unmap(&processes->space, incident->heap.address, incident->heap.bytes);
        break;
    default:
        break;
    }
    return 0;
}

static const struct range *range_at(struct range_set *set, uint64_t address)
{
    const struct range *range = range_set_next(set, address);
    return range && range->start <= address ? range : NULL;
}

struct span processes_block_at(struct processes *processes, uint64_t address)
{
    young_blocks_settle(&processes->young, &processes->space);
    struct process *process = current(processes);
    const struct range *inherited = range_at(&process->inherited_blocks, address);
    if (!inherited && object_map_touch(&processes->space.map, address) == OTHER_OBJECT)
        inherited = range_at(&process->inherited_mappings, address);
    return inherited ? (struct span){inherited->value, inherited->start, inherited->end}
                     : object_map_find(&processes->space.map, address);
}
