#include "analyzers/monitor/uplink.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "analyzers/monitor/network.h"
#include "objgrind/base/host.h"

enum {
    NUMBERS_IN_BATCH = 8192
};

static void send_all(struct uplink *uplink, const void *bytes, size_t count)
{
    for (size_t sent = 0; sent < count && uplink->socket >= 0;) {
        ssize_t more = send(uplink->socket, (const char *)bytes + sent, count - sent, MSG_NOSIGNAL);
        if (more < 0 && errno != EINTR)
            close_descriptor(&uplink->socket);
        sent += max(more, 0);
    }
}

/* Lines go first, since they declare the taps of the events. */
static void flush(struct uplink *uplink)
{
    byte_buffer *messages = &uplink->observer.messages;
    size_t lines = messages->count, numbers = uplink->forwarded.count;
    if (numbers)
        buffer_printf(messages, "events\t%zu\n",
                      numbers / (uplink->setup.language.terms.strings.count + 1));
    send_all(uplink, messages->items, messages->count);
    send_all(uplink, uplink->forwarded.items, numbers * sizeof(int64_t));
    uplink->frame_bytes += lines;
    uplink->event_bytes += messages->count - lines + numbers * sizeof(int64_t);
    messages->count = uplink->forwarded.count = 0;
}

static struct error *read_setup(struct uplink *uplink, FILE *stream)
{
    AUTO_FREE char *line = xcalloc(MAX_LINE, 1);
    bool is_last = false;
    for (size_t number = 0; !is_last; number++) {
        if (!fgets(line, MAX_LINE, stream))
            return error_new("the connection ended before the setup did");
        line[strcspn(line, "\n")] = 0;
        if (strncmp(line, "now\t", 4) == 0) {
            struct fields fields = {.rest = line + 4};
            uplink->clock_offset = field_time(&fields) - monotonic_ns();
            TRY(fields.error);
        } else {
            TRY(number ? setup_read_line(&uplink->setup, line, &is_last) : check_greeting(line));
        }
    }
    return NULL;
}

struct error *uplink_open(struct uplink *uplink, int socket)
{
    *uplink = (struct uplink){.socket = socket, .time = -NEVER, .next_heartbeat = -NEVER};
    setup_init(&uplink->setup);
    buffer_printf(&uplink->observer.messages, PROTOCOL_NAME "\t%d\n", PROTOCOL_VERSION);
    flush(uplink);
    vector_free(&uplink->observer.messages);
    FILE *stream = fdopen(dup(uplink->socket), "r");
    if (!stream)
        return error_errno("cannot reach the monitor");
    struct error *error = read_setup(uplink, stream);
    fclose(stream);
    observer_init(&uplink->observer, &uplink->setup, OBSERVER_AGENT);
    return error_wrap(error, "the monitor's answer");
}

void uplink_deinit(struct uplink *uplink)
{
    close_descriptor(&uplink->socket);
    observer_deinit(&uplink->observer);
    setup_deinit(&uplink->setup);
    vector_free(&uplink->forwarded);
}

void uplink_introduce(struct uplink *uplink, int pid)
{
    buffer_printf(&uplink->observer.messages, "agent\t%s\t%d\n", host_name().text, pid);
    flush(uplink);
}

void uplink_take(struct uplink *uplink, struct tap *tap, int64_t *terms)
{
    uplink->time = terms[TERM_TIME] = max(terms[TERM_TIME], uplink->time);
    if (!observer_take(&uplink->observer, tap, terms))
        return;
    vector_push(&uplink->forwarded, tap->number);
    for (size_t i = 0; i < uplink->setup.language.terms.strings.count; i++)
        vector_push(&uplink->forwarded, terms[i]);
    if (uplink->forwarded.count >= NUMBERS_IN_BATCH)
        flush(uplink);
}

void uplink_lose(struct uplink *uplink, struct tap *tap, uint64_t count, int64_t time)
{
    observer_lose(&uplink->observer, tap, time, DROPPED_REASON);
    buffer_printf(&uplink->observer.messages, "dropped\t%s\t%" PRIu64 "\t%" PRId64 "\n", tap->name,
                  count, time);
}

bool uplink_advance(struct uplink *uplink, int64_t time)
{
    uplink->time = max(uplink->time, time);
    observer_advance(&uplink->observer, uplink->time);
    flush(uplink);
    if (uplink->time < uplink->next_heartbeat)
        return false;
    uplink->next_heartbeat = uplink->time + HEARTBEAT_PERIOD;
    buffer_printf(&uplink->observer.messages, "until\t%" PRId64 "\n", uplink->time);
    flush(uplink);
    return true;
}

int64_t cpu_time_used(void)
{
    return (int64_t)clock() * (1000000000 / CLOCKS_PER_SEC);
}

void uplink_finish(struct uplink *uplink, int64_t time, double tap_time)
{
    struct observer *observer = &uplink->observer;
    time = max(time, uplink->time);
    observer_finish(observer, time);
    flush(uplink);
    buffer_printf(&observer->messages,
                  "cost\t%" PRIu64 "\t%.0f\t%" PRId64 "\t%" PRIu64 "\t%" PRIu64 "\nend\t%" PRId64
                  "\n",
                  observer->events, tap_time, cpu_time_used(), uplink->frame_bytes,
                  uplink->event_bytes, time);
    flush(uplink);
}

void uplink_fail(struct uplink *uplink, const char *reason)
{
    buffer_printf(&uplink->observer.messages, "lost\t%s\n", reason);
    flush(uplink);
}

void uplink_leave(struct uplink *uplink)
{
    buffer_printf(&uplink->observer.messages, "end\t0\n");
    flush(uplink);
}
