package io.jmpi.it.device;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.it.Jmpirun;
import io.jmpi.it.device.StandIn.Tally;
import io.jmpi.it.efa.SimulatedEfa;
import io.jmpi.it.efa.SimulatedP5;
import io.jmpi.train.GradientSynchronizer;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Counts what collectives of 64 MiB cost on eight simulated GPUs. Each is counted in its first run, with the
 * allocations and the opening of handles that this takes. Every call of the driver counts, also a poll of an event.
 */
class DeviceTrafficTest {
    private static final int RANKS = SimulatedP5.GPUS;
    private static final int MEBIBYTES = 64;
    private static final long BYTES = MEBIBYTES << 20;
    private static final long COUNT = BYTES / Float.BYTES;
    private static final long BLOCK = COUNT / RANKS;
    private static final List<String> COLLECTIVES = List.of("allReduce", "reduceScatter", "allGather", "step");
    private static final List<Tally> TALLIES =
            List.of(Tally.BYTES_TO_HOST, Tally.BYTES_TO_DEVICE, Tally.BYTES_BETWEEN_DEVICES, Tally.CALLS);

    /** The values repeat with this period, which divides no block. */
    private static final int PERIOD = 65_521;

    /** What one rank's driver has done in one collective, with the bytes as shares of the 64 MiB. */
    private record Traffic(String collective, double toHost, double toDevice, double betweenDevices, double calls) {
        static Traffic parse(String line) {
            String[] words = line.split(" ");
            double[] counts =
                    Stream.of(words).skip(1).mapToDouble(Long::parseLong).toArray();
            return new Traffic(words[0], counts[0] / BYTES, counts[1] / BYTES, counts[2] / BYTES, counts[3]);
        }
    }

    @Test
    void withinAHostTheBytesStayOnTheDevicesAndTakeFewCalls() {
        Jmpirun job = Jmpirun.of("-n", Integer.toString(RANKS), "-XX:TieredStopAtLevel=1")
                .program(AsProcess.class)
                .env("STAND_IN_GPUS", "0,1,2,3,4,5,6,7");

        assertThat(trafficOf(job, RANKS)).allSatisfy(traffic -> {
            assertThat(traffic.toHost + traffic.toDevice).isLessThan(0.01);
            assertThat(traffic.betweenDevices).isBetween(0.85, 2.0);
            assertThat(traffic.calls / MEBIBYTES).isLessThan(5);
        });
    }

    @Test
    void betweenTwoHostsTheBytesGoFromDeviceToDevice() {
        Jmpirun job = Jmpirun.java("-XX:TieredStopAtLevel=1", "-Djmpi.simulated.hosts=2")
                .program(AsThreads.class);

        assertThat(trafficOf(new SimulatedP5(new SimulatedEfa("2.1+cuda", true)).withGpus("0,1,2,3,4,5,6,7", job), 1))
                .allSatisfy(traffic -> {
                    assertThat(traffic.toHost + traffic.toDevice).isLessThan(0.01);
                    assertThat(traffic.betweenDevices).isBetween(0.5, 2.0);
                });
    }

    private static List<Traffic> trafficOf(Jmpirun job, int processes) {
        Jmpirun.Result result = job.deadline(Duration.ofMinutes(4)).run().assertSuccess();
        assertThat(result.stderr()).doesNotContain("WARNING: Rank", "io.jmpi");
        System.out.print(result.stdout());
        List<Traffic> all = result.lines().stream().map(Traffic::parse).toList();
        assertThat(all).hasSize(processes * COLLECTIVES.size());
        assertThat(all.stream().map(Traffic::collective).distinct()).hasSameElementsAs(COLLECTIVES);
        return all;
    }

    static final class AsProcess {
        public static void main(String[] args) {
            try (Mpi mpi = Mpi.init()) {
                new Program(mpi, 1).run();
            }
        }
    }

    static final class AsThreads {
        public static void main(String[] args) {
            Mpi.runThreads(RANKS, mpi -> new Program(mpi, RANKS).run());
        }
    }

