/*
 * Self cost on the objects alone keeps the totals exact, makes a viewer's flat list rank objects,
 * and makes an object's callers its loops. Instruction fetches go to one more object.
 */
#include "callgrind-compat/callgrind.h"
#include "callgrind-compat/writer.h"

struct data_writer {
    struct writer writer;
    VECTOR(struct node) objects; /* The last stands for the fetches */
    VECTOR(struct node) regions;
    struct costs *self, *inclusive; /* By region: without and with the loops inside it */
    struct grouping loops_by_outer_region;
    struct region_breakdown breakdown;
};

static void name_objects(struct data_writer *data)
{
    struct writer *writer = &data->writer;
    const char *groups[OBJECT_KIND_COUNT];
    for (unsigned kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        groups[kind] = arena_format(&writer->arena, "[%s]", object_kind_name(kind));
    vector_for_each (object, &writer->profile->objects) {
        uint32_t name = writer_unique_name(writer, object->name, object_kind_name(object->kind));
        vector_push(&data->objects, (struct node){groups[object->kind], object->site, name});
    }
    uint32_t fetches = writer_unique_name(writer, "instruction fetches", "code");
    vector_push(&data->objects, (struct node){.group = "[code]", .name = fetches});
}

static void name_regions(struct data_writer *data)
{
    struct writer *writer = &data->writer;
    const struct profile *profile = writer->profile;
    vector_resize(&data->regions, profile->loops.count);
    for (uint32_t function = 0; function < profile->functions.count; function++)
        vector_push(&data->regions, writer_function_node(writer, function));
    for (uint32_t region = 0; region < profile->loops.count; region++) {
        const struct profile_loop *loop = region_loop(profile, region);
        AUTO_FREE char *name = xformat("loop %s in %s", region_site(profile, region).text,
                                       region_owner(profile, region));
        data->regions.items[region] = (struct node){
            .group = data->regions.items[profile->loops.count + loop->function].group,
            .source = loop->source,
            .name = writer_unique_name(writer, name, profile->functions.items[loop->function].name),
        };
    }
}

/* A loop comes after its parent, so one pass backwards sums every nest. */
static void nest_loops(struct data_writer *data)
{
    const struct profile *profile = data->writer.profile;
    AUTO_FREE uint32_t *outer = xcalloc(profile->loops.count + 1, sizeof(*outer));
    size_t regions = profile_region_count(profile);
    data->inclusive = memcpy(xreallocarray(NULL, regions, sizeof(struct costs)), data->self,
                             regions * sizeof(struct costs));
    for (size_t index = profile->loops.count; index-- > 0;) {
        const struct profile_loop *loop = &profile->loops.items[index];
        outer[index] =
            loop->parent != NO_INDEX ? loop->parent : profile->loops.count + loop->function;
        costs_add(&data->inclusive[outer[index]], &data->inclusive[index]);
    }
    grouping_init(&data->loops_by_outer_region, outer, sizeof(*outer), profile->loops.count,
                  regions);
}

/* Each access, or sample, counts as one call. */
static void write_accesses(struct data_writer *data, uint32_t region)
{
    struct source_position at = data->regions.items[region].source;
    struct costs fetches = data->self[region];
    region_breakdown_select(&data->breakdown, region);
    vector_for_each (used, &data->breakdown.objects) {
        writer_call(&data->writer, at, &data->objects.items[used->object],
                    costs_accesses(&used->costs) + used->costs.of[EVENT_SAMPLES], &used->costs);
        for (unsigned event = 0; event < EVENT_COUNT; event++)
            fetches.of[event] -= used->costs.of[event];
    }
    if (costs_nonzero(&fetches))
        writer_call(&data->writer, at, vector_last(&data->objects), fetches.of[EVENT_IR], &fetches);
}

static void write_region(struct data_writer *data, uint32_t region)
{
    const struct node *node = &data->regions.items[region];
    writer_enter(&data->writer, node);
    /* callgrind_annotate warns about a source file that has calls but no line of its own. */
    writer_self_cost(&data->writer, node->source, &(struct costs){0});
    write_accesses(data, region);
    grouping_for_each (loop, &data->loops_by_outer_region, region) {
        const struct node *inner = &data->regions.items[*loop];
        if (costs_nonzero(&data->inclusive[*loop]))
            writer_call(&data->writer,
                        inner->source.file == node->source.file ? inner->source : node->source,
                        inner, 1, &data->inclusive[*loop]);
    }
}

static void write_objects(struct data_writer *data)
{
    AUTO_FREE struct costs *costs = profile_costs_by_object(data->writer.profile);
    for (size_t object = 0; object < data->objects.count; object++) {
        writer_enter(&data->writer, &data->objects.items[object]);
        writer_self_cost(&data->writer, data->objects.items[object].source, &costs[object]);
    }
}

void callgrind_write_data(const struct profile *profile, FILE *stream)
{
    struct data_writer data = {.self = profile_costs_by_region(profile)};
    region_breakdown_init(&data.breakdown, profile);
    writer_begin(&data.writer, profile, stream, profile->events, true);
    name_objects(&data);
    name_regions(&data);
    nest_loops(&data);
    write_objects(&data);
    for (uint32_t region = 0; region < data.regions.count; region++) {
        if (costs_nonzero(&data.inclusive[region]))
            write_region(&data, region);
    }
    writer_end(&data.writer);
    vector_free(&data.objects);
    vector_free(&data.regions);
    free(data.self);
    free(data.inclusive);
    grouping_deinit(&data.loops_by_outer_region);
    region_breakdown_deinit(&data.breakdown);
}
