/* The benchmark builds these programs larger than the tests do. */
#include <stdio.h>
#include <stdlib.h>

#ifndef N
#define N 256
#endif
#ifndef STEPS
#define STEPS 2
#endif

/* So that each step is really done. */
#define KERNEL __attribute__((noipa)) static void
