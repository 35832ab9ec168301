package io.jmpi.it.efa;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jmpi.it.Jmpirun;
import io.jmpi.it.Libfabrics;
import io.jmpi.it.Prerequisite;
import io.jmpi.ofi.Libfabric;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A packaged libfabric whose efa provider finds simulated NICs: two by default, which reorder packets. The device is
 * in {@code it/src/test/c/efa}.
 *
 * @param rdma whether the NICs can read and write remote memory, as the newer generations do
 */
public record SimulatedEfa(String version, boolean rdma) {
    /** The name that {@code @MethodSource} takes for {@link #all}. */
    public static final String ALL = "io.jmpi.it.efa.SimulatedEfa#all";

    /** What {@code controls.c} lets a test change. */
    public enum Control {
        CARDS,
        CARDS_DOWN,
        CARDS_BROKEN,
        OLD_KERNEL,
        REORDER,
        TRAFFIC,
        MEMLOCK,
        ERROR_MILLIS,
        COMPLETION_MILLIS,
        READS_ONLY,
        WATCHED_START,
        WATCHED_END;

        /** The variable that sets this in a new process. */
        public String variable() {
            return "SIMULATED_EFA_" + name();
        }
    }

    /** What the NICs of this process have done so far, or for the last three, hold now. */
    public enum Counter {
        SENDS,
        READS,
        WRITES,
        OVERTAKEN,
        NOT_READY,
        KEY_FAULTS,
        REGISTRATIONS,
        WATCHED_BYTES,
        QUEUE_PAIRS,
        REGIONS,
        DMABUFS
    }

    /** Each installed version, with and without RDMA. */
    public static List<SimulatedEfa> all() {
        List<SimulatedEfa> all = new ArrayList<>();
        for (Libfabrics.Installed installed : Libfabrics.all()) {
            all.add(new SimulatedEfa(installed.version(), true));
            all.add(new SimulatedEfa(installed.version(), false));
        }
        return all;
    }

    /** The file to name in {@code JMPI_LIBFABRIC}. */
    public Path library() {
        Prerequisite.DOUBLES.assume();
        String folder = version + (rdma ? "-rdma" : "-plain");
        return Jmpirun.ROOT.resolve("it/target/doubles/efa", folder, "libsimulated-efa.so");
    }

    /** Sends every message over the NICs. The provider is left to jmpi, which must choose efa. */
    public Map<String, String> settings() {
        return Map.of("transport", "ofi", "libfabric", library().toString());
    }

    /** Loads the library into this JVM. */
    public Libfabric load() {
        return Libfabric.load(library().toString());
    }

    /** Changes the NICs of this JVM, for all its tests: put the value back afterwards. */
    public void set(Control control, long value) {
        try (Arena arena = Arena.ofConfined()) {
            call("simulated_efa_set", arena.allocateFrom(control.name()).address(), value);
        }
    }

    public long count(Counter counter) {
        try (Arena arena = Arena.ofConfined()) {
            return call(
                    "simulated_efa_count", arena.allocateFrom(counter.name()).address(), 0);
        }
    }

    /** How many endpoints this JVM has open on the NIC {@code efa_N}. */
    public long endpointsOn(int nic) {
        return call("simulated_efa_load", nic, 0);
    }

    /** How many bytes have left this JVM through the NIC {@code efa_N}, whoever began the transfer. */
    public long bytesOutOf(int nic) {
        return call("simulated_efa_bytes", nic, 0);
    }

    public long bytesInto(int nic) {
        return call("simulated_efa_bytes", nic, 1);
    }

    /** The longest chain of trips over the network that has ended at this NIC since it was reset. */
    public long crossings(int nic) {
        return call("simulated_efa_crossings", nic, 0);
    }

    public void resetCrossings(int nic) {
        call("simulated_efa_crossings", nic, 1);
    }

    @SuppressWarnings("restricted")
    private long call(String function, long first, long second) {
        load(); // jmpi's way, which keeps the JVM's signals
        try (Arena arena = Arena.ofConfined()) {
            return (long) Linker.nativeLinker()
                    .downcallHandle(
                            SymbolLookup.libraryLookup(library(), arena).findOrThrow(function),
                            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG))
                    .invokeExact(first, second);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public String toString() {
        return "efa of libfabric " + version + (rdma ? " with RDMA" : " without RDMA");
    }
}
