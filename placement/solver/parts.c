#include "placement/solver/parts.h"

#include <inttypes.h>

#define NOISE_OF_ESTIMATES 0.25
#define BUSY_SHARE 0.001

enum {
    FEWEST_RANGES = 8
};

/* The new part has the object's lifetime and pin, and no traffic yet. */
static struct workload_object *add_part(struct parts *parts, const struct problem *whole,
                                        const struct workload_object *object, uint64_t offset)
{
    struct workload *workload = &parts->problem.workload;
    vector_push(&parts->origins, {object - whole->workload.objects.items, offset, false});
    vector_push(&workload->objects, {.name = object->name,
                                     .kind = object->kind,
                                     .born = object->born,
                                     .died = object->died,
                                     .pin = object->pin});
    return vector_last(&workload->objects);
}

static void add_whole(struct parts *parts, const struct problem *whole,
                      const struct workload_object *object)
{
    struct workload_object *part = add_part(parts, whole, object, 0);
    part->bytes = object->bytes;
    part->pages = object->pages;
    part->load_misses = object->load_misses;
    part->stores = object->stores;
    vector_for_each (heat, &object->heat)
        vector_push(&part->heat, *heat);
}

/* Gives each of an object's parts one heat for each phase in which the object has any. */
static void share_heat(const struct workload_object *object, struct workload_object *parts,
                       size_t count, uint64_t step)
{
    vector_for_each (heat, &object->heat) {
        size_t slot = 0;
        while (slot < parts->heat.count && parts->heat.items[slot].phase != heat->phase)
            slot++;
        for (size_t i = 0; i < count && slot == parts[i].heat.count; i++)
            vector_push(&parts[i].heat, {.phase = heat->phase});
        struct workload_object *part = &parts[heat->offset / step];
        part->heat.items[slot].load_misses += heat->load_misses;
        part->heat.items[slot].stores += heat->stores;
        part->load_misses += heat->load_misses;
        part->stores += heat->stores;
    }
}

static bool are_alike(const struct workload_object *a, const struct workload_object *b,
                      double tolerance)
{
    double difference = 0;
    for (size_t i = 0; i < a->heat.count; i++) {
        const struct heat *left = &a->heat.items[i], *right = &b->heat.items[i];
        difference += fabs((double)left->load_misses - (double)right->load_misses) +
                      fabs((double)left->stores - (double)right->stores);
    }
    return a->pages == b->pages && difference <= tolerance * (double)(a->load_misses + a->stores);
}

static void even_out(struct workload_object *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        parts[i].load_misses = parts[i].stores = 0;
    for (size_t slot = 0; slot < parts->heat.count; slot++) {
        uint64_t load_misses = 0, stores = 0;
        for (size_t i = 0; i < count; i++) {
            load_misses += parts[i].heat.items[slot].load_misses;
            stores += parts[i].heat.items[slot].stores;
        }
        for (size_t i = 0; i < count; i++) {
            struct heat *heat = &parts[i].heat.items[slot];
            parts[i].load_misses += heat->load_misses = (load_misses + count - 1 - i) / count;
            parts[i].stores += heat->stores = (stores + count - 1 - i) / count;
        }
    }
}

/* Or the noise of an estimate would scatter an evenly used array over the memories. */
static void group_alike(struct parts *parts, size_t first, double tolerance)
{
    struct workload_object *all = parts->problem.workload.objects.items;
    for (size_t end; first < parts->origins.count; first = end) {
        for (end = first + 1;
             end < parts->origins.count && are_alike(&all[first], &all[end], tolerance); end++)
            parts->origins.items[end].is_like_previous = true;
        even_out(&all[first], end - first);
    }
}

/* Every rank's block is cut alike. */
static void add_ranges(struct parts *parts, const struct problem *whole,
                       const struct workload_object *object, size_t most_ranges)
{
    struct workload *workload = &parts->problem.workload;
    uint64_t ranks = max(workload->ranks, 1), block = object->bytes / ranks;
    uint64_t step = round_up(object->range_bytes, whole->memories.page);
    while (pages_for(block, step) > most_ranges)
        step *= 2;
    size_t first = workload->objects.count;
    for (uint64_t offset = 0; offset < block; offset += step) {
        struct workload_object *part = add_part(parts, whole, object, offset);
        part->name = arena_format(&workload->strings.arena, "%s+%" PRIu64, object->name, offset);
        part->bytes = ranks * min(step, block - offset);
        part->pages = ranks * pages_for(min(step, block - offset), whole->memories.page);
    }
    share_heat(object, &workload->objects.items[first], workload->objects.count - first, step);
    group_alike(parts, first, whole->workload.has_write_backs ? 0 : NOISE_OF_ESTIMATES);
}

static size_t ranges_for_each(const struct workload *workload, size_t most_parts)
{
    double all_misses = 0;
    vector_for_each (object, &workload->objects)
        all_misses += object->load_misses;
    size_t busy = 0;
    vector_for_each (object, &workload->objects)
        busy += object->range_bytes && object->load_misses >= BUSY_SHARE * all_misses;
    return max(most_parts / max(busy, 1), FEWEST_RANGES);
}

