/* Takes in when, and where in each object, its traffic fell. */
#include "placement/solver/workload.h"

static bool has_write_backs(const struct profile *profile)
{
    return profile->has_full_detail && profile->traffic.count;
}

static void import_phases(struct workload *workload, const struct profile *profile,
                          uint32_t *numbers)
{
    vector_push(&workload->phases, {.name = START_PHASE_NAME});
    vector_for_each (source, &profile->phases) {
        uint32_t number = source->name ? workload_phase(workload, source->name) : START_PHASE;
        workload->phases.items[number].first = source->first;
        workload->phases.items[number].last = source->last;
        numbers[source - profile->phases.items] = number;
    }
    /* An object's pages are those of all ranks, so each transition counts once for them all. */
    vector_for_each (source, &profile->transitions) {
        if (numbers[source->from] != numbers[source->to])
            vector_push(&workload->transitions, {numbers[source->from], numbers[source->to],
                                                 pages_for(source->count, workload->ranks)});
    }
}

/* Whether the row's range is one of those into which every rank's block was cut. */
static bool fits_ranges(const struct workload *workload, const struct workload_object *object,
                        const struct profile_traffic *row)
{
    return row->block_bytes == object->bytes / workload->ranks && row->offset < row->block_bytes &&
           row->block_bytes / MAX_RANGES <= row->bytes && row->bytes < row->block_bytes &&
           (!object->heat.count || row->bytes == object->range_bytes);
}

/* Makes the counts at `member` of each heat add up to the total, which is exact. */
static void scale_heat(struct workload_object *object, size_t member, uint64_t total)
{
    long double sum = 0, so_far = 0;
    vector_for_each (heat, &object->heat)
        sum += *(uint64_t *)((char *)heat + member);
    uint64_t given = 0;
    vector_for_each (heat, &object->heat) {
        uint64_t *count = (uint64_t *)((char *)heat + member);
        so_far += sum ? *count : 1;
        long double due = total * (so_far / (sum ?: object->heat.count)) + 0.5L;
        *count = (due < total ? (uint64_t)due : total) - given;
        given += *count;
    }
}

static void finish_heat(struct workload *workload, struct workload_object *object)
{
    if (!object->heat.count && (object->load_misses || object->stores)) {
        uint32_t phase = workload->phases.count - 1;
        while (phase && !object_meets_phase(object, &workload->phases.items[phase]))
            phase--;
        vector_push(&object->heat, {.phase = phase});
    }
    scale_heat(object, offsetof(struct heat, load_misses), object->load_misses);
    scale_heat(object, offsetof(struct heat, stores), object->stores);
}

void workload_import_traffic(struct workload *workload, const struct profile *profile)
{
    AUTO_FREE uint32_t *phases = xcalloc(profile->phases.count + 1, sizeof(*phases));
    import_phases(workload, profile, phases);
    workload->has_heat = profile->traffic.count;
    workload->has_write_backs = has_write_backs(profile);
    vector_for_each (object, &workload->objects)
        object->stores = workload->has_write_backs ? 0 : object->stores;
    vector_for_each (row, &profile->traffic) {
        struct workload_object *object =
            workload_object(workload, profile->objects.items[row->object].name);
        uint64_t stores = workload->has_write_backs ? row->write_backs : row->store_misses;
        object->stores += workload->has_write_backs ? stores : 0;
        object->range_bytes = fits_ranges(workload, object, row) ? row->bytes : 0;
        vector_push(&object->heat, {phases[row->phase], row->offset, row->load_misses, stores});
    }
    vector_for_each (object, &workload->objects)
        finish_heat(workload, object);
}
