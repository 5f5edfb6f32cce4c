#include "analyzers/order/units.h"

#include <ctype.h>

enum {
    MOST_CODE_ALIGNMENT = 64,
    SMALL_VARIABLE_BYTES = 16,
};

/* A linker takes some characters for patterns, and a few names for sections that hold many. */
bool symbol_can_name_section(const char *name)
{
    static const char *const taken[] = {"ro", "rel", "local", "_start", "_IO_stdin_used"};
    for (size_t i = 0; i < ARRAY_SIZE(taken); i++) {
        if (strcmp(name, taken[i]) == 0)
            return false;
    }
    for (const unsigned char *byte = (const unsigned char *)name; *byte; byte++) {
        if (*byte < 0x80 && !isalnum(*byte) && !strchr("_.$", *byte))
            return false;
    }
    return true;
}

/* A scalar that follows its neighbour at once is taken to need no more than its size. */
static uint64_t alignment_of(const struct link_symbol *symbol, uint64_t previous_end)
{
    if (symbol->home == HOME_TEXT)
        return min(symbol->alignment, MOST_CODE_ALIGNMENT);
    uint64_t alignment = 1;
    while (alignment < symbol->alignment &&
           (alignment < symbol->bytes || symbol->bytes >= SMALL_VARIABLE_BYTES ||
            round_up(previous_end, alignment) < symbol->address))
        alignment *= 2;
    return alignment;
}

static char *qualified_name(enum link_home home, const char *name)
{
    return xformat("%s.%s", link_home_name(home), name);
}

bool units_have_symbol(const struct units *units, enum link_home home, const char *name)
{
    AUTO_FREE char *key = qualified_name(home, name);
    return string_table_find(&units->names, key) != NO_INDEX;
}

static struct membership join_unit(struct units *units, uint32_t index,
                                   const struct link_symbol *symbol, uint64_t previous_end)
{
    if (index == units->all.count)
        vector_push(&units->all, {.home = symbol->home});
    struct unit *unit = &units->all.items[index];
    uint64_t alignment = alignment_of(symbol, previous_end);
    uint64_t offset = round_up(unit->bytes, alignment);
    unit->bytes = offset + symbol->bytes;
    unit->alignment = max(unit->alignment, alignment);
    unit->is_fixed |= !symbol_can_name_section(symbol->name);
    return (struct membership){index, offset};
}

static void gather_symbols(struct units *units)
{
    AUTO_VECTOR(uint32_t, unit_by_name);
    uint64_t end = 0;
    vector_for_each (symbol, units->symbols) {
        AUTO_FREE char *key = qualified_name(symbol->home, symbol->name);
        uint32_t name = string_table_add(&units->names, key);
        bool is_new = name == unit_by_name.count, is_inside = symbol->address < end;
        struct membership member;
        if (is_inside) {
            member = *vector_last(&units->memberships);
            member.offset += symbol->address - symbol[-1].address;
        } else {
            member =
                join_unit(units, is_new ? units->all.count : unit_by_name.items[name], symbol, end);
            end = symbol->address + symbol->bytes;
        }
        if (is_new)
            vector_push(&unit_by_name, member.unit);
        vector_push(&units->memberships, member);
    }
    grouping_by_member(&units->symbols_by_unit, &units->memberships, unit, units->all.count);
}

static int compare_with_symbol(const void *address, const void *symbol)
{
    return compare_values(*(const uint64_t *)address,
                          ((const struct link_symbol *)symbol)->address);
}

static uint32_t unit_at(const struct units *units, uint64_t address)
{
    const struct link_symbol *symbol =
        bsearch(&address, units->symbols->items, units->symbols->count, sizeof(*symbol),
                compare_with_symbol);
    return symbol ? units->memberships.items[symbol - units->symbols->items].unit : NO_INDEX;
}

