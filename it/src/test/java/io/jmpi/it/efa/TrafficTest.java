package io.jmpi.it.efa;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.it.contract.Kind;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import io.jmpi.it.efa.SimulatedEfa.Control;
import io.jmpi.it.efa.SimulatedEfa.Counter;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What a message costs on the simulated NIC. Two ranks are threads here, with a NIC each, and the counts are of both.
 */
@ParameterizedClass(name = "{0}")
@MethodSource("withRdma")
record TrafficTest(SimulatedEfa efa) {
    private static final int KIB = 1 << 10;
    private static final int MIB = 1 << 20;

    /** What a packet of the NIC holds behind the provider's headers. */
    private static final int PACKET_BYTES = 8800;

    /** RTS, CTS, OFFER and FIN. */
    private static final int CONTROL_PACKETS = 4;

    /**
     * What the NICs did for one call.
     *
     * @param directBytes how many bytes they moved from or to the watched buffer itself, and so without a CPU's copy
     */
    private record Cost(long packets, long reads, long crossings, long directBytes, long registrations) {}

    /** libfabric 1.17 keeps the tagged path. */
    static List<SimulatedEfa> withRdma() {
        List<SimulatedEfa> all = SimulatedEfa.all().stream()
                .filter(efa -> efa.rdma() && !efa.version().startsWith("1."))
                .toList();
        return Network.FULL ? all : List.of(all.getLast());
    }

    @AfterEach
    void watchNothing() {
        efa.set(Control.WATCHED_END, 0);
    }

    @Test
    void messagesOfUpTo64KiBCrossOnce() {
        run(job -> {
            for (int size : new int[] {8, 8 * KIB, 16 * KIB, 64 * KIB}) {
                assertThat(job.costOfMessage(Kind.ALLOCATED, size, 0))
                        .as("%d bytes", size)
                        .isEqualTo(new Cost(Math.ceilDiv(size, PACKET_BYTES), 0, 1, 0, 0));
            }
        });
    }

    @Test
    void longerMessagesAreReadInThreeCrossingsWithNoCopyAtEitherEnd() {
        run(job -> {
            for (int size : new int[] {64 * KIB + 1, 256 * KIB, MIB, 16 * MIB}) {
                for (int watchedRank = 0; watchedRank < 2; watchedRank++) {
                    assertThat(job.costOfMessage(Kind.ALLOCATED, size, watchedRank))
                            .as("%d bytes at rank %d", size, watchedRank)
                            .isEqualTo(new Cost(CONTROL_PACKETS, 1, 3, size, 0));
                }
            }
        });
    }

    @Test
    void theProgramsOwnMemoryIsRegisteredOnceAtEachEndUnlessACopyCostsLess() {
        run(job -> {
            for (int watchedRank = 0; watchedRank < 2; watchedRank++) {
                assertThat(job.costOfMessage(Kind.CONFINED, 256 * KIB, watchedRank))
                        .isEqualTo(new Cost(CONTROL_PACKETS, 1, 3, 0, 0));
                assertThat(job.costOfMessage(Kind.CONFINED, MIB, watchedRank))
                        .isEqualTo(new Cost(CONTROL_PACKETS, 1, 3, MIB, 2));
            }
        });
    }

