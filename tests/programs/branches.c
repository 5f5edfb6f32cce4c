/* Branches whose counts follow from arithmetic. Built with -O0, so that each stays as written. */

enum {
    TURNS = 30000
};

static volatile int sink;

static void even(void)
{
    sink += 2;
}

static void odd(void)
{
    sink += 1;
}

static void never_called(void)
{
    sink = 0; /* unreached function */
}

static void thirds(void)
{
    for (int i = 0; i < TURNS; i++) { /* loop of thirds */
        if (i % 3 == 0)               /* every third */
            sink++;                   /* a third of the turns */
        if (i < 0)
            never_called(); /* unreached call */
    }
}

static void coin(void)
{
    unsigned long state = 1;
    for (int i = 0; i < TURNS; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        if (state >> 63) /* coin */
            sink++;
    }
}

static void alternate(void)
{
    void (*const targets[])(void) = {even, odd};
    for (int i = 0; i < TURNS; i++)
        targets[i % 2](); /* alternating call */
}

/* Four of these are vector instructions. */
static void vectors(void)
{
    for (int i = 0; i < TURNS; i++) { /* loop of vectors */
        __asm__ volatile("pxor %%xmm0, %%xmm0; movapd %%xmm0, %%xmm1; addsd %%xmm0, %%xmm1;"
                         "cvtsd2ss %%xmm0, %%xmm2; movq %%xmm0, %%rax; addpd %%xmm0, %%xmm1;"
                         "pminsd %%xmm0, %%xmm1; pxor %%xmm0, %%xmm1; movups (%%rsp), %%xmm2"
                         :
                         :
                         : "xmm0", "xmm1", "xmm2", "rax");
    }
}

int main(void)
{
    thirds();
    coin();
    alternate();
    vectors();
    return 0;
}
