#include "objgrind/binary/assignment.h"

#include <ctype.h>
#include <strings.h>

#include "objgrind/binary/source.h"

enum {
    LONGEST_STATEMENT = 4096,
    LONGEST_WORD = 128,
    MOST_LINES = 40
};

struct statement {
    struct binary *binary;
    const struct frame_variables *locals;
    uint32_t level;
    struct binary_position position;
    bool is_fortran;
};

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r&");
}

static const char *read_word(const char *text, char word[LONGEST_WORD])
{
    size_t length = 0;
    for (; is_word_character(*text); text++)
        if (length + 1 < LONGEST_WORD)
            word[length++] = *text;
    word[length] = '\0';
    return skip_spaces(text);
}

/* The first of `stops` that no bracket encloses, or the end. */
static const char *skip_to(const char *text, const char *stops)
{
    for (int depth = 0; *text && (depth > 0 || !strchr(stops, *text)); text++)
        depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
    return text;
}

static bool is_named(const struct statement *statement, Dwarf_Die *entry, const char *name)
{
    const char *own = entry_string(entry, DW_AT_name);
    return own && (statement->is_fortran ? strcasecmp : strcmp)(own, name) == 0;
}

/* Of several with one name, the last that is declared above the statement. */
static bool find_local(const struct statement *statement, const char *name, Dwarf_Die *found)
{
    uint64_t best = 0;
    vector_for_each (variable, &statement->locals->variables) {
        if (variable->level != statement->level || !is_named(statement, &variable->entry, name))
            continue;
        uint64_t line = entry_number(&variable->entry, DW_AT_decl_line, 0);
        uint64_t rank = line <= statement->position.line ? line + 2 : 1;
        if (rank > best)
            best = rank, *found = variable->entry;
    }
    return best;
}

static bool find_global(const struct statement *statement, Dwarf_Die *parent, const char *name,
                        Dwarf_Die *found)
{
    for_each_child (child, parent) {
        int tag = dwarf_tag(child);
        *found = *child;
        if (tag == DW_TAG_variable ? is_named(statement, child, name)
                                   : (tag == DW_TAG_module || tag == DW_TAG_namespace) &&
                                         find_global(statement, child, name, found))
            return true;
    }
    return false;
}

static bool find_variable(const struct statement *statement, const char *name,
                          struct expression *expression)
{
    Dwarf_Die variable, unit, function = statement->locals->function;
    if (!find_local(statement, name, &variable)) {
        if (find_local(statement, "this", &variable)) {
            *expression = expression_of(statement->binary, &variable);
            if (expression_member(expression, name))
                return true;
        }
        entry_reference(&function, DW_AT_abstract_origin, &function);
        if (!find_global(statement, dwarf_diecu(&function, &unit, NULL, NULL), name, &variable))
            return false;
    }
    *expression = expression_of(statement->binary, &variable);
    return true;
}

/* Reads "a->b[i].c" as far as the types allow. Gives the rest of the text, or NULL. */
static const char *read_expression(const struct statement *statement, const char *text,
                                   struct expression *expression)
{
    char word[LONGEST_WORD];
    text = read_word(text, word);
    if (!find_variable(statement, word, expression))
        return NULL;
    for (;;) {
        struct expression longer = *expression;
        const char *rest = skip_spaces(text + (*text == ')' && !statement->is_fortran));
        if (*rest == (statement->is_fortran ? '(' : '[')) {
            rest = skip_to(rest + 1, ")]");
            rest = skip_spaces(rest + (*rest != '\0'));
            if ((statement->is_fortran && *rest != '%') || !expression_element(&longer))
                return rest;
        } else if (*rest == '.' || *rest == '%' || starts_with(rest, "->")) {
            rest = read_word(skip_spaces(rest + 1 + (*rest == '-')), word);
            if (!expression_member(&longer, word))
                return text;
        } else {
            return text;
        }
        *expression = longer;
        text = rest;
    }
}

static bool is_assignment(const char *rest)
{
    return rest[0] == '=' && rest[1] != '=';
}

