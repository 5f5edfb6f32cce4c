#include <errno.h>
#include <ftw.h>
#include <sys/stat.h>

#include "objgrind/sampler/attribution.h"
#include "objgrind/sampler/perf_record.h"
#include "objgrind/sampler/perf_rings.h"
#include "tests/unit/unit.h"

/* The files that matter here, as "path=content", with the values in Linux's arch/x86/events. */
#define INTEL_FORMATS(pmu)                                                                         \
    pmu "/format/event=config:0-7", pmu "/format/umask=config:8-15",                               \
        pmu "/format/ldlat=config1:0-15"
#define MEM_LOADS "/events/mem-loads=event=0xcd,umask=0x1,ldlat=3"
#define MEM_LOADS_AUX "/events/mem-loads-aux=event=0x03,umask=0x82"

static const char *const skylake[] = {"cpu/type=4", INTEL_FORMATS("cpu"), ("cpu" MEM_LOADS), NULL};
static const char *const sapphire_rapids[] = {"cpu/type=4", INTEL_FORMATS("cpu"), ("cpu" MEM_LOADS),
                                              ("cpu" MEM_LOADS_AUX), NULL};
static const char *const alder_lake[] = {"cpu_core/type=4",
                                         "cpu_core/cpus=0-1",
                                         INTEL_FORMATS("cpu_core"),
                                         ("cpu_core" MEM_LOADS),
                                         ("cpu_core" MEM_LOADS_AUX),
                                         "cpu_atom/type=10",
                                         "cpu_atom/cpus=2,6",
                                         INTEL_FORMATS("cpu_atom"),
                                         "cpu_atom/events/mem-loads=event=0xd0,umask=0x5,ldlat=3",
                                         NULL};
static const char *const arrow_lake[] = {"cpu_core/type=4",
                                         "cpu_core/cpus=0",
                                         INTEL_FORMATS("cpu_core"),
                                         ("cpu_core" MEM_LOADS),
                                         "cpu_atom/type=10",
                                         "cpu_atom/cpus=1-2",
                                         INTEL_FORMATS("cpu_atom"),
                                         "cpu_atom/events/mem-loads=event=0xd0,umask=0x5,ldlat=3",
                                         "cpu_lowpower/type=11",
                                         "cpu_lowpower/cpus=6",
                                         NULL};
static const char *const zen_before_the_filter[] = {"cpu/type=4", "ibs_op/type=11",
                                                    "ibs_op/format/cnt_ctl=config:19", NULL};
static const char *const zen[] = {"cpu/type=4", "ibs_op/type=11", "ibs_op/format/cnt_ctl=config:19",
                                  "ibs_op/format/swfilt=config2:0", NULL};
static const char *const virtual_machine[] = {"cpu/type=4", "software/type=1", NULL};

static void write_entry(const char *root, const char *folder, const char *entry)
{
    AUTO_FREE char *path = xformat("%s/%s/%s", root, folder, entry);
    char *content = strchr(path, '=');
    *content++ = 0;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(path, 0700);
    }
    FILE *stream = fopen(path, "w");
    fprintf(stream, "%s\n", content);
    fclose(stream);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    return remove(path);
}

static struct error *plan_for(const char *const *tree, struct sampling_request request,
                              struct sampling_plan *plan)
{
    char root[] = "/tmp/objgrind-sysfs-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(root));
    write_entry(root, "devices/system/cpu", "online=0-2,6");
    for (; *tree; tree++)
        write_entry(root, "bus/event_source/devices", *tree);
    struct error *error = sampling_plan_init(plan, root, &request);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return error;
}

static void plan_deinit(struct sampling_plan *plan)
{
    vector_free(&plan->events);
}

#define PLAN(name, tree, ...)                                                                      \
    CLEANUP(plan_deinit) struct sampling_plan name = {0};                                          \
    assert_ok(plan_for(tree, (struct sampling_request){NO_INDEX, __VA_ARGS__}, &(name)))

TEST(pebs_samples_slow_loads_precisely_on_every_online_processor)
{
    PLAN(plan, skylake, .least_latency = 64);
    ck_assert_int_eq(plan.source, SOURCE_PEBS);
    ck_assert_uint_eq(plan.events.count, 4);
    const struct planned_event *event = vector_last(&plan.events);
    const struct perf_event_attr *attributes = &event->attributes;
    ck_assert(event->cpu == 6 && !event->has_leader);
    ck_assert(attributes->type == 4 && attributes->config == 0x01cd && attributes->config1 == 64);
    ck_assert(attributes->precise_ip == 2 && attributes->exclude_kernel && attributes->inherit);
    ck_assert_uint_eq(attributes->sample_type, 0xc00f);
}

