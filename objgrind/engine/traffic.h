/* Counts last-level misses and write-backs by object, phase and range, for placement. */
#pragma once

#include "objgrind/engine/collector.h"

extern const struct collector traffic_collector;
