package io.jmpi.it.device;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Device;
import io.jmpi.Device.Vendor;
import io.jmpi.MemoryKind;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Window;
import io.jmpi.it.contract.Drill;
import io.jmpi.it.contract.Network;
import io.jmpi.it.contract.Payloads;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Device buffers with the packaged libfabric, which has no support for them, on every transport. */
@ParameterizedClass(name = "{0}")
@MethodSource("networks")
record StagingTest(Network network) {
    /** Either side of the eager limit, a fragment, a staged chunk and all the chunks under way. */
    private static final int[] SIZES = {0, 8, 16_384, 16_425, 32_769, 262_145, Payloads.LARGE};

    private static final List<MemoryKind> KINDS = List.of(MemoryKind.values());

    static List<Network> networks() {
        List<Network> networks = new ArrayList<>(Network.FULL ? Network.all() : Network.plain());
        networks.add(new Network("the default", "sm", Map.of()));
        return networks;
    }

    /** Device 1, so that a copy in the thread's own context would fail. */
    private static MpiBuffer allocate(Mpi mpi, int vendor, MemoryKind kind, Datatype type, long count) {
        return mpi.allocate(type, count, kind, Device.of(StandIn.GPUS.get(vendor % StandIn.GPUS.size()), 1));
    }

    @Test
    void messagesCrossBetweenEveryTwoKinds() {
        network.run(2, mpi -> {
            int rank = mpi.world().rank();
            int seed = 0;
            for (MemoryKind from : KINDS) {
                for (MemoryKind to : KINDS) {
                    for (int size : SIZES) {
                        try (MpiBuffer whole =
                                allocate(mpi, seed++ + rank, rank == 0 ? from : to, Datatype.BYTE, size + 16L)) {
                            MpiBuffer buffer = whole.slice(8, size);
                            if (rank == 0) {
                                mpi.world().send(StandIn.fill(buffer, seed), 1, 0);
                            } else {
                                mpi.world()
                                        .irecv(whole.slice(8, size + 8L), 0, 0)
                                        .await();
                                StandIn.check(buffer, seed);
                                Payloads.checkZero(StandIn.behind(whole.slice(size + 8L, 8)));
                            }
                        }
                    }
                }
            }
        });
    }

    /** The two buffers are of different vendors, so that no direct method takes them. */
    @Test
    void aLargePayloadIsStagedThroughPinnedMemoryInFewCopies() {
        int size = 4 << 20;
        network.run(2, mpi -> {
            MpiBuffer buffer = StandIn.fill(
                    allocate(mpi, mpi.world().rank(), MemoryKind.DEVICE, Datatype.BYTE, size),
                    mpi.world().rank());
            mpi.world().barrier();
            long copies = StandIn.tally(StandIn.Tally.COPIES);
            long pageable = StandIn.tally(StandIn.Tally.PAGEABLE_COPIES);
            mpi.world().barrier();
            mpi.world().broadcast(buffer, 0);
            mpi.world().barrier();

            StandIn.check(buffer, 0);
            assertThat(StandIn.tally(StandIn.Tally.COPIES) - copies).isBetween(32L, 36L);
            assertThat(StandIn.tally(StandIn.Tally.PAGEABLE_COPIES)).isEqualTo(pageable);
        });
    }

    @Test
    void collectivesGiveWhatTheyDoOnTheHost() {
        network.run(4, mpi -> {
            Communicator world = mpi.world();
            MemoryKind kind = world.rank() < 2 ? MemoryKind.DEVICE : KINDS.get(3 * (world.rank() - 2));
            for (Datatype type : List.of(Datatype.INT, Datatype.BFLOAT16)) {
                for (int count : new int[] {3, 300_001}) {
                    MpiBuffer expected = Payloads.of(count * (int) type.byteSize(), world.rank())
                            .as(type);
                    try (MpiBuffer in = StandIn.fill(allocate(mpi, world.rank(), kind, type, count), world.rank());
                            MpiBuffer out = allocate(mpi, world.rank() + 1, kind, type, count)) {
                        world.allReduce(expected, Op.MAX);
                        world.allReduce(in, out, Op.MAX);
                        assertThat(StandIn.behind(out).segment().mismatch(expected.segment()))
                                .isEqualTo(-1);
                        world.broadcast(in, 1);
                        StandIn.check(in, 1);
                    }
                }
            }
        });
    }

