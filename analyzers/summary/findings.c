/* The head of a page: the few objects that are worth a look. */
#include "analyzers/summary/page.h"
#include "objgrind/base/quantity.h"
#include "objgrind/profile/sampling.h"

enum {
    MOST_FINDINGS = 5,
    MINOR_RATIO = 20, /* To the run's cost */
};

static const char *next_step(const char *class)
{
    static const char *const steps[CLASS_COUNT] = {
        "Cold misses are first touches: only touching less data, or reusing buffers, avoids them.",
        "The data in use does not fit. `objgrind curve` shows what size would, and `objgrind "
        "advise` simulates denser layouts and other loop orders.",
        "The data would fit, but falls on too few sets. `objgrind advise` simulates padding, "
        "shifts and other loop orders.",
        "Other threads write its lines. `objgrind threads` tells false sharing from true."};
    for (unsigned i = 0; i < CLASS_COUNT; i++) {
        if (class == miss_class_name(i))
            return steps[i];
    }
    return NULL;
}

static void add_identity(struct document *document, const struct profile_object *object)
{
    struct site_text site = source_site(object->site);
    if (object->bytes)
        document_detail(document, "%s of %s memory%s%s%s%s.", format_size(object->bytes).text,
                        object_kind_name(object->kind), object->type ? ", of type " : "",
                        object->type ?: "", *site.text ? ", from " : "", site.text);
}

const char *describe_cost(struct arena *arena, const struct summary *summary,
                          const struct ranked *object)
{
    const struct profile *profile = summary->profile;
    uint32_t region = summary->worst_regions[object->index];
    struct miss_cause cause = main_miss_cause(profile, object->costs);
    const char *misses =
        profile_is_sampled(profile)
            ? ""
            : arena_format(arena, ": mostly %s%s%s misses", level_name(cause.level),
                           cause.class ? " " : "", cause.class ?: "");
    const char *place =
        region_loop(profile, region)
            ? arena_format(arena, "the loop at %s in ", region_site(profile, region).text)
            : "";
    return arena_format(arena, "Object %s has %.0f%% of the %s%s, above all in %s%s.",
                        profile->objects.items[object->index].name,
                        100.0 * object->score / summary->total_score, profile_score_name(profile),
                        misses, place, region_owner(profile, region));
}

void add_findings(struct document *document, const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    const char *last_step = NULL;
    for (size_t i = 0; i < min(ranking_count_missing(&summary->objects), MOST_FINDINGS); i++) {
        const struct ranked *object = &summary->objects.items[i];
        if (i && object->score < summary->total_score / MINOR_RATIO)
            break;
        if (strcmp(profile->objects.items[object->index].name, NO_ADDRESS_OBJECT) == 0)
            continue;
        document_finding(document, "%s", describe_cost(&document->arena, summary, object));
        add_identity(document, &profile->objects.items[object->index]);
        const char *step = next_step(main_miss_cause(profile, object->costs).class);
        if (step && step != last_step)
            document_detail(document, "%s", step);
        last_step = step;
    }
}
