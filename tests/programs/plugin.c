/* A library that sweeps 100 lines of its array TABLE. */
#include "sweep.h"

#ifndef TABLE
#define TABLE table
#endif

#ifndef STORAGE
#define STORAGE static _Alignas(64)
#endif

STORAGE char TABLE[6400];

void run_plugin(void)
{
    SWEEP(TABLE, sizeof(TABLE), 1);
}
