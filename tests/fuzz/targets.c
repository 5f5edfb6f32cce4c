/*
 * One target for each kind of input. Most run whole commands, since a number that a parser lets
 * through does its harm in an analysis. Whatever a command writes, objgrind must read again.
 */
#include <unistd.h>

#include "analyzers/monitor/hub.h"
#include "analyzers/monitor/monitor_report.h"
#include "objgrind/binary/source.h"
#include "objgrind/engine/delay_options.h"
#include "placement/apply/compile.h"
#include "placement/solver/plan.h"
#include "tests/fuzz/fuzz.h"

#define CHECK(condition) ((condition) ? (void)0 : abort())
#define WRITE_TEXT(path, text) write_file(path, text, strlen(text))
#define QUICKLY "--time-limit=0.02"
#define TO_PROFILE "--objgrind-out-file=profile"
#define OBJECTS "name,bytes,load_misses\nu,2M,900\nv,6M,4000\ntable,4K,70\n"
#define EVENTS "tap,time\nA,0\nQ,1\nB,4\nA,5\nQ,6\nQ.pop,7\nB,9\nQ.pop,20\nA,21\nB,40\n"

#define TINY_PROFILE(source, events, counts)                                                       \
    "objgrind profile 1\n[run] complete source\n1 \"" source "\"\n[functions] name\n\"f\"\n"       \
    "[instructions] function\n0\n[objects] name kind\n\"table\" static\n"                          \
    "[costs] instruction object " events "\n0 0 " counts "\n[end]\n"

static bool succeeded(struct error *error)
{
    bool has_failed = error;
    error_free(error);
    return !has_failed;
}

/* An input keeps its choices from run to run, and its mutants make others. */
static const char *any_format(size_t size)
{
    static const char *const formats[] = {"--format=text", "--format=json", "--format=csv",
                                          "--format=html", "--format=markdown"};
    return formats[size % ARRAY_SIZE(formats)];
}

static void check_plan(void)
{
    CLEANUP(problem_deinit) struct problem plan = {0};
    CHECK(succeeded(plan_read(&plan, "plan")));
}

/* Each would slow every input, so each takes a few. */
static void try_rarer_command(size_t size)
{
    const char *format = any_format(size);
    switch (size % 7) {
    case 0:
        WRITE_TEXT("simulated", TINY_PROFILE("simulation", "Dr D1mr DLmr", "90 50 20"));
        WRITE_TEXT("sampled", TINY_PROFILE("pebs", "Samples", "900"));
        OBJGRIND("validate", INPUT, "sampled", format);
        OBJGRIND("validate", "simulated", INPUT, format);
        break;
    case 1:
        OBJGRIND("report", INPUT, "--object=*e*", "--function=*_*", "--file=*.c", format);
        break;
    case 2:
        OBJGRIND("diff", INPUT, "merged", "--fail-above=D1mr:2%", format);
        break;
    case 3:
        OBJGRIND("threads", INPUT, "--all", format);
        break;
    case 4:
        OBJGRIND("place", INPUT, "--memories=hbm-ddr", "--sweep=HBM", QUICKLY, format);
        break;
    case 5:
        OBJGRIND("place", INPUT, "--memories=hbm-ddr", "--flexmalloc=locations", QUICKLY);
        break;
    default:
        OBJGRIND("plot", (const char *[]){"heatmap", "sets", "fields", "ranges"}[size % 4], INPUT,
                 "--save=figure");
    }
}

