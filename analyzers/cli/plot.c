#include "analyzers/cli/plot.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "analyzers/cli/command.h"
#include "analyzers/report/figure.h"
#include "objgrind/base/text.h"

#define CALL_PREFIX "plot "

static const struct {
    const char *name, *command;
    const char *needs; /* Said if there is nothing to draw */
} kinds[CHART_KIND_COUNT] = {
    [CHART_OBJECTS] = {"objects", "report", "no object has misses at that level, or samples"},
    [CHART_HEATMAP] = {"heatmap", "report", "no object has misses at that level, or samples"},
    [CHART_SETS] = {"sets", "conflicts", "no loop's sets were seen; record with --detail=yes"},
    [CHART_DISTANCES] = {"distances", "conflicts",
                         "no loop's distances were seen; record with --detail=yes"},
    [CHART_FIELDS] = {"fields", "split", "no struct has a noticeable share of the cost"},
    [CHART_CURVES] = {"curves", "curve", "no cache would miss"},
    [CHART_TIME] =
        {"time", "monitor",
         "no misses at that level; give `-- PROGRAM`, or frames of `monitor --simulate`"},
    [CHART_RANGES] = {"ranges", "threads", "no loop has two threads in one object"},
    [CHART_PLACEMENT] = {"placement", "place", "there are no misses, or --sweep was given"},
    [CHART_SWEEP] = {"sweep", "place", "give --sweep=MEMORY, with sizes that the objects fit"},
    [CHART_VALIDATION] = {"validation", "validate", "the profiles have nothing to compare"},
    [CHART_FRAMES] = {"frames", "monitor", "no tap had events over any length of time"},
};

static const char *const picture_names[PICTURE_FORMAT_COUNT + 1] = {
    [PICTURE_TEXT] = "text", [PICTURE_SVG] = "svg", [PICTURE_PNG] = "png", [PICTURE_PDF] = "pdf"};
static const char *const picture_suffixes[PICTURE_FORMAT_COUNT] = {
    [PICTURE_TEXT] = "txt", [PICTURE_SVG] = "svg", [PICTURE_PNG] = "png", [PICTURE_PDF] = "pdf"};
static const struct {
    unsigned least, most;
} widths[PICTURE_FORMAT_COUNT] = {[PICTURE_TEXT] = {60, 400},
                                  [PICTURE_SVG] = {400, 4000},
                                  [PICTURE_PNG] = {800, 8000},
                                  [PICTURE_PDF] = {400, 4000}};

static enum chart_kind kind_named(const char *name)
{
    for (unsigned kind = CHART_NONE + 1; kind < CHART_KIND_COUNT; kind++) {
        if (strcmp(kinds[kind].name, name) == 0)
            return kind;
    }
    return CHART_NONE;
}

void add_plot_options(const char *command, struct arguments *arguments, option_list *options)
{
    static const char *const levels[] = {"L1", "L2", "LL", NULL};
    if (!starts_with(command, CALL_PREFIX))
        return;
    struct plot_view *plot = &arguments->view.plot;
    *plot = (struct plot_view){kind_named(command + strlen(CALL_PREFIX)), NO_INDEX, NO_INDEX,
                               .has_titles = true};
    vector_for_each (option, options) {
        if (strcmp(option->name, "format") == 0)
            *option = (struct command_option){"format", .choice = &plot->format,
                                              .choices = picture_names};
    }
    vector_push(options, (struct command_option){"save", .text = &arguments->saved_plot});
    vector_push(options, (struct command_option){"width", .count = &plot->width});
    vector_push(options, (struct command_option){"titles", .flag = &plot->has_titles});
    if (plot->kind == CHART_OBJECTS || plot->kind == CHART_HEATMAP || plot->kind == CHART_TIME)
        vector_push(options,
                    (struct command_option){"level", .choice = &plot->level, .choices = levels});
}

static unsigned implied_picture_format(const struct arguments *arguments)
{
    if (!arguments->output)
        return arguments->saved_plot ? PICTURE_SVG : PICTURE_TEXT;
    const char *dot = strrchr(arguments->output, '.');
    for (unsigned format = 0; dot && format < PICTURE_FORMAT_COUNT; format++) {
        if (strcasecmp(dot + 1, picture_suffixes[format]) == 0)
            return format;
    }
    return NO_INDEX;
}

struct error *settle_plot_options(struct arguments *arguments)
{
    struct plot_view *plot = &arguments->view.plot;
    arguments->view.format = FORMAT_TEXT; /* A plot shows what text would list */
    if (plot->format == NO_INDEX)
        plot->format = implied_picture_format(arguments);
    if (plot->format == NO_INDEX)
        return error_new("%s does not end in .svg, .png, .pdf or .txt; give --format",
                         arguments->output);
    unsigned least = widths[plot->format].least, most = widths[plot->format].most;
    if (plot->width && (plot->width < least || plot->width > most))
        return error_new("--width must be from %u to %u for %s", least, most,
                         picture_names[plot->format]);
    struct winsize window;
    if (arguments->output || arguments->saved_plot ||
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) != 0)
        return NULL;
    if (plot->format == PICTURE_PNG || plot->format == PICTURE_PDF)
        return error_new("a terminal cannot show %s; give -o FILE", picture_names[plot->format]);
    if (plot->format == PICTURE_TEXT && !plot->width && window.ws_col)
        plot->width = min(max(window.ws_col, least), most);
    return NULL;
}

