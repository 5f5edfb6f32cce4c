/* The argument picks one way of using one kind of struct. */
#include <string.h>

enum {
    COUNT = 8192
};

#define READ(field) ((void)*(volatile __typeof__(field) *)&(field))
#define EACH for (int round = 0; round < 4; round++) for (int i = 0; i < COUNT; i++)

static _Alignas(64) struct four { int a, b, c, d; } fours[COUNT];
static _Alignas(64) struct pair { int a, c; } pairs[COUNT];
static _Alignas(64) struct wide { long a, b, c, d, e; } wides[COUNT], copies[COUNT];

struct mixed {
    char tag;
    struct { float x, y; } at;
    unsigned red : 1, depth : 7;
    union { long whole; double real; };
    char name[40];
    struct mixed *next;
    void (*visit)(void);
    short last;
} mixeds[COUNT];

__attribute__((noipa)) static void copy(size_t bytes)
{
    memcpy(copies, wides, bytes);
    EACH {
        copies[i] = wides[i];
        __asm__ volatile("" ::: "memory");
    }
    EACH __asm__ volatile("movups %0, %%xmm0" : : "m"(wides[i].a) : "xmm0");
    EACH READ(wides[i].a);
    EACH READ(wides[i].b);
    EACH READ(wides[i].e);
}

__attribute__((noipa)) static int mix(void)
{
    int sum = 0;
    EACH sum += (int)mixeds[i].at.y + mixeds[i].depth + (int)mixeds[i].whole;
    EACH sum += mixeds[i].name[i % 40];
    return sum;
}

int main(int argc, char **argv)
{
    const char *shape = argv[argc - 1];
    if (strcmp(shape, "half") == 0)
        EACH READ(fours[i].a), READ(fours[i].c);
    if (strcmp(shape, "packed") == 0)
        EACH READ(pairs[i].a), READ(pairs[i].c);
    if (strcmp(shape, "together") == 0)
        EACH READ(fours[i].a), READ(fours[i].b), READ(fours[i].c), READ(fours[i].d);
    if (strcmp(shape, "copy") == 0)
        copy(sizeof(copies));
    return strcmp(shape, "mixed") == 0 && mix();
}
