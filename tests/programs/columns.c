/* Reads a matrix by columns and does nothing else. It needs no library: -static -nostdlib. */
_Alignas(4096) volatile double table[256][128];

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
void _start(void)
{
    for (int column = 0; column < 128; column++)
        for (int row = 0; row < 256; row++)
            (void)table[row][column];
    __asm__ volatile("syscall" : : "a"(60), "D"(0)); /* exit */
}
