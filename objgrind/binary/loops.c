/*
 * Turns the cycles of a function's code into the loops of its source.
 *
 * A cycle's branches say where it stands: the inlined call that holds them all and most of the
 * body owns it, and the first of their lines there is the loop's. Cycles with one line are copies.
 */
#include "objgrind/binary/debug_info.h"
#include "objgrind/binary/flow.h"
#include "objgrind/binary/source.h"

struct loop_run {
    uint64_t address; /* It lasts until the next begins */
    const struct binary_loop *loop;
};

struct loop_map {
    size_t count;
    struct loop_run items[];
};

struct cycle {
    uint32_t header, parent, depth;
    VECTOR(uint32_t) blocks;   /* Without those of inner cycles */
    VECTOR(uint64_t) branches; /* That leave it or repeat it */
    const struct scope *scope;
    struct binary_position source;
    uint32_t model; /* The most deeply nested copy: peeling moves others out of their parent */
    bool resolving;
    struct binary_loop *loop;
};

struct finder {
    struct binary *binary;
    const struct binary_function *function;
    struct flow_graph graph;
    VECTOR(struct cycle) cycles;
    uint32_t *cycle_of;        /* For each block */
    struct index_map by_place; /* From a position and parent to the cycle that has their loop */
};

static const struct flow_instruction *block_start(const struct finder *finder, uint32_t block)
{
    return &finder->graph.instructions.items[finder->graph.blocks.items[block].first];
}

static const struct flow_instruction *block_end(const struct finder *finder, uint32_t block)
{
    return block_start(finder, block) + finder->graph.blocks.items[block].count - 1;
}

static void collect_cycles(struct finder *finder)
{
    const struct flow_block *blocks = finder->graph.blocks.items;
    uint32_t *cycle_of = finder->cycle_of = xcalloc(finder->graph.blocks.count, sizeof(*cycle_of));
    for (uint32_t i = 0; i < finder->graph.blocks.count; i++)
        cycle_of[i] = blocks[i].is_header ? vector_push(&finder->cycles, {.header = i}) : NO_INDEX;
    for (uint32_t i = 0; i < finder->graph.blocks.count; i++) {
        uint32_t outer = blocks[i].header == NO_INDEX ? NO_INDEX : cycle_of[blocks[i].header];
        if (blocks[i].is_header)
            finder->cycles.items[cycle_of[i]].parent = outer;
        else
            cycle_of[i] = outer;
        if (cycle_of[i] != NO_INDEX && blocks[i].count)
            vector_push(&finder->cycles.items[cycle_of[i]].blocks, i);
    }
    vector_for_each (cycle, &finder->cycles)
        for (uint32_t outer = cycle->parent; outer != NO_INDEX;
             outer = finder->cycles.items[outer].parent)
            cycle->depth++;
}

static bool cycle_holds(const struct finder *finder, const struct cycle *cycle, uint32_t block)
{
    const struct cycle *cycles = finder->cycles.items;
    uint32_t inner = finder->cycle_of[block];
    while (inner != NO_INDEX && cycles[inner].depth > cycle->depth)
        inner = cycles[inner].parent;
    return inner != NO_INDEX && &cycles[inner] == cycle;
}

static bool controls_cycle(const struct finder *finder, const struct cycle *cycle, uint32_t index)
{
    const struct flow_block *block = &finder->graph.blocks.items[index];
    if (block_end(finder, index)->kind < FLOW_BRANCH)
        return false;
    for (uint32_t i = 0; i < block->edge_count; i++) {
        uint32_t next = finder->graph.successors.items[block->first_edge + i];
        if (next == cycle->header || !cycle_holds(finder, cycle, next))
            return true;
    }
    return false;
}

/* A plain jump often has a stale line, so it counts only where there is no test. */
static void find_branches(const struct finder *finder, struct cycle *cycle)
{
    for (int any = 0; any <= 2 && cycle->branches.count == 0; any++)
        vector_for_each (block, &cycle->blocks) {
            const struct flow_instruction *end = block_end(finder, *block);
            if (any == 2 ||
                ((any || end->kind == FLOW_BRANCH) && controls_cycle(finder, cycle, *block)))
                vector_push(&cycle->branches, end->address);
        }
}

