/* Four arrays whose every access misses L1, and which hold a core up very differently. */
#include <objgrind.h>
#include <stddef.h>

#ifndef ROUNDS
#define ROUNDS 4
#endif

enum {
    LINE = 64,
    PAGE = 4096,
    LINES = 1 << 16,
};

#define ARRAY _Alignas(2 << 20) volatile char
ARRAY streamed[2 * LINES * LINE];
ARRAY scattered[LINES * LINE];
ARRAY strided[LINES * 5 * LINE / 4];
ARRAY paged[4096 * PAGE];

int main(void)
{
    OBJGRIND_START_COLLECT;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t line = 0; line < 2 * LINES; line++)
            (void)streamed[line * LINE];
        /* This generator visits every line once. */
        for (size_t step = 0, line = 0; step < LINES; step++, line = (line * 25173 + 13849) % LINES)
            (void)scattered[line * LINE];
        for (size_t step = 0; step < LINES / 4; step++)
            (void)strided[step * 5 * LINE];
        for (size_t page = 0; page < 4096; page++)
            (void)paged[page * PAGE];
    }
    OBJGRIND_STOP_COLLECT;
    return 0;
}
