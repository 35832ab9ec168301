package io.jmpi.examples.bench;

import io.jmpi.Device;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** The command line of {@link Bench}, with each benchmark's defaults filled in. */
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli fills the fields.
final class Options {
    private static final int DEFAULT_WINDOW = 64;
    private static final int MAX_WINDOW = 1 << 20;
    private static final int MAX_THREADS = 1024;

    /** Percentiles keep a sample of every iteration. */
    static final int MAX_SAMPLES = 10_000_000;

    @Parameters(
            paramLabel = "NAME",
            converter = Benchmark.Names.class,
            completionCandidates = Benchmark.Names.class,
            description = "One of ${COMPLETION-CANDIDATES}. OSU's names work too.")
    Benchmark benchmark;

    @Option(
            names = {"-m", "--message-size"},
            paramLabel = "[MIN:]MAX",
            converter = SizeRange.Parser.class,
            description = "Sizes in bytes, doubling from MIN to MAX. K, M and G are powers of 1024.")
    private SizeRange range = SizeRange.DEFAULT;

    @Option(
            names = {"-i", "--iterations"},
            paramLabel = "N",
            description = "Timed iterations at each size.")
    private @Nullable Integer iterations;

    @Option(
            names = {"-x", "--warmup"},
            paramLabel = "N",
            description = "Untimed iterations before them (default: a tenth as many).")
    private @Nullable Integer skipped;

    @Option(
            names = {"-W", "--window-size"},
            paramLabel = "N",
            description = "Messages in flight, for the bandwidth and rate benchmarks (default: 64).")
    private @Nullable Integer window;

    @Option(
            names = {"-c", "--validation"},
            description = "Check every byte of every timed iteration, and exit with 1 if one is wrong.")
    boolean validating;

    @Option(
            names = {"-f", "--full"},
            description = "Add the lowest and highest figure of any rank, and the iterations.")
    boolean full;

    @Option(
            names = {"-z", "--tail-lat"},
            description = "Add the 50th, 90th, 99th and 99.9th percentiles.")
    private boolean percentiles;

    @Option(names = "--csv", description = "Print comma-separated values instead of a table.")
    boolean csv;

    @Option(
            names = "--memory",
            paramLabel = "KIND",
            description = "Where messages live: ${COMPLETION-CANDIDATES} (default: native, or"
                    + " allocate for windows, or device with -d).")
    private @Nullable BufferKind memory;

    @Option(
            names = {"-d", "--accelerator"},
            paramLabel = "VENDOR",
            converter = Vendors.class,
            description = "Whose devices to use: cuda, rocm or level-zero (default: the first that this host has).")
    Device.@Nullable Vendor accelerator;

    @Option(
            names = "--sleep",
            description = "For overlap, sleep instead of computing, as a host does that waits for its GPU.")
    boolean sleeping;

    @Option(
            names = "--millis",
            paramLabel = "N",
            description = "Time each size for about this long, instead of for a number of iterations.")
    private @Nullable Integer millis;

    @Option(names = "--rewrite", description = "Write to every cache line of what is sent, in each timed iteration.")
    boolean rewriting;

    @Option(names = "--read", description = "Read every cache line of what is received, in each timed iteration.")
    boolean reading;

    @Option(
            names = "--threads",
            paramLabel = "N",
            description = "For thread-rate, the threads of each rank (default: 2).")
    int threads = 2;

    @Option(names = "--pending", paramLabel = "N", description = "Keep this many other receives posted.")
    int pending;

    @Option(
            names = "--medley",
            description = "First use many types, kinds of memory and transports, which spoils the JIT's profiles.")
    boolean medley;

    /** For bin/compare, which has several jobs take turns. Each rank reads sizes from the pipe of its number. */
    @Option(names = "--turns", hidden = true)
    @Nullable
    Path turns;

    /** A rank writes to a pipe, so jmpi bench tells it by this option that standard error ends at a terminal. */
    @Option(names = Bench.SHOW_PROGRESS, hidden = true)
    boolean showsProgress;

    @Option(
            names = "--jit-warmup",
            paramLabel = "SECONDS",
            description = "How long to go on warming up if the JIT stays busy (default: ${DEFAULT-VALUE}). 0 skips it.")
    private int jitSeconds = 20;

    @Option(
            names = "--busy-warmup",
            paramLabel = "SECONDS",
            description = "Warm up as a real job does: only run the benchmark for this long, and never sleep.")
    private int busySeconds;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    @SuppressWarnings("UnusedVariable")
    private boolean help;

    /** Throws {@link IllegalArgumentException} if these options do not suit each other, or a job of {@code ranks}. */
    void check(int ranks) {
        if (benchmark == Benchmark.MESSAGE_RATE) {
            refuseIf(ranks % 2 != 0, benchmark + " pairs the ranks, so it needs an even number of them, not " + ranks);
        } else {
            refuseIf(
                    benchmark.isPaired() && ranks != 2,
                    benchmark + " needs exactly 2 ranks, not " + ranks + ". Use -n 2");
        }
        checkRange("--iterations", iterations, 1, percentiles ? MAX_SAMPLES : Integer.MAX_VALUE);
        checkRange("--warmup", skipped, 0, Integer.MAX_VALUE);
        checkRange("--window-size", window, 1, MAX_WINDOW);
        checkRange("--jit-warmup", jitSeconds, 0, Integer.MAX_VALUE);
        checkRange("--busy-warmup", busySeconds, 0, Integer.MAX_VALUE);
        checkRange("--millis", millis, 1, Integer.MAX_VALUE);
        checkRange("--threads", threads, 1, MAX_THREADS);
        checkRange("--pending", pending, 0, MAX_WINDOW);
        checkCombinations();
        checkSizes(ranks);
    }

