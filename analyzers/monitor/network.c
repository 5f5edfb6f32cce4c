#include "analyzers/monitor/network.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "objgrind/base/memory.h"
#include "objgrind/base/quantity.h"

void close_descriptor(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static void set_option(int socket, int level, int name, int value)
{
    setsockopt(socket, level, name, &value, sizeof(value));
}

static int open_socket(const struct sockaddr *address, socklen_t length, bool listens)
{
    int opened =
        socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | (listens ? SOCK_NONBLOCK : 0), 0);
    if (address->sa_family != AF_UNIX) {
        set_option(opened, SOL_SOCKET, SO_REUSEADDR, listens);
        set_option(opened, IPPROTO_TCP, TCP_NODELAY, 1);
        /* A host that vanishes sends nothing to say so. Accepted sockets inherit these. */
        set_option(opened, SOL_SOCKET, SO_KEEPALIVE, 1);
        set_option(opened, IPPROTO_TCP, TCP_KEEPIDLE, 10);
        set_option(opened, IPPROTO_TCP, TCP_KEEPINTVL, 2);
    }
    if (opened >= 0 && (listens ? bind(opened, address, length) || listen(opened, SOMAXCONN)
                                : connect(opened, address, length)))
        close_descriptor(&opened);
    return opened;
}

static struct error *open_tcp(const char *address, bool listens, int *socket)
{
    const char *colon = strrchr(address, ':');
    uint64_t port = 0;
    struct error *error = colon ? parse_count(colon + 1, &port) : NULL;
    bool is_valid = colon && colon > address && !error && port <= UINT16_MAX;
    error_free(error);
    if (!is_valid)
        return error_new("'%s' is not an address such as 127.0.0.1:7070", address);
    int brackets = address[0] == '[' && colon[-1] == ']';
    AUTO_FREE char *host =
        xformat("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
    struct addrinfo *found;
    int status =
        getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status)
        return error_new("cannot find %s: %s", host, gai_strerror(status));
    for (struct addrinfo *each = found; each && *socket < 0; each = each->ai_next)
        *socket = open_socket(each->ai_addr, each->ai_addrlen, listens);
    freeaddrinfo(found);
    return NULL;
}

static struct error *open_address(const char *address, bool listens, int *socket)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    *socket = -1;
    if (!strchr(address, '/'))
        TRY(open_tcp(address, listens, socket));
    else if (memccpy(local.sun_path, address, 0, sizeof(local.sun_path)))
        *socket = open_socket((struct sockaddr *)&local, sizeof(local), listens);
    else
        return error_new("the path %s is too long for a socket; set TMPDIR to a shorter", address);
    return *socket >= 0
               ? NULL
               : error_errno("cannot %s %s", listens ? "listen on" : "connect to", address);
}

struct error *network_listen(const char *address, int *socket)
{
    return open_address(address, true, socket);
}

struct error *network_connect(const char *address, int *socket)
{
    return open_address(address, false, socket);
}

unsigned network_port(int socket)
{
    struct sockaddr_in6 address = {0}; /* IPv4 has its port in the same place */
    getsockname(socket, (struct sockaddr *)&address, &(socklen_t){sizeof(address)});
    return ntohs(address.sin6_port);
}
