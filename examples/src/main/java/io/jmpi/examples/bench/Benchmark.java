package io.jmpi.examples.bench;

import static io.jmpi.examples.bench.Metric.BYTE_RATE;
import static io.jmpi.examples.bench.Metric.MESSAGES;
import static io.jmpi.examples.bench.Metric.TIME;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The benchmarks. A new one is a constant here and a {@link Pattern}. */
@SuppressWarnings("ImmutableEnumChecker") // Every field is immutable, though not annotated so.
enum Benchmark {
    LATENCY("Latency", "latency", Ranks.TWO, Style.PING_PONG, Datatype.BYTE, PingPong::new, TIME),
    BANDWIDTH("Bandwidth", "bw", Ranks.TWO, Style.WINDOWED, Datatype.BYTE, OneWay::new, BYTE_RATE),
    BIBANDWIDTH("Bi-Directional Bandwidth", "bibw", Ranks.TWO, Style.WINDOWED, Datatype.BYTE, TwoWay::new, BYTE_RATE),
    MESSAGE_RATE(
            "Multiple Bandwidth / Message Rate",
            "mbw_mr",
            Ranks.EVEN,
            Style.WINDOWED,
            Datatype.BYTE,
            OneWay::new,
            BYTE_RATE,
            MESSAGES),
    BARRIER("Barrier Latency", "barrier", Ranks.ANY, Style.NO_DATA, Datatype.BYTE, CollectivePattern::barrier, TIME),
    BROADCAST(
            "Broadcast Latency",
            "bcast",
            Ranks.ANY,
            Style.COLLECTIVE,
            Datatype.BYTE,
            CollectivePattern::broadcast,
            TIME),
    REDUCE("Reduce Latency", "reduce", Ranks.ANY, Style.COLLECTIVE, Datatype.FLOAT, CollectivePattern::reduce, TIME),
    ALLREDUCE(
            "Allreduce Latency",
            "allreduce",
            Ranks.ANY,
            Style.COLLECTIVE,
            Datatype.FLOAT,
            CollectivePattern::allReduce,
            TIME),
    REDUCE_SCATTER(
            "Reduce-scatter Latency",
            "reduce_scatter_block",
            Ranks.ANY,
            Style.BLOCKS,
            Datatype.FLOAT,
            CollectivePattern::reduceScatter,
            TIME),
    GATHER("Gather Latency", "gather", Ranks.ANY, Style.BLOCKS, Datatype.BYTE, CollectivePattern::gather, TIME),
    SCATTER("Scatter Latency", "scatter", Ranks.ANY, Style.BLOCKS, Datatype.BYTE, CollectivePattern::scatter, TIME),
    ALLGATHER(
            "Allgather Latency",
            "allgather",
            Ranks.ANY,
            Style.BLOCKS,
            Datatype.BYTE,
            CollectivePattern::allGather,
            TIME),
    ALLTOALL(
            "All-to-All Latency",
            "alltoall",
            Ranks.ANY,
            Style.BLOCKS,
            Datatype.BYTE,
            CollectivePattern::allToAll,
            TIME),
    OVERLAP(
            "Nonblocking Allreduce Overlap",
            "iallreduce",
            Ranks.ANY,
            Style.COLLECTIVE,
            Datatype.FLOAT,
            Overlap::new,
            TIME),

    PUT_LATENCY("Put Latency", "put_latency", Ranks.TWO, Style.PING_PONG, Datatype.BYTE, OneSided.Put::new, TIME),
    GET_LATENCY("Get Latency", "get_latency", Ranks.TWO, Style.PING_PONG, Datatype.BYTE, OneSided.Get::new, TIME),
    PUT_BANDWIDTH("Put Bandwidth", "put_bw", Ranks.TWO, Style.WINDOWED, Datatype.BYTE, OneSided.Put::new, BYTE_RATE),
    GET_BANDWIDTH("Get Bandwidth", "get_bw", Ranks.TWO, Style.WINDOWED, Datatype.BYTE, OneSided.Get::new, BYTE_RATE),
    ACCUMULATE(
            "Accumulate Latency",
            "acc_latency",
            Ranks.TWO,
            Style.COLLECTIVE,
            Datatype.LONG,
            Update.Accumulate::new,
            TIME),
    FETCH_AND_OP(
            "Fetch-and-op Latency",
            "fop_latency",
            Ranks.TWO,
            Style.ONE_ELEMENT,
            Datatype.LONG,
            Update.FetchAndOp::new,
            TIME),
    COMPARE_AND_SWAP(
            "Compare-and-swap Latency",
            "cas_latency",
            Ranks.TWO,
            Style.ONE_ELEMENT,
            Datatype.LONG,
            Update.CompareAndSwap::new,
            TIME);

    /** The sizes of job that a benchmark runs on. */
    enum Ranks {
        TWO,
        EVEN,
        ANY
    }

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

        private final long maxSize;
        private final int smallIterations;
        private final int largeIterations;

        Style(long maxSize, int smallIterations, int largeIterations) {
            this.maxSize = maxSize;
            this.smallIterations = smallIterations;
            this.largeIterations = largeIterations;
        }

        long maxSize() {
            return maxSize;
        }

        int iterations(long size) {
            return size <= LARGEST_SMALL_SIZE ? smallIterations : largeIterations;
        }
    }

    private final String title;
    private final String osuName;
    private final Ranks ranks;
    private final Style style;
    private final Datatype datatype;
    private final BiFunction<Communicator, Slots, Pattern> factory;
    private final List<Metric> metrics;

    Benchmark(
            String title,
            String osuName,
            Ranks ranks,
            Style style,
            Datatype datatype,
            BiFunction<Communicator, Slots, Pattern> factory,
            Metric... metrics) {
        this.title = title;
        this.osuName = osuName;
        this.ranks = ranks;
        this.style = style;
        this.datatype = datatype;
        this.factory = factory;
        this.metrics = List.of(metrics);
    }

    String title() {
        return title;
    }

    Style style() {
        return style;
    }

    Datatype datatype() {
        return datatype;
    }

    /** The figures to print. The last is also the one whose extremes and percentiles are given. */
    List<Metric> metrics() {
        return metrics;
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

    Optional<String> problem(int size) {
        if (ranks == Ranks.TWO && size != 2) {
            return Optional.of(this + " needs exactly 2 ranks, not " + size + ". Use -n 2");
        }
        if (ranks == Ranks.EVEN && size % 2 != 0) {
            return Optional.of(this + " pairs the ranks, so it needs an even number of them, not " + size);
        }
        return Optional.empty();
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
