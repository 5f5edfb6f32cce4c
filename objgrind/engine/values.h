/* Sums the recorder's batches of values and of wasted accesses, for --values=yes. */
#pragma once

#include "objgrind/engine/collector.h"

extern const struct collector value_collector;
