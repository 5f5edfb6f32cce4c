/* Runs one AVX-512 instruction. */
__attribute__((noinline)) static void wide_kernel(void)
{
    __asm__ volatile("vpxord %zmm0, %zmm0, %zmm0");
}

int main(void)
{
    wide_kernel();
    return 0;
}
