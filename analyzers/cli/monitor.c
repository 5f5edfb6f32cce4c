/* `objgrind monitor`: taps, frames and performance assertions. */
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "analyzers/cli/simulated_agent.h"
#include "analyzers/cli/valgrind.h"
#include "analyzers/monitor/monitor_report.h"
#include "analyzers/monitor/network.h"
#include "analyzers/monitor/observer.h"
#include "analyzers/monitor/recorded.h"
#include "analyzers/monitor/server.h"
#include "analyzers/monitor/verdict.h"
#include "objgrind/base/child.h"
#include "objgrind/base/output_file.h"

#define NEXT_ROW "\033D"
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define NO_WRAP "\033[?7l"
#define WRAP "\033[?7h"
#define ERASE_BELOW "\033[J"

/* These go to the Valgrind tool as they are. */
static const char *const machine_options[] = {"I1", "D1", "L2", "LL", "machine", "model"};

struct request {
    struct arguments arguments;
    option_values rules, files, measures, latencies;
    const char *events, *store, *frame, *outliers, *listen, *connect;
    uint64_t bandwidth, memory;
    struct ring_options rings;
    const char *machine[ARRAY_SIZE(machine_options)];
    option_values run_options;
    bool is_all_global, is_live, simulates;
    struct report_options report;

    struct setup setup;
    struct journal journal;
    char *default_store;
};

static void request_deinit(struct request *request)
{
    vector_free(&request->rules);
    vector_free(&request->files);
    vector_free(&request->measures);
    vector_free(&request->latencies);
    vector_free(&request->run_options);
    journal_deinit(&request->journal);
    setup_deinit(&request->setup);
    free(request->default_store);
}

static struct error *read_options(struct request *request, int argc, char **argv)
{
    const struct command_option own[] = {{"assert", .each = &request->rules},
                                         {"rules", .each = &request->files},
                                         {"measure", .each = &request->measures},
                                         {"latency", .each = &request->latencies},
                                         {"events", .text = &request->events},
                                         {"store", .text = &request->store},
                                         {"frame", .text = &request->frame},
                                         {"bandwidth", .size = &request->bandwidth},
                                         {"memory", .size = &request->memory},
                                         {"buffer", .size = &request->rings.bytes},
                                         {"threads", .count = &request->rings.count},
                                         {"global", .flag = &request->is_all_global},
                                         {"listen", .text = &request->listen},
                                         {"connect", .text = &request->connect},
                                         {"simulate", .flag = &request->simulates},
                                         {"run-option", .each = &request->run_options},
                                         {machine_options[0], .text = &request->machine[0]},
                                         {machine_options[1], .text = &request->machine[1]},
                                         {machine_options[2], .text = &request->machine[2]},
                                         {machine_options[3], .text = &request->machine[3]},
                                         {machine_options[4], .text = &request->machine[4]},
                                         {machine_options[5], .text = &request->machine[5]},
                                         {"live", .flag = &request->is_live},
                                         {"outliers", .text = &request->outliers},
                                         {"show-frames", .flag = &request->report.shows_frames},
                                         {"histograms", .flag = &request->report.shows_histograms},
                                         {0}};
    TRY(parse_arguments(argc, argv, own, &request->arguments));
    char *end;
    request->report.outlier_deviations = strtod(request->outliers, &end);
    if (*end || !(request->report.outlier_deviations > 0))
        return error_new("--outliers: '%s' is not a number of deviations", request->outliers);
    if (request->bandwidth < 2 * HEARTBEAT_BANDWIDTH)
        return error_new("--bandwidth must be at least 1K");
    if (request->rings.bytes < 1024 || request->rings.bytes > 1 << 30)
        return error_new("--buffer must be from 1K to 1G");
    if (!request->rings.count || request->rings.count > 65536)
        return error_new("--threads must be from 1 to 65536");
    request->setup.memory = min(request->memory, INT64_MAX);
    request->setup.is_all_global = request->is_all_global;
    return NULL;
}

static bool asks_questions(const struct request *request)
{
    return request->rules.count || request->files.count || request->measures.count ||
           request->latencies.count || request->frame || request->store || request->is_all_global;
}

