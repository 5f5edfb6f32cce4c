/* objgrind place: which object goes in which memory. */
#include "analyzers/cli/command.h"
#include "analyzers/cli/trace_operand.h"
#include "objgrind/base/output_file.h"
#include "placement/solver/migration.h"
#include "placement/solver/parts.h"
#include "placement/solver/placement_report.h"
#include "placement/solver/plan.h"

#define USUAL_SECONDS 10.0
#define SECONDS_BEFORE_SETTLING 1.0

struct request {
    struct arguments arguments;
    const char *memories, *objects, *plan, *flexmalloc, *keep, *sweep, *time_limit;
    option_values pins;
    unsigned method;
    uint64_t shrink, clock_mhz, instructions;
    uint64_t copy_cycles; /* 0 if not given */
    bool reuse, split, migrate;
    double seconds; /* 0 if not given */

    bool has_trace;
    struct trace_operand trace;
    struct survey survey;
};

static void request_deinit(struct request *request)
{
    vector_free(&request->pins);
    survey_deinit(&request->survey);
    trace_operand_deinit(&request->trace);
}

static struct error *check_outputs(const struct request *request)
{
    const char *outputs[] = {request->plan, request->flexmalloc, request->arguments.output};
    const char *inputs[] = {request->memories, request->objects};
    for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
        TRY(check_is_no_input(outputs[i], inputs, ARRAY_SIZE(inputs)));
        TRY(check_output(&request->arguments, outputs[i], FILE_ANSWER));
    }
    return check_are_distinct(outputs, ARRAY_SIZE(outputs));
}

static struct error *parse_seconds(const char *text, double *seconds)
{
    char *end;
    *seconds = strtod(text, &end);
    if (*seconds > 0 && *seconds < 1e6 && (!*end || strcmp(end, "s") == 0))
        return NULL;
    return error_new("--time-limit: '%s' is not a number of seconds between 0 and a million", text);
}

static struct error *parse_operands(int argc, char **argv, const struct command_option *options,
                                    struct request *request)
{
    for (int i = 1; i < argc && !request->has_trace; i++) {
        bool names_program = !strcmp(argv[i - 1], "--") && !is_profile_file(argv[i]);
        request->has_trace = names_program || is_trace_file(argv[i]);
    }
    if (!request->has_trace)
        return parse_arguments(argc, argv, options, &request->arguments);
    vector_push(&request->trace.run_options, "--detail=yes");
    TRY(parse_trace_arguments(argc, argv, options, &request->trace));
    request->arguments = request->trace.arguments;
    return NULL;
}

static struct error *parse_request(int argc, char **argv, struct request *request)
{
    *request = (struct request){.shrink = 1, .clock_mhz = 2500, .reuse = true, .migrate = true};
    const struct command_option options[] = {
        {"memories", .text = &request->memories},
        {"objects", .text = &request->objects},
        {"method", .choice = &request->method, .choices = method_names},
        {"plan", .text = &request->plan},
        {"flexmalloc", .text = &request->flexmalloc},
        {"sweep", .text = &request->sweep},
        {"pin", .each = &request->pins},
        {"keep", .text = &request->keep},
        {"reuse", .flag = &request->reuse},
        {"split", .flag = &request->split},
        {"migrate", .flag = &request->migrate},
        {"copy-cycles", .count = &request->copy_cycles},
        {"time-limit", .text = &request->time_limit},
        {"shrink", .count = &request->shrink},
        {"clock-mhz", .count = &request->clock_mhz},
        {"instructions", .count = &request->instructions},
        {0},
    };
    TRY(parse_operands(argc, argv, options, request));
    if (!request->memories)
        return error_new("--memories is needed: a file, host, or a preset such as hbm-ddr");
    if (request->objects && request->arguments.operand_count)
        return error_new("give profiles or --objects, not both");
    if (!request->shrink || !request->clock_mhz)
        return error_new("--%s cannot be 0", request->shrink ? "clock-mhz" : "shrink");
    if (request->split && request->flexmalloc)
        return error_new("FlexMalloc places whole blocks, so --flexmalloc takes no --split");
    if (request->time_limit)
        TRY(parse_seconds(request->time_limit, &request->seconds));
    return check_outputs(request);
}

