package io.jmpi.it.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.MpiTimeoutException;
import io.jmpi.Op;
import io.jmpi.PeerFailedException;
import io.jmpi.Window;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An exception that leaves a window's block ends the job, whatever the other ranks do. */
class WindowUnwindingTest {
    private static final List<Function<Communicator, Window>> FLAVOURS = List.of(
            ranks -> Window.allocate(ranks, Datatype.LONG, 1),
            ranks -> Window.allocateShared(ranks, Datatype.LONG, 1),
            ranks -> Window.create(ranks, MpiBuffer.of(new long[1])),
            Window::createDynamic);

    /** The jobs run side by side, since most of them wait for the 5 s that the other ranks get. */
    @Test
    void onlyAnExceptionEndsTheWaitForTheOtherRanks() throws Exception {
        List<Runnable> jobs = new ArrayList<>();
        List<BiConsumer<Communicator, Window>> others = List.of(
                (world, _) -> world.recv(MpiBuffer.of(new int[1]), 0, 0),
                (world, _) -> world.barrier(),
                (_, window) -> window.fence(),
                (_, window) -> {
                    while (true) {
                        window.lock(1);
                        window.unlock(1);
                        pause();
                    }
                },
                (_, window) -> {
                    while (true) {
                        window.sync();
                        pause();
                    }
                });
        others.forEach(other -> jobs.add(() -> throwInNestedWindows(Network.sm(), other)));
        jobs.add(() -> throwInNestedWindows(Network.tcp(), others.getFirst()));
        jobs.add(WindowUnwindingTest::throwThroughFinally);
        jobs.add(WindowUnwindingTest::throwWhileTheOtherRankMakesNoCall);
        jobs.add(() -> Mpi.runThreads(2, WindowUnwindingTest::accessLongAfterTheTargetHasReachedClose));
        jobs.add(WindowUnwindingTest::closeNormallyInsideAHandler);
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            for (Future<?> job : jobs.stream().map(threads::submit).toList()) {
                job.get();
            }
        }
    }

    @Test
    void ranksThatAllCatchTheirExceptionsGoOnTogether() {
        Network.sm().run(2, mpi -> {
            assertThatThrownBy(() -> {
                        try (Window window = Window.allocate(mpi.world(), Datatype.LONG, 1)) {
                            window.lock(mpi.world().rank());
                            throw new ArithmeticException("planned");
                        }
                    })
                    .hasMessage("planned")
                    .hasNoSuppressedExceptions();
            mpi.world().barrier();
        });
    }

    @ParameterizedTest
    @MethodSource("io.jmpi.it.contract.Network#sampled")
    void nothingTouchesTheMemoryOnceAFailedCloseHasThrown(Network network) {
        network.run(2, mpi -> {
            Communicator world = mpi.world();
            Communicator ranks = world.dup();
            Arena arena = Arena.ofShared();
            MemorySegment memory = arena.allocate(Payloads.LARGE);
            Window window = Window.create(ranks, MpiBuffer.of(memory, Datatype.BYTE));
            window.fence();
            if (world.rank() == 0) {
                Payloads.awaitNudge(world, 1);
                ranks.revoke();
                assertThatThrownBy(window::close).isInstanceOf(MpiException.class);
                memory.fill((byte) 0);
                Payloads.awaitNudge(world, 1);
                assertThat(memory.mismatch(MemorySegment.ofArray(new byte[Payloads.LARGE])))
                        .isEqualTo(-1);
            } else {
                MpiBuffer payload = Payloads.fill(mpi.allocate(Datatype.BYTE, Payloads.LARGE), 1);
                Payloads.nudge(world, 0);
                assertThatThrownBy(() -> {
                            while (true) {
                                for (int i = 0; i < 8; i++) {
                                    window.put(payload, 0, 0);
                                }
                                window.flush(0);
                            }
                        })
                        .isInstanceOf(MpiException.class);
                assertThatThrownBy(window::close).isInstanceOf(MpiException.class);
                Payloads.nudge(world, 0);
            }
            arena.close();
        });
    }

    @ParameterizedTest
    @MethodSource("io.jmpi.it.contract.Network#sampled")
    void aWindowGivesItsArenaBackAfterARankHasFailed(Network network) {
        assertThatThrownBy(() -> network.run(2, mpi -> {
                    Arena arena = Arena.ofShared();
                    Window window = Window.create(mpi.world(), MpiBuffer.of(arena.allocate(8), Datatype.LONG));
                    if (mpi.world().rank() == 1) {
                        Payloads.awaitNudge(mpi.world(), 0);
                        throw new ArithmeticException("planned");
                    }
                    Payloads.nudge(mpi.world(), 1);
                    assertThatThrownBy(window::close).isInstanceOf(PeerFailedException.class);
                    arena.close();
                }))
                .hasMessage("planned")
                .hasNoSuppressedExceptions();
    }

    private static void throwInNestedWindows(Network network, BiConsumer<Communicator, Window> other) {
        assertThatThrownBy(() -> network.run(3, mpi -> nest(mpi.world(), 0, other)))
                .hasMessage("planned");
    }

    /** Each window but the innermost has a communicator of its own. */
    private static void nest(Communicator world, int depth, BiConsumer<Communicator, Window> other) {
        boolean innermost = depth == FLAVOURS.size() - 1;
        try (Window window = FLAVOURS.get(depth).apply(innermost ? world : world.dup())) {
            if (world.rank() == 0) {
                window.lockAll();
            }
            world.barrier();
            if (!innermost) {
                nest(world, depth + 1, other);
            } else if (world.rank() == 0) {
                throw new ArithmeticException("planned");
            } else {
                other.accept(world, window);
            }
        }
    }

    private static void throwThroughFinally() {
        assertThatThrownBy(() -> Mpi.runThreads(2, mpi -> {
                    Window window = Window.allocate(mpi.world(), Datatype.LONG, 1);
                    try {
                        if (mpi.world().rank() == 0) {
                            throw new ArithmeticException("planned");
                        }
                        Payloads.awaitNudge(mpi.world(), 0);
                    } finally {
                        window.close();
                    }
                }))
                .hasMessage("planned");
    }

    private static void throwWhileTheOtherRankMakesNoCall() {
        CountDownLatch escaped = new CountDownLatch(1);
        Mpi.runThreads(2, mpi -> {
            Throwable thrown = catchThrowable(() -> {
                try (Window window = Window.allocate(mpi.world(), Datatype.LONG, 1)) {
                    if (mpi.world().rank() == 0) {
                        throw new ArithmeticException("planned");
                    }
                    escaped.await();
                    window.lock(0);
                }
            });
            escaped.countDown();
            assertThat(thrown).hasMessageContaining(mpi.world().rank() == 0 ? "planned" : "abandoned the window");
        });
    }

    private static void closeNormallyInsideAHandler() {
        assertThatThrownBy(() -> Mpi.runThreads(2, mpi -> {
                    try {
                        throw new ArithmeticException("an ordinary bug");
                    } catch (ArithmeticException e) {
                        accessLongAfterTheTargetHasReachedClose(mpi);
                        throw e;
                    }
                }))
                .isInstanceOf(ArithmeticException.class)
                .satisfies(e -> assertThat(e.getSuppressed()).allMatch(ArithmeticException.class::isInstance));
    }

    private static void accessLongAfterTheTargetHasReachedClose(Mpi mpi) {
        long[] memory = new long[1];
        try (Window window = Window.create(mpi.world(), MpiBuffer.of(memory))) {
            if (mpi.world().rank() == 1) {
                assertThatThrownBy(() -> mpi.world().recv(MpiBuffer.of(memory), 0, 0, Duration.ofSeconds(6)))
                        .isInstanceOf(MpiTimeoutException.class);
                window.lock(0);
                window.accumulate(MpiBuffer.of(new long[] {42}), 0, 0, Op.SUM);
                window.unlock(0);
            }
        }
        assertThat(memory[0]).isEqualTo(mpi.world().rank() == 0 ? 42 : 0);
    }

    /** Keeps a loop that polls from taking a core. */
    private static void pause() {
        LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }
}
