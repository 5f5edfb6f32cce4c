/* AVX masked moves, of which three lanes in eight touch memory. */
static _Alignas(64) float source[8], target[8], run[8 * 500];
static const int mask[8] = {-1, 0, 0, -1, 0, 0, 0, -1};

int main(void)
{
    __asm__ volatile("vmovups %3, %%ymm0\n"
                     "vmaskmovps (%0), %%ymm0, %%ymm1\n"
                     "vmaskmovps %%ymm1, %%ymm0, (%1)\n"
                     ".set offset, 0\n"
                     ".rept 500\n"
                     "vmaskmovps offset(%2), %%ymm0, %%ymm1\n"
                     ".set offset, offset + 32\n"
                     ".endr"
                     :
                     : "r"(source), "r"(target), "r"(run), "m"(mask)
                     : "xmm0", "xmm1", "memory");
    return 0;
}
