#include "objgrind/binary/holders.h"

#include "objgrind/binary/assignment.h"

static enum holder_rank rank_of(struct expression *expression, bool is_indirect)
{
    bool is_parameter = dwarf_tag(&expression->variable) == DW_TAG_formal_parameter;
    if (expression->record.addr || expression->container.addr || expression->is_element ||
        entry_number(&expression->variable, DW_AT_external, false))
        return HOLDER_PLACE;
    return is_indirect && is_parameter ? HOLDER_OUT : HOLDER_LOCAL;
}

/* The first holder stays, unless a later one outranks it, outlives it or is more direct. */
static bool is_better(const struct level *level, enum holder_rank rank, uint32_t nesting,
                      uint32_t steps)
{
    if (rank != level->rank)
        return rank > level->rank;
    return steps != level->steps ? steps < level->steps : nesting < level->nesting;
}

static void offer(struct level *level, const struct expression *expression, enum holder_rank rank,
                  uint32_t nesting, uint32_t steps)
{
    if (!is_better(level, rank, nesting, steps))
        return;
    level->rank = rank;
    level->nesting = nesting;
    level->steps = steps;
    level->holder = *expression;
}

static bool is_first_offer(struct holders *holders, const struct local_variable *variable,
                           const struct pointer_path *path)
{
    uint64_t key = hash_bytes(variable - holders->locals.variables.items, path, sizeof(*path));
    uint32_t fresh = holders->considered.count;
    return index_map_intern(&holders->considered, key, fresh) == fresh;
}

static void consider_path(struct holders *holders, struct local_variable *variable,
                          const struct pointer_path *path)
{
    struct level *level = &holders->levels.items[variable->level];
    /* A way that starts at a parameter can be traced further by the callers. */
    uint32_t steps = variable->is_parameter || path->steps == 1 ? 0 : path->steps;
    if (!is_better(level, HOLDER_PLACE, variable->nesting, steps) ||
        !is_first_offer(holders, variable, path))
        return;
    struct expression expression = expression_of(holders->binary, &variable->entry);
    if (!expression_follow(holders->binary, &expression, path))
        return;
    /* A container that is yet to be declared may share its stack slot with a temporary. */
    if (expression.container.addr && level->position.line &&
        entry_number(&variable->entry, DW_AT_decl_line, 0) > level->position.line)
        return;
    enum holder_rank rank = rank_of(&expression, path->steps > 1);
    offer(level, &expression, path->is_interior ? HOLDER_INTERIOR : rank, variable->nesting, steps);
}

static void consider_automatic(struct holders *holders, struct local_variable *variable)
{
    struct expression expression = expression_of(holders->binary, &variable->entry);
    if (expression_automatic(holders->binary, &expression))
        offer(&holders->levels.items[variable->level], &expression, HOLDER_LOCAL, variable->nesting,
              0);
}

static void consider_piece(struct holders *holders, struct local_variable *variable,
                           const struct piece *piece, const trail_vector *trails)
{
    vector_for_each (trail, trails) {
        if (trail->symbol != piece->value.symbol)
            continue;
        struct pointer_path path = path_from(trail->path, piece->value.offset);
        if (piece->is_in_memory) {
            if (!path.steps)
                consider_automatic(holders, variable);
            if (!path.steps || path.offsets[0] < 0 ||
                (piece->bytes && (uint64_t)path.offsets[0] >= piece->bytes))
                continue;
            path = path_from(path, -(int64_t)piece->offset);
        } else if (!path_prepend(&path, (int64_t)piece->offset) || trail->symbol == SYMBOL_STACK ||
                   trail->symbol == SYMBOL_ABSOLUTE) {
            /* Only its type could bound what such a pointer reaches; the variable itself serves. */
            continue;
        }
        consider_path(holders, variable, &path);
    }
}

static bool is_within(const struct location *location, uint64_t address)
{
    return address >= location->low && address < location->high;
}

static void follow(struct flow_observer *observer, const struct machine *machine, uint64_t address,
                   const trail_vector *trails)
{
    struct holders *holders = (struct holders *)observer;
    const location_vector *near = locations_near(&holders->locals, address);
    vector_for_each (location, near) {
        struct local_variable *variable = &holders->locals.variables.items[location->variable];
        if (!is_within(location, address) || holders->levels.items[variable->level].is_system)
            continue;
        struct piece pieces[MOST_PIECES];
        size_t count = locate(&holders->locals, location, machine, pieces);
        for (size_t i = 0; i < count; i++)
            consider_piece(holders, variable, &pieces[i], trails);
    }
}

/* The object of the library method that the user's code called, where that has been inlined. */
static void find_container(struct holders *holders, const struct machine *machine, uint64_t address,
                           struct value *container)
{
    const location_vector *near = locations_near(&holders->locals, address);
    vector_for_each (location, near) {
        struct local_variable *variable = &holders->locals.variables.items[location->variable];
        struct piece pieces[MOST_PIECES];
        if (is_within(location, address) && holders->levels.items[variable->level].is_system &&
            is_object_parameter(&variable->entry) &&
            locate(&holders->locals, location, machine, pieces) == 1)
            *container =
                pieces->is_in_memory ? machine_peek(machine, pieces->value) : pieces->value;
    }
}

