#include "analyzers/xfor/output.h"

#include <stdio.h>

enum {
    INDENT_COLUMNS = 4,
    LAST_KEPT_COLUMN = 200, /* Or a file of one long line would be padded again and again */
};

void output_bytes(struct xfor_output *output, const char *text, size_t bytes)
{
    output->is_full |= output->text.count + bytes > XFOR_MAX_OUTPUT_MIB << 20;
    if (output->is_full || !bytes)
        return;
    vector_reserve(&output->text, output->text.count + bytes);
    memcpy(output->text.items + output->text.count, text, bytes);
    output->text.count += bytes;
}

void output_text(struct xfor_output *output, const char *text)
{
    output_bytes(output, text, strlen(text));
}

static void start_line(struct xfor_output *output, unsigned columns)
{
    if (output->text.count && *vector_last(&output->text) != '\n')
        output_text(output, "\n");
    while (columns--)
        output_text(output, " ");
}

/* A question mark could start a trigraph. */
static void output_quoted(struct xfor_output *output, const char *text)
{
    output_text(output, " \"");
    for (; *text; text++) {
        char escaped[8];
        unsigned char byte = *text;
        snprintf(escaped, sizeof(escaped),
                 byte < ' '              ? "\\%03o"
                 : strchr("\\\"?", byte) ? "\\%c"
                                         : "%c",
                 byte);
        output_text(output, escaped);
    }
    output_text(output, "\"");
}

void output_mark(struct xfor_output *output, const char *file, uint32_t line)
{
    char directive[24];
    snprintf(directive, sizeof(directive), "#line %u", line);
    start_line(output, 0);
    output_text(output, directive);
    if (file)
        output_quoted(output, file);
    output_text(output, "\n");
}

static void mark_token(struct xfor_output *output, const struct token *token)
{
    output_mark(output, output->source->renames_itself ? token->file : NULL, token->line);
}

void output_move_to(struct xfor_output *output, const struct token *token)
{
    mark_token(output, token);
    start_line(output, token->column <= LAST_KEPT_COLUMN ? token->column - 1 : 0);
}

void output_line(struct xfor_output *output, const struct token *origin, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *line = xvformat(format, arguments);
    va_end(arguments);
    if (origin)
        mark_token(output, origin);
    start_line(output, INDENT_COLUMNS * output->indent);
    output_text(output, line);
}