static void fuzz_profile(const uint8_t *data, size_t size)
{
    static const char *const analyses[] = {"report",  "conflicts", "split",   "branches",
                                           "threads", "values",    "annotate"};
    (void)data;
    if (!OBJGRIND("merge", INPUT, "-o", "merged"))
        return;
    for (size_t i = 0; i < ARRAY_SIZE(analyses); i++)
        OBJGRIND(analyses[i], INPUT, any_format(size));
    OBJGRIND("export", INPUT, "--format", (const char *[]){"cachegrind", "dhat", "xml"}[size % 3]);
    CHECK(OBJGRIND("report", "merged", any_format(size + 1)));
    OBJGRIND("diff", INPUT, "merged", any_format(size));
    try_rarer_command(size);
    if (OBJGRIND("place", INPUT, "--memories=scenario1", QUICKLY, "--plan=plan",
                 size % 2 ? "--split=yes" : "--split=no"))
        check_plan();
}

static void fuzz_trace(const uint8_t *data, size_t size)
{
    (void)data;
    if (!OBJGRIND("replay", INPUT, TO_PROFILE, size % 2 ? "--detail=yes" : "--detail=no"))
        return;
    CHECK(OBJGRIND("report", "profile"));
    static const char *const commands[][2] = {
        {"advise", "--plan=plan"},    {"advise", "--page-size=2M"}, {"curve", "--top=3"},
        {"order", "--script=script"}, {"threads", "--all"},         {"replay", "--dump=text"},
        {"replay", "--pad=table:64"}};
    const char *const *command = commands[size % ARRAY_SIZE(commands)];
    OBJGRIND(command[0], INPUT, command[1], TO_PROFILE);
}

static void fuzz_perf(const uint8_t *data, size_t size)
{
    (void)data;
    if (!OBJGRIND("import", INPUT, TO_PROFILE))
        return;
    CHECK(OBJGRIND("report", "profile", any_format(size)));
    OBJGRIND(size % 2 ? "conflicts" : "threads", "profile");
}

static void fuzz_objects(const uint8_t *data, size_t size)
{
    (void)data;
    if (OBJGRIND("place", "--objects", INPUT, "--memories=scenario2", QUICKLY, "--plan=plan",
                 any_format(size)))
        check_plan();
}

static void fuzz_memories(const uint8_t *data, size_t size)
{
    (void)data;
    WRITE_TEXT("objects", OBJECTS);
    if (OBJGRIND("place", "--objects=objects", "--memories", INPUT, QUICKLY, "--plan=plan",
                 any_format(size)))
        check_plan();
}

/* All that `apply` does before it starts the program. */
static void fuzz_plan(const uint8_t *data, size_t size)
{
    (void)data, (void)size;
    CLEANUP(problem_deinit) struct problem plan = {0};
    CLEANUP(compiled_plan_deinit) struct compiled_plan compiled = {0};
    if (!succeeded(plan_read(&plan, INPUT)))
        return;
    succeeded(plan_compile(&compiled, &plan, "absent"));
    WRITE_TEXT("objects", OBJECTS);
    OBJGRIND("place", "--objects=objects", "--memories=hbm-ddr", "--keep", INPUT, QUICKLY);
}

static void fuzz_xfor(const uint8_t *data, size_t size)
{
    (void)data;
    if (OBJGRIND("xfor", INPUT, size % 2 ? "--compact=yes" : "--compact=no") && size % 4 == 0)
        OBJGRIND("xfor", INPUT, "--order", "--set=n=3");
}

static void fuzz_events(const uint8_t *data, size_t size)
{
    (void)data;
    unlink("frames");
    if (OBJGRIND("monitor", "--events", INPUT, "--store=frames", "--assert=t(B[i]) - t(A[i]) < 9",
                 "--latency=A,B", any_format(size)))
        CHECK(OBJGRIND("monitor", "frames"));
}

static void fuzz_rules(const uint8_t *data, size_t size)
{
    (void)data;
    WRITE_TEXT("events", EVENTS);
    unlink("frames");
    if (OBJGRIND("monitor", "--events=events", "--rules", INPUT, "--store=frames", "--memory=1M",
                 any_format(size)))
        CHECK(OBJGRIND("monitor", "frames"));
}

static void fuzz_frames(const uint8_t *data, size_t size)
{
    (void)data;
    OBJGRIND("monitor", INPUT, "--histograms", "--show-frames", any_format(size));
}

