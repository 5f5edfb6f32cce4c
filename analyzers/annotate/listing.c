/* One file's text, with the costs beside each line and its objects beneath it. */
#include "analyzers/annotate/annotation.h"
#include "objgrind/profile/sampling.h"

enum {
    CONTEXT_LINES = 3,
    MOST_OBJECTS_OF_A_LINE = 4,
    NEGLIGIBLE_RATIO = 100, /* Of an object to its line */
    UNCUT_WIDTH = 10000,
};

void add_line_columns(struct table *table, const struct profile *profile)
{
    table_add_column(table, "Samples", NULL);
    table_add_spare_column(table, "Accesses");
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        table_add_column(table, profile_has_level(profile, level) ? level_name(level) : NULL, NULL);
    table_add_column(table, "Share", NULL);
}

static struct cell cell_unless_zero(uint64_t count)
{
    return count ? cell_count(count) : cell_none();
}

void add_line_cells(struct table *table, const struct annotation *annotation,
                    const struct costs *costs)
{
    static const struct costs nothing;
    costs = costs ?: &nothing;
    uint64_t score = profile_rank_score(annotation->profile, costs);
    table_row(table, cell_unless_zero(costs->of[EVENT_SAMPLES]),
              cell_unless_zero(costs_accesses(costs)));
    for (unsigned level = 0; level < EVENT_LEVELS; level++)
        table_row(table, cell_unless_zero(costs_data_misses(costs, level)));
    table_row(table, score ? cell_percent(score, annotation->sums.total_score) : cell_none());
}

static const char *describe_object(struct arena *arena, const struct profile *profile,
                                   const struct object_costs *used, int indent)
{
    const char *text =
        arena_format(arena, "%*s^ %s", indent, "", profile->objects.items[used->object].name);
    struct miss_cause cause = main_miss_cause(profile, &used->costs);
    return cause.class ? arena_format(arena, "%s: %s %s", text, level_name(cause.level),
                                      cause.class)
                       : text;
}

/* Those of the line that was last selected. A sole object's counts would only repeat the line's. */
static void add_objects(struct table *table, const struct annotation *annotation,
                        uint64_t line_score, int indent)
{
    const struct profile *profile = annotation->profile;
    const struct region_breakdown *breakdown = &annotation->sums.breakdown;
    for (size_t i = 0; i < min(breakdown->objects.count, MOST_OBJECTS_OF_A_LINE); i++) {
        const struct object_costs *used = &breakdown->objects.items[i];
        uint64_t score = profile_rank_score(profile, &used->costs);
        if (!score || score < line_score / NEGLIGIBLE_RATIO)
            break;
        add_line_cells(table, annotation, breakdown->objects.count > 1 ? &used->costs : NULL);
        table_row(table, cell_none(),
                  cell_text(describe_object(&table->document->arena, profile, used, indent)));
    }
}

/* `line` is an index into the sums, or NO_INDEX. */
static void add_line(struct table *table, struct annotation *annotation, uint32_t line,
                     uint32_t number, const char *text)
{
    struct costs costs = {0};
    if (line != NO_INDEX)
        costs = line_sums_select(&annotation->sums, line);
    add_line_cells(table, annotation, &costs);
    table_row(table, cell_integer(number), cell_text(text));
    if (line != NO_INDEX)
        add_objects(table, annotation, annotation->sums.lines.items[line].score, strspn(text, " "));
}

/* By line number. Free it. */
static bool *choose_lines(const struct annotated_file *file, uint64_t context)
{
    size_t count = file->text.lines.count;
    bool *is_shown = xcalloc(count + 1, sizeof(*is_shown));
    if (context == USUAL_CONTEXT && file->named)
        return memset(is_shown, true, count + 1);
    context = context == USUAL_CONTEXT ? CONTEXT_LINES : min(context, count);
    vector_for_each (number, &file->worst) {
        size_t first = *number > context ? *number - context : 1;
        if (*number <= count)
            memset(is_shown + first, true, min(*number + context, count) + 1 - first);
    }
    return is_shown;
}

static void add_table(struct document *document, struct annotation *annotation,
                      const struct annotated_file *file)
{
    CLEANUP(index_map_deinit) struct index_map by_number = {0};
    vector_for_each (line, &file->lines)
        index_map_put(&by_number, annotation->sums.lines.items[*line].source.line, *line);
    struct table *table = document_add_table(document, NULL, NULL, 0);
    add_line_columns(table, annotation->profile);
    table_add_column(table, "Line", NULL);
    table_add_column(table, "Source", NULL);
    AUTO_FREE bool *is_shown = choose_lines(file, annotation->options->context);
    for (uint32_t number = 1; number <= file->text.lines.count; number++) {
        if (!is_shown[number])
            continue;
        if (table->row_count && !is_shown[number - 1]) {
            add_line_cells(table, annotation, NULL);
            table_row(table, cell_none(), cell_text("..."));
        }
        add_line(table, annotation, index_map_get(&by_number, number), number,
                 source_text_line(&file->text, number));
    }
}

static bool has_changed(const struct annotation *annotation, const struct annotated_file *file)
{
    vector_for_each (line, &file->lines) {
        if (annotation->sums.lines.items[*line].source.line > file->text.lines.count)
            return true;
    }
    return annotation->options->recorded && file->text.modified > annotation->options->recorded;
}

void add_listing(struct document *document, struct annotation *annotation,
                 struct annotated_file *file)
{
    read_annotated_file(annotation, file);
    document_heading(document, "%s: %.1f%% of the %s", file->recorded,
                     100.0 * file->score / max(annotation->sums.total_score, 1),
                     profile_score_name(annotation->profile));
    if (file->failure) {
        document_paragraph(document, "No text: %s. --source-dir=FOLDER says where it is.",
                           file->failure->message);
        return;
    }
    if (has_changed(annotation, file))
        document_paragraph(document, "The file has changed since the run, so lines may be off.");
    if (document->view.format == FORMAT_TEXT && document->view.width) {
        add_table(document, annotation, file);
        return;
    }
    /* Only a terminal cuts long lines, and only code keeps its indentation in every format. */
    CLEANUP(document_deinit) struct document listing = {.view.width = UNCUT_WIDTH};
    add_table(&listing, annotation, file);
    AUTO_FREE char *text = document_to_text(&listing);
    document_code(document, "%s", text);
}
