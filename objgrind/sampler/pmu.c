#include "objgrind/sampler/pmu.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "objgrind/sampler/perf_record.h"

enum {
    USUAL_LEAST_LATENCY = 8, /* Above a hit in L1, and below one in L2 */
    MOST_LATENCY = 0xffff,
    MOST_CPUS = 1 << 16,
};

/* They keep a busy core to a few thousand samples a second, and out of step with round loops. */
static const struct {
    uint64_t usual, least, unit;
} periods[] = {
    [SOURCE_PEBS] = {4001, 1, 1},
    [SOURCE_IBS] = {16 * 25013, 0x90, 16},
    [SOURCE_TIMER] = {1000003, 10000, 1},
    [SOURCE_PAGE_FAULTS] = {1, 1, 1},
};

struct line {
    char text[4096];
};

static struct error *read_line(const char *folder, const char *name, struct line *line)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_errno("cannot read %s", path);
    if (!fgets(line->text, sizeof(line->text), stream))
        line->text[0] = 0;
    fclose(stream);
    line->text[strcspn(line->text, "\n")] = 0;
    return NULL;
}

static bool has_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

/* Takes the next of "0-7,32,34-35". */
static bool take_range(char **text, unsigned long *first, unsigned long *last)
{
    char *start = *text;
    *first = *last = strtoul(start, text, 10);
    if (*text == start)
        return false;
    if (**text == '-')
        *last = strtoul(*text + 1, text, 10);
    *text += **text == ',';
    return true;
}

/* A format such as "config:0-7,32-35" says which bits take the value's, lowest first. */
static struct error *set_term(const char *pmu, const char *term, uint64_t value,
                              struct perf_event_attr *attributes)
{
    struct line format;
    AUTO_FREE char *name = xformat("format/%s", term);
    TRY(read_line(pmu, name, &format));
    char *bits = format.text;
    const char *word = strsep(&bits, ":");
    __u64 *config = strcmp(word, "config") == 0    ? &attributes->config
                    : strcmp(word, "config1") == 0 ? &attributes->config1
                    : strcmp(word, "config2") == 0 ? &attributes->config2
                                                   : NULL;
    for (unsigned long bit, last; config && bits && take_range(&bits, &bit, &last);) {
        for (; bit <= last && bit < 64; bit++, value >>= 1)
            *config = (*config & ~(1ULL << bit)) | (value & 1) << bit;
    }
    return value ? error_new("%s/%s has no room for its value", pmu, name) : NULL;
}

/* An event is a list of terms: "event=0xcd,umask=0x1,ldlat=3". */
static struct error *set_event(const char *pmu, const char *event,
                               struct perf_event_attr *attributes)
{
    struct line terms;
    TRY(read_line(pmu, event, &terms));
    for (char *rest = terms.text, *value; (value = strsep(&rest, ","));) {
        const char *term = strsep(&value, "=");
        TRY(set_term(pmu, term, value ? strtoull(value, NULL, 0) : 1, attributes));
    }
    return NULL;
}

/* The kernel wants one clock in a group. */
struct perf_event_attr inherited_event(uint32_t type, uint64_t config)
{
    return (struct perf_event_attr){.type = type,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = config,
                                    .disabled = 1,
                                    .enable_on_exec = 1,
                                    .inherit = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC_RAW};
}

/* It reports mappings, forks and execs as well. */
static struct planned_event sampled_event(const struct sampling_plan *plan, uint32_t type,
                                          uint64_t config)
{
    struct planned_event event = {.attributes = inherited_event(type, config)};
    struct perf_event_attr *attributes = &event.attributes;
    attributes->sample_period = plan->period;
    attributes->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    if (plan->source == SOURCE_TIMER) {
        attributes->sample_type |= PERF_SAMPLE_REGS_USER;
        attributes->sample_regs_user = GENERAL_REGISTER_MASK;
    } else {
        attributes->sample_type |= PERF_SAMPLE_ADDR;
    }
    if (source_is_hardware(plan->source))
        attributes->sample_type |= PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    attributes->mmap = attributes->mmap_data = attributes->task = 1;
    attributes->comm = attributes->comm_exec = attributes->sample_id_all = 1;
    return event;
}

static struct error *hardware_event(const struct sampling_plan *plan, const char *pmu,
                                    struct planned_event *event)
{
    struct line type;
    TRY(read_line(pmu, "type", &type));
    *event = sampled_event(plan, strtoul(type.text, NULL, 10), 0);
    return NULL;
}

static struct error *add_on_cpus(struct sampling_plan *plan, struct planned_event event,
                                 const char *folder, const char *list)
{
    struct line cpus;
    TRY(read_line(folder, list, &cpus));
    char *rest = cpus.text;
    for (unsigned long cpu, last; take_range(&rest, &cpu, &last);) {
        for (; cpu <= last && cpu < MOST_CPUS; cpu++) {
            event.cpu = cpu;
            vector_push(&plan->events, event);
        }
    }
    return NULL;
}

