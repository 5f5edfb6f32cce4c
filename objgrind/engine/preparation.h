/* Reads lines and loops ahead of the catalogue, for several modules at once. */
#pragma once

#include "objgrind/engine/code.h"

/* Covers the segments that have run. The program has ended or is waiting, so its cores are free. */
void prepare_modules(const struct code *code);
