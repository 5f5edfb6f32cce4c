/* What the writers of a page share. Private to this folder. */
#pragma once

#include "analyzers/report/render.h"

/* page.css and page.js, which the build turns into these. */
extern const char page_css[], page_js[];

/* Of printable text. */
void html_write_escaped(FILE *stream, const char *text);
void html_write_table(FILE *stream, const struct table *table);
/* As data for the page's script, which shows an object's rows when it is opened. */
void html_write_object_table(FILE *stream, const char *title, const struct table *table);