    @Test
    void arraysAreReadFromStagingBuffersThatStayRegistered() {
        run(job -> {
            assertThat(job.costOfMessage(Kind.HEAP, 256 * KIB, -1)).isEqualTo(new Cost(CONTROL_PACKETS, 1, 3, 0, 0));
            Cost cost = job.costOfMessage(Kind.HEAP, 16 * MIB, -1);
            assertThat(cost.reads).isEqualTo(64);
            assertThat(cost.packets).isLessThanOrEqualTo(2 * cost.reads + CONTROL_PACKETS);
            assertThat(cost.registrations).isZero();
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"HEAP", "CONFINED", "ALLOCATED"})
    void anAllReduceOf16MiBTakesFewPacketsAndRegistersEachBufferOnce(Kind kind) {
        int count = 4 * MIB;
        run(job -> {
            List<Cost> costs = new ArrayList<>();
            for (int round = 0; round < 3; round++) {
                try (Arena arena = Arena.ofConfined()) {
                    MpiBuffer vector = switch (kind) {
                        case HEAP -> MpiBuffer.of(new int[count]);
                        case CONFINED -> MpiBuffer.of(arena.allocate(ValueLayout.JAVA_INT, count), Datatype.INT);
                        default -> job.mpi.allocate(Datatype.INT, count);
                    };
                    vector.segment().fill((byte) 1);
                    costs.add(job.costOf(() -> job.mpi.world().allReduce(vector, Op.SUM)));
                    assertThat(vector.segment()
                                    .mismatch(arena.allocate(16 * MIB).fill((byte) 2)))
                            .isNegative();
                }
            }
            assertThat(costs).allSatisfy(cost -> assertThat(cost.packets).isBetween(1L, 400L));
            // The pools of scratch memory and staging buffers may still grow in any one round.
            assertThat(costs.stream().mapToLong(Cost::registrations).min()).hasValue(kind == Kind.HEAP ? 0 : 2);
        });
    }

    private void run(Body body) {
        Phaser both = new Phaser(2);
        Network.of(efa).run(2, mpi -> {
            try {
                body.run(new Job(efa, mpi, both));
            } finally {
                both.arriveAndDeregister();
            }
        });
    }

    private interface Body {
        void run(Job job);
    }

    /** One rank's view. The ranks meet outside jmpi, so that this costs no packets. */
    private record Job(SimulatedEfa efa, Mpi mpi, Phaser both) {
        /** The least of a few rounds, since the first pays for handshakes, and a later one may carry a credit. */
        Cost costOfMessage(Kind kind, int size, int watchedRank) {
            Communicator world = mpi.world();
            List<Cost> costs = new ArrayList<>();
            try (Kind.Owned owned = kind.allocate(mpi, size)) {
                MpiBuffer buffer = owned.buffer();
                if (world.rank() == Math.max(watchedRank, 0)) {
                    MemorySegment watched = watchedRank < 0 ? MemorySegment.NULL : buffer.segment();
                    efa.set(Control.WATCHED_START, watched.address());
                    efa.set(Control.WATCHED_END, watched.address() + watched.byteSize());
                }
                for (int round = 0; round < 5; round++) {
                    if (world.rank() == 0) {
                        Payloads.fill(buffer, round);
                        costs.add(costOf(() -> world.send(buffer, 1, 0)));
                    } else {
                        costs.add(costOf(() -> world.recv(buffer, 0, 0)));
                        Payloads.check(buffer, round);
                    }
                }
            }
            return costs.stream()
                    .min(Comparator.comparingLong(Cost::registrations)
                            .thenComparingLong(Cost::packets)
                            .thenComparingLong(Cost::crossings))
                    .orElseThrow();
        }

        /** Its crossings are those that end at the NIC which takes in the most bytes, and so at a receiver. */
        Cost costOf(Runnable call) {
            settle();
            efa.resetCrossings(0);
            efa.resetCrossings(1);
            Cost before = counts();
            long[] bytesInto = {efa.bytesInto(0), efa.bytesInto(1)};
            both.arriveAndAwaitAdvance();
            call.run();
            both.arriveAndAwaitAdvance();
            int receiver = efa.bytesInto(0) - bytesInto[0] > efa.bytesInto(1) - bytesInto[1] ? 0 : 1;
            long crossings = efa.crossings(receiver);
            Cost after = counts();
            both.arriveAndAwaitAdvance();
            return new Cost(
                    after.packets - before.packets,
                    after.reads - before.reads,
                    crossings,
                    after.directBytes - before.directBytes,
                    after.registrations - before.registrations);
        }

        /** Gives the NICs a moment for what is left of the last round. */
        private void settle() {
            both.arriveAndAwaitAdvance();
            for (int poll = 0; poll < 3; poll++) {
                LockSupport.parkNanos(1_000_000);
                var _ = mpi.world().iprobe(1 - mpi.world().rank(), 1);
            }
            both.arriveAndAwaitAdvance();
        }

        private Cost counts() {
            return new Cost(
                    efa.count(Counter.SENDS),
                    efa.count(Counter.READS),
                    0,
                    efa.count(Counter.WATCHED_BYTES),
                    efa.count(Counter.REGISTRATIONS));
        }
    }
}
