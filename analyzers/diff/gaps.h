/* The five ways in which one version of a loop nest may lose to another. */
#pragma once

#include "analyzers/diff/match.h"
#include "analyzers/report/document.h"

/* A sentence with each gap's verdict, and a table of the measures behind them. */
void add_gaps(struct document *document, const struct comparison *comparison);