static struct error *load_trace(struct request *request, struct problem *problem)
{
    TRY(open_trace_operand(&request->trace));
    TRY(survey_take(&request->survey, &request->trace.replay));
    workload_take_profile(&problem->workload, &request->survey.profile, problem->memories.page);
    return NULL;
}

static struct error *load_workload(struct request *request, struct problem *problem)
{
    if (request->has_trace)
        return load_trace(request, problem);
    if (request->objects)
        return workload_read_csv(&problem->workload, request->objects, &problem->memories);
    const struct arguments *arguments = &request->arguments;
    AUTO_FREE char *newest = NULL;
    if (!arguments->operand_count)
        TRY(find_newest_profile(&newest));
    return workload_read_profiles(&problem->workload, newest ? &newest : arguments->operands,
                                  max(arguments->operand_count, 1), problem->memories.page);
}

static struct error *load_problem(struct request *request, struct problem *problem)
{
    TRY(memories_load(&problem->memories, request->memories, request->clock_mhz));
    for (unsigned i = 0; i < problem->memories.count; i++)
        problem->memories.list[i].bytes /= request->shrink;
    TRY(load_workload(request, problem));
    if (request->split && !problem->workload.has_heat)
        return error_new(
            "--split needs the misses by page range, which only a simulated run's profile has");
    if (request->instructions)
        problem->workload.instructions = request->instructions;
    if (!request->reuse)
        workload_forget_lifetimes(&problem->workload);
    if (request->keep)
        TRY(plan_pin_objects(problem, request->keep));
    vector_for_each (pin, &request->pins)
        TRY(error_wrap(workload_pin(&problem->workload, &problem->memories, *pin), "--pin"));
    workload_pin_immovable(&problem->workload, &problem->memories);
    return problem_check(problem);
}

/* Whoever names a time limit is willing to wait for it. */
static struct effort effort_from_now(const struct request *request)
{
    double now = seconds_now();
    return (struct effort){now + (request->seconds ?: USUAL_SECONDS),
                           now + (request->seconds ?: SECONDS_BEFORE_SETTLING)};
}

static struct error *write_plans(const struct request *request, const struct problem *problem,
                                 const uint8_t *memory_of, struct document *document)
{
    CLEANUP(output_file_deinit) struct output_file plan = {0};
    CLEANUP(output_file_deinit) struct output_file locations = {0};
    if (request->plan) {
        TRY(output_file_open(&plan, request->plan));
        plan_write(problem, memory_of, plan.stream);
        report_left_out(document, "not_identified", request->plan,
                        plan_unnamed(problem, memory_of));
    }
    if (request->flexmalloc) {
        TRY(output_file_open(&locations, request->flexmalloc));
        struct left_out left_out = {0};
        TRY(error_wrap(plan_export_flexmalloc(problem, memory_of, locations.stream, &left_out),
                       "--flexmalloc"));
        report_left_out(document, "not_exported", request->flexmalloc, left_out);
        TRY(output_file_commit(&locations));
    }
    return request->plan ? output_file_commit(&plan) : NULL;
}

static bool may_migrate(const struct request *request, const struct problem *problem)
{
    return request->migrate && request->method == METHOD_EXACT && !request->flexmalloc &&
           problem->workload.transitions.count;
}

static struct error *add_rerun(const struct request *request, const struct problem *problem,
                               const struct outcome *outcome, struct document *document)
{
    const uint8_t *memory_of = outcome_plan(outcome)->memory_of;
    if (request->objects || !plan_bypasses_caches(problem, memory_of))
        return NULL;
    if (!request->has_trace || outcome->migrating.memory_of) {
        document_paragraph(
            document,
            "What lies in uncached memory changes the misses of the rest. Give %s to "
            "simulate that.",
            request->has_trace ? "--migrate=no" : "a trace");
        return NULL;
    }
    struct rerun rerun = {0};
    TRY(rerun_plan(&rerun, &request->survey, problem, memory_of));
    report_rerun(document, problem, &rerun);
    return NULL;
}