    List<Long> sizes() {
        return benchmark.style == Benchmark.Style.NO_DATA
                ? List.of(0L)
                : range.sizes(benchmark.datatype.byteSize(), benchmark.style.maxSize);
    }

    int iterations(long size) {
        return iterations != null ? iterations : benchmark.style.iterations(size);
    }

    int skipped(long size) {
        return skipped != null ? skipped : iterations(size) / 10;
    }

    int window() {
        if (benchmark.style != Benchmark.Style.WINDOWED) {
            return 1;
        }
        return window != null ? window : DEFAULT_WINDOW;
    }

    /** In thousandths. */
    List<Integer> percentiles() {
        return percentiles ? List.of(500, 900, 990, 999) : List.of();
    }

    @Nullable
    Duration duration() {
        return millis == null ? null : Duration.ofMillis(millis);
    }

    BufferKind memory() {
        if (memory != null) {
            return memory;
        }
        return accelerator != null
                ? BufferKind.DEVICE
                : benchmark.isOneSided() ? BufferKind.ALLOCATE : BufferKind.NATIVE;
    }

    /** As in OSU, a window's messages share one buffer, unless each has to be checked. */
    int buffers() {
        return validating ? window() : 1;
    }

    /** As {@link #check}, for this host's devices. It starts the drivers, so only ranks call it, not the launcher. */
    void checkHost() {
        refuseIf(
                memory().needsDevice() && BufferKind.devices(accelerator).isEmpty(),
                "--memory " + memory() + " needs a GPU" + (accelerator == null ? "" : " of that vendor")
                        + ", and this host has none. jmpi info says why");
    }

    Duration jitWarmUp() {
        return Duration.ofSeconds(busySeconds > 0 ? 0 : jitSeconds);
    }

    Duration busyWarmUp() {
        return Duration.ofSeconds(busySeconds);
    }

    private void checkCombinations() {
        boolean untouchable =
                validating || memory().needsDevice() || benchmark.isOneSided() || benchmark == Benchmark.OVERLAP;
        refuseIf(
                (rewriting || reading) && untouchable,
                "--rewrite and --read apply to messages and blocking collectives in host memory, without --validation");
        refuseIf(
                window != null && benchmark.style != Benchmark.Style.WINDOWED,
                benchmark + " has one message in flight, so --window-size does not apply");
        refuseIf(
                accelerator != null && !memory().needsDevice(),
                "--accelerator does not apply to --memory " + memory() + ". Use device, managed or pinned");
        refuseIf(
                benchmark == Benchmark.BARRIER && (validating || !range.equals(SizeRange.DEFAULT)),
                "barrier moves no data, so neither --validation nor --message-size applies");
        refuseIf(
                millis != null && (iterations != null || skipped != null),
                "--millis chooses the iterations, so leave out --iterations and --warmup");
        refuseIf(sleeping && benchmark != Benchmark.OVERLAP, "--sleep applies only to overlap");
    }

    private void checkSizes(int ranks) {
        List<Long> sizes = sizes();
        long element = benchmark.datatype.byteSize();
        refuseIf(
                sizes.isEmpty(),
                "--message-size holds no size: by default %s runs from %d to %d bytes. Give MIN:MAX"
                        .formatted(benchmark, element, benchmark.style.maxSize));
        refuseIf(
                sizes.getFirst() % element != 0,
                "--message-size must be a multiple of %d for %s, but starts at %d"
                        .formatted(element, benchmark, sizes.getFirst()));
        refuseIf(
                benchmark.style == Benchmark.Style.ONE_ELEMENT && !sizes.equals(List.of(element)),
                "%s works on one element, so its only size is %d".formatted(benchmark, element));
        long bytes = sizes.getLast() * buffers() * benchmark.blocks(ranks);
        refuseIf(
                bytes > memory().maxBytes(),
                "--memory %s holds at most %d bytes, not %d. Use native or allocate"
                        .formatted(memory(), memory().maxBytes(), bytes));
    }

    private static void checkRange(String option, @Nullable Integer value, int min, int max) {
        refuseIf(value != null && value < min, option + " must be at least " + min + ", not " + value);
        refuseIf(value != null && value > max, option + " must be at most " + max + ", not " + value);
    }

    private static void refuseIf(boolean wrong, String problem) {
        if (wrong) {
            throw new IllegalArgumentException(problem);
        }
    }

    /** Reads a vendor as the setting {@code accelerators} spells it. */
    static final class Vendors implements ITypeConverter<Device.Vendor> {
        @Override
        public Device.Vendor convert(String name) {
            return switch (name.toLowerCase(Locale.ROOT)) {
                case "cuda" -> Device.Vendor.CUDA;
                case "rocm" -> Device.Vendor.ROCM;
                case "level-zero" -> Device.Vendor.LEVEL_ZERO;
                default -> throw new TypeConversionException("'" + name + "' is not cuda, rocm or level-zero");
            };
        }
    }
}
