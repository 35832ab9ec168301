package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How jobs begin and end inside a JVM. */
class LifecycleTest {
    @Test
    void twoJobsRunAtOnceWithoutHearingEachOther() {
        CountDownLatch running = new CountDownLatch(4);
        try (ExecutorService jobs = Executors.newCachedThreadPool()) {
            IntStream.of(1, 100)
                    .mapToObj(value -> CompletableFuture.runAsync(
                            () -> Mpi.runThreads(2, mpi -> {
                                running.countDown();
                                running.await();
                                int[] sum = {value};
                                mpi.world().allReduce(MpiBuffer.of(sum), Op.SUM);
                                assertThat(sum).containsExactly(2 * value);
                            }),
                            jobs))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }

    @Test
    void theFirstExceptionIsTheOneThrown() {
        IOException cause = new IOException("no data");
        assertThatThrownBy(() -> Mpi.runThreads(3, mpi -> {
                    if (mpi.world().rank() == 1) {
                        throw cause;
                    }
                    mpi.world().barrier();
                }))
                .hasMessageContaining("rank 1")
                .hasCause(cause)
                .satisfies(
                        e -> assertThat(e.getSuppressed()).hasSize(2).hasOnlyElementsOfType(PeerFailedException.class));
    }

    @Test
    void aWaitForARankThatHasClosedIsReported() {
        Mpi.runThreads(3, mpi -> {
            MpiBuffer large = MpiBuffer.of(new byte[1 << 20]);
            if (mpi.world().rank() > 0) {
                assertThatThrownBy(() -> {
                            if (mpi.world().rank() == 1) {
                                mpi.world().recv(large, 0, 4);
                            } else {
                                mpi.world().send(large, 0, 4);
                            }
                        })
                        .isInstanceOf(PeerFailedException.class)
                        .hasMessageContainingAll("with tag 4", "rank 0 closed its Mpi");
            }
        });
    }

    @Test
    void soIsACollectiveThatAnotherRankHasGivenUpForThatReason() {
        Mpi.builder().set("coll.sm", "false").runThreads(3, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer value = MpiBuffer.of(new int[1]);
            if (world.rank() == 2) {
                world.recv(value, 0, 0);
            }
            if (world.rank() != 1) {
                assertThatThrownBy(() -> world.broadcast(value, 1))
                        .hasMessageContaining("rank 1 closed its Mpi")
                        .isInstanceOfSatisfying(
                                PeerFailedException.class,
                                e -> assertThat(e.rank()).isOne());
            }
            if (world.rank() == 0) {
                world.send(value, 2, 0);
            }
        });
    }

    @Test
    void soIsAWaitForAnyRankOnceAllHaveClosed() {
        Mpi.runThreads(3, mpi -> {
            if (mpi.world().rank() == 0) {
                assertThatThrownBy(() -> mpi.world().recv(MpiBuffer.of(new int[1]), Communicator.ANY_SOURCE, 4))
                        .isInstanceOf(PeerFailedException.class)
                        .hasMessageContainingAll("recv from any rank", "closed its Mpi");
            }
        });
    }

    @Test
    void aSendRecvThatTimesOutSaysWhichHalfFinished() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer in = MpiBuffer.of(new int[1]);
            Duration brief = Duration.ofMillis(20);
            if (world.rank() == 0) {
                assertThatThrownBy(() -> world.sendRecv(MpiBuffer.of(new int[1]), 0, 1, in, 0, 2, brief))
                        .satisfies(e -> assertThat(e.getSuppressed()[0]).hasMessageContaining("the send"));
                assertThatThrownBy(() -> world.sendRecv(MpiBuffer.of(new int[1 << 20]), 1, 2, in, 0, 1, brief))
                        .satisfies(
                                e -> assertThat(e.getSuppressed()[0]).hasMessageContainingAll("the receive", "tag=1"));
            }
            world.barrier();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"sm", "tcp"})
    void aJobLeavesNoThreadFileOrMapping(String transport) throws IOException {
        List<String> before = leftovers();
        Mpi.builder().transport(transport).runThreads(3, mpi -> {
            mpi.world().allReduce(mpi.allocate(Datatype.FLOAT, 1 << 20), Op.SUM);
            assertThat(leftovers()).hasSizeGreaterThan(before.size());
        });
        assertThat(before).containsAll(leftovers());
    }

    private static List<String> leftovers() throws IOException {
        try (Stream<Path> fds = Files.list(Path.of("/proc/self/fd"))) {
            return Stream.of(
                            Thread.getAllStackTraces().keySet().stream().map(Thread::getName),
                            fds.map(fd -> target(fd) + " at " + fd),
                            Files.readAllLines(Path.of("/proc/self/maps")).stream())
                    .flatMap(names -> names)
                    .filter(name -> name.matches("(jmpi-|socket:|anon_inode:|.*memfd:jmpi-).*"))
                    .toList();
        }
    }

    private static String target(Path fd) {
        try {
            return Files.readSymbolicLink(fd).toString();
        } catch (IOException closedMeanwhile) {
            return "";
        }
    }
}
