/* The variables of generated code: how they are declared, shared between threads, and set. */
#include "analyzers/xfor/pragma.h"
#include "analyzers/xfor/writer.h"
#include "objgrind/base/string_table.h"

#define text_of(writer, ...) arena_format((writer)->names.arena, __VA_ARGS__)

static const char *index_name(struct nest_writer *writer, const struct xfor_loop *loop)
{
    return arena_strndup(writer->names.arena, loop->name->text, loop->name->length);
}

static const char *join(struct nest_writer *writer, const struct string_table *words,
                        const char *separator)
{
    const char *text = "";
    vector_for_each (word, &words->strings)
        text = text_of(writer, "%s%s%s", text, *text ? separator : "", *word);
    return text;
}

/*
 * int if every index is an int, as in a loop written by hand: gcc does not vectorise a loop whose
 * int index is cut from a long. Else long, which is signed whatever the indices are.
 */
static void declare_type(struct nest_writer *writer)
{
    CLEANUP(string_table_deinit) struct string_table unknown = {0};
    const struct xfor_nest *nest = writer->nest;
    writer->type = "int";
    for (unsigned i = 0; i < nest->level_count; i++) {
        for (unsigned k = 0; k < nest->levels[i]->loop_count; k++) {
            const struct xfor_loop *loop = &nest->levels[i]->loops[k];
            if (!loop->type)
                string_table_add(&unknown, index_name(writer, loop));
            else if (strcmp(loop->type, "int") != 0)
                writer->type = "long";
        }
    }
    if (!unknown.strings.count)
        return;
    output_line(
        writer->output, nest->levels[0]->keyword,
        "typedef __typeof__(__extension__ _Generic((%s)0 | %s, int: 0, default: 0L)) %sint;",
        writer->type, join(writer, &unknown, " | "), writer->prefix);
    writer->type = text_of(writer, "%sint", writer->prefix);
}

/* The statement whose `break` ends the same loop as this one, and whose record they share. */
static unsigned find_breaker(const struct xfor_nest *nest, const struct xfor_statement *statement)
{
    for (unsigned number = 0; number < nest->statement_count; number++) {
        const struct xfor_statement *other = &nest->statements[number];
        if (other->own_break && other->level == statement->level && other->loop == statement->loop)
            return number;
    }
    return NO_INDEX;
}

/* The counts of the outer loops when the break was last taken, and then whether it ever was. */
static const char *break_record(struct nest_writer *writer, unsigned breaker)
{
    return text_of(writer, "%sbroke%u", writer->prefix, breaker);
}

static bool has_break_record(const struct xfor_nest *nest, unsigned number)
{
    return find_breaker(nest, &nest->statements[number]) == number;
}

/* `| 0` makes the compiler refuse a bound that is no integer, rather than round it. */
void write_declarations(struct nest_writer *writer)
{
    const struct xfor_nest *nest = writer->nest;
    declare_type(writer);
    for (unsigned depth = 0; depth < XFOR_MAX_DEPTH; depth++)
        writer->names.of[TERM_COUNTS + depth] = text_of(writer, "%st%u", writer->prefix, depth);
    for (unsigned i = 0; i < nest->invariant_count; i++) {
        const char *name = text_of(writer, "%sp%u", writer->prefix, i);
        writer->names.of[TERM_INVARIANTS + i] = name;
        output_line(writer->output, nest->invariants[i].token,
                    "const %s %s = (%s)((%s) | 0); (void)%s;", writer->type, name, writer->type,
                    nest->invariants[i].text, name);
    }
    for (unsigned number = 0; number < nest->statement_count; number++) {
        const char *record = break_record(writer, number);
        if (has_break_record(nest, number))
            output_line(writer->output, nest->statements[number].label,
                        "%s %s[%u] = {0}; (void)%s;", writer->type, record,
                        nest->statements[number].level->depth + 1, record);
    }
}

/* The indices that are declared elsewhere, and are set inside the level. */
static void list_private(struct nest_writer *writer, const struct xfor_level *level,
                         const struct token *pragma, struct string_table *names)
{
    for (unsigned number = 0; number < writer->nest->statement_count; number++) {
        const struct xfor_statement *statement = &writer->nest->statements[number];
        if (level_at(statement->level, level->depth) != level)
            continue;
        for (unsigned depth = 0; depth <= statement->level->depth; depth++) {
            const struct xfor_loop *loop = statement_loop(statement, depth);
            if (!loop->type && openmp_clause_naming(pragma, loop->name).kind == TOKEN_END)
                string_table_add(names, index_name(writer, loop));
        }
    }
}

