#include <inttypes.h>
#include <math.h>

#include "analyzers/monitor/presenter.h"
#include "analyzers/monitor/verdict.h"
#include "objgrind/base/quantity.h"

enum {
    VIOLATIONS_SHOWN = 3
};

static const char *const verdict_names[] = {"holds", "violated", "undecided"};

static const char *place_of(const struct presenter *presenter, const struct judgement *judgement)
{
    if (presenter->results->setup->clock == CLOCK_RECORDED)
        return "in the file";
    if (judgement->processes > 1)
        return arena_format(&presenter->document->arena, "in each of %u processes by itself",
                            judgement->processes);
    return judgement->processes ? "by its process's agent" : "by the monitor";
}

static void explain_violation(const struct presenter *presenter, const struct question *rule,
                              const struct violation *violation)
{
    AUTO_FREE byte_buffer line = {0};
    for (unsigned i = 0; i < rule->expression.operand_count; i++)
        buffer_printf(&line, "%s%s = %.16g", i ? ", " : "", rule->expression.operands[i].text,
                      violation->values[i] / presenter->one);
    document_detail(presenter->document, "i = %" PRId64 ": %.*s", violation->index, (int)line.count,
                    line.items);
}

static void explain_rule(const struct presenter *presenter, const struct question *rule,
                         const struct judgement *judgement)
{
    struct document *document = presenter->document;
    const struct answers *answers = judgement->answers;
    const char *place = place_of(presenter, judgement);
    bool is_open = presenter->options->is_live && !answers->violations;
    document_finding(document, "%s: %s",
                     is_open               ? "so far"
                     : answers->violations ? "VIOLATED"
                                           : verdict_names[judgement->verdict],
                     rule->text);
    document_detail(document, "%" PRIu64 " of %" PRIu64 " checks failed; checked %s.",
                    answers->violations, answers->checked, place);
    if (presenter->options->is_live)
        return;
    size_t shown = document_limit(document, answers->earliest.count, VIOLATIONS_SHOWN);
    for (size_t i = 0; i < shown; i++)
        explain_violation(presenter, rule, &answers->earliest.items[i]);
    if (judgement->doubt)
        document_detail(document, "Not all was checked: %s.", judgement->doubt);
}

static void list_violations(const struct presenter *presenter, struct table *table,
                            const struct question *rule, const struct answers *answers)
{
    vector_for_each (violation, &answers->earliest) {
        table_row(table, cell_integer(violation->index),
                  number_cell(presenter, violation->time / presenter->one, true));
        for (unsigned i = 0; i < rule->expression.operand_count; i++)
            table_row(table->nested, cell_text(rule->expression.operands[i].text),
                      number_cell(presenter, violation->values[i] / presenter->one, false));
    }
}

static void present_rules(const struct presenter *presenter)
{
    struct table *table = document_table(presenter->document, "assertions", {NULL, "text"},
                                         {NULL, "verdict"}, {NULL, "checked"}, {NULL, "violations"},
                                         {NULL, "first"}, {NULL, "scope"}, {NULL, "doubt"});
    if (document_is_tree(presenter->document))
        table_nest(table_nest(table, "earliest", {NULL, "index"}, {NULL, "time"}), "values",
                   {NULL, "term"}, {NULL, "value"});
    vector_for_each (item, &presenter->results->setup->questions) {
        const struct question *rule = *item;
        if (rule->subject != SUBJECT_RULE)
            continue;
        struct judgement judgement = judge_rule(presenter->results, rule);
        const struct answers *answers = judgement.answers;
        explain_rule(presenter, rule, &judgement);
        table_row(table, cell_text(rule->text), cell_text(verdict_names[judgement.verdict]),
                  cell_count(answers->checked), cell_count(answers->violations),
                  answers->earliest.count ? cell_integer(answers->earliest.items[0].index)
                                          : cell_none(),
                  cell_text(judgement.processes ? "local" : "global"), cell_text(judgement.doubt));
        if (table->nested)
            list_violations(presenter, table->nested, rule, answers);
    }
}