static struct error *add_questions(struct request *request)
{
    struct setup *setup = &request->setup;
    vector_for_each (rule, &request->rules)
        TRY(error_wrap(setup_add_rule(setup, *rule), "--assert"));
    vector_for_each (file, &request->files)
        TRY(setup_add_file(setup, *file));
    vector_for_each (measure, &request->measures)
        TRY(error_wrap(setup_add_measure(setup, *measure), "--measure"));
    vector_for_each (taps, &request->latencies)
        TRY(error_wrap(setup_add_latency(setup, *taps), "--latency"));
    return NULL;
}

static struct error *set_frame(struct request *request, int64_t usual, int64_t shortest)
{
    struct setup *setup = &request->setup;
    double one = pow(10, setup->language.decimals);
    const char *rest = request->frame;
    double length = rest ? scan_number(&rest) * one : usual;
    if (rest && (*rest || !(4 * length < NEVER)))
        return error_new("--frame: '%s' is not a length of time such as 100ms", request->frame);
    if (length < shortest)
        return error_new("--frame must be at least %.15g%s", shortest / one,
                         setup->clock == CLOCK_NANOSECONDS ? "ns" : "");
    setup->frame = llround(length);
    return NULL;
}

static struct error *check_files(const struct request *request)
{
    const char *output = request->arguments.output;
    return check_are_distinct((const char *[]){output, request->store}, 2)
               ?: check_is_no_input(output, &request->events, 1)
               ?: check_is_no_input(output, request->files.items, request->files.count);
}

static struct error *play_events(struct request *request)
{
    CLEANUP(recorded_deinit) struct recorded recorded = {0};
    TRY(recorded_read(&recorded, request->events, MAX_EVENTS_HELD));
    request->setup.clock = CLOCK_RECORDED;
    request->setup.language.decimals = recorded.decimals;
    int64_t duration = recorded_duration(&recorded), usual = 1;
    while (duration / usual > 100)
        usual *= 10;
    TRY(set_frame(request, usual, duration / 1000000 + 1));
    TRY(add_questions(request));
    TRY(error_wrap(recorded_check(&recorded, &request->setup), "%s", request->events));
    TRY(journal_open(&request->journal, &request->setup, request->store));
    return recorded_play(&recorded, &request->journal);
}

/* The cursor goes back to the table's top, so that the program's own output is never erased. */
static void show_live(struct results *results, void *context)
{
    const struct request *request = context;
    struct report_options options = {request->report.outlier_deviations, .is_live = true};
    CLEANUP(document_deinit) struct document document = {0};
    monitor_report(results, &options, &document);
    AUTO_FREE char *text = document_to_text(&document);
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    AUTO_FREE byte_buffer screen = {0};
    AUTO_FREE byte_buffer room = {0};
    int lines = 0;
    for (char *rest = text; rest && lines + 2 < (window.ws_row ?: 24); lines++) {
        buffer_printf(&screen, "\n%s", strsep(&rest, "\n"));
        buffer_printf(&room, NEXT_ROW);
    }
    /* Room is made first, since scrolling would spoil the saved position. */
    fprintf(stderr, "%.*s\033[%dA" SAVE_CURSOR NO_WRAP ERASE_BELOW "%.*s" WRAP RESTORE_CURSOR,
            (int)room.count, room.items, lines, (int)screen.count, screen.items);
}

/* The monitor's socket is known only once it has been made. */
static struct error *exec_simulation(char *const *arguments)
{
    AUTO_VECTOR(char *, command);
    AUTO_FREE char *monitor = xformat("--monitor=%s", getenv(MONITOR_VARIABLE));
    vector_push(&command, monitor);
    do
        vector_push(&command, *arguments);
    while (*arguments++);
    return exec_valgrind(command.items);
}

