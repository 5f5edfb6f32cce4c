/* A machine's caches, from hwloc, and this host's TLBs. */
#pragma once

#include "objgrind/sim/core_layout.h"
#include "objgrind/sim/geometry.h"

struct topology {
    struct machine machine;    /* Unchecked: what hwloc does not know is 0 */
    struct core_layout layout; /* With one thread for each core */
    char processor[128];
};

/* Reads hwloc XML, or this host if `xml_path` is NULL: the first core that we may run on. */
MUST_CHECK struct error *topology_read(const char *xml_path, struct topology *topology);
