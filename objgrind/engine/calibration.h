/* Measures what misses cost on this host. */
#pragma once

#include "objgrind/sim/geometry.h"

struct calibration {
    struct latencies latencies;
    double gigahertz;
    uint64_t bytes[SUPPLIER_COUNT]; /* That were walked for each; 0 for an absent level */
};

/* `host` gives the sizes of the caches and TLBs. Takes a few seconds. */
struct calibration calibration_measure(const struct machine *host);
