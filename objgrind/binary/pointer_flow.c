#include "objgrind/binary/pointer_flow.h"

enum {
    MOST_STEPS = 1500,       /* Instructions followed after the call, over all paths */
    STEPS_AFTER_STORE = 300, /* Once a member or a global has it, little more is to be learned */
    MOST_FORKS = 64,
    CALLS_BEFORE_FREE = 3,
    MOST_TRAILS = 32
};

static int32_t short_offset(int64_t offset)
{
    return (int32_t)max(min(offset, INT32_MAX), INT32_MIN);
}

/* It is as long as the elements' alignment, and at least a word. */
static bool is_cookie_size(int64_t bytes)
{
    return bytes == 8 || bytes == 16 || bytes == 32 || bytes == 64;
}

struct pointer_path path_from(struct pointer_path path, int64_t offset)
{
    if (path.steps)
        path.offsets[0] = short_offset((int64_t)path.offsets[0] - short_offset(offset));
    else
        path.is_interior |= offset != 0 && !(path.may_have_cookie && is_cookie_size(offset));
    return path;
}

bool path_prepend(struct pointer_path *path, int64_t offset)
{
    if (path->steps == ROUTE_STEPS)
        return false;
    memmove(path->offsets + 1, path->offsets, path->steps++ * sizeof(*path->offsets));
    path->offsets[0] = short_offset(offset);
    return true;
}

void handover_add(struct handover *handover, struct route route)
{
    for (unsigned i = 0; i < handover->count; i++)
        if (memcmp(&handover->routes[i], &route, sizeof(route)) == 0)
            return;
    if (handover->count < HANDOVER_ROUTES)
        handover->routes[handover->count++] = route;
}

/* A path that waits its turn. */
struct fork {
    uint32_t block;
    struct machine machine;
};

struct search {
    struct binary *binary;
    struct function_code *code;
    struct flow_observer *observer;
    VECTOR(struct value) containers;
    VECTOR(struct fork) forks;
    struct index_map visited; /* Blocks, each with the places that held the pointer there */
    trail_vector trails;
    uint64_t trail_symbols; /* The bits of those whose moves would change the trails */
    unsigned steps_left, calls;
    bool is_array_new;
    struct pointer_flow flow;
};

static void add_trail(trail_vector *trails, struct value address, struct pointer_path path)
{
    path.is_indexed |= address.is_indexed;
    if (trails->count < MOST_TRAILS && address.symbol != SYMBOL_BLOCK &&
        path_prepend(&path, address.offset))
        vector_push(trails, {address.symbol, path});
}

/* Shortest first. */
static void find_trails(struct search *search, struct machine *machine)
{
    trail_vector *trails = &search->trails;
    trails->count = 0;
    search->trail_symbols = machine->moved_symbols = 0;
    vector_push(trails, {SYMBOL_BLOCK, {.may_have_cookie = search->is_array_new}});
    vector_for_each (container, &search->containers)
        add_trail(trails, *container, (struct pointer_path){.is_container = true});
    for (size_t i = 0; i < trails->count && trails->count < MOST_TRAILS; i++) {
        struct trail trail = trails->items[i];
        if (trail.symbol == SYMBOL_STACK || trail.symbol == SYMBOL_ABSOLUTE ||
            trail.path.steps == ROUTE_STEPS)
            continue;
        search->trail_symbols |= symbol_bit(trail.symbol);
        vector_for_each (cell, &machine->cells)
            if (cell->content.symbol == trail.symbol)
                add_trail(trails, cell->address, path_from(trail.path, cell->content.offset));
    }
}

/* Notes the trails that outlive the function: from its arguments, and from static data. */
static void note_escapes(struct search *search)
{
    struct pointer_flow *flow = &search->flow;
    vector_for_each (trail, &search->trails) {
        const struct pointer_path *path = &trail->path;
        unsigned start = trail->symbol - SYMBOL_ENTRY;
        if (!path->steps || path->is_interior)
            continue;
        if (is_argument_register(start))
            handover_add(&flow->handover, (struct route){*path, start, false});
        /* The caller's stack pointer lay above the return address. */
        if (start == RSP && path->steps > 1 && path->offsets[0] > 0)
            handover_add(&flow->handover, (struct route){path_from(*path, 8), RSP, false});
        if (trail->symbol == SYMBOL_ABSOLUTE && !flow->static_address) {
            flow->static_address = path->offsets[0];
            flow->static_path = *path;
        }
        bool is_out_parameter =
            is_argument_register(start) && !path->offsets[0] && !path->is_indexed;
        flow->is_stored |= path->steps == 1 && start != RSP && !is_out_parameter;
    }
}

