package io.jmpi.runtime.settings;

import io.jmpi.accelerator.Vendor;
import io.jmpi.btl.sm.SmConfig;
import io.jmpi.mtl.EngineConfig;
import io.jmpi.runtime.coll.plan.Rule;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Every setting, declared once. A setting whose value is {@link #AUTO} takes its default. If it is declared without
 * one, its user picks a value that suits the job.
 *
 * @param <T> the type of its values
 */
public final class Setting<T> {
    static final String AUTO = "auto";

    /** In the order of their declarations, which is that of the manual. */
    private static final List<Setting<?>> ALL = new ArrayList<>();

    public static final Setting<Set<String>> TRANSPORT = new Setting<>(
            "transport",
            text -> Values.someOf(text, List.of("sm", "ofi", "tcp")),
            "The transports that ranks may use: one or more of sm (shared memory), ofi (libfabric) and"
                    + " tcp, separated by commas. By default, a rank uses the fastest one that reaches each peer.");

    public static final Setting<String> PROVIDER = new Setting<>(
            "provider",
            text -> text,
            "The libfabric provider, which is its driver for one kind of network. By default, jmpi"
                    + " prefers efa, then other network hardware, and then tcp.");

    public static final Setting<String> LIBFABRIC = new Setting<>(
            "libfabric",
            text -> text,
            "The path of the libfabric library to load. By default, jmpi looks for libfabric.so.1 in"
                    + " LD_LIBRARY_PATH, then in /opt/amazon/efa, and then among the system's libraries.");

    public static final Setting<AddressRule> ADDRESS = new Setting<>(
            "address",
            AddressRule::parse,
            "The interface, IP address or subnet on which ranks listen for other hosts. By default, a"
                    + " rank uses the address from which it reached the coordinator.");

    public static final Setting<Long> FAILURE_SECONDS = new Setting<>(
            "failure.seconds",
            "30",
            text -> Values.number(text, 0, 1_000_000),
            "How soon jmpi notices a frozen rank, a lost host or a cut link. A rank may safely pause for"
                    + " two thirds of this time. By default 30. With 0, a silent rank never counts as failed.");

    public static final Setting<Long> STALL_SECONDS = new Setting<>(
            "stall.seconds",
            "300",
            text -> Values.number(text, 0, 1_000_000),
            "How long a call may wait before its rank logs a hang report. Another report follows each"
                    + " time that the wait has doubled. By default 300. The value 0 turns off these reports, and the"
                    + " report of a deadlock too.");

    public static final Setting<Boolean> REPORT_STACKS = new Setting<>(
            "report.stacks",
            "false",
            Values::truth,
            "Whether a hang report includes the stacks of the program's threads. By default false.");

    public static final Setting<Boolean> STATS = new Setting<>(
            "stats",
            "false",
            Values::truth,
            "Whether each rank prints statistics when it closes. They show its time in calls, and its"
                    + " bytes for each peer and transfer method. By default false.");

    public static final Setting<Long> JOIN_SECONDS = new Setting<>(
            "join.seconds",
            "600",
            text -> Values.number(text, 1, 1_000_000),
            "How long Mpi.init() waits for the other ranks under a scheduler or torchrun. It is also how"
                    + " long Mpi.join waits for the driver, if the ticket is known before the driver starts. By"
                    + " default 600.");

    public static final Setting<String> LIBPMIX = new Setting<>(
            "libpmix",
            text -> text,
            "The path of the libpmix library to load. By default, jmpi takes the launcher's own, or else"
                    + " the system's libpmix.so.2.");

    public static final Setting<Long> EAGER_LIMIT = new Setting<>(
            "eager.limit",
            text -> Values.bytes(text, 0, EngineConfig.MAX_EAGER_LIMIT),
            "The longest message that is sent without waiting for its receive. It may be up to 64k. By"
                    + " default, it is 64k over libfabric and 32k otherwise. Within a host, it is at most a quarter"
                    + " of sm.ring.size.");

    public static final Setting<Long> EAGER_CREDIT = new Setting<>(
            "eager.credit",
            text -> Values.bytes(text, 0, 1L << 40),
            "How many bytes of unreceived messages a rank holds for each sender. By default, it is 32m"
                    + " divided by the number of ranks, but at least 128k and at most 16m.");

    public static final Setting<Long> SPIN_MICROS = new Setting<>(
            "spin.micros",
            text -> Values.number(text, 0, 1_000_000_000),
            "How many microseconds a waiting thread spins before it yields its core. By default, it is"
                    + " 50, or 0 on a host with more ranks than cores.");

    public static final Setting<Boolean> BACKGROUND_PROGRESS = new Setting<>(
            "background.progress",
            "false",
            Values::truth,
            "Whether a background thread advances nonblocking calls while the program computes. By"
                    + " default false.");
    public static final Setting<List<Rule>> COLL_ALGORITHMS = new Setting<>(
            "coll.algorithms",
            Values::rules,
            "The algorithms that collectives should prefer. For example,"
                    + " allReduce:doubling:64k,allReduce:ring uses doubling up to 64k, and ring above that. By"
                    + " default, a built-in table decides.");
    public static final Setting<Long> COLL_SEGMENT = new Setting<>(
            "coll.segment",
            "512k",
            text -> Values.bytes(text, 64, 64 << 20),
            "The size of the pieces into which collectives cut a long buffer. It may be from 64 to 64m."
                    + " By default 512k.");
    public static final Setting<Boolean> COLL_REPRODUCIBLE = new Setting<>(
            "coll.reproducible",
            "false",
            Values::truth,
            "Whether a reduction must give the same bits for any length, any algorithm and any placement"
                    + " of the ranks. By default false.");
    public static final Setting<Boolean> COLL_CHECK = new Setting<>(
            "coll.check",
            "false",
            Values::truth,
            "Whether each collective ends with a barrier. If ranks then make different calls, all of them"
                    + " hear of it in that call. By default false.");
    public static final Setting<Boolean> COLL_SM = new Setting<>(
            "coll.sm",
            "true",
            Values::truth,
            "Whether the ranks of a host carry out their collectives in a segment of shared memory,"
                    + " instead of sending messages. By default true.");
    public static final Setting<String> COLL_DEVICE = new Setting<>(
            "coll.device",
            "jmpi",
            text -> Values.oneOf(text, List.of("jmpi", "nccl")),
            "The library that carries out long collectives on GPUs: jmpi or nccl. The value nccl covers"
                    + " both NCCL and RCCL. By default jmpi.");

    public static final Setting<Long> SIMULATED_HOSTS = new Setting<>(
            "simulated.hosts",
            "1",
            text -> Values.number(text, 1, 1_000_000),
            "The number of simulated hosts among which jmpi divides the ranks, for tests. Ranks on"
                    + " different simulated hosts share no memory. By default 1.");
    public static final Setting<Long> SM_RING_SIZE = new Setting<>(
            "sm.ring.size",
            text -> Values.powerOfTwo(Values.bytes(text, SmConfig.MIN_RING_CAPACITY, SmConfig.MAX_RING_CAPACITY)),
            "The size of each ring buffer that carries messages through shared memory. It must be a power"
                    + " of two from 4k to 16m. By default, it is 256k, or 128k with more than 64 ranks.");

    public static final Setting<Set<String>> SM_PATHS = new Setting<>(
            "sm.paths",
            "mapped,cma,ring",
            text -> Values.someOf(text, List.of("mapped", "cma", "ring")),
            "The ways in which a long message may move within a host: one or more of mapped (through memory from"
                    + " Mpi.allocate), cma (copied by the kernel) and ring (through a ring buffer). By default all"
                    + " three. The ring works for any memory, so it is always the fallback. If both ring and cma are"
                    + " allowed, jmpi times them and uses the faster.");

    public static final Setting<List<String>> OFI_NICS = new Setting<>(
            "ofi.nics",
            Values::names,
            "The network cards (NICs) that each rank uses, separated by commas. Name EFA devices, or"
                    + " network interfaces for the tcp provider. By default, a rank takes its share of the nearest"
                    + " EFA NICs. With any other provider, it takes one NIC.");

    public static final Setting<Long> OFI_CONNECT_SECONDS = new Setting<>(
            "ofi.connect.seconds",
            "60",
            text -> Values.number(text, 1, 1_000_000),
            "How long a rank may take to answer the first message that it gets over libfabric. By default" + " 60.");

    public static final Setting<Long> OFI_CACHE_ENTRIES = new Setting<>(
            "ofi.cache.entries",
            "1024",
            text -> Values.number(text, 0, 1 << 20),
            "How many buffers stay registered with libfabric for reuse. By default 1024. With 0, none" + " does.");

    public static final Setting<Long> OFI_CACHE_SIZE = new Setting<>(
            "ofi.cache.size",
            "16g",
            text -> Values.bytes(text, 0, 1L << 50),
            "The largest total size of the buffers that stay registered with libfabric. By default 16g.");

    public static final Setting<Long> IPC_CACHE_ENTRIES = new Setting<>(
            "ipc.cache.entries",
            "1024",
            text -> Values.number(text, 0, 1 << 20),
            "How many GPU allocations of other processes stay open for reuse. By default 1024. With 0,"
                    + " none does.");

    public static final Setting<Long> IPC_CACHE_SIZE = new Setting<>(
            "ipc.cache.size",
            "256g",
            text -> Values.bytes(text, 0, 1L << 50),
            "The largest total size of the GPU allocations of other processes that stay open. By default" + " 256g.");

    public static final Setting<Set<String>> ACCELERATORS = new Setting<>(
            "accelerators",
            text -> text.equals("none")
                    ? Set.of()
                    : Values.someOf(
                            text,
                            Stream.of(Vendor.values()).map(Vendor::keyword).toList()),
            "The accelerator drivers to look for: none, or one or more of cuda, rocm, level-zero, neuron"
                    + " and synapseai. By default, jmpi looks for all. The choice applies to the whole process.");

    private final String name;
    private final String defaultText;
    private final Function<String, T> parser;
    private final String help;

    private Setting(String name, Function<String, T> parser, String help) {
        this(name, AUTO, parser, help);
    }

    private Setting(String name, String defaultText, Function<String, T> parser, String help) {
        this.name = name;
        this.defaultText = defaultText;
        this.parser = parser;
        this.help = help;
        ALL.add(this);
    }

    public static List<Setting<?>> all() {
        return Collections.unmodifiableList(ALL);
    }

    public String name() {
        return name;
    }

    public String property() {
        return "jmpi." + name;
    }

    public String variable() {
        return property().toUpperCase(Locale.ROOT).replace('.', '_');
    }

    /** The default as a user would write it, or {@link #AUTO} if it depends on the job or the host. */
    public String defaultText() {
        return defaultText;
    }

    public String help() {
        return help;
    }

    /** Throws {@link IllegalArgumentException} with what a good value looks like. */
    Optional<T> parse(String text) {
        return text.equals(AUTO) ? Optional.empty() : Optional.of(parser.apply(text));
    }
}
