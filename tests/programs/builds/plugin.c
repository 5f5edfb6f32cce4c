/* Built with -DTABLE=name. */
#ifndef TABLE
#define TABLE table
#endif

volatile int TABLE[1000] = {1};

void run(void)
{
    for (int i = 0; i < 1000; i++)
        TABLE[i] = i;
}