    /** Element {@code i} of rank {@code r} starts as {@code i % PERIOD + 2 * r}, so all sums and averages are exact. */
    private record Program(Mpi mpi, int ranksInProcess) {
        void run() {
            Communicator world = mpi.world();
            int rank = world.rank();
            Device gpu = Device.of(Device.Vendor.CUDA, rank);
            MpiBuffer vector = mpi.allocate(Datatype.FLOAT, COUNT, MemoryKind.DEVICE, gpu);
            MpiBuffer block = mpi.allocate(Datatype.FLOAT, BLOCK, MemoryKind.DEVICE, gpu);
            int offsets = RANKS * (RANKS - 1);

            fill(vector, 2 * rank);
            count("allReduce", () -> world.allReduce(vector, Op.SUM));
            check(vector, 0, RANKS, offsets);

            fill(vector, 2 * rank);
            count("reduceScatter", () -> world.reduceScatter(vector, block, Op.SUM));
            check(block, rank * BLOCK, RANKS, offsets);

            count("allGather", () -> world.allGather(block, vector));
            check(vector, 0, RANKS, offsets);

            fill(vector, 2 * rank);
            List<MpiBuffer> gradients = layersOf(vector);
            try (GradientSynchronizer synchronizer =
                    GradientSynchronizer.builder(mpi, world).build(gradients)) {
                count("step", () -> synchronizer.average(gradients));
            }
            check(vector, 0, 1, RANKS - 1);
        }

        /** Sixteen layers of 4 MiB, each with a matrix of weights and a vector of biases. */
        private static List<MpiBuffer> layersOf(MpiBuffer all) {
            long layer = COUNT / 16;
            long biases = 1024;
            List<MpiBuffer> tensors = new ArrayList<>();
            for (long start = 0; start < COUNT; start += layer) {
                tensors.add(all.slice(start, layer - biases));
                tensors.add(all.slice(start + layer - biases, biases));
            }
            return tensors;
        }

        private void count(String name, Runnable collective) {
            mpi.world().barrier();
            long[] before = TALLIES.stream().mapToLong(StandIn::tally).toArray();
            mpi.world().barrier();
            collective.run();
            mpi.world().barrier();
            StringBuilder line = new StringBuilder(name);
            for (int i = 0; i < before.length; i++) {
                line.append(' ').append((StandIn.tally(TALLIES.get(i)) - before[i]) / ranksInProcess);
            }
            if (mpi.world().rank() % ranksInProcess == 0) {
                System.out.println(line);
            }
            mpi.world().barrier();
        }

        private static void fill(MpiBuffer buffer, int offset) {
            MemorySegment period = period(0, 1, offset);
            for (MemorySegment part : partsOf(buffer)) {
                part.copyFrom(period.asSlice(0, part.byteSize()));
            }
        }

        private static void check(MpiBuffer buffer, long first, int factor, int offset) {
            MemorySegment period = period(first, factor, offset);
            for (MemorySegment part : partsOf(buffer)) {
                long wrong = part.mismatch(period.asSlice(0, part.byteSize()));
                if (wrong >= 0) {
                    long index = wrong / Float.BYTES;
                    throw new AssertionError(
                            part.getAtIndex(JAVA_FLOAT, index) + " is not " + period.getAtIndex(JAVA_FLOAT, index));
                }
            }
        }

        private static MemorySegment period(long first, int factor, int offset) {
            float[] values = new float[PERIOD];
            for (int i = 0; i < PERIOD; i++) {
                values[i] = (float) ((first + i) % PERIOD * factor + offset);
            }
            return MemorySegment.ofArray(values);
        }

        private static List<MemorySegment> partsOf(MpiBuffer buffer) {
            MemorySegment all = StandIn.behind(buffer).segment();
            long length = (long) PERIOD * Float.BYTES;
            List<MemorySegment> parts = new ArrayList<>();
            for (long at = 0; at < all.byteSize(); at += length) {
                parts.add(all.asSlice(at, Math.min(length, all.byteSize() - at)));
            }
            return parts;
        }
    }
}
