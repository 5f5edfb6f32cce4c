/* Each way in which C code keeps a block. Every object has a size of its own. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifndef APART
#define APART __attribute__((noinline))
#endif
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

struct matrix {
    int rows;
    double *cells;
};

struct sparse {
    int count;
    double *values;
    int *columns;
};

struct tree {
    struct tree *left, *right;
    long key;
};

struct buffer {
    long *items;
    size_t count, capacity;
};

float *table;

APART void *xmalloc(size_t bytes)
{
    void *block = malloc(bytes);
    if (!block)
        abort();
    return block;
}

APART void *allocate_aligned(size_t bytes)
{
    void *block = NULL;
    if (posix_memalign(&block, 4096, bytes) != 0)
        return NULL;
    return block;
}

APART void *allocate_data(size_t count, size_t bytes)
{
    return memset(allocate_aligned(count * bytes), 0, count * bytes);
}

APART struct matrix *new_matrix(int rows)
{
    struct matrix *matrix = xmalloc(sizeof(*matrix)); /* header */
    matrix->rows = rows;
    matrix->cells = xmalloc(sizeof(double) * rows * rows);
    return matrix;
}

APART void generate(struct sparse **result, int count)
{
    *result = xmalloc(sizeof(**result));
    (*result)->count = count;
    (*result)->values = xmalloc(count * sizeof(double)); /* values */
    (*result)->columns = calloc(count, sizeof(int));
}

APART struct tree *build(int depth)
{
    if (depth == 0)
        return NULL;
    struct tree *node = xmalloc(sizeof(*node)); /* node */
    node->left = build(depth - 1);
    node->right = build(depth - 1);
    return node;
}

APART void append(struct buffer *buffer, long item)
{
    if (buffer->count == buffer->capacity) {
        buffer->capacity = 2 * buffer->capacity + 4;
        buffer->items = realloc(buffer->items, buffer->capacity * sizeof(long));
    }
    buffer->items[buffer->count++] = item;
}

APART void grow_by_copying(int last)
{
    short *series = malloc(8 * sizeof(short));
    for (int count = 8; count < last; count *= 2) {
        short *larger = malloc(2 * count * sizeof(short));
        USE(series);
        memcpy(larger, series, count * sizeof(short));
        free(series);
        series = larger;
    }
    USE(series);
}

APART void use_temporaries(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        int *scratch = malloc(50 * sizeof(int));
        USE(scratch);
        free(scratch);
    }
}

APART void fill_rows(int count)
{
    double **rows = malloc(count * sizeof(*rows));
    for (int i = 0; i < count; i++)
        rows[i] = malloc(200 * sizeof(double));
    USE(rows);
}

int main(int count, char **arguments)
{
    USE(arguments);
    double(*u)[64][64] = allocate_data(64 * 64, sizeof(double)); /* u */
    double(*v)[32] = allocate_data(48 * 32, sizeof(double));
    long *plain = malloc(300 * sizeof(long));
    table = xmalloc(700 * sizeof(float));
    struct matrix *A = new_matrix(20 * count); /* first matrix */
    struct matrix *B = new_matrix(30 * count);
    struct matrix *C = new_matrix(40 * count);
    struct sparse *S;
    generate(&S, 500 * count);
    struct tree *root = build(9 + count);
    struct buffer odd = {0}, even = {0};
    for (int i = 0; i < 2000 * count; i++) {
        append(&odd, i);
        append(&even, i);
    }
    grow_by_copying(4096 * count);
    use_temporaries(3000 * count);
    fill_rows(10 * count);
    char *arena = mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    arena[0] = 1;
    USE(u);
    USE(v);
    USE(plain);
    USE(A);
    USE(B);
    USE(C);
    USE(S);
    USE(root);
    USE(arena);
    return 0;
}
