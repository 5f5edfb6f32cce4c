/* An agent's connection to the monitor, with the observer that checks its local questions. */
#pragma once

#include "analyzers/monitor/observer.h"

#define DROPPED_REASON "events were dropped; raise --buffer, or tap less often"

struct uplink {
    int socket; /* Negative once the monitor has gone */
    struct setup setup;
    int64_t clock_offset; /* From CLOCK_MONOTONIC to the monitor's time, less the setup's delay */
    struct observer observer;
    VECTOR(int64_t) forwarded;
    int64_t time, next_heartbeat;
    uint64_t frame_bytes, event_bytes;
};

/* Takes the socket, and waits for the setup. Deinit the uplink either way. */
MUST_CHECK struct error *uplink_open(struct uplink *uplink, int socket);
void uplink_deinit(struct uplink *uplink);

/* Says which process the events are of. */
void uplink_introduce(struct uplink *uplink, int pid);
/* A time that goes back is raised. */
void uplink_take(struct uplink *uplink, struct tap *tap, int64_t *terms);
void uplink_lose(struct uplink *uplink, struct tap *tap, uint64_t count, int64_t time);
/* No event before `time` is still to come. True if that was told to the monitor, as it is at times.
 */
bool uplink_advance(struct uplink *uplink, int64_t time);
/* `tap_time` is what the events cost the program, in nanoseconds. */
void uplink_finish(struct uplink *uplink, int64_t time, double tap_time);

/* Ends a connection that had no events. */
void uplink_leave(struct uplink *uplink);
/* Gives up, and tells the monitor why. */
void uplink_fail(struct uplink *uplink, const char *reason);

/* The CPU time of this process so far, in nanoseconds. */
int64_t cpu_time_used(void);