/* Under default(none), even what is only read must be named. */
static void list_copied(struct nest_writer *writer, const struct token *pragma,
                        struct string_table *names)
{
    for (unsigned number = 0; number < writer->nest->statement_count; number++) {
        if (has_break_record(writer->nest, number))
            string_table_add(names, break_record(writer, number));
    }
    for (unsigned term = TERM_COUNTS; term < TERM_END; term++) {
        bool is_in_scope = term < TERM_INVARIANTS ? writer->open_loops >> (term - TERM_COUNTS) & 1
                                                  : writer->names.of[term] != NULL;
        if (is_in_scope && openmp_has(pragma, "default"))
            string_table_add(names, writer->names.of[term]);
    }
}

static void write_clause(struct nest_writer *writer, const char *clause,
                         const struct string_table *names)
{
    if (names->strings.count)
        output_text(writer->output, text_of(writer, " %s(%s)", clause, join(writer, names, ", ")));
}

void write_pragmas(struct nest_writer *writer, const struct xfor_level *level)
{
    for (const struct token *token = level->pragmas.start; token < level->pragmas.end; token++) {
        CLEANUP(string_table_deinit) struct string_table private = {0};
        CLEANUP(string_table_deinit) struct string_table copied = {0};
        if (is_openmp_loop(token))
            list_private(writer, level, token, &private);
        /* Without a new team, the made-up variables are each thread's own already. */
        if (openmp_has(token, "parallel taskloop"))
            list_copied(writer, token, &copied);
        output_move_to(writer->output, token);
        output_bytes(writer->output, token->text, token->length);
        write_clause(writer, "private", &private);
        write_clause(writer, "firstprivate", &copied);
    }
}

static void write_indices(struct nest_writer *writer, const struct xfor_statement *statement,
                          const struct term_names *counts)
{
    for (unsigned depth = 0; depth <= statement->level->depth; depth++) {
        const struct xfor_loop *loop = statement_loop(statement, depth);
        const char *name = index_name(writer, loop);
        output_line(writer->output, statement->label, "%s%s%s = %s; (void)%s;", loop->type ?: "",
                    loop->type ? " " : "", name, affine_text(counts, &loop->index), name);
    }
}

static void write_body(struct nest_writer *writer, unsigned number, const char *before,
                       const char *after)
{
    const struct xfor_statement *statement = &writer->nest->statements[number];
    const struct xfor_output *body = &writer->bodies[number];
    output_line(writer->output, statement->label, "%s", before);
    output_bytes(writer->output, body->text.items, body->text.count);
    output_line(writer->output, statement->body.end - 1, "%s", after);
}

/* The one-trip loop sets `done` unless a break leaves it. */
static void write_breakable_body(struct nest_writer *writer, unsigned number, unsigned breaker,
                                 const struct term_names *counts)
{
    unsigned last = writer->nest->statements[number].level->depth;
    const char *record = break_record(writer, breaker);
    const char *done = text_of(writer, "%sdone", writer->prefix);
    const char *runs = text_of(writer, "!%s[%u]", record, last);
    const char *note = text_of(writer, "%s[%u] = 1", record, last);
    for (unsigned depth = 0; depth < last; depth++) {
        const char *count = counts->of[TERM_COUNTS + depth];
        runs = text_of(writer, "%s || %s[%u] != %s", runs, record, depth, count);
        note = text_of(writer, "%s, %s[%u] = %s", note, record, depth, count);
    }
    write_body(
        writer, number,
        text_of(writer, "if (%s) { int %s = 0; for (; !%s; %s = 1) {", runs, done, done, done),
        text_of(writer, "} if (!%s) %s; }", done, note));
}

void write_statement(struct nest_writer *writer, isl_ast_node *node)
{
    unsigned number = statement_of(node);
    const struct xfor_statement *statement = &writer->nest->statements[number];
    CLEANUP(release_expression) isl_ast_expr *call = isl_ast_node_user_get_expr(node);
    struct term_names counts = writer->names;
    for (unsigned depth = 0; depth <= statement->level->depth; depth++)
        counts.of[TERM_COUNTS + depth] =
            take_operand(&writer->names, isl_ast_expr_op_get_arg(call, depth + 1));
    writer->copies[number]++;
    write_indices(writer, statement, &counts);
    unsigned breaker = find_breaker(writer->nest, statement);
    if (breaker != NO_INDEX)
        write_breakable_body(writer, number, breaker, &counts);
    else
        write_body(writer, number, "do {", "} while (0);"); /* For `continue` */
}
