/* The collector of each object's misses in data caches of many sizes and ways at once. */
#pragma once

#include "objgrind/engine/collector.h"

extern const struct collector curve_collector;
