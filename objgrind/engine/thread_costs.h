#pragma once

#include "objgrind/engine/collector.h"

/* With --separate-threads=yes: each thread's own costs, by instruction and object. */
extern const struct collector thread_cost_collector;
