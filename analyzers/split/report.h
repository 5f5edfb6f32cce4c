#pragma once

#include "analyzers/report/document.h"
#include "analyzers/split/structs.h"

/*
 * Each struct's layout with its heat, the affinities, the groups and their declarations. The
 * profile must last until the document is rendered.
 */
MUST_CHECK struct error *split_report(const struct profile *profile, struct document *document);

/* For a page: what each object's own fields cost. */
void add_fields_of_objects(const struct profile *profile, struct document *document);

/* The struct as pahole shows it, with each field's heat and group. The caller frees it. */
char *draw_layout(const struct struct_profile *record, const struct profile *profile,
                  bool has_misses);