static void note_result(struct search *search, const struct machine *machine)
{
    search->flow.is_returned |= machine->registers[RAX].symbol == SYMBOL_BLOCK;
    search->flow.is_filled |= machine->fills_block && !machine->registers[RAX].offset;
    for (unsigned start = RAX; start <= RDX; start++) {
        struct value result = machine->registers[start];
        vector_for_each (trail, &search->trails) {
            if (trail->symbol != result.symbol || result.symbol == SYMBOL_STACK ||
                result.symbol == SYMBOL_ABSOLUTE ||
                is_argument_register(result.symbol - SYMBOL_ENTRY))
                continue;
            struct pointer_path path = path_from(trail->path, result.offset);
            /* To its caller, a wrapper's block begins after the wrapper's header. */
            path.is_interior &= path.steps > 0;
            if (!path.is_interior)
                handover_add(&search->flow.handover, (struct route){path, start, true});
        }
    }
}

static bool is_first_visit(struct search *search, uint32_t block, const struct machine *machine)
{
    uint64_t places = 0;
    for (unsigned i = 0; i < GENERAL_REGISTERS; i++)
        places = 2 * places + (machine->registers[i].symbol == SYMBOL_BLOCK);
    uint64_t key = hash_mix(key_pair(block, search->trails.count), places << 40);
    uint32_t fresh = search->visited.count;
    return index_map_intern(&search->visited, key, fresh) == fresh;
}

/* Whether the edge is taken only when the allocation has failed. */
static bool is_ruled_out(const struct flow_graph *graph, const struct flow_instruction *branch,
                         ZydisMnemonic mnemonic, const struct machine *machine, uint32_t next)
{
    if (machine->zero_flag == ZERO_FLAG_UNKNOWN ||
        (mnemonic != ZYDIS_MNEMONIC_JZ && mnemonic != ZYDIS_MNEMONIC_JNZ))
        return false;
    bool jumps = (mnemonic == ZYDIS_MNEMONIC_JZ) == (machine->zero_flag == ZERO_FLAG_SET);
    return jumps !=
           (graph->instructions.items[graph->blocks.items[next].first].address == branch->target);
}

/* Goes on towards the nearest return, and leaves the other ways for later. */
static uint32_t choose_successor(struct search *search, const struct flow_block *block,
                                 ZydisMnemonic mnemonic, const struct machine *machine)
{
    const struct flow_graph *graph = &search->code->graph;
    const uint32_t *distances = search->code->exit_distance;
    uint32_t best = NO_INDEX;
    for (uint32_t edge = 0; edge < block->edge_count; edge++) {
        uint32_t next = graph->successors.items[block->first_edge + edge], other = next;
        if (is_ruled_out(graph, last_instruction(graph, block), mnemonic, machine, next))
            continue;
        if (best == NO_INDEX || distances[next] < distances[best]) {
            other = best;
            best = next;
        }
        if (other != NO_INDEX && search->forks.count < MOST_FORKS)
            vector_push(&search->forks, {other, machine_copy(machine)});
    }
    return best;
}

static void observe(struct search *search, struct machine *machine, uint64_t address)
{
    if (!search->trails.count || search->trail_symbols & machine->moved_symbols) {
        find_trails(search, machine);
        note_escapes(search);
        if (search->flow.is_stored)
            search->steps_left = min(search->steps_left, STEPS_AFTER_STORE);
    }
    search->observer->follow(search->observer, machine, address, &search->trails);
}

static void note_call(struct search *search, const struct machine *machine,
                      const struct flow_instruction *step)
{
    if (step->kind != FLOW_CALL || search->calls++ > CALLS_BEFORE_FREE ||
        machine->registers[RDI].symbol == SYMBOL_BLOCK)
        return;
    const char *symbol = target_symbol(search->binary, step->target);
    search->flow.frees_other |= symbol && (strstr(symbol, "free") || starts_with(symbol, "_Zd"));
}

/* Whether nothing holds the pointer any more, so that the rest of the path can show nothing. */
static bool is_lost(const struct search *search, const struct machine *machine)
{
    return search->trails.count == 1 && !(search->trail_symbols & machine->moved_symbols) &&
           search->calls > CALLS_BEFORE_FREE && !machine->fills_block &&
           !machine_has_in_register(machine, SYMBOL_BLOCK);
}

static void follow_path(struct search *search, struct machine *machine, uint32_t number,
                        uint32_t position)
{
    const struct flow_graph *graph = &search->code->graph;
    for (;;) {
        const struct flow_block *block = &graph->blocks.items[number];
        ZydisMnemonic mnemonic = ZYDIS_MNEMONIC_INVALID;
        for (; position < block->first + block->count; position++) {
            if (!search->steps_left)
                return;
            search->steps_left--;
            const struct flow_instruction *step = &graph->instructions.items[position];
            observe(search, machine, step->address);
            note_call(search, machine, step);
            mnemonic = machine_step(machine, search->binary, search->code, step);
        }
        if (is_exit(graph, block)) {
            if (last_instruction(graph, block)->kind == FLOW_JUMP)
                machine_call(machine, search->binary, last_instruction(graph, block)->target);
            note_result(search, machine);
        }
        if (is_lost(search, machine))
            return;
        number = choose_successor(search, block, mnemonic, machine);
        if (number == NO_INDEX || !is_first_visit(search, number, machine))
            return;
        position = graph->blocks.items[number].first;
    }
}

