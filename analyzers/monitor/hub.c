#include "analyzers/monitor/hub.h"

#include <inttypes.h>

#include "analyzers/monitor/uplink.h"

#define MOST_BYTES_WAITING (32 << 20)

void hub_init(struct hub *hub, struct journal *journal)
{
    const struct setup *setup = journal->results.setup;
    *hub = (struct hub){
        .journal = journal, .event_width = setup->language.terms.strings.count + 1, .time = -NEVER};
    observer_init(&hub->observer, setup, OBSERVER_MONITOR);
}

static void peer_free(struct peer *peer)
{
    vector_free(&peer->input);
    vector_free(&peer->events);
    vector_free(&peer->declared);
    index_map_deinit(&peer->taps);
    free(peer);
}

void hub_deinit(struct hub *hub)
{
    vector_for_each (peer, &hub->peers)
        peer_free(*peer);
    vector_free(&hub->peers);
    observer_deinit(&hub->observer);
}

struct peer *hub_add_peer(struct hub *hub)
{
    struct peer *peer = xcalloc(1, sizeof(*peer));
    *peer = (struct peer){.source = ++hub->peers_seen, .until = -NEVER};
    vector_push(&hub->peers, peer);
    return peer;
}

static struct error *declare_tap(struct hub *hub, struct peer *peer, struct fields *fields)
{
    const char *name = field_text(fields);
    uint64_t number = field_count(fields);
    enum tap_kind kind = field_choice(fields, tap_kind_names);
    TRY(fields->error);
    if (!*name || strlen(name) >= sizeof(struct tap_name) || strchr(name, '"'))
        return error_new("a tap's name is empty, too long or holds a quotation mark");
    if (max(hub->observer.taps.count, peer->declared.count) >= MAX_TAPS_IN_RUN)
        return error_new("there are more than %d taps", MAX_TAPS_IN_RUN);
    struct tap *tap = observer_declare(&hub->observer, name, kind);
    vector_push(&peer->declared, tap);
    index_map_put(&peer->taps, number, tap->number);
    return NULL;
}

static struct error *take_loss(struct hub *hub, struct fields *fields)
{
    uint32_t tap = string_table_find(&hub->observer.tap_names, field_text(fields));
    field_count(fields);
    int64_t time = field_time(fields);
    TRY(fields->error);
    if (tap == NO_INDEX)
        return error_new("events were dropped from a tap that was not declared");
    observer_lose(&hub->observer, hub->observer.taps.items[tap], time, DROPPED_REASON);
    return NULL;
}

static struct error *take_line(struct hub *hub, struct peer *peer, char *line)
{
    if (!peer->has_greeted) {
        TRY(check_greeting(line));
        peer->has_greeted = true;
        return NULL;
    }
    AUTO_FREE char *copy = xstrdup(line);
    struct fields fields = {.rest = copy};
    const char *word = field_text(&fields);
    if (strcmp(word, "events") == 0) {
        peer->events_due = field_count(&fields);
        return fields.error;
    }
    if (strcmp(word, "until") == 0) {
        int64_t time = field_time(&fields);
        peer->until = max(peer->until, time);
        return fields.error;
    }
    if (strcmp(word, "tap") == 0)
        TRY(declare_tap(hub, peer, &fields));
    if (strcmp(word, "dropped") == 0)
        TRY(take_loss(hub, &fields));
    TRY(journal_add(hub->journal, peer->source, line));
    peer->has_ended |= strcmp(word, "end") == 0 || strcmp(word, "lost") == 0;
    return NULL;
}

static struct error *take_events(struct hub *hub, struct peer *peer, const char *bytes,
                                 size_t count)
{
    size_t width = hub->event_width;
    vector_reserve(&peer->events, peer->events.count + count * width);
    memcpy(peer->events.items + peer->events.count, bytes, count * width * sizeof(int64_t));
    for (; count; count--, peer->events_due--, peer->events.count += width) {
        int64_t *event = peer->events.items + peer->events.count, time = event[1 + TERM_TIME];
        event[0] = index_map_get(&peer->taps, event[0]);
        if (event[0] == NO_INDEX)
            return error_new("an event's tap was not declared");
        if (time < peer->until || time <= -NEVER / 2 || time >= NEVER / 2)
            return error_new("an event's time goes back, or is out of range");
        peer->until = time;
    }
    return NULL;
}

