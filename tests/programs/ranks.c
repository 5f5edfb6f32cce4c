/* MPI rank r sweeps 1000 lines r + 1 times. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "sweep.h"

int main(int argc, char **argv)
{
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *slab = aligned_alloc(64, 64000); /* the slab */
    SWEEP(slab, 64000, rank + 1);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d\n", sum);
    free(slab);
    return MPI_Finalize();
}
