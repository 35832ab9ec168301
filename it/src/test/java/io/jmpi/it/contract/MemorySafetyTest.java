package io.jmpi.it.contract;

import static io.jmpi.it.contract.Payloads.LARGE;
import static io.jmpi.it.contract.Payloads.SMALL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Request;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Nothing that Java code does to its memory crashes the JVM or delivers wrong data. */
@OnEveryNetwork
record MemorySafetyTest(Network network) {
    /** So large that {@code free} unmaps it, and a late access faults. */
    private static final int HUGE = 64 << 20;

    @Test
    void closingAnArenaUnderAReceiveFailsIt() {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            for (Kind kind : List.of(Kind.CONFINED, Kind.SHARED)) {
                for (int size : new int[] {SMALL, HUGE}) {
                    if (world.rank() == 0) {
                        try (Kind.Owned out = Kind.FOREIGN.allocate(mpi, size)) {
                            Payloads.awaitNudge(world, 1);
                            world.send(out.buffer(), 1, 0);
                        }
                    } else {
                        Request request;
                        try (Kind.Owned in = kind.allocate(mpi, size)) {
                            request = world.irecv(in.buffer(), 0, 0);
                        }
                        Payloads.nudge(world, 0);
                        assertThatThrownBy(request::await)
                                .isInstanceOf(MpiException.class)
                                .hasMessageContaining("arena was closed");
                    }
                }
            }
            world.barrier();
        });
    }

    @Test
    void closingAnArenaUnderASendFailsBothSides() {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            for (Kind kind : List.of(Kind.CONFINED, Kind.SHARED)) {
                // The allocator keeps a smaller block mapped, so reading it after the free succeeds.
                for (int size : new int[] {70_000, HUGE}) {
                    if (world.rank() == 0) {
                        Request request;
                        try (Kind.Owned out = kind.allocate(mpi, size)) {
                            request = world.isend(out.buffer(), 1, 0);
                        }
                        Payloads.nudge(world, 1);
                        assertThatThrownBy(request::await).isInstanceOf(MpiException.class);
                    } else {
                        try (Kind.Owned in = Kind.FOREIGN.allocate(mpi, size)) {
                            Payloads.awaitNudge(world, 0);
                            assertThatThrownBy(() -> world.recv(in.buffer(), 0, 0))
                                    .isInstanceOf(MpiException.class)
                                    .hasMessageContaining("rank 0 freed its buffer");
                        }
                    }
                }
            }
            world.barrier();
        });
    }

    @Test
    void anArenaClosedInMidTransferGivesTheRightDataOrAFailure() {
        int size = 8 << 20;
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer stable = mpi.allocate(Datatype.BYTE, size);
            for (int round = 0; round < 12; round++) {
                Arena arena = Arena.ofShared();
                boolean closes = round % 2 == world.rank();
                MpiBuffer buffer = closes ? MpiBuffer.of(arena.allocate(size), Datatype.BYTE) : stable;
                Request request =
                        world.rank() == 0 ? world.isend(Payloads.fill(buffer, round), 1, 0) : world.irecv(buffer, 0, 0);
                CompletableFuture<Void> closer = closeSoon(arena, 200_000L * round);
                Throwable failure = catchThrowable(request::await);
                closer.join();
                assertThat(Thread.currentThread().isInterrupted()).isFalse();
                if (failure != null) {
                    assertThat(failure).isExactlyInstanceOf(MpiException.class);
                } else if (!closes) {
                    Payloads.check(stable, round);
                }
            }
        });
    }

    @Test
    void aDroppedBufferSurvivesTheCollector() {
        network.run(
                mpi -> {
                    Payloads.awaitNudge(mpi.world(), 1);
                    mpi.world().send(Payloads.empty(HUGE), 1, 0);
                    mpi.world().send(Payloads.empty(HUGE), 1, 0);
                },
                mpi -> {
                    Communicator world = mpi.world();
                    world.irecv(Kind.DIRECT.allocate(mpi, HUGE).buffer(), 0, 0);
                    Request kept = world.irecv(MpiBuffer.of(Arena.ofAuto().allocate(HUGE), Datatype.BYTE), 0, 0);
                    System.gc();
                    Payloads.nudge(world, 0);
                    assertThat(kept.await().count()).isEqualTo(HUGE);
                });
    }

    @Test
    void anAllocatedBufferIsFreedOnlyAfterItsLastUse() {
        network.run(
                mpi -> {
                    MpiBuffer out = Payloads.fill(mpi.allocate(Datatype.BYTE, LARGE), 1);
                    MemorySegment segment = out.segment();
                    Request request = mpi.world().isend(out, 1, 0);
                    out.close();
                    assertThatThrownBy(() -> mpi.world().send(out, 1, 0)).isInstanceOf(IllegalStateException.class);
                    Payloads.fill(mpi.allocate(Datatype.BYTE, LARGE), 2);
                    Payloads.nudge(mpi.world(), 1);
                    request.await();
                    assertThat(segment.scope().isAlive()).isFalse();
                },
                mpi -> {
                    Payloads.awaitNudge(mpi.world(), 0);
                    MpiBuffer in = Payloads.empty(LARGE);
                    mpi.world().recv(in, 0, 0);
                    Payloads.check(in, 1);
                });
    }

    @Test
    void payloadsAreCurrentWhenAddressesRepeat() {
        network.run(2, mpi -> {
            for (int round = 0; round < 90; round++) {
                Kind kind = List.of(Kind.CONFINED, Kind.FOREIGN, Kind.ALLOCATED).get(round / 30);
                try (Kind.Owned owned = kind.allocate(mpi, 200_000)) {
                    if (mpi.world().rank() == 0) {
                        mpi.world().send(Payloads.fill(owned.buffer(), round), 1, 0);
                    } else {
                        mpi.world().recv(owned.buffer(), 0, 0);
                        Payloads.check(owned.buffer(), round);
                    }
                }
            }
        });
    }

    @Test
    void anotherThreadCanDriveAReceiveIntoConfinedMemory() {
        network.run(
                mpi -> {
                    Payloads.awaitNudge(mpi.world(), 1);
                    mpi.world().send(Payloads.of(SMALL, 1), 1, 0);
                    mpi.world().send(Payloads.of(LARGE, 2), 1, 0);
                    Payloads.nudge(mpi.world(), 1);
                },
                mpi -> {
                    Communicator world = mpi.world();
                    try (Kind.Owned small = Kind.CONFINED.allocate(mpi, SMALL);
                            Kind.Owned large = Kind.CONFINED.allocate(mpi, LARGE)) {
                        List<Request> requests =
                                List.of(world.irecv(small.buffer(), 0, 0), world.irecv(large.buffer(), 0, 0));
                        Threads.onAnother(() -> {
                            Payloads.nudge(world, 0);
                            Payloads.awaitNudge(world, 0);
                            assertThatThrownBy(requests.getLast()::await).isInstanceOf(WrongThreadException.class);
                            assertThatThrownBy(() -> world.send(small.buffer(), 0, 0))
                                    .isInstanceOf(WrongThreadException.class);
                        });
                        Request.awaitAll(requests);
                        Payloads.check(small.buffer(), 1);
                        Payloads.check(large.buffer(), 2);
                    }
                });
    }

    @Test
    void sendsFromConfinedMemoryDoNotHoldUpOtherThreads() {
        int confined = 12;
        network.run(
                mpi -> {
                    try (Kind.Owned out = Kind.CONFINED.allocate(mpi, LARGE)) {
                        Payloads.fill(out.buffer(), 1);
                        List<Request> requests = IntStream.range(0, confined)
                                .mapToObj(_ -> mpi.world().isend(out.buffer(), 1, 0))
                                .toList();
                        Threads.onAnother(() -> mpi.world().send(Payloads.of(LARGE, 2), 1, 0));
                        Request.awaitAll(requests);
                    }
                },
                mpi -> {
                    List<MpiBuffer> in = IntStream.rangeClosed(0, confined)
                            .mapToObj(_ -> Payloads.empty(LARGE))
                            .toList();
                    Request.awaitAll(in.stream()
                            .map(buffer -> mpi.world().irecv(buffer, 0, 0))
                            .toList());
                    in.subList(0, confined).forEach(buffer -> Payloads.check(buffer, 1));
                    Payloads.check(in.getLast(), 2);
                });
    }

    private static CompletableFuture<Void> closeSoon(Arena arena, long nanos) {
        return CompletableFuture.runAsync(() -> {
            LockSupport.parkNanos(nanos);
            // An arena refuses to close while the kernel copies from or to it.
            while (catchThrowable(arena::close) != null) {
                Thread.yield();
            }
        });
    }
}
