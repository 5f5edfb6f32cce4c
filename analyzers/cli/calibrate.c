#include <sys/stat.h>

#include "analyzers/cli/command.h"
#include "analyzers/cli/common.h"
#include "objgrind/base/output_file.h"
#include "objgrind/engine/calibration.h"
#include "objgrind/engine/delay_options.h"
#include "objgrind/engine/topology.h"

static struct error *open_in_new_folders(struct output_file *file, char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777); /* If that matters, opening the file says why */
        *slash = '/';
    }
    return output_file_open(file, path);
}

static void describe(const struct calibration *calibration, const char *processor,
                     struct document *document)
{
    static const char *const suppliers[SUPPLIER_COUNT] = {"L2", "LL", "memory"};
    const struct latencies *latencies = &calibration->latencies;
    document_paragraph(document,
                       "%s at %.2f GHz. The cycles that a miss costs beyond an L1 hit:", processor,
                       calibration->gigahertz);
    document_value(document, "processor", cell_text(processor));
    document_value(document, "gigahertz", cell_real(calibration->gigahertz, 2));
    struct table *table = document_table(
        document, "misses", {"Served by", "supplier"}, {"Walked", "bytes"},
        {"Prefetched", "prefetched"}, {"Independent", "independent"}, {"Dependent", "dependent"});
    for (unsigned supplier = 0; supplier < SUPPLIER_COUNT; supplier++) {
        const uint32_t *cycles = latencies->misses[supplier];
        if (calibration->bytes[supplier])
            table_row(table, cell_text(suppliers[supplier]),
                      cell_size(calibration->bytes[supplier]), cell_count(cycles[0]),
                      cell_count(cycles[1]), cell_count(cycles[2]));
    }
    document_paragraph(document, "A hit in the second TLB adds %u, and a page walk %u.",
                       latencies->tlbs[0], latencies->tlbs[1]);
    document_value(document, "second_tlb", cell_count(latencies->tlbs[0]));
    document_value(document, "page_walk", cell_count(latencies->tlbs[1]));
}

static struct error *read_host(struct topology *host)
{
    TRY(topology_read(NULL, host));
    if (!host->machine.caches[CACHE_D1].bytes || !host->machine.caches[CACHE_LL].bytes)
        return error_new("this host does not give the sizes of its caches");
    delay_options_fill_usual(&host->machine);
    return NULL;
}

static struct error *run_calibrate(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    bool saves = true;
    struct arguments arguments;
    TRY(parse_arguments(argc, argv, (struct command_option[]){{"save", .flag = &saves}, {0}},
                        &arguments));
    if (arguments.operand_count)
        return error_new("calibrate takes no operand: it measures this host");
    struct topology host;
    TRY(read_host(&host));
    AUTO_FREE char *path = calibration_path(host.processor);
    CLEANUP(output_file_deinit) struct output_file file = {0};
    if (saves && !path)
        return error_new("set HOME or XDG_CONFIG_HOME for the result, or give --save=no");
    if (saves)
        TRY(open_in_new_folders(&file, path));

    struct calibration calibration = calibration_measure(&host.machine);
    CLEANUP(document_deinit) struct document document = {.view = arguments.view};
    describe(&calibration, host.processor, &document);
    if (saves) {
        AUTO_FREE char *text =
            delay_options_text(&(struct machine){.latencies = calibration.latencies});
        fprintf(file.stream, "# objgrind calibrate, at %.2f GHz\n%s", calibration.gigahertz, text);
        TRY(output_file_commit(&file));
        document_paragraph(&document, "Runs on this kind of processor now use these, from %s.",
                           path);
        document_value(&document, "file", cell_text(path));
    }
    return write_document(&arguments, &document);
}

static const struct command calibrate_command = {
    .name = "calibrate",
    .summary = "Measure what misses cost on this host",
    .help = "usage: objgrind calibrate [OPTIONS]\n\n"
            "Times misses at each level and in the TLBs, for about a second; the host should be\n"
            "idle. Later runs that simulate this processor estimate their stall cycles from the\n"
            "result, which is kept in ~/.config/objgrind.\n\n"
            "  --save=no          only print it\n" COMMON_OPTIONS_HELP "\nExamples:\n"
            "  objgrind calibrate\n",
    .run = run_calibrate,
};
REGISTER_COMMAND(calibrate_command);
