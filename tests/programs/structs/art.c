/* A layer of neurons whose loops have the weights of those of SPEC's ART. -DEDITED splits it. */
#include <stdio.h>
#include <string.h>

#include "common.h"

enum {
    NEURONS = 10000 * SCALE
};

#ifdef EDITED
static struct { double I, U; } layer_IU[NEURONS];
static struct { double X, Q; } layer_XQ[NEURONS];
static double layer_P[NEURONS], layer_V[NEURONS], layer_W[NEURONS], layer_R[NEURONS];
#define I(n) layer_IU[n].I
#define U(n) layer_IU[n].U
#define X(n) layer_XQ[n].X
#define Q(n) layer_XQ[n].Q
#define P(n) layer_P[n]
#define V(n) layer_V[n]
#define W(n) layer_W[n]
#else
static _Alignas(64) struct neuron { double I, W, X, V, U, P, Q, R; } layer[NEURONS];
#define I(n) layer[n].I
#define U(n) layer[n].U
#define X(n) layer[n].X
#define Q(n) layer[n].Q
#define P(n) layer[n].P
#define V(n) layer[n].V
#define W(n) layer[n].W
#endif

static void *(*volatile clear)(void *, int, size_t) = memset;
#define CLEAR(array) clear(array, 0, sizeof(array))
#define READ(field) (*(volatile double *)&field(n))
#define SWEEP(times, term)                                                                         \
    for (int round = 0; round < (times); round++)                                                  \
        for (int n = 0; n < NEURONS; n++)                                                          \
    sum += term

int main(void)
{
    double sum = 0;
    /* Otherwise the first loop would bear all the cold misses. */
#ifdef EDITED
    CLEAR(layer_IU), CLEAR(layer_XQ), CLEAR(layer_P), CLEAR(layer_V), CLEAR(layer_W), CLEAR(layer_R);
#else
    CLEAR(layer);
#endif
    SWEEP(9, READ(I) + READ(U));
    SWEEP(1, READ(U) + READ(P));
    SWEEP(2, READ(P) - READ(U));
    SWEEP(7, READ(X) + READ(Q));
    SWEEP(2, READ(W));
    SWEEP(4, READ(V));
    SWEEP(14, READ(P));
    SWEEP(56, 2 * READ(P));
    printf("%g\n", sum);
    return 0;
}
