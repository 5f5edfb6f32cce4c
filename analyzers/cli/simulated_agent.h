/* The agent of a process under the Valgrind tool. It lives in the engine's process. */
#pragma once

#include "analyzers/monitor/setup.h"
#include "objgrind/engine/engine.h"

/* Refuses a question about L2 if there is none: its counts would stay at 0, and rules would hold.
 */
MUST_CHECK struct error *simulated_check(const struct setup *setup, const struct machine *machine);

struct simulated_agent;

/* Call before the engine is made. Gives NULL, and does nothing, unless the options name a monitor.
 */
MUST_CHECK struct error *simulated_agent_new(struct engine_options *options,
                                             struct simulated_agent **agent);
/* In a forked engine: the new process reports over a connection of its own. NULL is allowed. */
void simulated_agent_follow_fork(struct simulated_agent *agent);
/* Reports each object's misses and the end, and frees the agent. Either may be NULL. */
void simulated_agent_end(struct simulated_agent *agent, struct engine *engine);
