/*
 * The C twin of ColdSteps.java: the first steps of a job of two ranks, with no warm-up.
 *
 *   cold_twin solver|gradient STEPS
 */
#include "turns.h"
#include <math.h>
#include <mpi.h>
#include <string.h>

enum { HALO = 128, GRADIENT = 1 << 18, STEPS_PER_CHECK = 100 };

static int rank;
static float gradient[GRADIENT];

static double solve(int steps)
{
    int peer = 1 - rank;
    double outgoing[HALO] = {0}, incoming[HALO] = {0}, local, total;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = seconds_now();
    for (int step = 0; step < steps; step++) {
        outgoing[step % HALO] = step + rank;
        MPI_Sendrecv(outgoing, HALO, MPI_DOUBLE, peer, 0, incoming, HALO, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        local = incoming[step % HALO];
        MPI_Allreduce(&local, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        require(local == step + peer && total == 2.0 * step + 1, "a step gave wrong data");
    }
    double seconds = seconds_now() - start;
    for (int i = 0; i < steps && i < HALO; i++) {
        require(incoming[i] == outgoing[i] - rank + peer, "the last halo is wrong");
    }
    return seconds;
}

static void fill(void)
{
    for (int i = 0; i < GRADIENT; i++) {
        gradient[i] = (1 + 2 * rank) * (i + 1);
    }
}

static void check(int sums)
{
    float factor = ldexpf(2, sums);
    for (int i = 0; i < GRADIENT; i++) {
        require(gradient[i] == factor * (i + 1), "the gradient is wrong");
    }
}

static double train(int steps)
{
    fill();
    MPI_Barrier(MPI_COMM_WORLD);
    double start = seconds_now();
    int sums = 0;
    for (int step = 0; step < steps; step++) {
        if (sums == STEPS_PER_CHECK) {
            check(sums);
            fill();
            sums = 0;
        }
        MPI_Allreduce(MPI_IN_PLACE, gradient, GRADIENT, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        sums++;
    }
    double seconds = seconds_now() - start;
    check(sums);
    return seconds;
}

int main(int argc, char **argv)
{
    require(argc == 3 && (strcmp(argv[1], "solver") == 0 || strcmp(argv[1], "gradient") == 0) && atoi(argv[2]) > 0,
            "the arguments are: solver|gradient STEPS");
    int ranks, steps = atoi(argv[2]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(ranks == 2, "this measures a pair of ranks; run it with -n 2");
    double seconds = strcmp(argv[1], "solver") == 0 ? solve(steps) : train(steps);
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("microseconds per step: %.4f\n", seconds * 1e6 / steps);
    }
    return MPI_Finalize();
}