static struct error *add_everywhere(struct sampling_plan *plan, struct planned_event event,
                                    const char *sysfs)
{
    return add_on_cpus(plan, event, sysfs, "devices/system/cpu/online");
}

static struct error *pebs_event(const struct sampling_plan *plan, const char *pmu, uint64_t latency,
                                struct planned_event *event)
{
    /* Cores that cannot sample must still tell of what is mapped while they run the program. */
    if (!has_file(pmu, "events/mem-loads")) {
        *event = sampled_event(plan, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
        return NULL;
    }
    TRY(hardware_event(plan, pmu, event));
    TRY(set_event(pmu, "events/mem-loads", &event->attributes));
    TRY(set_term(pmu, "ldlat", latency, &event->attributes));
    event->attributes.precise_ip = 2;
    if (!(event->has_leader = has_file(pmu, "events/mem-loads-aux")))
        return NULL;
    event->leader = inherited_event(event->attributes.type, 0);
    event->attributes.disabled = event->attributes.enable_on_exec = 0;
    return set_event(pmu, "events/mem-loads-aux", &event->leader);
}

static struct error *plan_pebs(struct sampling_plan *plan, const char *sysfs, const char *devices,
                               uint64_t latency)
{
    static const char *const names[] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        AUTO_FREE char *pmu = xformat("%s/%s", devices, names[i]);
        struct planned_event event;
        if (!has_file(pmu, "type"))
            continue;
        TRY(pebs_event(plan, pmu, latency, &event));
        TRY(has_file(pmu, "cpus") ? add_on_cpus(plan, event, pmu, "cpus")
                                  : add_everywhere(plan, event, sysfs));
    }
    return NULL;
}

static struct error *plan_ibs(struct sampling_plan *plan, const char *sysfs, const char *devices)
{
    AUTO_FREE char *pmu = xformat("%s/ibs_op", devices);
    struct planned_event event;
    TRY(hardware_event(plan, pmu, &event));
    /* Counts operations and not cycles, so that every access has the same chance. */
    if (has_file(pmu, "format/cnt_ctl"))
        TRY(set_term(pmu, "cnt_ctl", 1, &event.attributes));
    /* The hardware cannot leave the kernel out, and asking for it is EINVAL without this filter. */
    if (has_file(pmu, "format/swfilt"))
        TRY(set_term(pmu, "swfilt", 1, &event.attributes));
    else
        event.attributes.exclude_kernel = event.attributes.exclude_hv = 0;
    return add_everywhere(plan, event, sysfs);
}

static struct error *plan_source(struct sampling_plan *plan, const char *sysfs, const char *devices,
                                 uint64_t latency)
{
    if (plan->source == SOURCE_PEBS)
        return plan_pebs(plan, sysfs, devices, latency);
    if (plan->source == SOURCE_IBS)
        return plan_ibs(plan, sysfs, devices);
    uint64_t config =
        plan->source == SOURCE_TIMER ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
    return add_everywhere(plan, sampled_event(plan, PERF_TYPE_SOFTWARE, config), sysfs);
}

static struct error *plan_first_touches(struct sampling_plan *plan, const char *sysfs)
{
    struct planned_event event = {
        .attributes = inherited_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS),
        .is_first_touch = true};
    event.attributes.sample_period = event.attributes.sample_id_all = 1;
    event.attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    return add_everywhere(plan, event, sysfs);
}

static struct error *choose_source(struct sampling_plan *plan, const char *devices, unsigned wanted)
{
    enum sample_source best = SOURCE_TIMER;
    if (has_file(devices, "ibs_op"))
        best = SOURCE_IBS;
    else if (has_file(devices, "cpu/events/mem-loads") ||
             has_file(devices, "cpu_core/events/mem-loads"))
        best = SOURCE_PEBS;
    plan->source = wanted == NO_INDEX ? best : wanted;
    if (source_is_hardware(plan->source) && plan->source != best)
        return error_new("this machine has no %s: %s does not list it; try --source=%s",
                         sample_source_names[plan->source], devices, sample_source_names[best]);
    return NULL;
}

struct error *sampling_plan_init(struct sampling_plan *plan, const char *sysfs,
                                 const struct sampling_request *request)
{
    AUTO_FREE char *devices = xformat("%s/bus/event_source/devices", sysfs);
    TRY(choose_source(plan, devices, request->source));
    plan->period = request->period ?: periods[plan->source].usual;
    plan->period -= plan->period % periods[plan->source].unit;
    if (plan->period < periods[plan->source].least || plan->period > INT64_MAX)
        return error_new("--period must be from %" PRIu64 " to 2^63 for %s",
                         periods[plan->source].least, sample_source_names[plan->source]);
    uint64_t latency = request->least_latency ?: USUAL_LEAST_LATENCY;
    if (latency < 3 || latency > MOST_LATENCY)
        return error_new("--latency must be from 3 to %d cycles", MOST_LATENCY);
    TRY(plan_source(plan, sysfs, devices, latency));
    plan->has_first_touches = request->first_touches && plan->source != SOURCE_PAGE_FAULTS;
    return plan->has_first_touches ? plan_first_touches(plan, sysfs) : NULL;
}
