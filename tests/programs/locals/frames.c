/* Each local array is written once in every element, by a function that it is passed to. */
#include <setjmp.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

static jmp_buf escape;
static volatile int sink;

APART void fill(volatile int *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = i;
}

/* Its frame lies where the arrays of others have lain. */
APART void small_frame(void)
{
    int small[512];
    fill(small, 512);
}

APART void two_arrays(void)
{
    int first[1024], second[20000]; /* two */
    fill(first, 1024);
    fill(second, 20000);
}

APART void realigned(int extra)
{
    int aligned[3000] __attribute__((aligned(256)));
    fill(aligned, 3000 + extra);
}

APART void realigned_and_growing(int count)
{
    int beside[2500] __attribute__((aligned(64))), varying[count];
    fill(beside, 2500);
    fill(varying, count);
}

APART void recurse(int depth)
{
    int level[2000];
    if (depth > 1)
        recurse(depth - 1);
    fill(level, 2000);
}

static inline __attribute__((always_inline)) void inlined(void)
{
    int shared[1500];
    fill(shared, 1500);
}

APART void jumps_on(void)
{
    inlined();
    small_frame();
}

APART void jumps_out(void)
{
    int abandoned[1100];
    fill(abandoned, 1100);
    longjmp(escape, 1);
}

APART void barely_used(void)
{
    int spare[2048];
    fill(spare, 1);
}

int main(int argc, char **argv)
{
    for (long calls = argc > 1 ? atol(argv[1]) : 0; calls > 0; calls--)
        barely_used();
    for (int i = 0; i < 3; i++) {
        two_arrays();
        small_frame();
    }
    realigned(sink);
    realigned_and_growing(sink + 100);
    recurse(sink + 5);
    jumps_on();
    if (!setjmp(escape))
        jumps_out();
    small_frame();
    return 0;
}
