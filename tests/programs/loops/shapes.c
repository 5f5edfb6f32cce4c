/*
 * Each loop is the only one to read its array, once and from cold, so it has a miss for each line.
 * A comment on a loop's line names its array.
 */
enum {
    ROWS = 256,
    COLUMNS = 259, /* Leaves a remainder after any vector length */
    COUNT = 65536,
    LINE = 16,
};

#define ALIGNED __attribute__((aligned(64)))
#define APART __attribute__((noinline))
#define EACH_I(count) for (int i = 0; i < (count); i++)

int nest[ROWS][COLUMNS] ALIGNED, edge[ROWS][LINE] ALIGNED, wide[ROWS][4][LINE] ALIGNED;
int tested[COUNT] ALIGNED, posttested[COUNT] ALIGNED, endless[COUNT] ALIGNED;
int accessed[COUNT] ALIGNED, inlined[2][COUNT / 2] ALIGNED, expanded[COUNT] ALIGNED;
int switched[COUNT] ALIGNED, straight[4][LINE] ALIGNED;
volatile int rows = ROWS, columns = COLUMNS, count = COUNT, sink;

static APART int three_deep(int times, int height, int width)
{
    int sum = 0;
    for (int t = 0; t < times; t++) {      /* times */
        for (int i = 0; i < height; i++) { /* edge */
            sum ^= edge[i][0];
            for (int j = 0; j < width; j++) /* nest */
                sum += nest[i][j];
        }
        sink = sum;
    }
    return sum;
}

static APART int unrolled(int height)
{
    int sum = 0;
    for (int i = 0; i < height; i++) { /* around */
        sink = i;
        for (int k = 0; k < 4; k++) /* wide */
            sum += wide[i][k][0];
    }
    return sum;
}

#if 0
Brackets that are no code must not hide the loops: {
#endif
#ifdef __clang__
static APART void no_cycle(void)
{
#else
static APART __attribute__((noclone)) void no_cycle(void)
{
#endif
    sink = '}' + sizeof("\"{");
    for (int k = 0; k < 4; k++) /* straight */
        sink = straight[k][0];
}

static APART int other_keywords(int n)
{
    int sum = 0, i = 0;
    while (i < n) { /* tested */
        sum += tested[i];
        i++;
    }
    i = 0;
    do { /* posttested */
        sum += posttested[i];
        i++;
    } while (i < n);
    i = 0;
    for (;;) { /* endless */
        sum += endless[i];
        if (++i == n)
            break;
    }
    return sum;
}

static inline int element(int i)
{
    return accessed[i];
}

static inline int total(const int *values, int n)
{
    int sum = 0;
    for (int i = 0; i < n; i++) /* inlined */
        sum += values[i];
    return sum;
}

static APART int through_calls(int n)
{
    int sum = total(inlined[0], n / 2);
    for (int i = 0; i < n; i++) /* accessed */
        sum += element(i);
    return sum + total(inlined[1], n / 2);
}

static APART int through_macro(int n)
{
    int sum = 0;
    EACH_I(n) /* expanded */
    {
        sum += expanded[i];
    }
    return sum;
}

static APART int through_table(int n)
{
    int sum = 0;
    for (int i = 0; i < n; i++) { /* switched */
        switch (i % 8) {
        case 0:
            sum += switched[i];
            break;
        case 1:
            sum *= 3;
            continue;
        case 2:
            sum ^= i;
            break;
        case 3:
            sum -= 7;
            break;
        case 4:
            sink = 1;
            break;
        default:
            sink = sum;
        }
    }
    return sum;
}

int main(void)
{
    no_cycle();
    sink = three_deep(rows / ROWS, rows, columns) + unrolled(rows) + other_keywords(count) +
           through_calls(count) + through_macro(count) + through_table(count);
    return 0;
}
