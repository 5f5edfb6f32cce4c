/*
 * DHAT's file, version 2, without block lifetimes or access counts, as its own ad hoc mode writes
 * it. A program point is one object in one loop. Frame 0 is the root; the objects' frames follow,
 * and then the regions'.
 */
#include <inttypes.h>
#include <jansson.h>

#include "analyzers/export/export.h"
#include "objgrind/base/printable.h"
#include "objgrind/profile/rollup.h"
#include "objgrind/profile/sampling.h"
#include "objgrind/profile/spread.h"

struct error *dhat_measure_named(const struct profile *profile, const char *name,
                                 struct dhat_measure *measure)
{
    name = name
               ?: profile_is_sampled(profile) ? event_name(sampled_cost_event(profile))
                                              : misses_measure(0);
    *measure = (struct dhat_measure){
        .name = name, .events = events_of_measure(name) & profile->events & ~fetch_events()};
    return measure->events ? NULL : error_new("the profile's objects have no event '%s'", name);
}

/* The viewer shows names on lines of their own, so they are made printable. */
static void write_string(FILE *stream, const char *before, const char *text)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    json_t *string = json_string(printable(&arena, text ?: "???"));
    fputs(before, stream);
    json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
}

static void write_header(const struct profile *profile, const struct dhat_measure *measure,
                         FILE *stream)
{
    bool is_sampled = profile_is_sampled(profile);
    fputs("{\"dhatFileVersion\": 2, \"mode\": \"objgrind\", \"verb\": \"Counted\",\n"
          "\"bklt\": false, \"bkacc\": false",
          stream);
    write_string(stream, ", \"bu\": ", measure->name);
    write_string(stream, ", \"bsu\": ", measure->name);
    write_string(stream, ", \"bksu\": ", is_sampled ? "samples" : "accesses");
    write_string(stream, ",\n\"tu\": ", is_sampled ? "samples" : "instrs");
    write_string(stream, ", \"Mtu\": ", is_sampled ? "Msample" : "Minstr");
    write_string(stream, ",\n\"cmd\": ", profile->command);
    fprintf(stream, ", \"pid\": %" PRIu64 ", \"te\": %" PRIu64 ",\n", profile->pid,
            profile_totals(profile).of[is_sampled ? EVENT_SAMPLES : EVENT_IR]);
}

static void write_points(const struct profile *profile, const struct dhat_measure *measure,
                         FILE *stream)
{
    CLEANUP(region_breakdown_deinit) struct region_breakdown breakdown;
    region_breakdown_init(&breakdown, profile);
    const char *separator = "";
    fputs("\"pps\": [", stream);
    for (uint32_t region = 0; region < profile_region_count(profile); region++) {
        region_breakdown_select(&breakdown, region);
        vector_for_each (used, &breakdown.objects) {
            uint64_t amount = 0;
            event_set_for_each (event, measure->events)
                amount += used->costs.of[event];
            fprintf(stream, "%s\n{\"tb\": %" PRIu64 ", \"tbk\": %" PRIu64 ", \"fs\": [%u, %zu]}",
                    separator, amount, costs_accesses(&used->costs) + used->costs.of[EVENT_SAMPLES],
                    1 + used->object, 1 + profile->objects.count + region);
            separator = ",";
        }
    }
    fputs("],\n", stream);
}

static void write_frames(const struct profile *profile, FILE *stream)
{
    fputs("\"ftbl\": [\"[root]\"", stream);
    vector_for_each (object, &profile->objects) {
        struct site_text site = source_site(object->site);
        AUTO_FREE char *frame = xformat("%s (%s%s%s)", object->name, object_kind_name(object->kind),
                                        *site.text ? ", " : "", site.text);
        write_string(stream, ",\n", frame);
    }
    for (uint32_t region = 0; region < profile_region_count(profile); region++) {
        const char *owner = region_owner(profile, region);
        AUTO_FREE char *frame =
            region_loop(profile, region)
                ? xformat("loop at %s in %s", region_site(profile, region).text, owner)
                : xformat("%s, outside loops", owner);
        write_string(stream, ",\n", frame);
    }
    fputs("]}\n", stream);
}

void export_dhat(const struct profile *profile, const struct dhat_measure *measure, FILE *stream)
{
    write_header(profile, measure, stream);
    write_points(profile, measure, stream);
    write_frames(profile, stream);
}
