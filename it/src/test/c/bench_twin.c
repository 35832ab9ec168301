/*
 * The C twin of `jmpi bench`: the same message patterns, timing and CSV, for any MPI library. Without arguments it
 * starts and ends a job, and does nothing else.
 *
 *   bench_twin NAME -m MIN:MAX --millis N --turns FOLDER [-W N] [-z] [--memory KIND] [--rewrite] [--read] [--pending N]
 */
#include "turns.h"
#include <getopt.h>
#include <mpi.h>
#include <string.h>

enum { TAG = 1, ACK_TAG = 2, FIRST_PENDING_TAG = 100, PAGE = 4096, CACHE_LINE = 64, MAX_ITERATIONS = 10000000 };

static int rank, ranks, peer;
static int window = 64;
static char *outgoing, *incoming;
static MPI_Request *requests;

/* Each pattern runs one iteration, and returns the number of messages that its time is divided by. */

static long ping_pong(int size)
{
    if (rank < peer) {
        MPI_Send(outgoing, size, MPI_BYTE, peer, TAG, MPI_COMM_WORLD);
        MPI_Recv(incoming, size, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(incoming, size, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(outgoing, size, MPI_BYTE, peer, TAG, MPI_COMM_WORLD);
    }
    return 2;
}

static long one_way(int size)
{
    if (rank < peer) {
        for (int slot = 0; slot < window; slot++) {
            MPI_Isend(outgoing, size, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, &requests[slot]);
        }
        MPI_Waitall(window, requests, MPI_STATUSES_IGNORE);
        MPI_Recv(incoming, 0, MPI_BYTE, peer, ACK_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        for (int slot = 0; slot < window; slot++) {
            MPI_Irecv(incoming, size, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, &requests[slot]);
        }
        MPI_Waitall(window, requests, MPI_STATUSES_IGNORE);
        MPI_Send(incoming, 0, MPI_BYTE, peer, ACK_TAG, MPI_COMM_WORLD);
    }
    return (long) window * (ranks / 2);
}

static long broadcast(int size)
{
    MPI_Bcast(rank == 0 ? outgoing : incoming, size, MPI_BYTE, 0, MPI_COMM_WORLD);
    return 1;
}

static long all_reduce(int size)
{
    MPI_Allreduce(outgoing, incoming, size / (int) sizeof(float), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    return 1;
}

static long all_to_all(int size)
{
    MPI_Alltoall(outgoing, size, MPI_BYTE, incoming, size, MPI_BYTE, MPI_COMM_WORLD);
    return 1;
}

static const struct benchmark {
    const char *name;
    long (*iterate)(int size);
} benchmarks[] = {
    {"latency", ping_pong},   {"bandwidth", one_way},    {"message-rate", one_way},
    {"broadcast", broadcast}, {"allreduce", all_reduce}, {"alltoall", all_to_all},
};

static struct {
    const struct benchmark *benchmark;
    const char *memory, *turns;
    int max_size, millis, pending, rewriting, reading, tail;
} options = {.memory = "native"};

static void parse(int argc, char **argv)
{
    static const struct option long_options[] = {
        {"memory", required_argument, NULL, 'M'},
        {"millis", required_argument, NULL, 'D'},
        {"turns", required_argument, NULL, 'T'},
        {"pending", required_argument, NULL, 'P'},
        {"rewrite", no_argument, &options.rewriting, 1},
        {"read", no_argument, &options.reading, 1},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "m:W:z", long_options, NULL)) != -1;) {
        switch (option) {
        case 'm': require(sscanf(optarg, "%*d:%d", &options.max_size) == 1, "-m takes MIN:MAX"); break;
        case 'W': window = atoi(optarg); break;
        case 'z': options.tail = 1; break;
        case 'M': options.memory = optarg; break;
        case 'D': options.millis = atoi(optarg); break;
        case 'T': options.turns = optarg; break;
        case 'P': options.pending = atoi(optarg); break;
        default: require(option == 0, "the options are at the top of bench_twin.c");
        }
    }
    for (size_t i = 0; optind == argc - 1 && i < sizeof benchmarks / sizeof *benchmarks; i++) {
        if (strcmp(argv[optind], benchmarks[i].name) == 0) {
            options.benchmark = &benchmarks[i];
        }
    }
    require(options.benchmark != NULL, "the twin has no such benchmark");
    require(options.max_size > 0 && options.millis > 0 && options.turns != NULL, "give -m, --millis and --turns");
}

/* The memory lasts until the process ends. */
static void *allocate(size_t bytes)
{
    void *buffer = NULL;
    if (strcmp(options.memory, "allocate") == 0) {
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &buffer);
    } else {
        require(strcmp(options.memory, "native") == 0, "--memory is native or allocate");
        require(posix_memalign(&buffer, PAGE, bytes) == 0, "out of memory");
    }
    /* Touches every page, with bytes that make an ordinary float. */
    return memset(buffer, 0x3F, bytes);
}

static long iterate(int size)
{
    static char digest;
    for (int at = 0; options.rewriting && at < size; at += CACHE_LINE) {
        outgoing[at] = digest;
    }
    long messages = options.benchmark->iterate(size);
    int sum = 1;
    for (int at = 0; options.reading && at < size; at += CACHE_LINE) {
        sum += incoming[at];
    }
    digest = (char) sum;
    return messages;
}

/* The seconds that one message took. */
static double repeat(int size, int iterations)
{
    long messages = 0;
    double start = seconds_now();
    for (int i = 0; i < iterations; i++) {
        messages += iterate(size);
    }
    return (seconds_now() - start) / messages;
}

static double combined(double value, MPI_Op op)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
    return value;
}