/* Two agents send the same bytes, in pieces of different sizes. */
static void feed_hub(struct hub *hub, const uint8_t *data, size_t size)
{
    struct peer *peers[] = {hub_add_peer(hub), hub_add_peer(hub)};
    for (size_t i = 0; i < ARRAY_SIZE(peers); i++) {
        size_t piece = i ? 37 : size;
        for (size_t sent = 0; sent < size; sent += piece) {
            buffer_append(&peers[i]->input, data + sent, min(piece, size - sent));
            if (!succeeded(hub_read(hub, peers[i])))
                break;
            hub_merge(hub, NEVER / 2);
        }
        hub_close_peer(hub, peers[i], "it left");
    }
    hub_finish(hub, 0);
}

static void fuzz_protocol(const uint8_t *data, size_t size)
{
    CLEANUP(setup_deinit) struct setup setup;
    setup_init(&setup);
    setup.frame = 100;
    setup.memory = 1 << 20;
    setup.bandwidth = 64 << 10;
    CHECK(succeeded(setup_add_rule(&setup, "t(B[i]) - t(A[i]) < 9")
                        ?: setup_add_rule(&setup, "L(Q[i]) < 3")
                        ?: setup_add_measure(&setup, "rate(A) while not starved(W)")));
    CLEANUP(journal_deinit) struct journal journal;
    CHECK(succeeded(journal_open(&journal, &setup, NULL)));
    CLEANUP(hub_deinit) struct hub hub;
    hub_init(&hub, &journal);
    feed_hub(&hub, data, size);
    CLEANUP(document_deinit) struct document document = {0};
    monitor_report(&journal.results, &(struct report_options){3, true, true, false}, &document);
    free(document_to_text(&document));
}

/* fuzz.sh has made the folder, in an XDG_CONFIG_HOME of its own. */
static void fuzz_calibration(const uint8_t *data, size_t size)
{
    AUTO_FREE char *path = calibration_path("fuzzed");
    write_file(path, data, size);
    succeeded(delay_options_fill_calibrated(&(struct machine){0}, "fuzzed"));
}

/* As C, as Rust and as Fortran. Each line has a block of its own, so that ASan sees its end. */
static void fuzz_source(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xformat("%.*s", (int)size, data);
    AUTO_VECTOR(const char *, lines);
    for (char *rest = text; rest;)
        vector_push(&lines, xstrdup(strsep(&rest, "\n")));
    AUTO_FREE statement_vector loops = {0};
    for (unsigned language = 0; language < 3; language++, loops.count = 0) {
        if (language < 2)
            scan_braced_loops(lines.items, lines.count, language, &loops);
        else
            scan_fortran_loops(lines.items, lines.count, &loops);
        vector_for_each (loop, &loops)
            CHECK(loop->first && loop->first <= loop->line && loop->line <= loop->last &&
                  loop->last <= lines.count);
    }
    vector_for_each (line, &lines) {
        is_test_or_block_end(*line);
        free((char *)*line);
    }
}

const struct target targets[] = {
    {"calibration", fuzz_calibration, mutate_text},
    {"events", fuzz_events, mutate_text},
    {"frames", fuzz_frames, mutate_text},
    {"memories", fuzz_memories, mutate_text},
    {"objects", fuzz_objects, mutate_text},
    {"perf-data", fuzz_perf, mutate_bytes},
    {"perf-text", fuzz_perf, mutate_text},
    {"plan", fuzz_plan, mutate_text},
    {"profile", fuzz_profile, mutate_text},
    {"protocol", fuzz_protocol, mutate_text},
    {"rules", fuzz_rules, mutate_text},
    {"source", fuzz_source, mutate_text},
    {"trace", fuzz_trace, mutate_trace},
    {"xfor", fuzz_xfor, mutate_text},
    {0},
};
