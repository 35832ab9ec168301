/*
 * The C twin of `jmpi bench`: the same message patterns, timing and CSV, for any MPI library.
 *
 *   bench_twin NAME -m MIN:MAX -i ITERATIONS [-x SKIPPED] [-W WINDOW] [--memory native|allocate]
 */
#include <getopt.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TAG = 1, ACK_TAG = 2, PAGE = 4096 };

static int rank, ranks, peer;
static int window = 64;
static void *outgoing, *incoming;
static MPI_Request *sends, *receives;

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

static void start_sends(int size)
{
    for (int slot = 0; slot < window; slot++) {
        MPI_Isend(outgoing, size, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, &sends[slot]);
    }
}

static void start_receives(int size)
{
    for (int slot = 0; slot < window; slot++) {
        MPI_Irecv(incoming, size, MPI_BYTE, peer, TAG, MPI_COMM_WORLD, &receives[slot]);
    }
}

static long one_way(int size)
{
    if (rank < peer) {
        start_sends(size);
        MPI_Waitall(window, sends, MPI_STATUSES_IGNORE);
        MPI_Recv(incoming, 0, MPI_BYTE, peer, ACK_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        start_receives(size);
        MPI_Waitall(window, receives, MPI_STATUSES_IGNORE);
        MPI_Send(incoming, 0, MPI_BYTE, peer, ACK_TAG, MPI_COMM_WORLD);
    }
    return (long) window * (ranks / 2);
}

static long two_way(int size)
{
    start_receives(size);
    start_sends(size);
    MPI_Waitall(window, sends, MPI_STATUSES_IGNORE);
    MPI_Waitall(window, receives, MPI_STATUSES_IGNORE);
    return 2L * window;
}

static long all_reduce(int size)
{
    MPI_Allreduce(outgoing, incoming, size / (int) sizeof(float), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    return 1;
}

enum metric { TIME = 1, BYTE_RATE = 2, MESSAGES = 4 };

static const struct benchmark {
    const char *name;
    long (*iterate)(int size);
    int metrics;
} benchmarks[] = {
    {"latency", ping_pong, TIME},
    {"bandwidth", one_way, BYTE_RATE},
    {"bibandwidth", two_way, BYTE_RATE},
    {"message-rate", one_way, BYTE_RATE | MESSAGES},
    {"allreduce", all_reduce, TIME},
};

struct options {
    const struct benchmark *benchmark;
    const char *memory;
    int min_size, max_size, iterations, skipped;
};

static void require(int condition, const char *problem)
{
    if (!condition) {
        fprintf(stderr, "bench_twin: %s\n", problem);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
}

static struct options parse(int argc, char **argv)
{
    static const struct option long_options[] = {{"memory", required_argument, NULL, 'M'}, {0}};
    struct options options = {.memory = "native", .skipped = -1};
    for (int option; (option = getopt_long(argc, argv, "m:i:x:W:", long_options, NULL)) != -1;) {
        switch (option) {
        case 'm': require(sscanf(optarg, "%d:%d", &options.min_size, &options.max_size) == 2, "-m takes MIN:MAX"); break;
        case 'i': options.iterations = atoi(optarg); break;
        case 'x': options.skipped = atoi(optarg); break;
        case 'W': window = atoi(optarg); break;
        case 'M': options.memory = optarg; break;
        default: require(0, "the options are -m, -i, -x, -W and --memory");
        }
    }
    for (size_t i = 0; optind == argc - 1 && i < sizeof benchmarks / sizeof *benchmarks; i++) {
        if (strcmp(argv[optind], benchmarks[i].name) == 0) {
            options.benchmark = &benchmarks[i];
        }
    }
    require(options.benchmark != NULL, "name one of latency, bandwidth, bibandwidth, message-rate and allreduce");
    require(options.benchmark->iterate == all_reduce || ranks % 2 == 0, "this benchmark needs pairs of ranks");
    require(options.min_size > 0 && options.min_size <= options.max_size, "-m needs 0 < MIN <= MAX");
    require(options.iterations > 0 && window > 0, "-i and -W must be positive");
    if (options.skipped < 0) {
        options.skipped = options.iterations / 10;
    }
    return options;
}

/* The memory lasts until the process ends. */
static void *allocate(const char *memory, int bytes)
{
    void *buffer = NULL;
    if (strcmp(memory, "allocate") == 0) {
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &buffer);
    } else {
        require(strcmp(memory, "native") == 0, "--memory is native or allocate");
        require(posix_memalign(&buffer, PAGE, bytes) == 0, "out of memory");
    }
    /* Touches every page, with bytes that make an ordinary float. */
    return memset(buffer, 0x3F, bytes);
}

/* The seconds that one message took, averaged over the ranks. */
static double measure(const struct options *options, int size)
{
    long messages = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < options->skipped; i++) {
        options->benchmark->iterate(size);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < options->iterations; i++) {
        messages += options->benchmark->iterate(size);
    }
    double seconds = (MPI_Wtime() - start) / messages;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return seconds / ranks;
}

static void print_header(int metrics)
{
    printf("benchmark,transport,memory,ranks,size%s%s%s\n", metrics & TIME ? ",latency_us" : "",
           metrics & BYTE_RATE ? ",mb_per_s" : "", metrics & MESSAGES ? ",messages_per_s" : "");
}

static void print_row(const struct options *options, int size, double seconds)
{
    int metrics = options->benchmark->metrics;
    printf("%s,mpi,%s,%d,%d", options->benchmark->name, options->memory, ranks, size);
    if (metrics & TIME) {
        printf(",%.4f", seconds * 1e6);
    }
    if (metrics & BYTE_RATE) {
        printf(",%.4f", size / seconds / 1e6);
    }
    if (metrics & MESSAGES) {
        printf(",%.4f", 1 / seconds);
    }
    printf("\n");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    peer = (rank + ranks / 2) % ranks;

    struct options options = parse(argc, argv);
    outgoing = allocate(options.memory, options.max_size);
    incoming = allocate(options.memory, options.max_size);
    sends = calloc(window, sizeof *sends);
    receives = calloc(window, sizeof *receives);
    require(sends != NULL && receives != NULL, "out of memory");

    if (rank == 0) {
        print_header(options.benchmark->metrics);
    }
    for (long size = options.min_size; size <= options.max_size; size *= 2) {
        double seconds = measure(&options, (int) size);
        if (rank == 0) {
            print_row(&options, (int) size, seconds);
        }
    }
    return MPI_Finalize();
}
