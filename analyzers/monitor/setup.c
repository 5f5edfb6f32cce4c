#include "analyzers/monitor/setup.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "objgrind/base/line_reader.h"
#include "objgrind/base/printable.h"
#include "objgrind/base/quantity.h"

enum {
    MAX_QUESTIONS = 1000,
    MAX_QUESTION_BYTES = 4000
};

const char *const subject_names[] = {"tap", "rule", "measure", "block", "object", NULL};
static const char *const clock_names[] = {"nanoseconds", "recorded", "simulated", NULL};

void setup_init(struct setup *setup)
{
    *setup = (struct setup){.frame = 1, .memory = 256 << 20};
    string_table_add(&setup->language.terms, "t");
    string_table_add(&setup->language.terms, "v");
    string_table_add(&setup->language.terms, "L");
}

void setup_simulate(struct setup *setup)
{
    setup->clock = CLOCK_SIMULATED;
    for (unsigned event = 0; event < SIMULATED_EVENTS; event++)
        string_table_add(&setup->language.terms, event_name(event));
}

void setup_deinit(struct setup *setup)
{
    vector_for_each (question, &setup->questions)
        question_free(*question);
    vector_free(&setup->questions);
    string_table_deinit(&setup->language.terms);
}

void question_free(struct question *question)
{
    if (question)
        expression_deinit(&question->expression);
    free(question);
}

/* How many values of `early` are held by the time that `late` has its own. */
static double values_held(const struct operand *early, const struct operand *late)
{
    if (!early->stride || late->kind != OPERAND_TERM)
        return 0;
    if (late->stride && late->stride != early->stride && strcmp(early->tap, late->tap) == 0)
        return INFINITY;
    return ceil((double)late->offset / max(late->stride, 1) -
                (double)early->offset / early->stride);
}

static struct error *check_memory(const struct expression *expression, uint64_t limit)
{
    double bytes = 0;
    for (unsigned i = 0; i < expression->operand_count; i++) {
        const struct operand *early = &expression->operands[i];
        double most = 0;
        for (unsigned j = 0; j < expression->operand_count; j++) {
            most = fmax(most, values_held(early, &expression->operands[j]));
            if (isinf(most))
                return error_new("it needs unbounded memory, 8 bytes more for each i: %s and %s "
                                 "move ever further apart",
                                 early->text, expression->operands[j].text);
        }
        bytes += (most + 1) * sizeof(double);
    }
    if (bytes <= limit)
        return NULL;
    return error_new("it needs %s of memory, and --memory allows %s", format_size(bytes).text,
                     format_size(limit).text);
}

static struct error *compile(const struct setup *setup, struct question *question, const char *text)
{
    struct expression *expression = &question->expression;
    if (strlen(text) > MAX_QUESTION_BYTES)
        return error_new("it is longer than %d bytes", MAX_QUESTION_BYTES);
    TRY(expression_parse(expression, text, &setup->language));
    if (question->subject == SUBJECT_RULE && expression->is_total)
        return error_new("count() and rate() are for measures; a rule on throughput is written "
                         "t(A[i+100]) - t(A[i]) <= 1ms");
    if (question->subject == SUBJECT_RULE && !expression_is_logical(expression))
        return error_new("column %zu: expected a comparison such as <=",
                         utf8_width(text, strlen(text)) + 1);
    return check_memory(expression, setup->memory);
}

/* Tabs and line ends would cut a message, and a space keeps the columns. */
static char *on_one_line(const char *text)
{
    char *copy = xstrdup(text);
    for (char *at = copy; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    return copy;
}

static const char *trimmed(struct arena *arena, const char *text)
{
    AUTO_FREE char *line = on_one_line(text);
    const char *start = line + strspn(line, " ");
    size_t length = strlen(start);
    while (length && start[length - 1] == ' ')
        length--;
    return arena_strndup(arena, start, min(length, MAX_QUESTION_BYTES));
}

struct error *question_new(const struct setup *setup, enum subject subject, const char *name,
                           const char *text, struct question **question)
{
    AUTO_FREE char *line = on_one_line(text);
    struct question *made = xcalloc(1, sizeof(*made));
    made->subject = subject;
    struct error *error = compile(setup, made, line);
    struct arena *arena = &made->expression.arena;
    made->text = trimmed(arena, line);
    made->name = name ? trimmed(arena, name) : made->text;
    error = error_wrap(error, "'%.200s'", printable(arena, made->text));
    if (error)
        question_free(take(made));
    *question = made;
    return error;
}

static struct error *add(struct setup *setup, enum subject subject, const char *name,
                         const char *text)
{
    if (setup->questions.count == MAX_QUESTIONS)
        return error_new("there are more than %d rules and measures", MAX_QUESTIONS);
    struct question *question;
    TRY(question_new(setup, subject, name, text, &question));
    vector_push(&setup->questions, question);
    vector_for_each (other, &setup->questions) {
        if ((*other)->subject == subject && strcmp((*other)->name, question->name) == 0 &&
            strcmp((*other)->text, question->text) != 0)
            return error_new("two measures are named '%s'", question->name);
    }
    return NULL;
}

struct error *setup_add_rule(struct setup *setup, const char *text)
{
    return add(setup, SUBJECT_RULE, NULL, text);
}

/* Blanks stand in for what was taken, so that an error's column is the user's. */
static void blank_out(char *start, size_t bytes)
{
    size_t width = utf8_width(start, bytes);
    memmove(start + width, start + bytes, strlen(start + bytes) + 1);
    memset(start, ' ', width);
}

struct error *setup_add_measure(struct setup *setup, const char *text)
{
    size_t length = strcspn(text, ":(");
    if (text[length] != ':')
        return add(setup, SUBJECT_MEASURE, NULL, text);
    AUTO_FREE char *name = xformat("%.*s", (int)length, text);
    AUTO_FREE char *rest = xstrdup(text);
    blank_out(rest, length + 1);
    return add(setup, SUBJECT_MEASURE, name, rest);
}

struct error *setup_add_latency(struct setup *setup, const char *taps)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    char *rest = arena_strdup(&arena, taps);
    const char *from = trimmed(&arena, strsep(&rest, ",")), *to = trimmed(&arena, rest ?: "");
    if (!*from || !*to || strchr(to, ','))
        return error_new("a latency is between two taps, as in A.Input,A.Output");
    TRY(add(setup, SUBJECT_MEASURE, arena_format(&arena, "%s to %s latency", from, to),
            arena_format(&arena, "t(\"%s\"[i]) - t(\"%s\"[i])", to, from)));
    return add(setup, SUBJECT_MEASURE, arena_format(&arena, "%s to %s occupancy", from, to),
               arena_format(&arena, "n(\"%s\") - n(\"%s\")", from, to));
}

