/* `objgrind order`: a link order from a trace. */
#include "analyzers/order/order.h"
#include "analyzers/cli/command.h"
#include "analyzers/cli/trace_operand.h"
#include "objgrind/base/output_file.h"

enum {
    USUAL_TLB_ENTRIES = 64
};

static struct error *write_wanted(struct output_file *file, const struct link_order *order,
                                  void (*write)(const struct link_order *, FILE *))
{
    if (!file->stream)
        return NULL;
    write(order, file->stream);
    return output_file_commit(file);
}

static struct error *run_order(int argc, char **argv, int *exit_status)
{
    (void)exit_status;
    const char *script = NULL, *symbols = NULL, *module = NULL;
    uint64_t tlb_entries = USUAL_TLB_ENTRIES;
    const struct command_option own[] = {{"script", .text = &script},
                                         {"symbols", .text = &symbols},
                                         {"module", .text = &module},
                                         {"tlb-entries", .count = &tlb_entries},
                                         {0}};
    CLEANUP(trace_operand_deinit) struct trace_operand operand = {0};
    TRY(parse_trace_arguments(argc, argv, own, &operand));
    if (tlb_entries < 1 || tlb_entries > CACHE_MAX_WAYS)
        return error_new("--tlb-entries must be from 1 to %d", CACHE_MAX_WAYS);
    TRY(check_are_distinct((const char *[]){script, symbols, operand.arguments.output}, 3));
    CLEANUP(output_file_deinit) struct output_file script_file = {0};
    CLEANUP(output_file_deinit) struct output_file symbols_file = {0};
    if (script)
        TRY(open_answer_file(&operand.arguments, script, &script_file));
    if (symbols)
        TRY(open_answer_file(&operand.arguments, symbols, &symbols_file));
    TRY(open_trace_operand(&operand));

    CLEANUP(link_order_deinit) struct link_order order = {0};
    TRY(link_order_find(&order, &operand.replay, module, tlb_entries));
    TRY(write_wanted(&script_file, &order, link_order_write_script));
    TRY(write_wanted(&symbols_file, &order, link_order_write_symbols));
    CLEANUP(document_deinit) struct document document = {.view = operand.arguments.view};
    link_order_report(&order, script, &document);
    return write_document(&operand.arguments, &document);
}

static const struct command order_command = {
    .name = "order",
    .summary = "A link order for functions and static data, and hot paths",
    .help = "usage: objgrind order [OPTIONS] [TRACE | -- PROGRAM...]\n\n"
            "Simulates several orders of the functions and variables, and keeps the "
            "best.\n" TRACE_OPERAND_HELP "\n"
            "  --script=FILE      write a script for GNU ld or lld, to link with -Wl,-T,FILE\n"
            "  --symbols=FILE     write the order as a list, for lld's --symbol-ordering-file\n"
            "  --module=NAME      the program or library to order (default: your busiest)\n"
            "  --tlb-entries=N    the pages that each TLB holds (default: 64)\n" COMMON_OPTIONS_HELP
            "\nExamples:\n"
            "  cc -g -O2 -ffunction-sections -fdata-sections -c *.c && cc *.o -o app\n"
            "  objgrind order --script=order.ld -- ./app\n"
            "  cc *.o -Wl,-T,order.ld -o app\n",
    .run = run_order,
};
REGISTER_COMMAND(order_command);
