/*
 * A cycle's branches say where it stands: the inlined call that holds them all and most of the
 * body owns it, and the first of their lines there is the cycle's.
 */
#include "objgrind/binary/cycles.h"

static void collect_cycles(struct cycle_finder *finder)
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

static bool cycle_holds(const struct cycle_finder *finder, const struct cycle *cycle,
                        uint32_t block)
{
    const struct cycle *cycles = finder->cycles.items;
    uint32_t inner = finder->cycle_of[block];
    while (inner != NO_INDEX && cycles[inner].depth > cycle->depth)
        inner = cycles[inner].parent;
    return inner != NO_INDEX && &cycles[inner] == cycle;
}

static bool controls_cycle(const struct cycle_finder *finder, const struct cycle *cycle,
                           uint32_t index)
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

static void add_branch(const struct cycle_finder *finder, struct cycle *cycle,
                       const struct flow_instruction *step)
{
    if (binary_line_at(finder->binary, step->address).line)
        vector_push(&cycle->branches, step->address);
}

/*
 * A plain jump often has a stale line, so it counts only where there is no test. clang leaves
 * the branches of some vector loops with no line, and then the whole body stands in for them.
 */
static void find_branches(const struct cycle_finder *finder, struct cycle *cycle)
{
    for (int any = 0; any <= 1 && cycle->branches.count == 0; any++)
        vector_for_each (block, &cycle->blocks) {
            const struct flow_instruction *end = block_end(finder, *block);
            if ((any || end->kind == FLOW_BRANCH) && controls_cycle(finder, cycle, *block))
                add_branch(finder, cycle, end);
        }
    if (cycle->branches.count == 0)
        for_each_step (step, finder, cycle)
            add_branch(finder, cycle, step);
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

const struct scope *scope_within(const struct cycle_finder *finder, uint64_t address)
{
    const struct scope_map *map = &finder->binary->debug_info->scope_map;
    const struct address_range *range = range_at(&map->ranges, address);
    return range ? map->scopes.items[range->index] : NULL;
}

static bool holds_most_of(const struct cycle_finder *finder, const struct scope *scope,
                          const struct cycle *cycle)
{
    size_t inside = 0, all = 0;
    for_each_step (step, finder, cycle) {
        inside += common_scope(scope, scope_within(finder, step->address)) == scope;
        all++;
    }
    return 2 * inside > all;
}

static const struct scope *find_owner(const struct cycle_finder *finder, const struct cycle *cycle)
{
    const struct scope *owner = NULL;
    vector_for_each (branch, &cycle->branches)
        owner = common_scope(owner, scope_within(finder, *branch));
    while (owner && owner->parent && !holds_most_of(finder, owner, cycle))
        owner = owner->parent;
    return owner;
}

struct binary_position position_in(const struct cycle_finder *finder, const struct scope *owner,
                                   uint64_t address)
{
    for (const struct scope *scope = scope_within(finder, address); scope && scope != owner;
         scope = scope->parent)
        if (scope->parent == owner)
            return scope->call;
    return binary_line_at(finder->binary, address);
}

const struct loop_statement *scope_statement_at(struct binary *binary, const struct scope *scope,
                                                struct binary_position position)
{
    if (!scope || position.file != scope->start.file || scope->is_system)
        return NULL;
    const struct loop_statement *statement = loop_statement_at(binary, position);
    return statement && statement->line >= scope->start.line ? statement : NULL;
}

/* A line in a loop statement beats one that is merely in the function, and that beats a stray. */
static int line_rank(struct binary *binary, const struct scope *scope, struct binary_position line)
{
    if (!line.line)
        return 0;
    if (!scope || line.file != scope->start.file || line.line < scope->start.line)
        return 1;
    return scope_statement_at(binary, scope, line) ? 3 : 2;
}

static void take_if_earlier(struct binary *binary, struct cycle *cycle, struct binary_position line)
{
    int gain =
        line_rank(binary, cycle->scope, line) - line_rank(binary, cycle->scope, cycle->source);
    if (gain > 0 || (gain == 0 && line.line < cycle->source.line))
        cycle->source = line;
}

/* gcc marks where statements begin, and those marks stay in place when instructions move. */
static bool has_statement_marks(struct binary *binary, uint64_t address)
{
    struct unit *unit = unit_at(binary, address);
    const char *producer = unit ? entry_string(&unit->top, DW_AT_producer) : NULL;
    return producer && (starts_with(producer, "GNU C") || starts_with(producer, "GNU GIMPLE"));
}

static void find_first_line(const struct cycle_finder *finder, struct cycle *cycle)
{
    struct binary *binary = finder->binary;
    vector_for_each (branch, &cycle->branches)
        take_if_earlier(binary, cycle, position_in(finder, cycle->scope, *branch));
    if (!cycle->scope || !cycle->scope->start.file)
        return;
    const struct loop_statement *statement =
        scope_statement_at(binary, cycle->scope, cycle->source);
    if (statement && cycle->source.line <= statement->line)
        return;
    if (cycle->source.line && !has_statement_marks(binary, finder->function->address))
        return;
    struct binary_position floor = cycle->scope->start;
    vector_for_each (block, &cycle->blocks) {
        /* The header's address also bears the marks of what came before the loop. */
        uint64_t low = block_start(finder, *block)->address + (*block == cycle->header);
        uint32_t line =
            first_statement_line(binary, low, block_end(finder, *block)->address + 1, floor);
        take_if_earlier(binary, cycle, (struct binary_position){floor.file, line});
    }
}

static void locate_cycle(const struct cycle_finder *finder, struct cycle *cycle)
{
    find_branches(finder, cycle);
    cycle->scope = find_owner(finder, cycle);
    find_first_line(finder, cycle);
    /* clang may give all of a vector loop the line of an accessor in its body. */
    for (; cycle->scope && cycle->scope->parent; cycle->scope = cycle->scope->parent) {
        if (scope_statement_at(finder->binary, cycle->scope, cycle->source) ||
            may_hide_loop(finder->binary, cycle->source))
            break;
        cycle->source = cycle->scope->call;
    }
    leave_system_scopes(&cycle->scope, &cycle->source);
}

/*
 * gcc gives the latch of an OpenMP loop no line, so that it keeps that of the loop inside. Then two
 * nested cycles claim one statement, and the outer is really the directive's.
 */
static void restore_shared_loop(struct cycle_finder *finder, const struct cycle *inner)
{
    if (inner->parent == NO_INDEX)
        return;
    struct cycle *outer = &finder->cycles.items[inner->parent];
    const struct loop_statement *statement =
        scope_statement_at(finder->binary, inner->scope, inner->source);
    if (statement && !inner->scope->start.line && outer->scope == inner->scope &&
        scope_statement_at(finder->binary, outer->scope, outer->source) == statement &&
        statement->parent && statement->parent->first < statement->parent->line) {
        outer->source.line = statement->parent->line;
        outer->stale_line = statement->line;
    }
}

/* With no cycle, only the source can show a loop: one that was fully unrolled. */
static bool may_have_loops(const struct cycle_finder *finder)
{
    return finder->cycles.count ||
           source_line(finder->binary, binary_function_source(finder->binary, finder->function));
}

void cycle_finder_init(struct cycle_finder *finder, struct binary *binary,
                       const struct binary_function *function)
{
    *finder = (struct cycle_finder){.binary = binary, .function = function};
    flow_graph_init(&finder->graph, binary, function);
    find_loop_headers(&finder->graph);
    collect_cycles(finder);
    if (!unit_at(binary, function->address) || !may_have_loops(finder))
        return;
    finder->has_scopes = scope_at(binary, function->address);
    vector_for_each (cycle, &finder->cycles)
        locate_cycle(finder, cycle);
    vector_for_each (cycle, &finder->cycles)
        restore_shared_loop(finder, cycle);
}

void cycle_finder_deinit(struct cycle_finder *finder)
{
    vector_for_each (cycle, &finder->cycles) {
        vector_free(&cycle->blocks);
        vector_free(&cycle->branches);
    }
    vector_free(&finder->cycles);
    free(finder->cycle_of);
    flow_graph_deinit(&finder->graph);
}