static bool take_keyword(char *line, const char *keyword)
{
    char *start = line + strspn(line, " \t");
    size_t length = strlen(keyword);
    if (strncmp(start, keyword, length) != 0 || (start[length] != ' ' && start[length] != '\t'))
        return false;
    blank_out(start, length);
    return true;
}

static struct error *add_line(struct setup *setup, char *line)
{
    bool is_quoted = false;
    char *end = line;
    for (; *end && (*end != '#' || is_quoted); end++)
        is_quoted ^= *end == '"';
    *end = 0;
    if (!line[strspn(line, " \t")])
        return NULL;
    if (take_keyword(line, "measure"))
        return setup_add_measure(setup, line);
    return take_keyword(line, "latency") ? setup_add_latency(setup, line)
                                         : setup_add_rule(setup, line);
}

struct error *setup_add_file(struct setup *setup, const char *path)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_errno("cannot open %s", path);
    CLEANUP(line_reader_deinit) struct line_reader lines = {.stream = stream, .path = path};
    size_t before = setup->questions.count;
    struct error *error;
    while (!(error = line_reader_next(&lines)) && lines.line)
        TRY(error_wrap(add_line(setup, lines.line), "%s:%zu", path, lines.number));
    return error ?: setup->questions.count > before ? NULL : error_new("%s holds no rule", path);
}

void setup_write(const struct setup *setup, byte_buffer *buffer)
{
    buffer_printf(buffer, PROTOCOL_NAME "\t%d\nclock\t%s\t%u\n", PROTOCOL_VERSION,
                  clock_names[setup->clock], setup->language.decimals);
    buffer_printf(buffer, "limits\t%" PRId64 "\t%" PRIu64 "\t%" PRIu64 "\t%d\n", setup->frame,
                  setup->bandwidth, setup->memory, setup->is_all_global);
    for (size_t i = BASIC_TERMS; i < setup->language.terms.strings.count; i++)
        buffer_printf(buffer, "term\t%s\n", setup->language.terms.strings.items[i]);
    vector_for_each (question, &setup->questions)
        buffer_printf(buffer, "ask\t%s\t%s\t%s\n", subject_names[(*question)->subject],
                      (*question)->name, (*question)->text);
}

struct error *setup_read_line(struct setup *setup, char *line, bool *is_last)
{
    struct fields fields = {.rest = line};
    const char *word = field_text(&fields);
    *is_last = strcmp(word, SETUP_END) == 0;
    if (strcmp(word, "clock") == 0) {
        setup->clock = field_choice(&fields, clock_names);
        setup->language.decimals = field_number(&fields, 0, 9);
    } else if (strcmp(word, "limits") == 0) {
        setup->frame = field_number(&fields, 1, NEVER / 4);
        setup->bandwidth = field_count(&fields);
        setup->memory = field_count(&fields);
        setup->is_all_global = field_number(&fields, 0, 1);
    } else if (strcmp(word, "term") == 0) {
        if (string_table_add(&setup->language.terms, field_text(&fields)) >= MAX_TERMS)
            return fields.error ?: error_new("there are more than %d terms", MAX_TERMS);
    } else if (strcmp(word, "ask") == 0) {
        enum subject subject = field_choice(&fields, subject_names);
        const char *name = field_text(&fields), *text = field_text(&fields);
        return fields.error ?: add(setup, subject, name, text);
    }
    return fields.error;
}
