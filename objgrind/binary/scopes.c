/* The chain of inlined calls around an instruction. */
#include "objgrind/binary/debug_info.h"

/* gcc gives lambdas and OpenMP bodies no position. The loops around such a body hold it too. */
static struct binary_position find_start(struct binary *binary, Dwarf_Die *entry)
{
    struct binary_position start = entry_position(binary, entry);
    Dwarf_Addr base, low, high;
    if (!start.file && dwarf_ranges(entry, 0, &base, &low, &high) > 0)
        start.file = binary_line_at(binary, low).file;
    if (entry_is_outlined(entry))
        start.line = 0;
    return start;
}

static const struct scope *add_scope(struct binary *binary, struct scope_map *map, Dwarf_Die *entry,
                                     const struct scope *parent)
{
    struct scope *scope = arena_alloc(&map->arena, sizeof(*scope));
    *scope = (struct scope){.entry = *entry, .parent = parent, .start = find_start(binary, entry)};
    scope->is_system = is_system_file(scope->start.file);
    if (parent) {
        scope->call = entry_call_position(binary, entry);
        scope->depth = parent->depth + 1;
        scope->path =
            hash_mix(hash_mix(parent->path, (uintptr_t)scope->call.file), scope->call.line);
    }
    add_entry_ranges(&map->ranges, entry, vector_push(&map->scopes, scope));
    return scope;
}

static void add_inlined_calls(struct binary *binary, struct scope_map *map, Dwarf_Die *entry,
                              const struct scope *scope)
{
    for_each_child (child, entry) {
        int tag = dwarf_tag(child);
        if (tag == DW_TAG_inlined_subroutine)
            add_inlined_calls(binary, map, child, add_scope(binary, map, child, scope));
        else if (tag == DW_TAG_lexical_block)
            add_inlined_calls(binary, map, child, scope);
    }
}

/* Scopes are numbered outer first. */
static int compare_nested(const void *left, const void *right)
{
    const struct address_range *a = left, *b = right;
    return a->low != b->low ? compare_values(a->low, b->low) : compare_values(a->index, b->index);
}

/* Cuts nested ranges into pieces that each belong to their innermost scope. */
static void flatten_ranges(range_vector *ranges)
{
    vector_sort(ranges, compare_nested);
    vector_push(ranges, {UINT64_MAX, UINT64_MAX, 0});
    range_vector pieces = {0};
    AUTO_VECTOR(struct address_range, open);
    uint64_t reached = 0;
    vector_for_each (range, ranges) {
        for (; open.count; open.count--) {
            const struct address_range *top = vector_last(&open);
            uint64_t end = min(top->high, range->low);
            if (reached < end)
                vector_push(&pieces, {reached, end, top->index});
            reached = max(reached, end);
            if (top->high > range->low)
                break;
        }
        reached = range->low;
        vector_push(&open, *range);
    }
    vector_free(ranges);
    *ranges = pieces;
}

void scope_map_deinit(struct scope_map *map)
{
    vector_free(&map->scopes);
    vector_free(&map->ranges);
    arena_deinit(&map->arena);
}

const struct scope *scope_at(struct binary *binary, uint64_t address)
{
    struct scope_map *map = &debug_info_of(binary)->scope_map;
    const struct address_range *range = range_at(&map->ranges, address);
    Dwarf_Die function;
    if (!range && function_entry_at(binary, address, &function) && function.addr != map->function) {
        scope_map_deinit(map);
        map->function = function.addr;
        add_inlined_calls(binary, map, &function, add_scope(binary, map, &function, NULL));
        flatten_ranges(&map->ranges);
        range = range_at(&map->ranges, address);
    }
    return range ? map->scopes.items[range->index] : NULL;
}

bool leave_system_scopes(const struct scope **scope, struct binary_position *position)
{
    const struct scope *outer = *scope;
    struct binary_position place = *position;
    for (; is_system_file(place.file); outer = outer->parent) {
        if (!outer || !outer->parent)
            return false;
        place = outer->call;
    }
    *scope = outer;
    *position = place;
    return true;
}
