/* Writes a scheduled nest as C. */
#pragma once

#include "analyzers/xfor/guards.h"
#include "analyzers/xfor/output.h"

struct nest_writer {
    const struct xfor_nest *nest;
    struct xfor_output *output;
    const struct xfor_output *bodies; /* The C of each statement */
    const char *prefix;               /* Of every name that is made up */
    bool is_compact;

    const char *type; /* Of positions */
    struct term_names names;
    uint32_t open_loops; /* A bit for each depth whose iterator is in scope */
    struct assumptions known;
    unsigned copies[XFOR_MAX_STATEMENTS];
};

/* Needs the writer's first five members. Starts with a brace, and stops before its match. */
MUST_CHECK struct error *write_nest(struct nest_writer *writer, isl_ast_node *tree);

/* The rest is private to the writer. */

/* Declares the type of positions, the invariants, and what `break` needs. */
void write_declarations(struct nest_writer *writer);
/* Each pragma of the level, with the clauses that keep the made-up variables right in threads. */
void write_pragmas(struct nest_writer *writer, const struct xfor_level *level);
/* One instance of a statement: its indices, and then its body. */
void write_statement(struct nest_writer *writer, isl_ast_node *node);
