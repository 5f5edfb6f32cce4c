/*
 * Gives each instruction of a function its loop, as the source shows it.
 *
 * A cycle is a copy of the loop statement that holds its first line. Failing that it is a loop of
 * its own: a macro, an array statement, a goto, or any loop whose source is gone. An instruction
 * belongs to its cycle, unless its line is in a loop further in, which was peeled or unrolled.
 */
#include "objgrind/binary/cycles.h"

struct loop_run {
    uint64_t address; /* It lasts until the next begins */
    const struct binary_loop *loop;
};

struct loop_map {
    size_t count;
    struct loop_run items[];
};

struct loop {
    struct binary_loop public;
    struct loop *parent;
    const struct loop_statement *statement; /* NULL if only a cycle shows it */
    uint32_t depth;
};

/* What a cycle is a copy of. */
struct copy {
    uint32_t model; /* The most deeply nested copy: peeling moves others out of their parent */
    bool resolving;
    struct loop *loop;
};

/* A loop statement in one inlined call. */
struct level {
    const struct scope *scope;
    const struct loop_statement *statement;
};

struct nester {
    struct cycle_finder finder;
    struct copy *copies;         /* For each cycle */
    const char *name;            /* The function's, which its clones and OpenMP bodies share */
    struct index_map by_body;    /* From a line in the body of a loop that has no statement */
    VECTOR(struct level) levels; /* Around the position last asked about, outer first */
};

static uint64_t place_key(struct binary_position position, uint64_t context)
{
    return hash_mix(hash_mix(hash_mix(0, (uintptr_t)position.file), position.line), context);
}

/* Cycles with no line are never taken for copies. */
static uint64_t cycle_key(const struct cycle *cycle, uint64_t context)
{
    return place_key(cycle->source, cycle->source.line ? context : cycle->header);
}

static struct loop *intern_loop(struct nester *nester, uint64_t key, struct loop *parent,
                                const struct scope *scope, struct binary_position source)
{
    struct binary *binary = nester->finder.binary;
    uint64_t function = source.line ? (uintptr_t)nester->name : nester->finder.function->address;
    uint32_t index =
        index_map_intern(&binary->loop_numbers, hash_mix(key, function), binary->loops.count);
    if (index < binary->loops.count)
        return binary->loops.items[index];
    const char *owner =
        scope && scope->parent ? entry_function_name(binary, (Dwarf_Die *)&scope->entry) : NULL;
    struct loop *loop = arena_alloc(&binary->arena, sizeof(*loop));
    *loop = (struct loop){
        .public = {parent ? &parent->public : NULL, owner ?: nester->name, UINT64_MAX, source},
        .parent = parent,
        .depth = parent ? parent->depth + 1 : 0};
    vector_push(&binary->loops, loop);
    return loop;
}

/* A line stands for one loop, however often recursion or a nest on that line repeats it. */
static void add_levels(struct nester *nester, const struct scope *scope,
                       const struct loop_statement *statement)
{
    if (!statement || statement->line < scope->start.line)
        return;
    add_levels(nester, scope, statement->parent);
    vector_for_each (level, &nester->levels)
        if (level->statement->line == statement->line &&
            level->scope->start.file == scope->start.file)
            return;
    vector_push(&nester->levels, {scope, statement});
}

static void find_levels(struct nester *nester, const struct scope *scope,
                        struct binary_position position)
{
    if (scope && scope->parent)
        find_levels(nester, scope->parent, scope->call);
    else
        nester->levels.count = 0;
    add_levels(nester, scope, scope_statement_at(nester->finder.binary, scope, position));
}

/* The innermost of `loop` and its parents that agrees with the levels; counts those it covers. */
static struct loop *match_levels(const struct nester *nester, struct loop *loop, size_t *covered)
{
    if (!loop)
        return NULL;
    struct loop *outer = match_levels(nester, loop->parent, covered);
    if (outer != loop->parent)
        return outer;
    if (!loop->statement)
        return loop;
    if (*covered == nester->levels.count ||
        nester->levels.items[*covered].statement->line != loop->statement->line)
        return outer;
    ++*covered;
    return loop;
}

static struct loop *descend(struct nester *nester, struct loop *loop, size_t covered)
{
    for (; covered < nester->levels.count; covered++) {
        struct level level = nester->levels.items[covered];
        struct binary_position source = {level.scope->start.file, level.statement->line};
        loop = intern_loop(nester, place_key(source, (uintptr_t)loop), loop, level.scope, source);
        loop->statement = level.statement;
    }
    return loop;
}

/* Whether a cycle is the statement around it, given whether an outer cycle is that already. */
static bool is_statement(const struct cycle_finder *finder, const struct cycle *cycle,
                         bool is_taken)
{
    const struct loop_statement *statement =
        scope_statement_at(finder->binary, cycle->scope, cycle->source);
    if (!statement)
        return false;
    if (!is_taken || cycle->source.line <= statement->line ||
        !may_hide_loop(finder->binary, cycle->source))
        return true;
    for_each_step (step, finder, cycle) {
        uint32_t line = position_in(finder, cycle->scope, step->address).line;
        if (line >= statement->first && line <= statement->line)
            return true;
    }
    return false;
}

static struct loop *loop_of_cycle(struct nester *nester, const struct cycle *cycle,
                                  struct loop *outer)
{
    size_t covered = 0;
    find_levels(nester, cycle->scope, cycle->source);
    struct loop *matched = match_levels(nester, outer, &covered);
    struct loop *loop = descend(nester, matched, covered);
    if (is_statement(&nester->finder, cycle, loop == outer))
        return loop;
    if (loop && cycle->source.line && loop->public.source.line == cycle->source.line &&
        loop->public.source.file == cycle->source.file)
        return loop;
    return intern_loop(nester, cycle_key(cycle, (uintptr_t)loop), loop, cycle->scope,
                       cycle->source);
}

