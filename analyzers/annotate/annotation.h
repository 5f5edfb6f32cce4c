/* What the list of lines and the listings share. Private to this folder. */
#pragma once

#include "analyzers/annotate/annotate.h"
#include "analyzers/annotate/source_text.h"
#include "objgrind/profile/lines.h"

struct annotated_file {
    const char *recorded; /* As the profile has it */
    const char *named;    /* As the user gave it, or NULL */
    uint64_t score;
    VECTOR(uint32_t) lines; /* Indices into the sums */
    VECTOR(uint32_t) worst; /* The numbers of those that are listed */
    bool is_read;
    struct source_text text;
    struct error *failure; /* Why there is no text */
};

typedef VECTOR(uint32_t) line_list;

struct annotation {
    const struct profile *profile;
    const struct annotate_options *options;
    struct line_sums sums;
    line_list listed; /* Worst first */
    VECTOR(struct annotated_file) files;
    struct index_map file_by_path;
};

/* Reads it the first time. */
void read_annotated_file(const struct annotation *annotation, struct annotated_file *file);

/* The misses, or samples, and the share. */
void add_line_columns(struct table *table, const struct profile *profile);
/* NULL `costs` leaves them blank. */
void add_line_cells(struct table *table, const struct annotation *annotation,
                    const struct costs *costs);

/* A heading, and the file's text beside its costs. */
void add_listing(struct document *document, struct annotation *annotation,
                 struct annotated_file *file);