/* What lacks debug information in a program that has some came from a library, built as a whole. */
static uint32_t heat_unit(struct units *units, const struct linked_module *linked, uint32_t module,
                          uint64_t address, bool has_source, uint64_t heat)
{
    uint32_t index = module == linked->module ? unit_at(units, address) : NO_INDEX;
    if (index == NO_INDEX)
        return NO_INDEX;
    struct unit *unit = &units->all.items[index];
    unit->heat += heat;
    unit->is_fixed |= !has_source && linked->profile.modules.items[module].has_debug_info;
    return index;
}

static void add_edge(struct units *units, struct index_map *rows, struct call_weight edge)
{
    if (edge.from == edge.to || edge.from == NO_INDEX || edge.to == NO_INDEX ||
        units->all.items[edge.from].is_fixed || units->all.items[edge.to].is_fixed)
        return;
    uint32_t row = index_map_intern(rows, key_pair(edge.from, edge.to), units->edges.count);
    if (row == units->edges.count)
        vector_push(&units->edges, edge);
    else
        units->edges.items[row].weight += edge.weight;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct call_weight *a = left, *b = right;
    return compare_values(b->weight, a->weight)
               ?: compare_values(key_pair(a->from, a->to), key_pair(b->from, b->to));
}

static void weigh_functions(struct units *units, const struct linked_module *linked,
                            const struct costs *costs)
{
    const struct profile *profile = &linked->profile;
    AUTO_VECTOR(uint32_t, unit_of);
    vector_for_each (function, &profile->functions) {
        /* A cold part has no source of its own. */
        bool has_source = function->source.file || strstr(function->symbol ?: "", ".cold");
        vector_push(&unit_of, heat_unit(units, linked, function->module, function->address,
                                        has_source, costs[unit_of.count].of[EVENT_IR]));
    }
    CLEANUP(index_map_deinit) struct index_map rows = {0};
    const struct profile_instruction *instructions = profile->instructions.items;
    vector_for_each (call, &profile->calls)
        add_edge(units, &rows,
                 (struct call_weight){unit_of.items[instructions[call->instruction].function],
                                      unit_of.items[call->callee], call->calls});
    /* Tail calls are among the calls already. */
    vector_for_each (jump, &profile->jumps) {
        uint32_t target = instructions[jump->target].function;
        if (strstr(profile->functions.items[target].symbol ?: "", ".cold"))
            add_edge(units, &rows,
                     (struct call_weight){unit_of.items[instructions[jump->instruction].function],
                                          unit_of.items[target], jump->count});
    }
    vector_sort(&units->edges, heaviest_first);
}

static void weigh_variables(struct units *units, const struct linked_module *linked,
                            const struct costs *function_costs)
{
    const struct profile *profile = &linked->profile;
    AUTO_FREE uint64_t *heaviest_use = xcalloc(units->all.count, sizeof(*heaviest_use));
    vector_for_each (row, &profile->costs) {
        if (row->object == NO_INDEX || profile->objects.items[row->object].kind != OBJECT_STATIC)
            continue;
        const struct profile_object *object = &profile->objects.items[row->object];
        uint32_t index =
            object->module == linked->module ? unit_at(units, object->address) : NO_INDEX;
        if (index == NO_INDEX || units->all.items[index].home == HOME_TEXT)
            continue;
        struct costs costs = {0};
        profile_add_counts(profile, row->counts, &costs);
        heat_unit(units, linked, object->module, object->address, object->site.file,
                  costs_accesses(&costs));
        struct unit *unit = &units->all.items[index];
        if (costs_accesses(&costs) > heaviest_use[index]) {
            heaviest_use[index] = costs_accesses(&costs);
            unit->user_heat =
                function_costs[profile->instructions.items[row->instruction].function].of[EVENT_IR];
        }
    }
}

void units_init(struct units *units, const struct linked_module *linked)
{
    units->symbols = &linked->symbols;
    gather_symbols(units);
    AUTO_FREE struct costs *function_costs = profile_costs_by_function(&linked->profile);
    weigh_functions(units, linked, function_costs);
    weigh_variables(units, linked, function_costs);
}

void units_deinit(struct units *units)
{
    vector_free(&units->all);
    vector_free(&units->edges);
    vector_free(&units->memberships);
    grouping_deinit(&units->symbols_by_unit);
    string_table_deinit(&units->names);
}
