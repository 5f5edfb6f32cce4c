#include "analyzers/annotate/annotation.h"
#include "objgrind/profile/sampling.h"

enum {
    USUAL_LINES = 15,
    NEGLIGIBLE_RATIO = 100, /* To the worst line: the loader and the like */
    NAMED_OBJECTS = 3,
};

static void annotation_init(struct annotation *annotation, const struct profile *profile,
                            const struct annotate_options *options)
{
    *annotation = (struct annotation){.profile = profile, .options = options};
    line_sums_init(&annotation->sums, profile);
    for (uint32_t index = 0; index < annotation->sums.lines.count; index++) {
        const struct profile_line *line = &annotation->sums.lines.items[index];
        if (!line->source.file)
            continue;
        uint32_t file = index_map_intern(&annotation->file_by_path, (uint64_t)line->source.file,
                                         annotation->files.count);
        if (file == annotation->files.count)
            vector_push(&annotation->files, (struct annotated_file){.recorded = line->source.file});
        annotation->files.items[file].score += line->score;
        vector_push(&annotation->files.items[file].lines, index);
    }
}

static void release_annotation(void *data)
{
    struct annotation *annotation = data;
    vector_free(&annotation->listed);
    vector_for_each (file, &annotation->files) {
        vector_free(&file->lines);
        vector_free(&file->worst);
        source_text_deinit(&file->text);
        error_free(file->failure);
    }
    vector_free(&annotation->files);
    index_map_deinit(&annotation->file_by_path);
    line_sums_deinit(&annotation->sums);
}

/* NULL for code without lines. */
static struct annotated_file *file_of(const struct annotation *annotation, uint32_t line)
{
    const char *path = annotation->sums.lines.items[line].source.file;
    return path ? &annotation->files.items[index_map_get(&annotation->file_by_path, (uint64_t)path)]
                : NULL;
}

void read_annotated_file(const struct annotation *annotation, struct annotated_file *file)
{
    const struct annotate_options *options = annotation->options;
    if (!file->is_read && !options->omits_text) {
        AUTO_FREE char *path =
            locate_source(file->recorded, options->folders, options->folder_count);
        file->failure = source_text_read(&file->text, path);
        file->is_read = true;
    }
}

/* How many of their last components two paths share. */
static unsigned common_components(const char *a, const char *b)
{
    size_t a_end = strlen(a), b_end = strlen(b);
    unsigned count = 0;
    while (a_end && b_end && a[a_end - 1] == b[b_end - 1]) {
        a_end--, b_end--;
        count += (!a_end || a[a_end - 1] == '/') && (!b_end || b[b_end - 1] == '/');
    }
    return count;
}

/* The named file may be a copy, on another machine: the profile's with the likest path is meant. */
static struct error *choose_file(struct annotation *annotation, const char *name)
{
    AUTO_FREE char *resolved = realpath(name, NULL);
    struct annotated_file *best = NULL, *rival = NULL;
    unsigned most = 0;
    vector_for_each (file, &annotation->files) {
        AUTO_FREE char *recorded = realpath(file->recorded, NULL);
        unsigned common = common_components(resolved ?: name, recorded ?: file->recorded);
        if (common > most)
            most = common, best = file, rival = NULL;
        else if (common == most)
            rival = file;
    }
    if (!best)
        return error_new("%s is no profile, and no source file whose code ran", name);
    if (rival)
        return error_new("%s may be %s or %s", name, best->recorded, rival->recorded);
    best->named = name;
    if (!resolved || best->is_read)
        return NULL;
    best->is_read = true;
    return source_text_read(&best->text, name);
}

static int worst_first(const void *left, const void *right, void *lines)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct profile_line *line = lines;
    return compare_values(line[b].score, line[a].score) ?: compare_values(a, b);
}

static line_list list_lines(const struct annotation *annotation, const struct document *document)
{
    struct profile_line *lines = annotation->sums.lines.items;
    line_list listed = {0};
    for (uint32_t line = 0; line < annotation->sums.lines.count; line++) {
        const struct annotated_file *file = file_of(annotation, line);
        if ((!annotation->options->source_count || (file && file->named)) &&
            (lines[line].score || !document_is_for_people(document)))
            vector_push(&listed, line);
    }
    if (!listed.count)
        return listed;
    qsort_r(listed.items, listed.count, sizeof(*listed.items), worst_first, lines);
    listed.count = document_limit(document, listed.count, USUAL_LINES);
    while (document_is_for_people(document) && !document->view.top &&
           lines[*vector_last(&listed)].score < lines[listed.items[0]].score / NEGLIGIBLE_RATIO)
        listed.count--;
    return listed;
}