struct error *hub_read(struct hub *hub, struct peer *peer)
{
    size_t taken = 0, event_bytes = hub->event_width * sizeof(int64_t);
    while (taken < peer->input.count && !peer->has_ended) {
        char *start = peer->input.items + taken, *end = NULL;
        size_t left = peer->input.count - taken, events = min(peer->events_due, left / event_bytes);
        if (events) {
            TRY(take_events(hub, peer, start, events));
            taken += events * event_bytes;
        } else if (!peer->events_due && (end = memchr(start, '\n', min(left, MAX_LINE)))) {
            *end = 0;
            TRY(take_line(hub, peer, start));
            taken += end + 1 - start;
        } else if (left >= MAX_LINE) {
            return error_new("a line is longer than %d bytes", MAX_LINE);
        } else {
            break;
        }
    }
    buffer_consume(&peer->input, taken);
    return NULL;
}

void hub_close_peer(struct hub *hub, struct peer *peer, const char *reason)
{
    if (!peer->has_ended && (peer->has_greeted || peer->is_expected)) {
        AUTO_FREE char *line = xformat("lost\t%s", reason);
        error_free(journal_add(hub->journal, peer->source, line));
        vector_for_each (tap, &peer->declared)
            observer_lose(&hub->observer, *tap, peer->until + (peer->until < NEVER),
                          "an agent was lost");
    }
    peer->is_closed = true;
    peer->until = NEVER;
}

bool peer_is_full(const struct peer *peer)
{
    return (peer->events.count - peer->merged) * sizeof(int64_t) > MOST_BYTES_WAITING;
}

static int64_t next_time(const struct peer *peer)
{
    return peer->merged < peer->events.count ? peer->events.items[peer->merged + 1 + TERM_TIME]
                                             : INT64_MAX;
}

static void merge_run(struct hub *hub, struct peer *peer, int64_t last_time)
{
    for (; next_time(peer) <= last_time; peer->merged += hub->event_width) {
        int64_t *event = peer->events.items + peer->merged, *terms = event + 1;
        struct tap *tap = hub->observer.taps.items[event[0]];
        if (unlikely(terms[TERM_TIME] < hub->time))
            observer_lose(&hub->observer, tap, hub->time, "an agent's events came too late");
        hub->time = terms[TERM_TIME] = max(hub->time, terms[TERM_TIME]);
        observer_take(&hub->observer, tap, terms);
    }
}

/* False if no peer has an event by `horizon`. */
static bool merge_earliest(struct hub *hub, int64_t horizon)
{
    struct peer *earliest = NULL;
    int64_t first = INT64_MAX, second = horizon;
    vector_for_each (peer, &hub->peers) {
        int64_t time = next_time(*peer);
        second = min(second, max(time, first));
        if (time < first) {
            first = time;
            earliest = *peer;
        }
    }
    if (first > horizon)
        return false;
    merge_run(hub, earliest, second);
    return true;
}

static void tidy_peers(struct hub *hub)
{
    size_t kept = 0;
    vector_for_each (item, &hub->peers) {
        struct peer *peer = *item;
        size_t left = peer->events.count - peer->merged;
        if (peer->merged > left) {
            memcpy(peer->events.items, peer->events.items + peer->merged, left * sizeof(int64_t));
            peer->events.count = left;
            peer->merged = 0;
        }
        if (peer->is_closed && !left)
            peer_free(peer);
        else
            hub->peers.items[kept++] = peer;
    }
    hub->peers.count = kept;
}

void hub_merge(struct hub *hub, int64_t limit)
{
    int64_t horizon = limit;
    /* Simulated processes each have their own clock, so none waits for another. */
    bool is_simulated = hub->observer.setup->clock == CLOCK_SIMULATED;
    vector_for_each (peer, &hub->peers)
        horizon = min(horizon, (*peer)->until);
    while (merge_earliest(hub, is_simulated ? NEVER : horizon))
        continue;
    /* Frames go no further than the run is known to have gone. */
    if (!is_simulated || limit == NEVER)
        hub->time = max(hub->time, min(horizon, hub->journal->results.end));
    observer_advance(&hub->observer, hub->time);
    journal_add_own(hub->journal, MONITOR_SOURCE, &hub->observer.messages);
    tidy_peers(hub);
}

void hub_finish(struct hub *hub, int exit_status)
{
    hub_merge(hub, NEVER);
    observer_finish(&hub->observer, hub->time);
    buffer_printf(&hub->observer.messages,
                  "cost\t0\t0\t%" PRId64 "\t0\t0\nexit\t%d\nend\t%" PRId64 "\n", cpu_time_used(),
                  exit_status, hub->time);
    journal_add_own(hub->journal, MONITOR_SOURCE, &hub->observer.messages);
}