static int iterations_in_time(int size)
{
    for (int iterations = 1;; iterations *= 4) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = seconds_now();
        repeat(size, iterations);
        double part = combined((seconds_now() - start) * 1e3 / options.millis, MPI_MAX);
        if (part > 1.0 / 8 || iterations > MAX_ITERATIONS) {
            return part > iterations ? 1 : iterations / part > MAX_ITERATIONS ? MAX_ITERATIONS : iterations / part;
        }
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

/* The 99.9th percentile, by nearest rank. */
static double tail(int size, int iterations)
{
    double *samples = malloc(iterations * sizeof *samples);
    require(samples != NULL, "out of memory");
    memset(samples, 1, iterations * sizeof *samples);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < iterations; i++) {
        samples[i] = repeat(size, 1);
    }
    qsort(samples, iterations, sizeof *samples, ascending);
    double seconds = samples[(iterations * 999L + 999) / 1000 - 1];
    free(samples);
    return seconds;
}

static void take_turns(void)
{
    FILE *turns = open_turns(options.turns, rank);
    setlinebuf(stdout);
    if (rank == 0) {
        puts("benchmark,size,latency_us");
    }
    for (int size; (size = next_turn(turns)) > 0;) {
        int iterations = iterations_in_time(size);
        MPI_Barrier(MPI_COMM_WORLD);
        double seconds = combined(options.tail ? tail(size, iterations) : repeat(size, iterations), MPI_SUM) / ranks;
        if (rank == 0) {
            printf("%s,%d,%.4f\n", options.benchmark->name, size, seconds * 1e6);
        }
    }
}

static void run(void)
{
    size_t bytes = (size_t) options.max_size * (options.benchmark->iterate == all_to_all ? ranks : 1);
    outgoing = allocate(bytes);
    incoming = allocate(bytes);
    requests = calloc(window + options.pending, sizeof *requests);
    require(requests != NULL, "out of memory");

    MPI_Request *pending = requests + window;
    for (int i = 0; i < options.pending; i++) {
        MPI_Irecv(incoming, 1, MPI_BYTE, peer, FIRST_PENDING_TAG + i, MPI_COMM_WORLD, &pending[i]);
    }
    take_turns();
    for (int i = 0; i < options.pending; i++) {
        MPI_Cancel(&pending[i]);
        MPI_Wait(&pending[i], MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    peer = (rank + ranks / 2) % ranks;
    if (argc > 1) {
        parse(argc, argv);
        run();
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
