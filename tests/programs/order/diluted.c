/* A hot path of a few lines, with 2 KiB of cold code in the middle, as -O0 leaves it. */
#define THRICE(code) code code code
#define CHECK                                                                                      \
    if (x < 0)                                                                                     \
        __asm__(".rept 56; clc; .endr");

static int diluted(int x)
{
    x += 1; /* hot line */
    if (x == -1)
        __asm__(".rept 512; clc; .endr"); /* cold line */
    THRICE(THRICE(THRICE(CHECK)))
    return x;
}

int main(void)
{
    int x = 0;
    for (int turn = 0; turn < 10000; turn++)
        x = diluted(x);
    return x != 10000;
}
