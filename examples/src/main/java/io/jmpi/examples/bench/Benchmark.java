package io.jmpi.examples.bench;

import static io.jmpi.Datatype.BYTE;
import static io.jmpi.Datatype.FLOAT;
import static io.jmpi.Datatype.LONG;
import static io.jmpi.examples.bench.Metric.BYTE_RATE;
import static io.jmpi.examples.bench.Metric.MESSAGES;
import static io.jmpi.examples.bench.Metric.TIME;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.examples.bench.Update.Call;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The benchmarks. A new one is a constant here and a {@link Pattern}. */
@SuppressWarnings("ImmutableEnumChecker") // Every field is immutable, though not annotated so.
enum Benchmark {
    LATENCY("Latency", "latency", Style.PING_PONG, BYTE, PingPong::new),
    BANDWIDTH("Bandwidth", "bw", Style.WINDOWED, BYTE, Windowed::oneWay),
    BIBANDWIDTH("Bi-Directional Bandwidth", "bibw", Style.WINDOWED, BYTE, Windowed::twoWay),
    MESSAGE_RATE("Multiple Bandwidth / Message Rate", "mbw_mr", Style.WINDOWED, BYTE, Windowed::oneWay),
    THREAD_RATE("Multi-threaded Message Rate", "mbw_mr_mt", Style.WINDOWED, BYTE, ThreadRate::new),
    BARRIER("Barrier Latency", "barrier", Style.NO_DATA, BYTE, CollectivePattern::barrier),
    BROADCAST("Broadcast Latency", "bcast", Style.COLLECTIVE, BYTE, CollectivePattern::broadcast),
    REDUCE("Reduce Latency", "reduce", Style.COLLECTIVE, FLOAT, CollectivePattern::reduce),
    ALLREDUCE("Allreduce Latency", "allreduce", Style.COLLECTIVE, FLOAT, CollectivePattern::allReduce),
    REDUCE_SCATTER(
            "Reduce-scatter Latency", "reduce_scatter_block", Style.BLOCKS, FLOAT, CollectivePattern::reduceScatter),
    GATHER("Gather Latency", "gather", Style.BLOCKS, BYTE, CollectivePattern::gather),
    SCATTER("Scatter Latency", "scatter", Style.BLOCKS, BYTE, CollectivePattern::scatter),
    ALLGATHER("Allgather Latency", "allgather", Style.BLOCKS, BYTE, CollectivePattern::allGather),
    ALLTOALL("All-to-All Latency", "alltoall", Style.BLOCKS, BYTE, CollectivePattern::allToAll),
    OVERLAP("Nonblocking Allreduce Overlap", "iallreduce", Style.COLLECTIVE, FLOAT, Overlap::new),

    PUT_LATENCY("Put Latency", "put_latency", Style.PING_PONG, BYTE, OneSided::put),
    GET_LATENCY("Get Latency", "get_latency", Style.PING_PONG, BYTE, OneSided::get),
    PUT_BANDWIDTH("Put Bandwidth", "put_bw", Style.WINDOWED, BYTE, OneSided::put),
    GET_BANDWIDTH("Get Bandwidth", "get_bw", Style.WINDOWED, BYTE, OneSided::get),
    ACCUMULATE("Accumulate Latency", "acc_latency", Style.COLLECTIVE, LONG, Call.ACCUMULATE::pattern),
    FETCH_AND_OP("Fetch-and-op Latency", "fop_latency", Style.ONE_ELEMENT, LONG, Call.FETCH_AND_OP::pattern),
    COMPARE_AND_SWAP(
            "Compare-and-swap Latency", "cas_latency", Style.ONE_ELEMENT, LONG, Call.COMPARE_AND_SWAP::pattern);

    /** A family of benchmarks, with OSU's defaults for it. */
    enum Style {
        PING_PONG(4 << 20, 10_000, 1_000),
        WINDOWED(4 << 20, 100, 20),
        COLLECTIVE(1 << 20, 1_000, 100),
        /** A collective whose size is that of each rank's block. */
        BLOCKS(1 << 20, 1_000, 100),
        NO_DATA(0, 10_000, 10_000),
        ONE_ELEMENT(Long.BYTES, 10_000, 10_000);

        private static final long LARGEST_SMALL_SIZE = 8192;

        final long maxSize;
        private final int smallIterations;
        private final int largeIterations;

        Style(long maxSize, int smallIterations, int largeIterations) {
            this.maxSize = maxSize;
            this.smallIterations = smallIterations;
            this.largeIterations = largeIterations;
        }

        int iterations(long size) {
            return size <= LARGEST_SMALL_SIZE ? smallIterations : largeIterations;
        }
    }

    final String title;
    private final String osuName;
    final Style style;
    final Datatype datatype;
    private final BiFunction<Communicator, Slots, Pattern> factory;

    Benchmark(
            String title,
            String osuName,
            Style style,
            Datatype datatype,
            BiFunction<Communicator, Slots, Pattern> factory) {
        this.title = title;
        this.osuName = osuName;
        this.style = style;
        this.datatype = datatype;
        this.factory = factory;
    }

    /** The figures to print. The last is also the one whose extremes and percentiles are given. */
    List<Metric> metrics() {
        return this == MESSAGE_RATE || this == THREAD_RATE
                ? List.of(BYTE_RATE, MESSAGES)
                : List.of(style == Style.WINDOWED ? BYTE_RATE : TIME);
    }

    /**
     * What nccl-tests multiplies the algorithm's bandwidth by to get that of the bus, which can be compared with a
     * link's for any number of ranks. Empty if its manual gives no such factor.
     */
    OptionalDouble busFactor(int ranks) {
        return switch (this) {
            case ALLREDUCE -> OptionalDouble.of(2.0 * (ranks - 1) / ranks);
            case REDUCE_SCATTER, ALLGATHER, ALLTOALL -> OptionalDouble.of((ranks - 1.0) / ranks);
            case BROADCAST, REDUCE -> OptionalDouble.of(1);
            default -> OptionalDouble.empty();
        };
    }

    boolean isOneSided() {
        return switch (this) {
            case PUT_LATENCY, GET_LATENCY, PUT_BANDWIDTH, GET_BANDWIDTH, ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP ->
                true;
            default -> false;
        };
    }

    /** How many times its size a buffer is. */
    int blocks(int jobSize) {
        return style == Style.BLOCKS ? jobSize : 1;
    }

    Pattern pattern(Communicator world, Slots slots) {
        return factory.apply(world, slots);
    }

    /** Whether each rank works with one other. */
    boolean isPaired() {
        return style == Style.PING_PONG || style == Style.WINDOWED || isOneSided();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Lists our names, and reads those or OSU's, with or without its prefix. */
    static final class Names implements ITypeConverter<Benchmark>, Iterable<String> {
        @Override
        public Benchmark convert(String name) {
            return Stream.of(values())
                    .filter(it -> List.of(it.toString(), it.osuName, "osu_" + it.osuName)
                            .contains(name))
                    .findFirst()
                    .orElseThrow(() -> new TypeConversionException(
                            "there is no benchmark '" + name + "'. Choose from " + String.join(", ", this)));
        }

        @Override
        public Iterator<String> iterator() {
            return Stream.of(values()).map(Benchmark::toString).iterator();
        }
    }
}