/* The tool's options are checked here, so that a bad one is refused before anything runs. */
static struct error *plan_simulation(const struct request *request, struct arena *arena,
                                     struct run_plan *plan)
{
    size_t count = request->arguments.operand_count + request->run_options.count;
    const char **word =
        arena_alloc(arena, (count + ARRAY_SIZE(machine_options) + 3) * sizeof(*word));
    char *const *program = plan->program;
    plan->program = (char *const *)word;
    plan->start = exec_simulation;
    *word++ = "-q";
    *word++ = "--trace-children=yes";
    CLEANUP(engine_options_deinit) struct engine_options options = {0};
    for (size_t i = 0; i < ARRAY_SIZE(machine_options); i++) {
        if (!request->machine[i])
            continue;
        *word = arena_format(arena, "--%s=%s", machine_options[i], request->machine[i]);
        TRY(engine_options_parse(&options, *word++));
    }
    vector_for_each (option, &request->run_options)
        *word++ = *option;
    while (*program)
        *word++ = *program++;
    return engine_options_finish(&options) ?: simulated_check(&request->setup, &options.machine);
}

static struct run_plan plan_run(struct request *request)
{
    return (struct run_plan){.program = request->arguments.program,
                             .start = exec_command,
                             .rings = request->rings,
                             .tcp_listener = -1,
                             .show = request->is_live ? show_live : NULL,
                             .context = request};
}

/* Pids recur, and in containers they are often the same in every run. */
static char *unused_store(void)
{
    char *path = xformat("objgrind.frames.%d", getpid());
    for (unsigned attempt = 2; access(path, F_OK) == 0; attempt++) {
        free(path);
        path = xformat("objgrind.frames.%d-%u", getpid(), attempt);
    }
    return path;
}

static struct error *watch_run(struct request *request)
{
    /* The setup's is for 10^9 units of time, and a simulated second is 10^8 instructions. */
    request->setup.bandwidth = min(request->bandwidth, 1ULL << 50) * (request->simulates ? 10 : 1);
    if (request->simulates)
        setup_simulate(&request->setup);
    TRY(request->simulates ? set_frame(request, 100000, 10000)
                           : set_frame(request, 100000000, 1000000));
    TRY(add_questions(request));
    struct run_plan plan = plan_run(request);
    CLEANUP(arena_deinit) struct arena arena = {0};
    if (request->simulates)
        TRY(plan_simulation(request, &arena, &plan));
    CLEANUP(close_descriptor) int listener = -1;
    if (request->listen) {
        if (strchr(request->listen, '/'))
            return error_new("--listen takes HOST:PORT");
        TRY(error_wrap(network_listen(request->listen, &listener), "--listen"));
        fprintf(stderr, "objgrind: listening on port %u\n", network_port(listener));
        plan.tcp_listener = listener;
    }
    request->default_store = unused_store();
    const char *store = request->store ?: request->default_store;
    TRY(journal_open(&request->journal, &request->setup, store));
    struct error *error = monitor_run(&plan, &request->journal);
    if (request->is_live)
        fputs(ERASE_BELOW, stderr);
    if (error && !request->store)
        unlink(store);
    return error;
}

static struct error *read_frames(struct request *request)
{
    const struct arguments *arguments = &request->arguments;
    if (asks_questions(request))
        return error_new(
            "rules, measures and frames are set for a run: add `-- ./app` or --events=CSV");
    if (arguments->operand_count != 1)
        return error_new("give a program after `--`, or --events=CSV, or one frames file");
    return journal_read(&request->journal, &request->setup, arguments->operands[0]);
}

static struct error *check_mode(const struct request *request)
{
    const struct arguments *arguments = &request->arguments;
    if (arguments->program && !arguments->program[0])
        return error_new("no program follows `--`");
    bool runs = arguments->program || request->listen;
    if (request->events && (runs || arguments->operand_count))
        return error_new("--events stands in place of a program or a frames file");
    if (runs && arguments->operand_count && arguments->operands != arguments->program)
        return error_new("'%s' is not an option; a program to run follows `--`",
                         arguments->operands[0]);
    if (request->connect && (!arguments->program || request->listen || asks_questions(request)))
        return error_new("--connect takes a program, and gets its rules from the monitor");
    if (request->simulates && (!arguments->program || request->listen || request->connect))
        return error_new("--simulate takes a program, and watches this host alone");
    for (size_t i = 0; !request->simulates && i < ARRAY_SIZE(machine_options); i++) {
        if (request->machine[i] || request->run_options.count)
            return error_new("--%s goes with --simulate",
                             request->machine[i] ? machine_options[i] : "run-option");
    }
    return check_files(request);
}

