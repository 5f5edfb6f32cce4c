/* Does nothing but allocate and free small blocks, of which a thousand are alive at a time. */
#include <stdlib.h>

int main(int argc, char **argv)
{
    static void *volatile blocks[1024];
    for (long i = 0, count = argc > 1 ? atol(argv[1]) : 0; i < count; i++) {
        free(blocks[i % 1024]);
        blocks[i % 1024] = malloc(16 + i % 7 * 16);
    }
    return 0;
}