/* Runs the shortest way from the entry, and stops before the call. */
static void approach(struct search *search, struct machine *machine,
                     const struct flow_instruction *call)
{
    struct function_code *code = search->code;
    AUTO_VECTOR(uint32_t, way);
    vector_push(&way, call->block);
    for (uint32_t block = call->block;
         block != code->graph.entry && (block = code->previous[block]) != NO_INDEX;)
        vector_push(&way, block);
    search->flow.is_conditional = code->exit_distance[code->graph.entry] + 1ULL <
                                  way.count + code->exit_distance[call->block];
    struct value container = {0};
    while (way.count) {
        const struct flow_block *block = &code->graph.blocks.items[way.items[--way.count]];
        for (uint32_t i = 0; i < block->count; i++) {
            const struct flow_instruction *step = &code->graph.instructions.items[block->first + i];
            search->observer->approach(search->observer, machine, step, &container);
            if (step == call)
                break;
            machine_step(machine, search->binary, search->code, step);
        }
    }
    if (container.symbol != SYMBOL_NUMBER)
        vector_push(&search->containers, container);
}

static void receive_route(struct search *search, struct machine *machine, struct value pointer,
                          const struct pointer_path *path)
{
    for (unsigned i = 0; i + 1 < path->steps; i++)
        pointer = machine_load(machine, value_plus(pointer, path->offsets[i]));
    pointer = value_plus(pointer, path->offsets[path->steps - 1]);
    pointer.is_indexed |= path->is_indexed;
    if (path->is_container)
        vector_push(&search->containers, pointer);
    else
        machine_store(machine, pointer, (struct value){.symbol = SYMBOL_BLOCK});
}

static void receive(struct search *search, struct machine *machine,
                    const struct flow_instruction *call, const struct handover *received)
{
    struct value arguments[GENERAL_REGISTERS];
    memcpy(arguments, machine->registers, sizeof(arguments));
    if (call->kind != FLOW_CALL)
        arguments[RSP] = value_plus(arguments[RSP], 8);
    machine_call(machine, search->binary, 0);
    if (received->returns_status)
        machine->status = machine->registers[RAX].symbol;
    for (const struct route *route = received->routes; route < received->routes + received->count;
         route++) {
        if (!route->path.steps)
            machine->registers[route->start] = (struct value){.symbol = SYMBOL_BLOCK};
        else
            receive_route(search, machine,
                          (route->is_result ? machine->registers : arguments)[route->start],
                          &route->path);
    }
}

struct pointer_flow follow_pointer(struct binary *binary, struct function_code *code,
                                   uint64_t return_address, const struct handover *received,
                                   struct flow_observer *observer)
{
    struct search search = {binary, code, .observer = observer, .steps_left = MOST_STEPS};
    const struct flow_instruction *call =
        vector_floor(&code->graph.instructions, return_address - 1);
    if (!call)
        return search.flow;
    search.is_array_new = starts_with(target_symbol(binary, call->target) ?: "", "_Zna");
    CLEANUP(machine_deinit) struct machine machine;
    machine_init(&machine);
    approach(&search, &machine, call);
    receive(&search, &machine, call, received);
    if (call->kind == FLOW_JUMP || call->kind == FLOW_BRANCH) {
        observe(&search, &machine, call->address);
        note_result(&search, &machine);
    } else {
        follow_path(&search, &machine, call->block, call - code->graph.instructions.items + 1);
    }
    for (size_t i = 0; i < search.forks.count; i++) {
        struct fork fork = search.forks.items[i];
        if (search.steps_left) {
            find_trails(&search, &fork.machine);
            if (is_first_visit(&search, fork.block, &fork.machine))
                follow_path(&search, &fork.machine, fork.block,
                            code->graph.blocks.items[fork.block].first);
        }
        machine_deinit(&fork.machine);
    }
    vector_free(&search.forks);
    vector_free(&search.containers);
    vector_free(&search.trails);
    index_map_deinit(&search.visited);
    return search.flow;
}

struct handover allocator_handover(bool by_argument)
{
    struct route route = {
        .path.steps = by_argument, .start = by_argument ? RDI : RAX, .is_result = !by_argument};
    return (struct handover){{route}, 1, .returns_status = by_argument};
}
