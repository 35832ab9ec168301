package io.jmpi.it.contract;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.Request;
import io.jmpi.Window;
import io.jmpi.runtime.spi.RuntimeAccess;
import io.jmpi.runtime.window.Pscw;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Puts and gets, in every kind of window and of local memory. */
@OnEveryNetwork
record WindowTest(Network network) {
    private static final int RANKS = 4;

    /** Either side of a slot, an AM header, the eager limit and a staged chunk. */
    private static final int[] SIZES = {0, 1, 256, 257, 896, 897, 16_385, 262_145, Payloads.LARGE};

    private static final int GUARD = 24;

    @Test
    void putsAndGetsCarryEverySizeBetweenEveryKind() {
        network.run(RANKS, mpi -> {
            Communicator world = mpi.world();
            // A confined arena cannot hold a window.
            List<Kind> kinds = List.of(Kind.HEAP, Kind.SHARED, Kind.FOREIGN, Kind.ALLOCATED);
            try (Kind.Owned memory = kinds.get(world.rank()).allocate(mpi, Payloads.LARGE + 2 * GUARD);
                    Window window = Window.create(world, memory.buffer())) {
                for (int i = 0; i < SIZES.length; i++) {
                    for (int step = 0; step < RANKS; step++) {
                        Kind local = Kind.values()[(i + step + world.rank()) % Kind.values().length];
                        exchange(mpi, window, local, SIZES[i], step);
                    }
                }
            }
        });
    }

    private static void exchange(Mpi mpi, Window window, Kind local, int size, int step) {
        int rank = mpi.world().rank();
        int target = (rank + step) % RANKS;
        MpiBuffer own = window.buffer();
        try (Kind.Owned out = local.allocate(mpi, size);
                Kind.Owned back = local.allocate(mpi, size)) {
            own.segment().fill((byte) 0);
            window.fence();
            window.put(Payloads.fill(out.buffer(), size + rank), target, GUARD);
            window.fence();
            Payloads.check(own.slice(GUARD, size), size + (rank - step + RANKS) % RANKS);
            Payloads.checkZero(own.slice(0, GUARD));
            Payloads.checkZero(own.slice(GUARD + size, GUARD));
            window.get(back.buffer(), target, GUARD);
            window.fence();
            Payloads.check(back.buffer(), size + rank);
        }
    }

