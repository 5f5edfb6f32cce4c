/*
 * The monitor's end of the protocol, apart from sockets. It stores what agents report, merges the
 * events that they forward in order of time, and checks the global questions on them.
 */
#pragma once

#include "analyzers/monitor/journal.h"
#include "analyzers/monitor/observer.h"

struct peer {
    uint64_t source;
    bool is_expected; /* It came by the private socket, so it is an agent even if it is silent */
    bool has_greeted, has_ended, is_closed;
    byte_buffer input;
    struct index_map taps; /* From its numbers to the hub's */
    VECTOR(struct tap *) declared;
    uint64_t events_due;    /* Of an `events` line */
    VECTOR(int64_t) events; /* Each a tap and its terms */
    size_t merged;          /* Of those numbers */
    int64_t until;          /* It will send no event before this */
};

struct hub {
    struct journal *journal;
    struct observer observer;
    size_t event_width;
    VECTOR(struct peer *) peers;
    uint64_t peers_seen;
    int64_t time; /* Of the merge */
};

void hub_init(struct hub *hub, struct journal *journal);
void hub_deinit(struct hub *hub);

struct peer *hub_add_peer(struct hub *hub);
/* Takes the whole messages in the peer's input. After an error, close the peer. */
MUST_CHECK struct error *hub_read(struct hub *hub, struct peer *peer);
/* Unless it had ended, it counts as lost. The hub frees it once its events are merged. */
void hub_close_peer(struct hub *hub, struct peer *peer, const char *reason);
/* Whether so many of its events wait for slower peers that it should not be read. */
bool peer_is_full(const struct peer *peer);

/* Merges as far as all peers have come, and not past `limit`, where a new one might begin. */
void hub_merge(struct hub *hub, int64_t limit);
/* Once every peer is closed. */
void hub_finish(struct hub *hub, int exit_status);
