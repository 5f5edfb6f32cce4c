/* Two arrays that are never alive together, and two that live throughout. */
#include <stdlib.h>
#include <string.h>

enum {
    BYTES = 4 << 20
};

static char table[BYTES / 2];

__attribute__((noipa)) static int read_lines(char *array, size_t bytes, int passes)
{
    int sum = 0;
    memset(array, 1, bytes);
    while (passes--) {
        for (size_t i = 0; i < bytes; i += 64)
            sum += ((volatile char *)array)[i];
    }
    return sum;
}

int main(void)
{
    char *lasting = malloc(BYTES); /* LASTING */
    char *early = malloc(BYTES);   /* EARLY */
    read_lines(early, BYTES, 4);
    free(early);
    char *late = malloc(BYTES); /* LATE */
    read_lines(late, BYTES, 3);
    free(late);
    read_lines(lasting, BYTES, 5);
    read_lines(table, sizeof(table), 1);
    free(lasting);
    return 0;
}
