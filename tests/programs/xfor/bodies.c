/* Prints a line for each thing that a statement may do. */
#include <stddef.h>
#include <stdio.h>

#define LIMIT 3

struct shape {
    size_t rows;
    int i;
};

static int global;

static void show_global(void)
{
    printf(" %d", global);
}

static int leave_early(void)
{
    xfor (int i = 0, j = 0; i < 9, j < 9; i++, j++; 1, 1; 0, 2) {
    0: if (i == 7) return -1;
    1: if (j == 3) return 10 * j;
    }
    return 0;
}

int main(void)
{
    struct shape shape = {0, 5};
    printf("jumps:");
    xfor (int i = 0, j = 0; i < 2, j < 2; i++, j++; 1, 1; 0, 0)
    xfor (int a = 0, b = 0; a < 4, b < 4; a++, b++; 1, 1; 0, 0) {
    0: if (a == i + 1) break;
       printf(" a%d%d", i, a);
    1: if (b % 2) continue;
       switch (b) { case 0: break; default: printf(" b%d%d", j, b); }
    }
    printf("\nstatic:");
    xfor (int i = 0, j = 0; i < 4, j < 1; i++, j++; 1, 1; 0, 2) {
    0: { static int calls; if (i == 1) goto skip; printf(" %d", ++calls); skip:; }
    1: printf(" %s", j ? "1 : 2" : "}");
    }
    printf("\nunsigned:");
    xfor (size_t i = 2, j = 0; i >= shape.rows, j < shape.rows - 1; --i, j++; 1, 1; -5, 0) {
    0: printf(" %zu", i);
    1: printf(" never");
    }
    printf("\nnested:");
    xfor (int i = 0; i < LIMIT; i = i + 2; 1; 0) {
    0: xfor (int a = i, b = 0; a <= i + 1, b < 1; a++, b++; 1, 1; 0, 0) {
       0: printf(" a%d", a + (shape.i = 0));
       1: printf(" b%d", i ? 1 : 0);
       }
    }
    printf("\nglobal:");
    if (shape.rows)
        return 1;
    else xfor (global = 0x4; LIMIT < global + 1; global--; 1; 0) { 0: show_global(); }
    printf("\nreturn: %d\n", leave_early());
    return 0;
}