    @Test
    void everyCollectiveWorksInEveryFormOnEveryKind() {
        network.run(4, mpi -> {
            Drill drill = new Drill(mpi.world(), (choice, bytes, releases) -> {
                MemoryKind kind = mpi.world().rank() == 0 ? MemoryKind.DEVICE : KINDS.get(choice % KINDS.size());
                MpiBuffer buffer = allocate(mpi, choice, kind, Datatype.BYTE, bytes);
                releases.add(buffer::close);
                return buffer;
            });
            drill.runAll(3);
            drill.runAll(5_003);
        });
    }

    @Test
    void windowsWorkInAndFromDeviceMemory() {
        network.run(4, mpi -> {
            Communicator world = mpi.world();
            int rank = world.rank();
            int right = (rank + 1) % 4;
            try (Window window = Window.allocate(
                    world, Datatype.BYTE, Payloads.LARGE, KINDS.get(rank), Device.of(StandIn.GPUS.get(rank % 3), 1))) {
                for (int size : SIZES) {
                    try (MpiBuffer local = allocate(mpi, size, MemoryKind.DEVICE, Datatype.BYTE, size)) {
                        window.fence();
                        window.put(StandIn.fill(local, size + right), right, 0);
                        window.fence();
                        StandIn.check(window.buffer().slice(0, size), size + rank);
                        window.get(local, (rank + 2) % 4, 0);
                        window.fence();
                        StandIn.check(local, size + (rank + 2) % 4);
                    }
                }
            }
        });
    }

    @Test
    void concurrentUpdatesOfDeviceMemoryLoseNothing() {
        Set<Long> tickets = ConcurrentHashMap.newKeySet();
        network.run(4, mpi -> {
            MpiBuffer ones = allocate(mpi, mpi.world().rank(), MemoryKind.DEVICE, Datatype.LONG, 20_000);
            MpiBuffer ticket = allocate(mpi, mpi.world().rank(), MemoryKind.DEVICE, Datatype.LONG, 1);
            ones.copyFrom(MpiBuffer.of(
                    LongStream.generate(() -> 1).limit(ones.count()).toArray()));
            try (Window window = Window.allocate(
                    mpi.world(), Datatype.LONG, 1 + ones.count(), MemoryKind.DEVICE, Device.of(Vendor.CUDA, 1))) {
                window.lockAll();
                for (int round = 0; round < 25; round++) {
                    window.fetchAndOp(ones.slice(0, 1), ticket, 0, 0, Op.SUM);
                    window.flush(0);
                    tickets.add(StandIn.behind(ticket).segment().get(JAVA_LONG, 0));
                }
                window.accumulate(ones, 0, 1, Op.SUM);
                window.unlockAll();
                window.fence();
                if (mpi.world().rank() == 0) {
                    assertThat(StandIn.behind(window.buffer()).segment().toArray(JAVA_LONG))
                            .startsWith(100)
                            .containsOnly(100, 4);
                }
            }
        });
        assertThat(tickets).hasSize(100);
    }

    @Test
    void aFailedCopyFailsBothSidesAndNothingElse() {
        for (int size : new int[] {8, Payloads.LARGE}) {
            network.run(
                    mpi -> {
                        MpiBuffer buffer = allocate(mpi, 0, MemoryKind.DEVICE, Datatype.BYTE, size);
                        try (var _ = StandIn.order("cuMemcpyAsync", 700)) {
                            assertThatThrownBy(() -> mpi.world().send(buffer, 1, 0))
                                    .hasMessageContaining("ILLEGAL_ADDRESS");
                        }
                        mpi.world().send(StandIn.fill(buffer, 9), 1, 0);
                    },
                    mpi -> {
                        MpiBuffer buffer = Payloads.empty(size);
                        assertThatThrownBy(() -> mpi.world().recv(buffer, 0, 0))
                                .hasMessageContaining("could not read it");
                        mpi.world().recv(buffer, 0, 0);
                        Payloads.check(buffer, 9);
                    });
        }
    }
}
