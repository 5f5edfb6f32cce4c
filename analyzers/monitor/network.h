/* An address is HOST:PORT for TCP, or the path of a Unix socket, which holds a slash. */
#pragma once

#include "objgrind/base/error.h"

/* Where agents of any kind find the monitor. */
#define MONITOR_VARIABLE "OBJGRIND_MONITOR"

/* The socket does not block. */
MUST_CHECK struct error *network_listen(const char *address, int *socket);
MUST_CHECK struct error *network_connect(const char *address, int *socket);
/* The port that a TCP socket was given. */
unsigned network_port(int socket);
/* Closes it unless it is negative, and makes it so. */
void close_descriptor(int *descriptor);
