/* Independent jobs, on all the cores that the process may use. */
#pragma once

#include <stddef.h>

/* How many the process may run on. */
size_t usable_cores(void);

/* Starts job(data, 0), job(data, 1) and so on in that order, and returns when all have ended. */
void parallel_for(size_t count, void (*job)(void *data, size_t index), void *data);
