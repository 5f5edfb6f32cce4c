#include "analyzers/cli/simulated_agent.h"

#include <inttypes.h>
#include <unistd.h>

#include "analyzers/monitor/network.h"
#include "analyzers/monitor/uplink.h"
#include "objgrind/base/printable.h"
#include "objgrind/engine/timeline.h"

/* Objects with less than this part of every level's misses are reported together. */
#define SMALLEST_SHARE 10000
#define SMALL_OBJECTS "(small objects)"

struct simulated_agent {
    const char *monitor;
    struct uplink uplink;
    struct timeline timeline;
    struct tap_name names[MAX_TAPS];
    struct tap *taps[MAX_TAPS];
};

static void take_tap(void *context, const struct tap_record *record, const struct costs *so_far)
{
    struct simulated_agent *agent = context;
    uint32_t id = record->id % MAX_TAPS;
    struct tap_name *name = &agent->names[id];
    if (record->name[0]) {
        snprintf(name->text, sizeof(name->text), "%s", record->name);
        name->kind = min((uint64_t)record->value, TAP_BLOCK);
        agent->taps[id] = NULL;
        return;
    }
    if (!agent->taps[id])
        agent->taps[id] = observer_declare(&agent->uplink.observer, name->text, name->kind);
    int64_t terms[MAX_TERMS] = {so_far->of[EVENT_IR], record->value, NO_LENGTH};
    memcpy(terms + BASIC_TERMS, so_far->of, SIMULATED_EVENTS * sizeof(*terms));
    uplink_take(&agent->uplink, agent->taps[id], terms);
    if (agent->uplink.observer.messages.count)
        uplink_advance(&agent->uplink, terms[TERM_TIME]);
}

static struct error *connect_agent(struct simulated_agent *agent)
{
    int socket;
    TRY(network_connect(agent->monitor, &socket));
    uplink_deinit(&agent->uplink);
    memset(agent->taps, 0, sizeof(agent->taps));
    struct error *error = uplink_open(&agent->uplink, socket);
    if (!error && agent->uplink.setup.clock != CLOCK_SIMULATED)
        return error_new("the monitor was not started with --simulate");
    buffer_printf(&agent->uplink.observer.messages, "start\t%" PRIu64 "\n",
                  agent->timeline.so_far.of[EVENT_IR]);
    uplink_introduce(&agent->uplink, getpid());
    return error;
}

struct error *simulated_check(const struct setup *setup, const struct machine *machine)
{
    vector_for_each (question, &setup->questions) {
        const struct expression *expression = &(*question)->expression;
        for (unsigned i = 0; !machine->caches[CACHE_L2].bytes && i < expression->operand_count;
             i++) {
            const struct operand *operand = &expression->operands[i];
            if (operand->kind == OPERAND_TERM &&
                operand->term - BASIC_TERMS - EVENT_I2MR < EVENTS_PER_LEVEL)
                return error_new("%s counts in L2, and none is simulated", operand->text);
        }
    }
    return NULL;
}

struct error *simulated_agent_new(struct engine_options *options, struct simulated_agent **made)
{
    if (!options->monitor)
        return NULL;
    struct simulated_agent *agent = *made = xcalloc(1, sizeof(*agent));
    agent->monitor = options->monitor;
    agent->uplink.socket = -1;
    TRY(connect_agent(agent));
    agent->timeline = (struct timeline){take_tap, agent, .frame_length = agent->uplink.setup.frame};
    options->timeline = &agent->timeline;
    return simulated_check(&agent->uplink.setup, &options->machine);
}

void simulated_agent_follow_fork(struct simulated_agent *agent)
{
    if (!agent)
        return;
    close_descriptor(&agent->uplink.socket);
    error_free(connect_agent(agent));
}

static bool is_small(const struct timeline_cell *object, const struct timeline_cell *all)
{
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        if (object->misses[level] * SMALLEST_SHARE > all->misses[level])
            return false;
    }
    return true;
}

/* Each miss is an event with no value, and each level a part of the object's series. */
static void report_cell(struct simulated_agent *agent, const struct timeline_cell *cell,
                        const char *name)
{
    const struct timeline *timeline = &agent->timeline;
    CLEANUP(distribution_deinit) struct distribution misses = {0};
    int64_t start = cell->frame * timeline->frame_length;
    int64_t end = min(start + timeline->frame_length, timeline->so_far.of[EVENT_IR]);
    for (unsigned level = 0; level < EVENT_LEVELS; level++) {
        distribution_clear(&misses);
        distribution_add(&misses, 0, cell->misses[level], start);
        observer_put_series(&agent->uplink.observer,
                            (struct series_key){SUBJECT_OBJECT, name, .part = level}, &misses,
                            start, end);
    }
}

static void report_objects(struct simulated_agent *agent, const struct profile *profile)
{
    AUTO_FREE struct timeline_cell *sums = xcalloc(profile->objects.count, sizeof(*sums));
    struct timeline_cell all = {0};
    vector_for_each (cell, &agent->timeline.cells) {
        for (unsigned level = 0; level < EVENT_LEVELS; level++) {
            sums[cell->profile_object].misses[level] += cell->misses[level];
            all.misses[level] += cell->misses[level];
        }
    }
    CLEANUP(arena_deinit) struct arena arena = {0};
    vector_for_each (cell, &agent->timeline.cells) {
        const char *name = profile->objects.items[cell->profile_object].name;
        bool stands_alone = name && !is_small(&sums[cell->profile_object], &all);
        report_cell(agent, cell,
                    stands_alone ? printable(&arena, arena_format(&arena, "%.1000s", name))
                                 : SMALL_OBJECTS);
    }
}

void simulated_agent_end(struct simulated_agent *agent, struct engine *engine)
{
    if (agent && engine) {
        CLEANUP(profile_deinit) struct profile profile = {0};
        engine_profile(engine, &profile);
        report_objects(agent, &profile);
        uplink_finish(&agent->uplink, agent->timeline.so_far.of[EVENT_IR], 0);
    }
    if (!agent)
        return;
    timeline_deinit(&agent->timeline);
    uplink_deinit(&agent->uplink);
    free(agent);
}
