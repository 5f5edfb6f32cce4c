#include "analyzers/monitor/server.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "analyzers/monitor/hub.h"
#include "analyzers/monitor/network.h"
#include "analyzers/monitor/uplink.h"

#define MILLISECOND INT64_C(1000000)
#define GREETING_TIME (10000 * MILLISECOND)
/* How long after a process's first event its agent on another host may take to connect. */
#define REMOTE_DELAY (500 * MILLISECOND)
/* How long the processes that outlive a signalled program are waited for. */
#define GRACE_TIME (2000 * MILLISECOND)
#define SHOW_PERIOD (500 * MILLISECOND)

enum {
    READ_BYTES = 256 << 10,
    POLL_MS = 50
};

struct connection {
    int socket;
    struct peer *peer;
    byte_buffer output;
    int64_t opened_at;
};

struct server {
    const struct run_plan *plan;
    struct host host;
    struct hub hub;
    int listener;
    VECTOR(struct connection) connections;
    int64_t now, next_show, program_seen_at;
};

static int64_t read_clock(const struct server *server)
{
    return monotonic_ns() - server->host.origin.nanoseconds;
}

static void accept_agents(struct server *server, int listener)
{
    for (int socket; (socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        struct connection connection = {socket, hub_add_peer(&server->hub),
                                        .opened_at = server->now};
        connection.peer->is_expected = listener == server->listener;
        setup_write(server->hub.observer.setup, &connection.output);
        buffer_printf(&connection.output, "now\t%" PRId64 "\n" SETUP_END "\n", read_clock(server));
        vector_push(&server->connections, connection);
    }
}

/* False when the connection is over. */
static bool serve(struct server *server, struct connection *connection, struct error **error)
{
    struct peer *peer = connection->peer;
    if (connection->output.count) {
        ssize_t sent = send(connection->socket, connection->output.items, connection->output.count,
                            MSG_NOSIGNAL);
        buffer_consume(&connection->output, sent >= 0         ? (size_t)sent
                                            : errno == EAGAIN ? 0
                                                              : connection->output.count);
    }
    if (peer_is_full(peer))
        return true;
    vector_reserve(&peer->input, peer->input.count + READ_BYTES);
    ssize_t count = read(connection->socket, peer->input.items + peer->input.count, READ_BYTES);
    if (count == 0 || (count < 0 && errno != EAGAIN))
        return false;
    peer->input.count += max(count, 0);
    *error = error_wrap(hub_read(&server->hub, peer), "an agent broke the protocol");
    return !*error && !peer->has_ended &&
           (peer->has_greeted || server->now - connection->opened_at < GREETING_TIME);
}

static void end_connection(struct server *server, struct connection *connection, const char *reason)
{
    hub_close_peer(&server->hub, connection->peer, reason);
    close(connection->socket);
    vector_free(&connection->output);
}

static void serve_connections(struct server *server)
{
    size_t kept = 0;
    vector_for_each (connection, &server->connections) {
        struct error *error = NULL;
        if (serve(server, connection, &error))
            server->connections.items[kept++] = *connection;
        else
            end_connection(server, connection, error ? error->message : "an agent ended early");
        error_free(error);
    }
    server->connections.count = kept;
}

static void wait_for_work(const struct server *server)
{
    AUTO_VECTOR(struct pollfd, waits);
    int own[] = {server->host.listener, server->host.signals, server->listener,
                 server->plan->tcp_listener};
    for (size_t i = 0; i < ARRAY_SIZE(own); i++)
        vector_push(&waits, (struct pollfd){own[i], POLLIN, 0});
    vector_for_each (connection, &server->connections) {
        if (!peer_is_full(connection->peer))
            vector_push(&waits,
                        (struct pollfd){connection->socket,
                                        POLLIN | (connection->output.count ? POLLOUT : 0), 0});
    }
    poll(waits.items, waits.count, POLL_MS);
}

/* A process connects before its first event, so all that began by `now` are peers by the merge. */
static void step(struct server *server)
{
    const struct run_plan *plan = server->plan;
    server->now = read_clock(server);
    if (server->host.program)
        server->program_seen_at = server->now;
    host_serve(&server->host);
    accept_agents(server, server->listener);
    if (plan->tcp_listener >= 0)
        accept_agents(server, plan->tcp_listener);
    serve_connections(server);
    hub_merge(&server->hub, server->now - (plan->tcp_listener >= 0 ? REMOTE_DELAY : 0));
    if (plan->show && server->now >= server->next_show) {
        plan->show(&server->hub.journal->results, plan->context);
        server->next_show = server->now + SHOW_PERIOD;
    }
}

static bool is_over(const struct server *server)
{
    bool has_begun = server->plan->program || server->hub.journal->results.agents;
    bool has_waited = server->host.was_signalled &&
                      server->now - server->program_seen_at > GRACE_TIME &&
                      server->hub.observer.setup->clock != CLOCK_SIMULATED;
    return server->host.was_interrupted || has_waited ||
           (has_begun && !server->host.program && !server->connections.count);
}

/* After the program has started, which keeps the limit that it was given. */
static void allow_many_connections(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static struct error *serve_run(struct server *server)
{
    struct host *host = &server->host;
    const struct run_plan *plan = server->plan;
    TRY(network_listen(host->monitor_socket, &server->listener));
    if (server->hub.observer.setup->clock == CLOCK_SIMULATED)
        host_export_simulated(host);
    else
        host_export(host, plan->rings, -host->origin.nanoseconds);
    if (plan->program)
        TRY(host_start(host, plan->start, plan->program));
    allow_many_connections();
    for (step(server); !is_over(server); step(server))
        wait_for_work(server);
    vector_for_each (connection, &server->connections)
        end_connection(server, connection, "the monitor was stopped before an agent ended");
    if (host->failure) {
        struct peer *peer = hub_add_peer(&server->hub);
        peer->is_expected = true;
        hub_close_peer(&server->hub, peer, host->failure->message);
    }
    hub_finish(&server->hub, host->exit_status);
    return NULL;
}

struct error *monitor_run(const struct run_plan *plan, struct journal *journal)
{
    struct server server = {.plan = plan, .listener = -1, .next_show = SHOW_PERIOD};
    hub_init(&server.hub, journal);
    struct error *error = host_init(&server.host, NULL) ?: serve_run(&server);
    close_descriptor(&server.listener);
    vector_free(&server.connections);
    host_deinit(&server.host);
    hub_deinit(&server.hub);
    return error;
}

/* A connection with no events learns the monitor's time, and keeps it waiting for this host. */
struct error *monitor_join(const struct run_plan *plan, const char *address, int *exit_status)
{
    int socket;
    TRY(network_connect(address, &socket));
    CLEANUP(uplink_deinit) struct uplink uplink;
    TRY(error_wrap(uplink_open(&uplink, socket), "%s", address));
    if (uplink.setup.clock != CLOCK_NANOSECONDS)
        return error_new("the monitor at %s watches a simulation", address);
    uplink_advance(&uplink, NEVER);
    CLEANUP(host_deinit) struct host host;
    TRY(host_init(&host, address));
    host_export(&host, plan->rings, uplink.clock_offset);
    TRY(host_start(&host, plan->start, plan->program));
    while ((host.program || host.agents_running) && !host.was_interrupted) {
        poll((struct pollfd[]){{host.listener, POLLIN, 0}, {host.signals, POLLIN, 0}}, 2, -1);
        host_serve(&host);
    }
    if (host.failure)
        uplink_fail(&uplink, host.failure->message);
    else
        uplink_leave(&uplink);
    *exit_status = host.exit_status;
    return NULL;
}