static const struct scope *common_scope(const struct scope *a, const struct scope *b)
{
    if (!a || !b)
        return a ? a : b;
    while (a != b) {
        if (a->depth > b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a;
}

/* Code outside the function's own entry, if any, has no scope. */
static const struct scope *scope_within(const struct finder *finder, uint64_t address)
{
    const struct scope_map *map = &finder->binary->debug_info->scope_map;
    const struct address_range *range = range_at(&map->ranges, address);
    return range ? map->scopes.items[range->index] : NULL;
}

static bool holds_most_of(const struct finder *finder, const struct scope *scope,
                          const struct cycle *cycle)
{
    size_t inside = 0, all = 0;
    vector_for_each (block, &cycle->blocks)
        for (const struct flow_instruction *step = block_start(finder, *block);
             step <= block_end(finder, *block); step++) {
            inside += common_scope(scope, scope_within(finder, step->address)) == scope;
            all++;
        }
    return 2 * inside > all;
}

static const struct scope *find_owner(const struct finder *finder, const struct cycle *cycle)
{
    const struct scope *owner = NULL;
    vector_for_each (branch, &cycle->branches)
        owner = common_scope(owner, scope_within(finder, *branch));
    while (owner && owner->parent && !holds_most_of(finder, owner, cycle))
        owner = owner->parent;
    return owner;
}

/* An instruction's line, or that of the call in `owner` by which it was inlined. */
static struct binary_position position_in(const struct finder *finder, const struct scope *owner,
                                          uint64_t address)
{
    for (const struct scope *scope = scope_within(finder, address); scope && scope != owner;
         scope = scope->parent)
        if (scope->parent == owner)
            return scope->call;
    return binary_line_at(finder->binary, address);
}

static void take_if_earlier(struct binary_position *best, struct binary_position other,
                            struct binary_position floor)
{
    bool fits = other.file == floor.file && other.line >= floor.line;
    bool best_fits = best->file == floor.file && best->line >= floor.line;
    if (other.line &&
        (!best->line || fits > best_fits || (fits == best_fits && other.line < best->line)))
        *best = other;
}

/* gcc marks where statements begin, and those marks stay in place when instructions move. */
static bool has_statement_marks(struct binary *binary, uint64_t address)
{
    struct unit *unit = unit_at(binary, address);
    const char *producer = unit ? entry_string(&unit->top, DW_AT_producer) : NULL;
    return producer && (starts_with(producer, "GNU C") || starts_with(producer, "GNU GIMPLE"));
}

static struct binary_position find_first_line(const struct finder *finder,
                                              const struct cycle *cycle)
{
    struct binary *binary = finder->binary;
    struct binary_position floor = {0}, best = {0};
    if (cycle->scope)
        floor = entry_position(binary, (Dwarf_Die *)&cycle->scope->entry);
    vector_for_each (branch, &cycle->branches)
        take_if_earlier(&best, position_in(finder, cycle->scope, *branch), floor);
    bool has_marks = floor.file && has_statement_marks(binary, finder->function->address);
    if (best.line && !has_marks)
        return best;
    vector_for_each (block, &cycle->blocks) {
        /* The header's address also bears the marks of what came before the loop. */
        uint64_t low = block_start(finder, *block)->address + (*block == cycle->header);
        uint32_t line =
            first_statement_line(binary, low, block_end(finder, *block)->address + 1, floor);
        take_if_earlier(&best, (struct binary_position){floor.file, line}, floor);
    }
    return best;
}

static void locate_cycle(const struct finder *finder, struct cycle *cycle)
{
    find_branches(finder, cycle);
    cycle->scope = find_owner(finder, cycle);
    cycle->source = find_first_line(finder, cycle);
    if (!is_system_file(cycle->source.file))
        cycle->source.line = loop_statement_line(finder->binary, cycle->source);
    leave_system_scopes(&cycle->scope, &cycle->source);
}

static uint64_t place_key(const struct cycle *cycle, uint64_t context)
{
    uint64_t file = cycle->source.line ? (uintptr_t)cycle->source.file : cycle->header;
    return hash_mix(hash_mix(hash_mix(0, file), cycle->source.line), context);
}

static void choose_models(struct finder *finder)
{
    CLEANUP(index_map_deinit) struct index_map models = {0};
    for (int pass = 0; pass < 2; pass++)
        vector_for_each (cycle, &finder->cycles) {
            uint64_t key = place_key(cycle, cycle->scope ? cycle->scope->path : 0);
            uint32_t index = cycle - finder->cycles.items;
            cycle->model = index_map_intern(&models, key, index);
            if (cycle->depth > finder->cycles.items[cycle->model].depth)
                index_map_put(&models, key, index);
        }
}

static uint64_t header_address(const struct finder *finder, const struct cycle *cycle)
{
    bool is_dispatch = finder->graph.blocks.items[cycle->header].count == 0;
    return block_start(finder,
                       is_dispatch && cycle->blocks.count ? cycle->blocks.items[0] : cycle->header)
        ->address;
}

static struct binary_loop *new_loop(const struct finder *finder, const struct cycle *cycle,
                                    const struct binary_loop *parent)
{
    struct binary *binary = finder->binary;
    const char *owner = NULL;
    if (cycle->scope && cycle->scope->parent)
        owner = entry_function_name(binary, (Dwarf_Die *)&cycle->scope->entry);
    struct binary_loop *loop = arena_alloc(&binary->arena, sizeof(*loop));
    *loop =
        (struct binary_loop){parent, owner ? owner : binary_function_name(binary, finder->function),
                             UINT64_MAX, cycle->source};
    return loop;
}

static struct binary_loop *resolve(struct finder *finder, uint32_t index)
{
    struct cycle *cycles = finder->cycles.items, *cycle = &cycles[cycles[index].model];
    if (cycle->loop)
        return cycle->loop;
    cycle->resolving = true;
    uint32_t outer = cycle->parent;
    while (outer != NO_INDEX && cycles[cycles[outer].model].resolving)
        outer = cycles[outer].parent;
    struct binary_loop *parent = outer == NO_INDEX ? NULL : resolve(finder, outer);
    cycle->resolving = false;
    uint32_t twin =
        index_map_intern(&finder->by_place, place_key(cycle, (uintptr_t)parent), cycle->model);
    return cycle->loop = twin == cycle->model ? new_loop(finder, cycle, parent) : cycles[twin].loop;
}

static struct loop_map *build_map(struct finder *finder)
{
    vector_for_each (cycle, &finder->cycles) {
        struct binary_loop *loop = cycle->loop = resolve(finder, cycle - finder->cycles.items);
        loop->address = min(loop->address, header_address(finder, cycle));
    }
    AUTO_VECTOR(struct loop_run, runs);
    for (uint32_t block = 0; block + 1 < finder->graph.blocks.count; block++) {
        uint32_t index = finder->cycle_of[block];
        const struct binary_loop *loop =
            index == NO_INDEX ? NULL : finder->cycles.items[index].loop;
        if (loop != (runs.count ? vector_last(&runs)->loop : NULL))
            vector_push(&runs, {block_start(finder, block)->address, loop});
    }
    struct loop_map *map =
        arena_alloc(&finder->binary->arena, sizeof(*map) + runs.count * sizeof(*runs.items));
    vector_for_each (run, &runs)
        map->items[map->count++] = *run;
    return map;
}

static void find_loops(struct binary *binary, const struct binary_function *function)
{
    struct finder finder = {.binary = binary, .function = function};
    flow_graph_init(&finder.graph, binary, function);
    find_loop_headers(&finder.graph);
    collect_cycles(&finder);
    if (finder.cycles.count && unit_at(binary, function->address)) {
        scope_at(binary, function->address);
        vector_for_each (cycle, &finder.cycles)
            locate_cycle(&finder, cycle);
    }
    choose_models(&finder);
    struct loop_map *map = build_map(&finder);
    vector_for_each (part, &finder.graph.parts)
        if (!function_state(*part)->loops)
            function_state(*part)->loops = map;
    vector_for_each (cycle, &finder.cycles) {
        vector_free(&cycle->blocks);
        vector_free(&cycle->branches);
    }
    vector_free(&finder.cycles);
    free(finder.cycle_of);
    index_map_deinit(&finder.by_place);
    flow_graph_deinit(&finder.graph);
}

const struct binary_loop *binary_loop_at(struct binary *binary, uint64_t address)
{
    const struct binary_function *function = binary_function_at(binary, address);
    if (!function || function->is_stub)
        return NULL;
    struct function *state = function_state(function);
    if (!state->loops && function->is_fragment) {
        const struct binary_function *owner = fragment_owner(binary, function);
        if (!function_state(owner)->loops)
            find_loops(binary, owner);
    }
    if (!state->loops)
        find_loops(binary, function);
    const struct loop_run *run =
        last_at_or_below(state->loops->items, state->loops->count, sizeof(*run), address);
    return run ? run->loop : NULL;
}
