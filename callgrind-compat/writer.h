/* The lines of the callgrind format, which both files share. Private to this folder. */
#pragma once

#include "objgrind/profile/rollup.h"

/* Names of one kind. Each is written once, and after that by its number. */
struct name_space {
    struct string_table names;
    struct index_map by_address; /* Spares escaping and hashing a profile's string again */
    VECTOR(uint32_t) numbers;    /* For each name; 0 until it is written */
    uint32_t last_number;
};

/* What the format calls a function: here also a loop or an object. */
struct node {
    const char *group; /* `ob=` */
    struct source_position source;
    uint32_t name; /* From writer_unique_name */
};

struct writer {
    const struct profile *profile;
    FILE *stream;
    event_set events;
    bool leads_with_score; /* Viewers sort by the first column */
    bool ends_with_score;
    struct name_space groups, files, functions;
    uint32_t group, file; /* Those in force */
    uint32_t padded_file; /* The last to have had a line with all its zeros */
    bool pads_next;
    struct costs totals;
    struct arena arena;
};

/* Writes the header. */
void writer_begin(struct writer *writer, const struct profile *profile, FILE *stream,
                  event_set events, bool leads_with_score);
/* Writes the totals, and frees the writer. */
void writer_end(struct writer *writer);

/* Viewers join equal names, so a name that is taken gets `qualifier` after it. */
uint32_t writer_unique_name(struct writer *writer, const char *name, const char *qualifier);
/* Gives a function its name: call it once for each. */
struct node writer_function_node(struct writer *writer, uint32_t function);

/* The lines that follow belong to `node`. */
void writer_enter(struct writer *writer, const struct node *node);
void writer_self_cost(struct writer *writer, struct source_position at, const struct costs *costs);
void writer_call(struct writer *writer, struct source_position at, const struct node *callee,
                 uint64_t calls, const struct costs *inclusive);
/* Within the function. `executed` is 0 unless the jump is conditional. */
void writer_jump(struct writer *writer, struct source_position at, struct source_position target,
                 uint64_t taken, uint64_t executed);
