/* `walk COUNT STRIDE [OFFSET]` reads COUNT words that lie STRIDE bytes apart, ten times over. */
#include <stdlib.h>

static _Alignas(4096) char area[4 << 20];

int main(int argc, char **argv)
{
    long count = strtol(argv[1], NULL, 10), stride = strtol(argv[2], NULL, 10);
    const char *start = area + (argc > 3 ? strtol(argv[3], NULL, 10) : 0);
    /* Nothing uses the value, and the next instruction overwrites it. */
    for (long step = 0; step < 10 * count; step++) /* the walk */
        __asm__ volatile("movq (%0), %%r11; xorl %%r11d, %%r11d"
                         :
                         : "r"(start + step % count * stride)
                         : "r11", "cc");
    return 0;
}
