/* What only a terminal gets: its own width, colour, and a line that shows progress. */
#pragma once

#include "analyzers/report/document.h"

/* Sets the view's width and colour for a document that is to go to `stream`. */
void fit_view_to_stream(struct document_view *view, FILE *stream);

/*
 * On standard error, once the work has lasted long enough to be waited for. A `share_done` of 1
 * erases the line. Any thread may call it.
 */
void show_progress(const char *work, double share_done);