/* An assignment counts before the use of a container, as in "p = make(v.size())". */
static bool find_target(const struct statement *statement, const char *text, unsigned earlier_calls,
                        struct expression *target)
{
    bool is_found = false;
    for (const char *at = text; *at; at++) {
        if (!is_word_character(*at) ||
            (at > text && (is_word_character(at[-1]) || at[-1] == '.')) ||
            (at > text + 1 && starts_with(at - 2, "->")))
            continue;
        struct expression expression;
        const char *rest = read_expression(statement, at, &expression);
        if (!rest || !expression_finish(statement->binary, &expression))
            continue;
        bool is_initialiser = (*rest == '(' || *rest == '{') && !statement->is_fortran;
        if (is_assignment(rest) ||
            (!is_found &&
             (is_initialiser || (expression.container.addr && *rest && strchr(".[", *rest))))) {
            *target = expression;
            is_found = true;
        }
        if (is_assignment(rest) && earlier_calls-- == 0)
            break;
    }
    return is_found;
}

static bool find_allocated_item(const struct statement *statement, const char *list,
                                unsigned earlier_calls, struct expression *target)
{
    const char *colons = skip_to(list, ":)");
    if (starts_with(colons, "::"))
        list = colons + 2;
    for (; earlier_calls > 0; earlier_calls--) {
        list = skip_to(list, ",)");
        if (*list++ != ',')
            return false;
    }
    return read_expression(statement, skip_spaces(list), target) &&
           expression_finish(statement->binary, target);
}

static size_t code_length(const struct statement *statement, const char *line)
{
    const char *comment = statement->is_fortran ? strchr(line, '!') : strstr(line, "//");
    size_t length = comment ? (size_t)(comment - line) : strlen(line);
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    return length;
}

/* Whether the statement on this line goes on in the next. */
static bool continues(const struct statement *statement, uint32_t number)
{
    const char *line =
        source_line(statement->binary, (struct binary_position){statement->position.file, number});
    size_t length = line ? code_length(statement, line) : 0;
    return length && line[length - 1] == (statement->is_fortran ? '&' : '=');
}

static bool read_statement(const struct statement *statement, char text[LONGEST_STATEMENT])
{
    struct binary_position at = statement->position;
    for (unsigned lines = 0; lines < MOST_LINES && at.line > 1 && continues(statement, at.line - 1);
         lines++)
        at.line--;
    size_t used = 0;
    do {
        const char *line = source_line(statement->binary, at);
        if (!line)
            break;
        size_t length = min(code_length(statement, line), LONGEST_STATEMENT - 1 - used);
        memcpy(text + used, line, length);
        used += length;
    } while (continues(statement, at.line++));
    text[used] = '\0';
    return used;
}

static const char *allocate_list(const char *text)
{
    for (const char *at = text; (at = strcasestr(at, "allocate")); at++) {
        const char *rest = skip_spaces(at + strlen("allocate"));
        if (*rest == '(' && (at == text || !is_word_character(at[-1])))
            return rest + 1;
    }
    return NULL;
}

/* Needs no source, and sees through macros: the one pointer that is declared on the line. */
static bool find_declared(const struct statement *statement, struct expression *target)
{
    unsigned count = 0;
    vector_for_each (variable, &statement->locals->variables) {
        if (variable->level != statement->level || variable->is_parameter ||
            entry_number(&variable->entry, DW_AT_decl_line, 0) != statement->position.line)
            continue;
        struct expression expression = expression_of(statement->binary, &variable->entry);
        if (expression_finish(statement->binary, &expression) ||
            expression_automatic(statement->binary, &expression))
            count++, *target = expression;
    }
    return count == 1;
}

bool statement_target(struct binary *binary, const struct frame_variables *locals, uint32_t level,
                      struct binary_position position, unsigned earlier_calls,
                      struct expression *target)
{
    Dwarf_Die function = locals->function;
    entry_reference(&function, DW_AT_abstract_origin, &function);
    struct statement statement = {binary, locals, level, position, entry_is_fortran(&function)};
    if (find_declared(&statement, target))
        return true;
    char text[LONGEST_STATEMENT];
    if (!read_statement(&statement, text))
        return false;
    const char *list = statement.is_fortran ? allocate_list(text) : NULL;
    return list ? find_allocated_item(&statement, list, earlier_calls, target)
                : find_target(&statement, text, earlier_calls, target);
}

bool line_mentions(struct binary *binary, struct binary_position position, const char *word)
{
    const char *line = source_line(binary, position);
    for (const char *at = line; at && word && *word && (at = strcasestr(at, word)); at++)
        if ((at == line || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)]))
            return true;
    return false;
}