    @Test
    void aShortSourceMayBeOverwrittenAtOnce() {
        int count = 2000;
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            try (Window window = Window.allocate(world, Datatype.BYTE, 2L * 256 * count);
                    MpiBuffer registered = mpi.allocate(Datatype.BYTE, 256)) {
                window.fence();
                for (int i = 0; i < 2 * count; i++) {
                    MpiBuffer source = Payloads.fill(i % 2 == 0 ? registered : Payloads.empty(256), i);
                    window.put(source, 1 - world.rank(), 256L * i);
                    source.segment().fill((byte) -1);
                }
                window.fence();
                for (int i = 0; i < 2 * count; i++) {
                    Payloads.check(window.buffer().slice(256L * i, 256), i);
                }
            }
        });
    }

    @Test
    void anAccessOutsideTheWindowIsRefusedAtTheOrigin() {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            int other = 1 - world.rank();
            try (Window window = Window.allocate(world, Datatype.INT, 10 + world.rank())) {
                long end = window.count(other);
                assertThat(end).isEqualTo(10 + other);
                MpiBuffer two = MpiBuffer.of(new int[] {7, 8});
                window.fence();
                for (long offset : new long[] {-1, end - 1, end + 1, Long.MAX_VALUE, 1L << 62}) {
                    assertThatThrownBy(() -> window.put(two, other, offset))
                            .isInstanceOf(IndexOutOfBoundsException.class)
                            .hasMessageContaining("holds " + end + " INT");
                    assertThatThrownBy(() -> window.rget(two, other, offset))
                            .isInstanceOf(IndexOutOfBoundsException.class);
                    assertThatThrownBy(() -> window.accumulate(two, other, offset, Op.SUM))
                            .isInstanceOf(IndexOutOfBoundsException.class);
                }
                window.put(two, other, end - 2);
                window.fence();
                assertThat(window.buffer().segment().toArray(JAVA_INT)).endsWith(0, 7, 8);
            }
        });
    }

    @Test
    void requestsEndWhenTheirAccessesHaveTakenEffect() {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            int other = 1 - world.rank();
            try (Window window = Window.allocate(world, Datatype.BYTE, Payloads.LARGE + 8)) {
                window.lockAll();
                MpiBuffer back = Payloads.empty(Payloads.LARGE);
                long[] before = {-1};
                Request.awaitAll(
                        window.rput(Payloads.of(Payloads.LARGE, other), other, 8),
                        window.raccumulate(MpiBuffer.of(new long[] {5}), other, 0, Op.SUM),
                        window.rgetAccumulate(MpiBuffer.of(new long[] {2}), MpiBuffer.of(before), other, 0, Op.PROD));
                assertThat(before).containsExactly(5);
                world.barrier();
                window.sync();
                Payloads.check(window.buffer().slice(8, Payloads.LARGE), world.rank());
                assertThat(window.buffer().segment().get(JAVA_LONG, 0)).isEqualTo(10);
                Request get = window.rget(back, other, 8);
                assertThat(get.cancel()).isFalse();
                assertThat(get.await().count()).isEqualTo(Payloads.LARGE);
                assertThat(get.await().source()).isEqualTo(other);
                Payloads.check(back, other);
                window.unlockAll();
            }
        });
    }

    @Test
    void aTargetThatMakesNoCallIsStillServed() {
        CountDownLatch served = new CountDownLatch(1);
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            try (Window window = Window.create(world, mpi.allocate(Datatype.BYTE, Payloads.LARGE))) {
                if (world.rank() == 0) {
                    MpiBuffer back = Payloads.empty(Payloads.LARGE);
                    window.lock(1);
                    window.put(Payloads.of(Payloads.LARGE, 3), 1, 0);
                    window.flush(1);
                    window.get(back, 1, 0);
                    window.unlock(1);
                    Payloads.check(back, 3);
                    served.countDown();
                }
                assertThat(served.await(60, TimeUnit.SECONDS)).isTrue();
            }
        });
    }

    @Test
    void aDynamicWindowHasWhatIsAttachedAndNothingElse() {
        network.run(RANKS, mpi -> {
            Communicator world = mpi.world();
            int right = (world.rank() + 1) % RANKS;
            int left = (world.rank() + RANKS - 1) % RANKS;
            try (Window window = Window.createDynamic(world)) {
                window.lockAll();
                for (Kind kind : List.of(Kind.HEAP, Kind.DIRECT, Kind.SHARED, Kind.ALLOCATED)) {
                    try (Kind.Owned memory = kind.allocate(mpi, Payloads.LARGE + 8)) {
                        long[] own = {window.attach(memory.buffer())};
                        long[] theirs = {0};
                        world.sendRecv(MpiBuffer.of(own), left, 0, MpiBuffer.of(theirs), right, 0);
                        MpiBuffer payload = Payloads.of(Payloads.LARGE, right);
                        assertThatThrownBy(() -> window.put(payload, right, theirs[0] + 9))
                                .isInstanceOf(IndexOutOfBoundsException.class);
                        window.put(payload, right, theirs[0] + 8);
                        window.accumulate(MpiBuffer.of(new long[] {42}), right, theirs[0], Op.SUM);
                        window.flush(right);
                        world.barrier();
                        window.detach(own[0]);
                        Payloads.check(memory.buffer().slice(8, Payloads.LARGE), world.rank());
                        assertThat(memory.buffer().segment().get(JAVA_LONG_UNALIGNED, 0))
                                .isEqualTo(42);
                        world.barrier();
                        assertThatThrownBy(() -> window.get(Payloads.empty(8), right, theirs[0]))
                                .isInstanceOf(IndexOutOfBoundsException.class)
                                .hasMessageContaining("attached");
                    }
                }
                window.unlockAll();
            }
        });
    }

    @Test
    void aSharedWindowIsLoadedAndStoredByAll() {
        if ("ring".equals(network.settings().get("sm.paths"))) {
            network.run(
                    2,
                    mpi -> assertThatThrownBy(() -> Window.allocateShared(mpi.world(), Datatype.INT, 1))
                            .isInstanceOf(MpiException.class)
                            .hasMessageContaining("mapped in sm.paths"));
            return;
        }
        network.run(RANKS, mpi -> {
            Communicator world = mpi.world();
            MemorySegment last;
            try (Window window = Window.allocateShared(world, Datatype.INT, world.rank() * RANKS)) {
                window.fence();
                for (int rank = 1; rank < RANKS; rank++) {
                    window.buffer(rank).segment().setAtIndex(JAVA_INT, world.rank(), 10 * rank + world.rank());
                }
                window.fence();
                int[] got = new int[RANKS];
                window.get(MpiBuffer.of(got), 2, 0);
                window.fence();
                assertThat(got).containsExactly(20, 21, 22, 23);
                assertThat(window.buffer(0).count()).isZero();
                last = window.buffer(3).segment();
                assertThat(last.toArray(JAVA_INT)).startsWith(30, 31, 32, 33, 0);
            }
            assertThatThrownBy(() -> last.get(JAVA_INT, 0)).isInstanceOf(IllegalStateException.class);
        });
    }

    @Test
    void groupsPostStartCompleteAndWait() {
        network.run(RANKS, mpi -> {
            int rank = mpi.world().rank();
            int right = (rank + 1) % RANKS;
            int left = (rank + RANKS - 1) % RANKS;
            try (Window window = Window.allocate(mpi.world(), Datatype.BYTE, 20_000)) {
                Pscw groups = RuntimeAccess.coreOf(window).pscw;
                for (int round = 0; round < 10; round++) {
                    groups.post(left);
                    groups.start(right);
                    assertThatThrownBy(() -> window.put(Payloads.empty(1), left, 0))
                            .hasMessageContaining("epoch");
                    window.put(Payloads.of(20_000, round + right), right, 0);
                    groups.complete();
                    groups.await();
                    Payloads.check(window.buffer(), round + rank);
                }
            }
        });
    }
}