/* "u, v, ...", of the line that was last selected. */
static const char *name_objects(struct arena *arena, const struct profile *profile,
                                const struct line_sums *sums)
{
    const char *names = NULL;
    unsigned named = 0;
    vector_for_each (used, &sums->breakdown.objects) {
        if (!profile_rank_score(profile, &used->costs))
            break;
        if (named++ == NAMED_OBJECTS)
            return arena_format(arena, "%s, ...", names);
        const char *name = profile->objects.items[used->object].name;
        names = names ? arena_format(arena, "%s, %s", names, name) : name;
    }
    return names;
}

static void add_shown_cells(struct table *table, const struct annotation *annotation,
                            const struct line_sums *sums, const struct costs *costs)
{
    add_line_cells(table, annotation, costs);
    table_row(table, cell_text(name_objects(&table->document->arena, annotation->profile, sums)));
}

static void add_line_row(struct table *table, const struct annotation *annotation,
                         struct line_sums *sums, uint32_t index)
{
    const struct profile *profile = annotation->profile;
    const struct profile_line *line = &sums->lines.items[index];
    const struct profile_function *function = &profile->functions.items[line->function];
    const struct annotated_file *file = file_of(annotation, index);
    struct costs costs = line_sums_select(sums, index);
    struct site_text site = place_site(profile, line->function, function->address, line->source);
    const char *text = file ? source_text_line(&file->text, line->source.line) : NULL;
    table_row(table, cell_text(site.text), cell_text(function->name), cell_text(line->source.file),
              file ? cell_integer(line->source.line) : cell_none(), cell_text(text),
              cell_events(&costs, profile->events));
    if (!table->nested) {
        add_shown_cells(table, annotation, sums, &costs);
        return;
    }
    vector_for_each (used, &sums->breakdown.objects)
        table_row(table->nested, cell_text(profile->objects.items[used->object].name),
                  cell_events(&used->costs, profile->events & ~fetch_events()));
}

static void add_line_rows(const void *data, size_t start, size_t end, struct table *table)
{
    const struct annotation *annotation = data;
    struct line_sums own = annotation->sums;
    own.breakdown = region_breakdown_share(&annotation->sums.breakdown);
    for (size_t row = start; row < end; row++)
        add_line_row(table, annotation, &own, annotation->listed.items[row]);
    region_breakdown_deinit(&own.breakdown);
}

static void read_listed_files(struct annotation *annotation)
{
    vector_for_each (line, &annotation->listed) {
        struct annotated_file *file = file_of(annotation, *line);
        if (!file)
            continue;
        read_annotated_file(annotation, file);
        vector_push(&file->worst, annotation->sums.lines.items[*line].source.line);
    }
}

static void add_lines_table(struct document *document, const struct annotation *annotation)
{
    struct table *table =
        document_table(document, "lines", {"Line", "site"}, {"Function", "function"},
                       {NULL, "file"}, {NULL, "line"}, {NULL, "text"}, {NULL, "events"});
    if (document_is_for_people(document)) {
        add_line_columns(table, annotation->profile);
        table_add_column(table, "Objects", NULL);
    } else {
        table_nest(table, "objects", {NULL, "name"}, {NULL, "events"});
    }
    table_add_source(table, (struct row_source){add_line_rows, annotation, annotation->listed.count,
                                                annotation->profile->costs.count});
}

/* The file of the worst line comes first. */
static void add_listings(struct document *document, struct annotation *annotation)
{
    vector_for_each (line, &annotation->listed) {
        struct annotated_file *file = file_of(annotation, *line);
        if (file && file->worst.items[0] == annotation->sums.lines.items[*line].source.line)
            add_listing(document, annotation, file);
    }
    vector_for_each (file, &annotation->files) {
        if (file->named && !file->worst.count)
            add_listing(document, annotation, file);
    }
}

struct error *annotate_report(const struct profile *profile, const struct annotate_options *options,
                              struct document *document)
{
    struct annotation *annotation =
        document_keep(document, sizeof(*annotation), release_annotation);
    annotation_init(annotation, profile, options);
    for (size_t i = 0; i < options->source_count; i++)
        TRY(choose_file(annotation, options->sources[i]));
    line_list listed = annotation->listed = list_lines(annotation, document);
    read_listed_files(annotation);
    if (!listed.count)
        document_paragraph(document, "No line has a data miss.");
    else
        document_paragraph(
            document, "The worst lines.%s Share is of the %s.",
            profile_is_sampled(profile) ? "" : " Columns named for a cache count its data misses.",
            profile_score_name(profile));
    add_lines_table(document, annotation);
    if (listed.count && !file_of(annotation, listed.items[0]))
        document_paragraph(document, "Code without line numbers is listed by function. To see its "
                                     "lines, build it with -g.");
    if (document_is_for_people(document))
        add_listings(document, annotation);
    return NULL;
}