static struct error *run_monitor(int argc, char **argv, int *exit_status)
{
    CLEANUP(request_deinit)
    struct request request = {.outliers = "3",
                              .bandwidth = 64 << 10,
                              .memory = 256 << 20,
                              .rings = {8 << 20, 256},
                              .is_live = isatty(STDERR_FILENO)};
    setup_init(&request.setup);
    TRY(read_options(&request, argc, argv));
    TRY(check_mode(&request));
    if (request.connect) {
        struct run_plan plan = plan_run(&request);
        return monitor_join(&plan, request.connect, exit_status);
    }
    bool runs = request.arguments.program || request.listen;
    TRY(runs             ? watch_run(&request)
        : request.events ? play_events(&request)
                         : read_frames(&request));
    struct results *results = &request.journal.results;
    CLEANUP(document_deinit) struct document document = {.view = request.arguments.view};
    monitor_report(results, &request.report, &document);
    if (runs)
        document_paragraph(&document, "The frames are in %s.", request.journal.path);
    TRY(write_document(&request.arguments, &document));
    *exit_status = !all_rules_hold(results) ? EXIT_CHECK_FAILED
                   : runs                   ? results->exit_status
                                            : EXIT_DONE;
    return journal_close(&request.journal);
}

static const struct command monitor_command = {
    .name = "monitor",
    .summary = "Watch a pipeline's taps, and check rules about its performance",
    .help =
        "usage: objgrind monitor [OPTIONS] -- PROGRAM [ARGUMENTS]\n"
        "       objgrind monitor [OPTIONS] --events=CSV\n"
        "       objgrind monitor [OPTIONS] FRAMES\n\n"
        "Watches the taps (<objgrind_tap.h>, -lobjgrind-tap) of all threads and processes of a\n"
        "run, or reads them from a file. Exits with 1 if a rule is violated or undecided.\n\n"
        "  --assert=RULE      a rule that must hold for every i; may be repeated, as may the next "
        "3\n"
        "  --measure=[NAME:]EXPRESSION  also report this\n"
        "  --latency=FROM,TO  the time from one tap to another, and the items between them\n"
        "  --rules=FILE       a rule, `measure ...` or `latency ...` on each line\n"
        "  --events=CSV       columns tap and time, and optionally length, value and state\n"
        "  --store=FILE       the frames file (default for a run: objgrind.frames.PID)\n"
        "  --frame=TIME       the shortest frame (default: 100ms)\n"
        "  --bandwidth=SIZE   bytes of frames a second from each agent (default: 64K)\n"
        "  --memory=SIZE      the most that one rule may hold (default: 256M)\n"
        "  --buffer=SIZE      each thread's ring, at 16 bytes an event (default: 8M)\n"
        "  --threads=N        the most tapped threads at one time in a process (default: 256)\n"
        "  --global           number each tap's events over all processes, never within one\n"
        "  --simulate         run under the Valgrind tool: time is instructions, each event such "
        "as\n"
        "                     DLmr is a term, and each object's misses are shown over time\n"
        "  --I1= --D1= --L2=  --LL= --machine= --model=  with --simulate, as for `objgrind run`\n"
        "  --run-option=OPTION  with --simulate, any other option of `objgrind run`\n"
        "  --listen=HOST:PORT   also take agents over TCP, which is not authenticated\n"
        "  --connect=HOST:PORT  run the program here, and report to the monitor there\n"
        "  --live=yes|no      show a table during the run (default: on a terminal)\n"
        "  --outliers=N       deviations from the mean that make an outlier (default: 3)\n"
        "  --histograms       show each measure's histogram\n"
        "  --show-frames      show each frame\n" COMMON_OPTIONS_HELP "\nExamples:\n"
        "  objgrind monitor --assert='t(A.Output[i]) - t(A.Input[i]) <= 125us' -- ./app\n"
        "  objgrind monitor --assert='L(A.InQueue[i]) <= 100' --events=run.csv\n"
        "  objgrind monitor --measure='rate(A.Output) while not starved(A)' -- ./app\n",
    .run = run_monitor,
};
REGISTER_COMMAND(monitor_command);
