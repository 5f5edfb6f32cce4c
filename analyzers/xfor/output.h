/* C text whose lines keep their places in the user's source. */
#pragma once

#include "analyzers/xfor/source.h"

enum {
    XFOR_MAX_OUTPUT_MIB = 64
};

struct xfor_output {
    const struct xfor_source *source;
    VECTOR(char) text; /* Not terminated */
    unsigned indent;
    bool is_full; /* The limit was met, and text was dropped */
};

void output_bytes(struct xfor_output *output, const char *text, size_t bytes);
void output_text(struct xfor_output *output, const char *text);
/* A #line that makes the next line count as `line`, in `file` unless that is NULL. */
void output_mark(struct xfor_output *output, const char *file, uint32_t line);
/* Starts a line, and indents it, so that what follows seems to stand where the token does. */
void output_move_to(struct xfor_output *output, const struct token *token);
/* An indented line, which counts as the line of `origin` unless that is NULL. */
void output_line(struct xfor_output *output, const struct token *origin, const char *format, ...)
    PRINTF_LIKE(3, 4);

static inline void output_deinit(struct xfor_output *output)
{
    vector_free(&output->text);
}