static void present_blocks(const struct presenter *presenter)
{
    struct document *document = presenter->document;
    AUTO_FREE block_list blocks = {0};
    rank_blocks(presenter->results, &blocks);
    const struct block_times *worst = blocks.count && blocks.items[0].working ? blocks.items : NULL;
    document_value(document, "bottleneck", cell_text(worst ? worst->name : NULL));
    if (worst)
        document_paragraph(document, "The bottleneck is %s: it worked for %.0f%% of the run.",
                           worst->name,
                           100 * worst->working / worst->threads /
                               ((double)presenter->results->end - presenter->results->start));
    struct table *table =
        document_table(document, "blocks", {"Block", "name"}, {"Threads", "threads"},
                       {"Working", "working"}, {"Starved", "starved"}, {"Blocked", "blocked"});
    for (size_t i = 0; i < document_limit(document, blocks.count, 20); i++) {
        const struct block_times *block = &blocks.items[i];
        double total = block->working + block->starved + block->blocked;
        table_row(table, cell_text(block->name), number_cell(presenter, block->threads, false),
                  cell_percent(block->working, total), cell_percent(block->starved, total),
                  cell_percent(block->blocked, total));
    }
}

static void present_troubles(const struct presenter *presenter)
{
    const struct results *results = presenter->results;
    struct document *document = presenter->document;
    if (results->dropped)
        document_paragraph(document,
                           "%" PRIu64
                           " events were dropped; raise --buffer or --threads, or tap less often.",
                           results->dropped);
    if (results->agents_lost)
        document_paragraph(document, "Agents lost: %u (%s). What they had reported is here.",
                           results->agents_lost, results->loss_reason);
    if (presenter->options->is_live)
        return;
    if (!results->is_complete)
        document_paragraph(document, "The frames end before the run did.");
    if (results->exit_status)
        document_paragraph(document, "The program ended with status %d.", results->exit_status);
    if (!results->has_begun && !results->dropped)
        document_paragraph(document, "No tap fired. A program gets its taps from <objgrind_tap.h> "
                                     "and -lobjgrind-tap.");
}

static void present_cost(const struct presenter *presenter)
{
    const struct results *results = presenter->results;
    const struct monitoring_cost *cost = &results->cost;
    struct document *document = presenter->document;
    document_value(document, "complete", cell_flag(results->is_complete && !results->agents_lost));
    document_value(
        document, "duration",
        number_cell(presenter, ((double)results->end - results->start) / presenter->one, true));
    document_value(document, "dropped", cell_count(results->dropped));
    if (results->setup->clock == CLOCK_RECORDED)
        return;
    document_value(document, "exit_status", cell_integer(results->exit_status));
    document_value(document, "agents", cell_count(results->agents));
    document_value(document, "agents_lost", cell_count(results->agents_lost));
    document_value(document, "events", cell_count(cost->events));
    document_value(document, "tap_ns", cell_count(cost->tap_time));
    document_value(document, "monitor_cpu_ns", cell_count(cost->cpu_time));
    document_value(document, "frame_bytes", cell_count(cost->frame_bytes));
    document_value(document, "event_bytes", cell_count(cost->event_bytes));
    if (presenter->options->is_live || !cost->events || results->setup->clock != CLOCK_NANOSECONDS)
        return;
    document_paragraph(document,
                       "Monitoring %s events over %s cost about %s in the taps, and %s of CPU "
                       "outside the program. %u agent%s sent %s of frames and %s of events.",
                       format_count(cost->events).text,
                       spell_number(presenter, (double)results->end - results->start, true),
                       spell_number(presenter, cost->tap_time, true),
                       spell_number(presenter, cost->cpu_time, true), results->agents,
                       results->agents == 1 ? "" : "s", format_size(cost->frame_bytes).text,
                       format_size(cost->event_bytes).text);
}

void monitor_report(struct results *results, const struct report_options *options,
                    struct document *document)
{
    struct presenter presenter = {results, options, document,
                                  pow(10, results->setup->language.decimals)};
    document->title = "objgrind monitor";
    present_rules(&presenter);
    present_blocks(&presenter);
    present_taps(&presenter);
    present_measures(&presenter);
    present_objects(&presenter);
    present_frames(&presenter);
    present_troubles(&presenter);
    present_cost(&presenter);
}