static struct error *add_plan(const struct request *request, struct problem *problem,
                              const struct parts *parts, struct document *document)
{
    CLEANUP(outcome_deinit) struct outcome outcome = {0};
    struct effort effort = effort_from_now(request);
    struct effort share = effort_part(&effort, may_migrate(request, problem) ? 0.5 : 1);
    TRY(place_objects(&parts->problem, request->method, &share, &outcome));
    /* Unless told otherwise, a copy takes a cycle for each byte. */
    if (may_migrate(request, problem))
        plan_migration(&parts->problem, request->copy_cycles ?: problem->memories.page, &effort,
                       &outcome);
    parts_rejoin(parts, problem, &outcome);
    report_placement(document, problem, &outcome);
    TRY(add_rerun(request, problem, &outcome, document));
    return write_plans(request, problem, outcome_plan(&outcome)->memory_of, document);
}

static struct error *add_sweep(const struct request *request, const struct problem *problem,
                               struct document *document)
{
    if (request->plan || request->flexmalloc || request->method != METHOD_EXACT)
        return error_new("--sweep solves exactly and writes no plan, so it takes no --method, "
                         "--plan or --flexmalloc");
    CLEANUP(sweep_deinit) struct sweep sweep = {0};
    TRY(error_wrap(sweep_parse(&sweep, problem, request->sweep), "--sweep"));
    struct effort effort = effort_from_now(request);
    sweep_run(&sweep, problem, &effort);
    report_sweep(document, problem, &sweep);
    return NULL;
}

static struct error *run(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    CLEANUP(request_deinit) struct request request;
    TRY(parse_request(argc, argv, &request));
    CLEANUP(problem_deinit) struct problem problem = {0};
    TRY(load_problem(&request, &problem));
    CLEANUP(document_deinit)
    struct document document = {.view = request.arguments.view, .title = "Placement"};
    CLEANUP(parts_deinit) struct parts parts;
    size_t most_parts = may_migrate(&request, &problem) ? most_movers(&problem) : SIZE_MAX;
    parts_init(&parts, &problem, request.split ? max(most_parts, 1) : 0);
    TRY(request.sweep ? add_sweep(&request, &parts.problem, &document)
                      : add_plan(&request, &problem, &parts, &document));
    return write_document(&request.arguments, &document);
}

static const struct command place = {
    .name = "place",
    .summary = "Which object goes in which memory",
    .help =
        "usage: objgrind place --memories=SOURCE [OPTIONS] [PROFILE... | TRACE | -- PROGRAM...]\n"
        "\n"
        "Places objects so that their last-level misses stall the program least. Several\n"
        "profiles are ranks that share the memories of one node. With a trace or a program, a\n"
        "plan that uses an uncached memory is simulated again.\n"
        "\n"
        "  --memories=SOURCE  a memories file, hwloc XML, host, or a preset: scenario1,\n"
        "                     scenario2, hbm-ddr, ddr-cxl\n"
        "  --objects=CSV      in place of profiles: name, bytes, load_misses, and optionally\n"
        "                     store_misses, born, died, pin\n"
        "  --method=exact|greedy|inverted  how to choose (default: exact)\n"
        "  --pin=OBJECT=MEMORY\n"
        "                     keep an object, or all that match a pattern, in one memory\n"
        "  --keep=PLAN        pin the objects that an earlier plan names\n"
        "  --reuse=no         give objects their own space even if never alive together\n"
        "  --split            let a large object's hot pages lie apart from its cold ones\n"
        "  --migrate=no       move nothing between the phases that the program marks\n"
        "  --copy-cycles=N    what moving one page takes (default: a cycle for each byte)\n"
        "  --time-limit=S     seconds to search (default: 10, or 1 once within 0.1%)\n"
        "  --sweep=MEMORY[:SIZE,...]\n"
        "                     show what each size of that memory would gain\n"
        "  --plan=FILE        write the plan as XML\n"
        "  --flexmalloc=FILE  write it as FlexMalloc's locations\n"
        "  --shrink=N         divide every memory's size by N, to suit a reduced run\n"
        "  --clock-mhz=N      for latencies that hwloc has in nanoseconds (default: 2500)\n"
        "  --instructions=N   the length of the run, which a CSV does not "
        "give\n" COMMON_OPTIONS_HELP "\nExamples:\n"
        "  objgrind place --memories=hbm-ddr --plan=app.plan\n"
        "  objgrind place rank*.out --memories=node.xml --sweep=HBM\n",
    .run = run,
};
REGISTER_COMMAND(place);
