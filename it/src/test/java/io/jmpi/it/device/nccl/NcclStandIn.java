package io.jmpi.it.device.nccl;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.device.StandIn;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Logger;

/** The stand-in of {@code src/test/c/nccl} for a vendor. It is on no library path, so the tests load it by path. */
record NcclStandIn(Vendor vendor) {
    /** So many floats are too long for the shared segment, and no multiple of a vector's width. */
    static final int COUNT = 20_001;

    static final int ALL_RANKS = -1;

    /** As {@code enum count}. */
    enum Count {
        OPERATIONS,
        COMMUNICATORS,
        KERNELS,
        VIOLATIONS
    }

    /** As {@code enum fault}. */
    enum Fault {
        NO_ID,
        REFUSED_INIT,
        ENDLESS_INIT,
        HELD_KERNEL,
        NETWORK_ERROR,
        SHARED_GPUS
    }

    /** What a job has done: how many operations each rank has finished in the library, and what jmpi has warned of. */
    record Outcome(double operations, List<String> warnings) {}

    static List<NcclStandIn> all() {
        return List.of(new NcclStandIn(Vendor.CUDA), new NcclStandIn(Vendor.ROCM));
    }

    /** The library path of a process that has the drivers and both stand-ins. */
    static String libraryPath() {
        return Jmpirun.ROOT.resolve("it/target/doubles/nccl") + ":" + System.getenv("LD_LIBRARY_PATH");
    }

    @SuppressWarnings("EnumOrdinal")
    long count(Count count) {
        return StandIn.callIn(file(), "stand_in_nccl_count", count.ordinal());
    }

    /** Gives a fault to the ranks in a mask. {@link #run} withdraws it. */
    @SuppressWarnings("EnumOrdinal")
    void inject(Fault fault, int ranks) {
        StandIn.callIn(file(), "stand_in_nccl_fault", fault.ordinal(), ranks);
    }

    void awaitCount(Count count, long wanted) {
        while (count(count) != wanted) {
            LockSupport.parkNanos(1_000_000);
            assertThat(Thread.currentThread().isInterrupted()).isFalse();
        }
    }

    Outcome run(int size, Mpi.RankBody body) {
        return run(size, Map.of(), body);
    }

    /** Runs thread ranks, which must break no rule of the library and leave nothing in it. There are just two GPUs. */
    Outcome run(int size, Map<String, String> settings, Mpi.RankBody body) {
        long operations = count(Count.OPERATIONS);
        long violations = count(Count.VIOLATIONS);
        inject(Fault.SHARED_GPUS, size > 2 ? ALL_RANKS : 0);
        Mpi.Builder builder = Mpi.builder().set("coll.device", "nccl");
        settings.forEach(builder::set);
        List<String> warnings = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger("io.jmpi.device");
        logger.setFilter(entry -> !(entry.getMessage().startsWith("coll.device") && warnings.add(entry.getMessage())));
        try {
            builder.runThreads(size, body);
        } finally {
            logger.setFilter(null);
            for (Fault fault : Fault.values()) {
                inject(fault, 0);
            }
        }
        assertThat(count(Count.VIOLATIONS)).as("violations").isEqualTo(violations);
        assertThat(count(Count.COMMUNICATORS)).as("communicators").isZero();
        assertThat(count(Count.KERNELS)).as("kernels").isZero();
        return new Outcome((double) (count(Count.OPERATIONS) - operations) / size, warnings);
    }

    /** The ranks take the GPUs in turn. */
    Device deviceOf(Mpi mpi) {
        return Device.of(vendor, mpi.world().rank() % 2);
    }

    MpiBuffer allocate(Mpi mpi, Datatype type, long count) {
        return mpi.allocate(type, count, MemoryKind.DEVICE, deviceOf(mpi));
    }

    MpiBuffer floats(Mpi mpi, float value) {
        return fill(allocate(mpi, Datatype.FLOAT, COUNT), value);
    }

    /** An allReduce of the rank's GPU, whose result is checked. */
    void sum(Mpi mpi, Communicator team) {
        sum(team, allocate(mpi, Datatype.FLOAT, COUNT));
    }

    static void sum(Communicator team, MpiBuffer floats) {
        team.allReduce(fill(floats, team.rank() + 1), Op.SUM);
        check(floats, team.size() * (team.size() + 1) / 2f);
    }

    static MpiBuffer fill(MpiBuffer floats, float value) {
        StandIn.behind(floats).copyFrom(MpiBuffer.of(filled(floats, value)));
        return floats;
    }

    static void check(MpiBuffer floats, float value) {
        float[] found = new float[(int) floats.count()];
        StandIn.behind(floats).copyTo(MpiBuffer.of(found));
        int wrong = Arrays.mismatch(found, filled(floats, value));
        if (wrong >= 0) {
            throw new AssertionError("element " + wrong + " is " + found[wrong] + ", not " + value);
        }
    }

    @Override
    public String toString() {
        return vendor.toString();
    }

    private static float[] filled(MpiBuffer like, float value) {
        float[] values = new float[(int) like.count()];
        Arrays.fill(values, value);
        return values;
    }

    /** A process that a test has started finds it on its {@link #libraryPath}. */
    private String file() {
        String root = System.getProperty("jmpi.test.root");
        return (root == null ? "" : root + "/it/target/doubles/nccl/")
                + (vendor == Vendor.CUDA ? "libnccl.so.2" : "librccl.so.1");
    }
}