static void approach(struct flow_observer *observer, const struct machine *machine,
                     const struct flow_instruction *step, struct value *container)
{
    struct holders *holders = (struct holders *)observer;
    if (!holders->levels.count)
        return;
    const struct level *innermost = holders->levels.items;
    if (innermost->is_system)
        find_container(holders, machine, step->address, container);
    else if (step != holders->call && step->kind == FLOW_CALL &&
             step->target == holders->call->target)
        holders->earlier_calls +=
            binary_line_at(holders->binary, step->address).line == innermost->position.line;
}

static void add_levels(struct holders *holders, uint64_t address)
{
    struct binary *binary = holders->binary;
    struct binary_position position = binary_line_at(binary, address);
    for (const struct scope *scope = scope_at(binary, address); scope; scope = scope->parent) {
        Dwarf_Die entry = scope->entry;
        /* A line of 0 may come with any file, and a user's code may stand in a system's macro. */
        const char *file = entry_position(binary, &entry).file;
        vector_push(&holders->levels,
                    {entry, position, .is_system = is_system_file(file ?: position.file)});
        position = scope->call;
    }
    if (!holders->levels.count)
        return;
    dwarf_image_expand_locations(&binary->debug_info->image);
    frame_variables_begin(&holders->locals, &vector_last(&holders->levels)->entry);
    vector_for_each (level, &holders->levels) {
        bool is_needed = !level->is_system ||
                         (level != vector_last(&holders->levels) && !level[1].is_system) ||
                         level == vector_last(&holders->levels);
        if (is_needed)
            frame_variables_add(&holders->locals, &level->entry, level - holders->levels.items);
    }
}

/* Only the source shows which of the inlined functions stores to a global: take the innermost. */
static void consider_static(struct holders *holders)
{
    const struct binary_symbol *symbol =
        data_symbol_at(holders->binary, holders->flow.static_address);
    Dwarf_Die entry;
    if (!symbol || !symbol_entry(holders->binary, symbol, &entry))
        return;
    struct expression expression = expression_of(holders->binary, &entry);
    struct pointer_path path = path_from(holders->flow.static_path, (int64_t)symbol->address);
    if (!expression_follow(holders->binary, &expression, &path))
        return;
    bool is_placed = false;
    vector_for_each (level, &holders->levels) {
        Dwarf_Die result;
        bool hands_on = level != vector_last(&holders->levels) &&
                        (entry_type(&level->entry, &result) || level->rank == HOLDER_OUT);
        is_placed |= !level->is_system && !hands_on;
        if (is_placed && !level->is_system)
            offer(level, &expression, HOLDER_PLACE, 0, 0);
    }
}

/* How the block comes to a function from the one that it called. */
struct arrival {
    bool as_result, in_container;
};

static uint32_t nesting_of(const struct holders *holders, const Dwarf_Die *entry)
{
    vector_for_each (variable, &holders->locals.variables)
        if (variable->entry.addr == entry->addr)
            return variable->nesting;
    return 0;
}

/*
 * The statement names the holder that has no location. It also decides between locals, which often
 * take a value at the same instruction.
 */
static void consider_statement(struct holders *holders, struct level *level, struct arrival arrival)
{
    struct binary *binary = holders->binary;
    struct expression target;
    if (level->rank >= HOLDER_OUT ||
        (level->rank == HOLDER_LOCAL &&
         line_mentions(binary, level->position,
                       entry_string(&level->holder.variable, DW_AT_name))) ||
        !statement_target(binary, &holders->locals, level - holders->levels.items, level->position,
                          holders->earlier_calls, &target) ||
        !(arrival.as_result || (arrival.in_container && target.container.addr)))
        return;
    /* As in "nodes.push_back(new Node)". */
    if (!arrival.in_container)
        expression_stored_item(binary, &target);
    level->steps = 1;
    uint32_t nesting = nesting_of(holders, &target.variable);
    enum holder_rank rank = rank_of(&target, false);
    if (rank > level->rank || nesting <= level->nesting)
        offer(level, &target, rank, nesting, 0);
}

static void consider_statements(struct holders *holders, const struct handover *received)
{
    struct arrival arrival = {.in_container = received->is_kept && received->count};
    for (const struct route *route = received->routes; route < received->routes + received->count;
         route++) {
        arrival.in_container |= route->path.is_container;
        arrival.as_result |= route->is_result ? !route->path.steps : !received->is_placed;
    }
    vector_for_each (level, &holders->levels) {
        Dwarf_Die result;
        if (!level->is_system)
            consider_statement(holders, level, arrival);
        arrival.as_result = entry_type(&level->entry, &result) && level->rank < HOLDER_PLACE;
        arrival.in_container = level->is_system || level->holder.container.addr;
    }
}

void holders_find(struct holders *holders, struct binary *binary, struct function_code *code,
                  uint64_t return_address, const struct handover *received, bool reads_debug_info)
{
    *holders = (struct holders){.observer = {approach, follow},
                                .binary = binary,
                                .call = vector_floor(&code->graph.instructions, return_address - 1),
                                .locals.entry_address = code->function->address};
    if (reads_debug_info)
        add_levels(holders, return_address - 1);
    holders->flow = follow_pointer(binary, code, return_address, received, &holders->observer);
    if (!holders->levels.count)
        return;
    consider_static(holders);
    consider_statements(holders, received);
}

void holders_deinit(struct holders *holders)
{
    vector_free(&holders->levels);
    index_map_deinit(&holders->considered);
    frame_variables_deinit(&holders->locals);
}
