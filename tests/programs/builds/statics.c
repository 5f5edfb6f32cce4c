/* Each array is written once in every element. */
struct point {
    double x, y;
};

volatile double global[64][32];
static volatile struct point points[100];
__thread volatile int own[50];

__attribute__((noinline)) void solve(void)
{
    static volatile int cache[300];
    for (int i = 0; i < 300; i++) /* the loop */
        cache[i] = i;
}

int main(void)
{
    for (int i = 0; i < 64 * 32; i++)
        global[i / 32][i % 32] = i;
    for (int i = 0; i < 100; i++)
        points[i].y = i;
    for (int i = 0; i < 50; i++)
        own[i] = i;
    solve();
    return 0;
}