void parts_init(struct parts *parts, const struct problem *whole, size_t most_parts)
{
    *parts = (struct parts){.problem.memories = whole->memories,
                            .problem.workload.ranks = whole->workload.ranks,
                            .problem.workload.instructions = whole->workload.instructions};
    parts->problem.memories.arena = (struct arena){0};
    vector_reserve(&parts->problem.workload.objects, whole->workload.objects.count);
    vector_for_each (phase, &whole->workload.phases)
        vector_push(&parts->problem.workload.phases, *phase);
    vector_for_each (transition, &whole->workload.transitions)
        vector_push(&parts->problem.workload.transitions, *transition);
    size_t most_ranges = ranges_for_each(&whole->workload, most_parts);
    vector_for_each (object, &whole->workload.objects) {
        if (most_parts && object->range_bytes && object->pin == NO_INDEX)
            add_ranges(parts, whole, object, most_ranges);
        else
            add_whole(parts, whole, object);
    }
}

/* The parts of one object, under one placement. */
struct joining {
    const struct parts *parts;
    const struct placement *placement;
    size_t first, end;
};

static void add_stays(const struct joining *joining, struct workload_object *object, uint32_t phase)
{
    unsigned before = NOT_ALIVE;
    for (size_t part = joining->first; part < joining->end; part++) {
        unsigned memory = placement_memory_in(joining->placement, part, phase);
        uint64_t offset = joining->parts->origins.items[part].offset;
        if (memory != before && memory != NOT_ALIVE)
            vector_push(&object->stays, {phase, before == NOT_ALIVE ? 0 : offset, memory});
        before = memory == NOT_ALIVE ? before : memory;
    }
}

static bool ever_moves(const struct joining *joining)
{
    const struct placement *placement = joining->placement;
    for (size_t part = joining->first; part < joining->end; part++) {
        for (uint32_t phase = 0; phase < placement->phase_count; phase++) {
            unsigned memory = placement_memory_in(placement, part, phase);
            if (memory != NOT_ALIVE && memory != placement->memory_of[part])
                return true;
        }
    }
    return false;
}

/* Gives a bit for each memory that the object ever lies in. */
static unsigned join_object(const struct joining *joining, struct workload_object *object)
{
    const struct placement *placement = joining->placement;
    uint32_t phases = ever_moves(joining) ? placement->phase_count : 0;
    struct placement at_start = {.memory_of = placement->memory_of};
    add_stays(&(struct joining){joining->parts, &at_start, joining->first, joining->end}, object,
              START_PHASE);
    for (uint32_t phase = START_PHASE + 1; phase < phases; phase++)
        add_stays(joining, object, phase);
    unsigned memories = 0;
    vector_for_each (stay, &object->stays)
        memories |= 1U << stay->memory;
    if (object->stays.count == 1)
        vector_free(&object->stays);
    for (size_t part = joining->first; part < joining->end; part++)
        object->planned_cycles += placement_cycles(placement, &joining->parts->problem, part);
    return memories;
}

static int compare_schedules(const void *a, const void *b, void *bytes)
{
    return memcmp(a, b, *(const size_t *)bytes);
}

/* Among parts that are alike, brings those of one memory together. */
static void gather_alike(const struct parts *parts, uint8_t *schedules, size_t bytes)
{
    for (size_t first = 0, end; schedules && first < parts->origins.count; first = end) {
        for (end = first + 1;
             end < parts->origins.count && parts->origins.items[end].is_like_previous;)
            end++;
        qsort_r(schedules + first * bytes, end - first, bytes, compare_schedules, &bytes);
    }
}

void parts_rejoin(const struct parts *parts, struct problem *whole, struct outcome *outcome)
{
    struct placement *placement = outcome_plan(outcome);
    for (unsigned memory = 0; memory < MAX_MEMORIES; memory++)
        placement->uses[memory].objects = 0;
    /* Both come out in one order, since a schedule begins with the memory at the start. */
    gather_alike(parts, placement->memory_of, 1);
    gather_alike(parts, placement->memory_in, placement->phase_count);
    uint8_t *memory_of = xcalloc(whole->workload.objects.count + 1, 1);
    struct joining joining = {parts, placement, 0, 0};
    for (size_t i = 0; i < whole->workload.objects.count; i++) {
        for (joining.first = joining.end;
             joining.end < parts->origins.count && parts->origins.items[joining.end].object == i;)
            joining.end++;
        unsigned used = join_object(&joining, &whole->workload.objects.items[i]);
        for (; used; used &= used - 1)
            placement->uses[__builtin_ctz(used)].objects++;
        memory_of[i] = placement->memory_of[joining.first];
    }
    placement_deinit(placement);
    placement->memory_of = memory_of;
}

void parts_deinit(struct parts *parts)
{
    problem_deinit(&parts->problem);
    vector_free(&parts->origins);
}
