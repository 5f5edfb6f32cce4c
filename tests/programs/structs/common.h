/* SCALE makes a program large enough to be timed. */
#ifndef SCALE
#define SCALE 1
#endif

static inline unsigned next_random(void)
{
    static unsigned long state = 1;
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return state >> 33;
}
