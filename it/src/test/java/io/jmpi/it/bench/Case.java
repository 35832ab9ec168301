package io.jmpi.it.bench;

import java.util.List;

/**
 * One row of the comparison.
 *
 * @param memory jmpi's kind of memory
 * @param iterations enough for some tenths of a second
 */
record Case(String name, Route route, String benchmark, int size, String memory, int iterations) {
    private static final int MIB = 1 << 20;

    static final List<Case> ALL = List.of(
            new Case("sm-latency-8", Route.SM, "latency", 8, "native", 400_000),
            new Case("sm-latency-8k", Route.SM, "latency", 8192, "native", 40_000),
            new Case("sm-latency-1m", Route.SM, "latency", MIB, "native", 1_000),
            new Case("sm-latency-1m-allocate", Route.SM, "latency", MIB, "allocate", 1_500),
            new Case("sm-stream-8", Route.SM, "message-rate", 8, "native", 30_000),
            new Case("sm-allreduce-8", Route.SM, "allreduce", 8, "native", 500_000),
            new Case("sm-allreduce-1m", Route.SM, "allreduce", MIB, "native", 1_200),
            new Case("sm-allreduce-1m-allocate", Route.SM, "allreduce", MIB, "allocate", 1_500),
            new Case("sm-allreduce-1m-heap", Route.SM, "allreduce", MIB, "heap", 1_200),
            new Case("ofi-tcp-latency-8", Route.OFI_TCP, "latency", 8, "native", 15_000),
            new Case("ofi-tcp-latency-1m", Route.OFI_TCP, "latency", MIB, "native", 500),
            new Case("tcp-latency-8", Route.TCP, "latency", 8, "native", 15_000));

    /** How messages travel. */
    enum Route {
        SM,
        OFI_TCP,
        TCP
    }

    /** What {@code jmpi bench} and its C twin are both given. */
    List<String> arguments(String memoryKind) {
        return List.of(benchmark, "-m", size + ":" + size, "-i", Integer.toString(iterations), "--memory", memoryKind);
    }

    /** C has {@code MPI_Alloc_mem} to set against {@code allocate}, and ordinary memory for the rest. */
    String memoryInC() {
        return memory.equals("allocate") ? memory : "native";
    }
}
