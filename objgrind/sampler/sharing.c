/*
 * A sample counts as a coherence miss if the hardware says that another core had modified its line,
 * or if another thread was sampled writing that line a moment ago and nothing says that it hit.
 */
#include "objgrind/sampler/sharing.h"

#include "objgrind/profile/sampling.h"

enum {
    RECENT_LINES = 1 << 12,
    RECENT_NANOSECONDS = 20 * 1000 * 1000,
};

static void remember(visit_pair pair, const struct line_visit *visit)
{
    if (pair[0].thread != visit->thread)
        pair[1] = pair[0];
    pair[0] = *visit;
}

static const struct line_visit *by_another(const visit_pair pair, uint32_t thread)
{
    const struct line_visit *visit = &pair[pair[0].thread == thread];
    return visit->time ? visit : NULL;
}

/* PEBS samples no stores, so whoever else loads the line has to stand for its writer. */
static const struct line_visit *find_writer(const struct sampled_line *line,
                                            const struct seen_sample *sample)
{
    const struct line_visit *writer = by_another(line->writes, sample->thread);
    if (sample->source.was_modified_elsewhere)
        return writer ?: by_another(line->visits, sample->thread);
    bool is_recent = writer && sample->time < writer->time + RECENT_NANOSECONDS;
    return is_recent && sample->source.levels_missed ? writer : NULL;
}

static uint64_t hash_side(uint64_t hash, const struct line_visit *side)
{
    return hash_mix(hash_mix(hash, key_pair(side->thread, side->tally)), side->place.offset);
}

static void count_miss(struct sharing *sharing, const struct line_visit *victim,
                       const struct line_visit *writer, uint64_t latency)
{
    enum sharing_kind kind = victim->bytes & writer->bytes ? SHARING_TRUE : SHARING_FALSE;
    enum sharing_scope scope = victim->block == writer->block ? SCOPE_BLOCK : SCOPE_LINE;
    if (victim->place.element && victim->place.element == writer->place.element)
        scope = SCOPE_ELEMENT;
    uint64_t key = hash_side(hash_side(hash_mix(0, key_pair(kind, scope)), victim), writer);
    uint32_t index = index_map_intern(&sharing->tally_by_key, key, sharing->tallies.count);
    if (index == sharing->tallies.count)
        vector_push(&sharing->tallies, {*victim, *writer, kind, scope, 0, 0});
    sharing->tallies.items[index].samples++;
    sharing->tallies.items[index].latency += latency;
}

void sharing_add(struct sharing *sharing, const struct seen_sample *sample,
                 struct element_place place)
{
    if (!sharing->recent_lines)
        sharing->recent_lines = xcalloc(RECENT_LINES, sizeof(*sharing->recent_lines));
    uint64_t key = hash_mix(hash_mix(0, sample->process), sample->address / SAMPLED_LINE_BYTES);
    struct sampled_line *line = &sharing->recent_lines[key % RECENT_LINES];
    if (line->key != key)
        *line = (struct sampled_line){.key = key};
    struct line_visit visit = {.time = max(sample->time, 1),
                               .bytes = UINT64_MAX >> (64 - sample->bytes)
                                                          << sample->address % SAMPLED_LINE_BYTES,
                               .block = sample->block.low,
                               .place = place,
                               .thread = sample->thread,
                               .tally = sample->tally};
    const struct line_visit *writer = find_writer(line, sample);
    if (writer)
        count_miss(sharing, &visit, writer, sample->latency);
    remember(line->visits, &visit);
    if (sample->writes)
        remember(line->writes, &visit);
}

static struct sharing_side side_of(struct profile *profile, const struct line_visit *visit)
{
    const struct profile_cost *row = &profile->costs.items[visit->tally];
    return (struct sharing_side){visit->thread, row->instruction, row->object,
                                 string_table_intern(&profile->strings, visit->place.field),
                                 visit->place.offset};
}

void sharing_export(const struct sharing *sharing, struct profile *profile)
{
    CLEANUP(index_map_deinit) struct index_map transfers = {0};
    vector_for_each (tally, &sharing->tallies) {
        struct profile_sharing row = {side_of(profile, &tally->victim),
                                      side_of(profile, &tally->writer),
                                      tally->kind,
                                      tally->scope,
                                      store_samples(profile, tally->samples, tally->latency),
                                      0};
        vector_push(&profile->sharings, row);
        uint64_t key = hash_mix(hash_mix(0, row.victim.object),
                                key_pair(row.writer.thread, row.victim.thread));
        uint32_t index = index_map_intern(&transfers, key, profile->transfers.count);
        if (index == profile->transfers.count)
            vector_push(&profile->transfers,
                        {row.writer.thread, row.victim.thread, row.victim.object, 0});
        profile->transfers.items[index].lines += tally->samples;
    }
}

void sharing_deinit(struct sharing *sharing)
{
    free(sharing->recent_lines);
    vector_free(&sharing->tallies);
    index_map_deinit(&sharing->tally_by_key);
}
