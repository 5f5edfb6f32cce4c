/* The parts of a document that only HTML has. */
#pragma once

#include "analyzers/report/document.h"
#include "objgrind/profile/profile.h"

/*
 * A table whose rows are shown where the object that their first cell names is opened: in any table
 * whose first heading is "Object". Add the other columns, and keep each object's rows together.
 */
struct table *document_object_table(struct document *document, const char *title);

/* What another analysis would print, with its charts. One that cannot take the profile adds none.
 */
void document_chapter(struct document *document, const char *title, const struct profile *profile,
                      struct error *(*analyse)(const struct profile *profile,
                                               struct document *document));
