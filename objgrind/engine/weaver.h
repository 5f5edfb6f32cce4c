/*
 * The pipeline of a threaded run. The feeding thread copies each chunk, a second thread weaves, and
 * a third runs the lower levels and keeps the ledger.
 *
 * A weave can do nothing until every thread has had a turn, and then has a whole round to do. So
 * the queues around it hold a round, and the recorder and the ledger work on through its bursts.
 */
#pragma once

#include "objgrind/engine/ledger.h"
#include "objgrind/engine/weave.h"

struct weaver;

/* Takes the weave. */
struct weaver *weaver_new(struct weave *weave, struct ledger *ledger);
void weaver_free(struct weaver *weaver);

/* The chunk may be reused on return. */
void weaver_feed(struct weaver *weaver, const struct chunk *chunk);
/* Returns with no thread running, and all in the ledger that the weave does not hold back. */
void weaver_pause(struct weaver *weaver);
/* The same, and the weave holds nothing back. */
void weaver_flush(struct weaver *weaver);