TEST(the_auxiliary_event_leads_where_there_is_one)
{
    PLAN(plan, sapphire_rapids, .period = 0);
    const struct planned_event *event = plan.events.items;
    ck_assert(event->has_leader && event->leader.type == 4 && event->leader.config == 0x8203);
    ck_assert(event->leader.enable_on_exec && !event->leader.sample_period &&
              !event->attributes.disabled);
    ck_assert_int_eq(event->leader.clockid, event->attributes.clockid);
}

TEST(each_kind_of_hybrid_core_gets_its_own_event)
{
    PLAN(plan, alder_lake, .period = 0);
    ck_assert_uint_eq(plan.events.count, 4);
    vector_for_each (event, &plan.events) {
        bool is_large = event->cpu < 2;
        ck_assert_uint_eq(event->attributes.type, is_large ? 4 : 10);
        ck_assert_uint_eq(event->attributes.config, is_large ? 0x01cd : 0x05d0);
        ck_assert(event->has_leader == is_large);
    }
}

TEST(a_core_that_cannot_sample_still_reports_mappings)
{
    PLAN(plan, arrow_lake, .period = 0);
    ck_assert_uint_eq(plan.events.count, 4);
    const struct planned_event *last = vector_last(&plan.events);
    ck_assert(last->cpu == 6 && last->attributes.type == PERF_TYPE_SOFTWARE &&
              last->attributes.config == PERF_COUNT_SW_DUMMY && last->attributes.mmap);
}

TEST(ibs_leaves_the_kernel_out_only_where_it_has_the_filter)
{
    PLAN(old, zen_before_the_filter, .period = 100007);
    PLAN(new, zen, .period = 0);
    const struct perf_event_attr *before = &old.events.items->attributes,
                                 *after = &new.events.items->attributes;
    ck_assert(old.source == SOURCE_IBS && before->type == 11 && before->config == 1 << 19);
    ck_assert_uint_eq(before->sample_period, 100000);
    ck_assert(!before->exclude_kernel && !before->exclude_hv && !before->config2);
    ck_assert(after->exclude_kernel && after->config2 == 1 && !after->exclude_guest);
    assert_error(explain_refusal(EACCES, SOURCE_IBS, before), "kernel.perf_event_paranoid=1");
    assert_error(explain_refusal(EACCES, SOURCE_IBS, after), "kernel.perf_event_paranoid=2");
    assert_error(explain_refusal(EINVAL, SOURCE_IBS, before), "Linux 6.2");
}

TEST(without_precise_events_the_timer_is_chosen_and_pebs_refused)
{
    PLAN(plan, virtual_machine, .period = 0);
    ck_assert_int_eq(plan.source, SOURCE_TIMER);
    assert_error(plan_for(virtual_machine, (struct sampling_request){.source = SOURCE_PEBS}, &plan),
                 "--source=timer");
}

TEST(data_sources_give_the_levels_missed)
{
    static const struct {
        uint64_t source;
        int missed;
    } cases[] = {{0x10268100142, 0},
                 {0x11868100242, 1},
                 {0x10468100442, 1},
                 {0x10668100842, 2},
                 {0x1a49081042, 3},
                 {0xe00000042, 0},  /* L0 */
                 {0x1600008842, 2}, /* Any cache: IBS before Zen 4 */
                 {0x3600008042, 3}, /* A cache of another die */
                 {0x68100442, 1},
                 {0x68100882, 3},
                 {0x1e68100182, 1},
                 {0x229080144, UNKNOWN_LEVEL},
                 {0x1e05080021, UNKNOWN_LEVEL},
                 {0, UNKNOWN_LEVEL}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        ck_assert_int_eq(data_source_read(cases[i].source).levels_missed, cases[i].missed);
}

TEST(a_sample_is_read_past_its_variable_fields_and_never_past_its_end)
{
    const struct perf_event_attr attributes = {
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR |
                       PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
                       PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC,
        .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID};
    const uint64_t words[] = {77,
                              0x401000,
                              0x7000,
                              /* counters */ 2,
                              0,
                              0,
                              0,
                              0,
                              /* calls */ 1,
                              0,
                              /* raw */ 4,
                              /* branches */ 1,
                              0,
                              0,
                              0,
                              9ULL << 32 | 250,
                              0x142};
    const struct perf_event_header header = {.type = PERF_RECORD_SAMPLE};
    struct incident incident;
    struct byte_cursor body = {(const uint8_t *)words, (const uint8_t *)words + sizeof(words),
                               false};
    ck_assert(perf_record_decode(&attributes, header, body, &incident));
    ck_assert(incident.sample.ip == 0x401000 && incident.sample.address == 0x7000);
    ck_assert(incident.sample.weight == 250 && incident.sample.data_source == 0x142);
    ck_assert_uint_eq(perf_record_id(&attributes, header, body), 77);
    while (body.end-- > body.at)
        ck_assert(!perf_record_decode(&attributes, header, body, &incident));
}
