/* Adds the events of stall_events() to each row of costs. */
#pragma once

#include "objgrind/engine/collector.h"

extern const struct collector stall_collector;