static struct error *save_script_and_data(const struct arguments *arguments,
                                          const struct figure *figure)
{
    const char *stem = arguments->saved_plot;
    AUTO_FREE char *script_path = xformat("%s.gp", stem);
    AUTO_FREE char *data_path = xformat("%s.dat", stem);
    AUTO_FREE char *picture_path = xformat("%s.%s", stem, picture_suffixes[figure->view.format]);
    CLEANUP(output_file_deinit) struct output_file script = {0};
    CLEANUP(output_file_deinit) struct output_file data = {0};
    TRY(open_answer_file(arguments, script_path, &script));
    TRY(open_answer_file(arguments, data_path, &data));
    figure_write_script(figure, basename(data_path), basename(picture_path), script.stream);
    figure_write_data(figure, data.stream);
    TRY(output_file_close(&script));
    TRY(output_file_commit(&data));
    return output_file_commit(&script);
}

struct error *write_plot(const struct arguments *arguments, const struct document *document)
{
    CLEANUP(figure_deinit) struct figure figure;
    figure_init(&figure, document);
    if (!figure.panels.count)
        return error_new("nothing to plot: %s", kinds[figure.view.kind].needs);
    if (arguments->saved_plot)
        TRY(save_script_and_data(arguments, &figure));
    if (!arguments->output)
        return arguments->saved_plot ? NULL : figure_draw(&figure, stdout);
    CLEANUP(output_file_deinit) struct output_file file = {0};
    TRY(output_file_open(&file, arguments->output));
    TRY(figure_draw(&figure, file.stream));
    return output_file_commit(&file);
}

static struct error *refuse_kind(const char *word)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    const char *list = kinds[CHART_NONE + 1].name;
    for (unsigned kind = CHART_NONE + 2; kind < CHART_KIND_COUNT; kind++)
        list = arena_format(&arena, "%s, %s", list, kinds[kind].name);
    return word ? error_new("'%s' is not a kind of plot, which comes first: %s", word, list)
                : error_new("name a kind of plot: %s", list);
}

static struct error *run_plot(int argc, char **argv, int *exit_status)
{
    enum chart_kind kind = argc > 1 ? kind_named(argv[1]) : CHART_NONE;
    if (!kind)
        return refuse_kind(argv[1]);
    AUTO_FREE char *call = xformat(CALL_PREFIX "%s", kinds[kind].name);
    bool names_program = false;
    for (int i = 2; i < argc; i++)
        names_program |= strcmp(argv[i], "--") == 0;
    /* Only a simulated program has misses. The option takes the kind's place. */
    int skipped = kind == CHART_TIME && names_program ? 0 : 1;
    argv[1] = "--simulate";
    argv[skipped] = call;
    return find_command(kinds[kind].command)->run(argc - skipped, argv + skipped, exit_status);
}

static const struct command plot_command = {
    .name = "plot",
    .summary = "A picture of a result, as SVG, PNG, PDF or text",
    .help =
        "usage: objgrind plot KIND [OPTIONS] [ARGUMENTS]\n\n"
        "Draws a result with gnuplot. Each KIND takes the operands and options of the command in\n"
        "brackets, and so reads the newest profile or trace in this folder if none is named.\n\n"
        "  objects           misses by object and class (report)\n"
        "  heatmap           misses by object and loop (report)\n"
        "  sets              the worst loops' misses in each set of L1 (conflicts)\n"
        "  distances         their re-conflict distances (conflicts)\n"
        "  fields            the heat of each struct's fields, by loop (split)\n"
        "  curves            misses against cache size and ways (curve)\n"
        "  time              each object's misses over time (monitor --simulate)\n"
        "  ranges            where each thread goes in an object (threads)\n"
        "  placement         objects by memory, and each method's stalls (place)\n"
        "  sweep             stalls against the size of one memory (place --sweep)\n"
        "  validation        simulated against sampled shares (validate)\n"
        "  frames            taps' rates and measures over time (monitor)\n\n"
        "  --format=svg|png|pdf|text  (default: by -o's suffix, or text)\n"
        "  -o, --output=FILE  write to FILE instead of standard output\n"
        "  --save=NAME        keep the script NAME.gp and its data NAME.dat; draws only with -o\n"
        "  --top=N            draw the worst N objects, loops or structs, up to 64\n"
        "  --level=L1|L2|LL   for objects, heatmap and time\n"
        "  --width=N          in pixels (default: 800, or 1600 for png), or characters for text\n"
        "  --titles=no        leave the titles to a paper's captions\n\nExamples:\n"
        "  objgrind plot objects\n"
        "  objgrind plot heatmap --level=LL objgrind.out.1234 -o heatmap.png\n"
        "  objgrind plot curves --titles=no --save=figure3 -o figure3.pdf -- ./app\n"
        "  objgrind plot sweep --memories=hbm-ddr --sweep=HBM -o sweep.svg\n",
    .run = run_plot,
};
REGISTER_COMMAND(plot_command);