static void choose_models(struct nester *nester)
{
    CLEANUP(index_map_deinit) struct index_map models = {0};
    const struct cycle *cycles = nester->finder.cycles.items;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = 0; i < nester->finder.cycles.count; i++) {
            uint64_t key = cycle_key(&cycles[i], cycles[i].scope ? cycles[i].scope->path : 0);
            uint32_t model = nester->copies[i].model = index_map_intern(&models, key, i);
            if (cycles[i].depth > cycles[model].depth)
                index_map_put(&models, key, i);
        }
}

static struct loop *resolve(struct nester *nester, uint32_t index)
{
    const struct cycle *cycles = nester->finder.cycles.items;
    struct copy *copies = nester->copies, *model = &copies[copies[index].model];
    if (model->loop)
        return model->loop;
    const struct cycle *cycle = &cycles[model - copies];
    model->resolving = true;
    uint32_t outer = cycle->parent;
    while (outer != NO_INDEX && copies[copies[outer].model].resolving)
        outer = cycles[outer].parent;
    model->loop = loop_of_cycle(nester, cycle, outer == NO_INDEX ? NULL : resolve(nester, outer));
    model->resolving = false;
    return model->loop;
}

static void claim_line(struct nester *nester, const struct cycle *cycle, struct loop *loop,
                       uint64_t address)
{
    struct binary_position line = position_in(&nester->finder, cycle->scope, address);
    if (line.file != cycle->source.file || line.line < cycle->source.line)
        return;
    uint64_t key = place_key(line, cycle->scope->path);
    uint32_t index = cycle - nester->finder.cycles.items;
    if (nester->copies[index_map_intern(&nester->by_body, key, index)].loop->depth < loop->depth)
        index_map_put(&nester->by_body, key, index);
}

/* Where no statement shows a loop's extent, the lines of its cycles do. */
static void claim_lines(struct nester *nester, const struct cycle *cycle, struct loop *loop)
{
    if (loop->statement || !cycle->scope || !cycle->source.line)
        return;
    for_each_step (step, &nester->finder, cycle)
        claim_line(nester, cycle, loop, step->address);
}

static bool is_inside(const struct loop *inner, const struct loop *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner == outer;
}

static struct loop *loop_of_line(struct nester *nester, const struct scope *scope,
                                 struct binary_position line, struct loop *loop)
{
    size_t covered = 0;
    find_levels(nester, scope, line);
    /* Outside a cycle, a directive's code only starts the threads. */
    const struct level *inner = nester->levels.count ? vector_last(&nester->levels) : NULL;
    nester->levels.count -= inner && inner->scope == scope && line.line < inner->statement->line;
    if (match_levels(nester, loop, &covered) == loop)
        loop = descend(nester, loop, covered);
    for (; scope; line = scope->call, scope = scope->parent) {
        uint32_t claim = index_map_get(&nester->by_body, place_key(line, scope->path));
        if (claim != NO_INDEX && is_inside(nester->copies[claim].loop, loop))
            return nester->copies[claim].loop;
    }
    return loop;
}

static struct loop *loop_of_instruction(struct nester *nester, const struct flow_instruction *step)
{
    const struct cycle_finder *finder = &nester->finder;
    uint32_t cycle = finder->cycle_of[step->block];
    struct loop *loop = cycle == NO_INDEX ? NULL : nester->copies[cycle].loop;
    if (!finder->has_scopes)
        return loop;
    struct binary_position line = binary_line_at(finder->binary, step->address);
    if (loop && line.line && line.line == finder->cycles.items[cycle].stale_line)
        return loop;
    return loop_of_line(nester, scope_within(finder, step->address), line, loop);
}

static struct loop_map *build_map(struct nester *nester)
{
    AUTO_VECTOR(struct loop_run, runs);
    struct loop *last = NULL;
    vector_for_each (step, &nester->finder.graph.instructions) {
        struct loop *loop = loop_of_instruction(nester, step);
        if (loop == last)
            continue;
        vector_push(&runs, {step->address, loop ? &loop->public : NULL});
        for (last = loop; loop; loop = loop->parent)
            loop->public.address = min(loop->public.address, step->address);
    }
    struct loop_map *map =
        arena_alloc(&nester->finder.binary->arena, sizeof(*map) + runs.count * sizeof(*runs.items));
    vector_for_each (run, &runs)
        map->items[map->count++] = *run;
    return map;
}

static void find_loops(struct binary *binary, const struct binary_function *function)
{
    struct nester nester = {.name = binary_function_name(binary, function)};
    cycle_finder_init(&nester.finder, binary, function);
    size_t count = nester.finder.cycles.count;
    AUTO_FREE struct copy *copies = nester.copies = xcalloc(count, sizeof(*copies));
    choose_models(&nester);
    for (uint32_t i = 0; i < count; i++) {
        copies[i].loop = resolve(&nester, i);
        claim_lines(&nester, &nester.finder.cycles.items[i], copies[i].loop);
    }
    struct loop_map *map = build_map(&nester);
    vector_for_each (part, &nester.finder.graph.parts)
        if (!function_state(*part)->loops)
            function_state(*part)->loops = map;
    vector_free(&nester.levels);
    index_map_deinit(&nester.by_body);
    cycle_finder_deinit(&nester.finder);
}

const struct binary_loop *binary_loop_at(struct binary *binary, uint64_t address)
{
    const struct binary_function *function = binary->last_looped;
    if (!function || !function_covers(function, address))
        function = binary->last_looped = binary_function_at(binary, address);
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
    const struct loop_run *run = vector_floor(state->loops, address);
    return run ? run->loop : NULL;
}
