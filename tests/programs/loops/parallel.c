/* As shapes.c, in OpenMP regions. */
enum {
    ROWS = 256,
    COLUMNS = 256,
};

int shared[ROWS][COLUMNS] __attribute__((aligned(64)));
int dealt[ROWS * COLUMNS] __attribute__((aligned(64)));
volatile int rows = ROWS, columns = COLUMNS, sink;

static __attribute__((noinline)) int relax(int height, int width)
{
    int sum = 0;
    for (int t = 0; t < height / ROWS; t++) /* times */
#pragma omp parallel for reduction(+ : sum)
        for (int i = 0; i < height; i++)    /* around */
            for (int j = 0; j < width; j++) /* shared */
                sum += shared[i][j];
    return sum;
}

static __attribute__((noinline)) int deal(int n)
{
    int sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
#pragma omp for schedule(dynamic, 1024)
        for (int i = 0; i < n; i++) /* dealt */
            sum += dealt[i];
    }
    return sum;
}

int main(void)
{
    sink = relax(rows, columns) + deal(rows * columns);
    return 0;
}
