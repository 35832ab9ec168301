package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A disagreement that its own collective cannot show is reported by a later one, or when the Mpi closes. */
class LateDisagreementTest {
    private static final MpiBuffer VALUE = MpiBuffer.of(new int[1]);

    @ParameterizedTest
    @ValueSource(ints = {2, 5})
    void twoRootsFailTheNextCollectiveOfEveryRank(int size) {
        Mpi.runThreads(
                size,
                mpi -> assertThatThrownBy(() -> {
                            mpi.world().broadcast(VALUE, mpi.world().rank());
                            mpi.world().barrier();
                        })
                        .isExactlyInstanceOf(MpiException.class)
                        .hasMessageContainingAll("the ranks disagree", "called broadcast of 1 INT from root"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"world", "closed", "never closed"})
    void twoRootsInTheLastCollectiveFailTheJob(String which) {
        for (int round = 0; round < 10; round++) {
            assertThatThrownBy(() -> Mpi.runThreads(2, mpi -> {
                        Communicator communicator = which.equals("world")
                                ? mpi.world()
                                : mpi.world().dup();
                        communicator.broadcast(VALUE, communicator.rank());
                        if (which.equals("closed")) {
                            communicator.close();
                        }
                    }))
                    .isExactlyInstanceOf(MpiException.class)
                    .hasMessageContainingAll("disagree on collective number 1", "from root 0", "from root 1");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aRankThatSkipsTheOnlyCollectiveIsFoundWhoeverLeavesFirst(int first) {
        CountDownLatch left = new CountDownLatch(1);
        Mpi.runThreads(2, mpi -> {
            int rank = mpi.world().rank();
            if (rank == 0) {
                mpi.world().broadcast(VALUE, 0);
            }
            if (rank == first) {
                mpi.close();
                left.countDown();
            } else {
                left.await();
                assertThatThrownBy(mpi::close)
                        .hasMessageContainingAll("number of collectives", "rank 1 called none", "rank 0 called 1");
            }
        });
    }

    @Test
    void aSenderHearsAtCloseWhatTheRootHasFound() {
        Mpi.runThreads(2, mpi -> {
            Communicator copy = mpi.world().dup();
            if (copy.rank() == 0) {
                assertThatThrownBy(() -> copy.reduce(VALUE, MpiBuffer.of(new int[1]), Op.SUM, 0))
                        .hasMessageContaining("with MAX");
            } else {
                copy.reduce(VALUE, null, Op.MAX, 0);
            }
            mpi.world().barrier();
            if (copy.rank() == 1) {
                assertThatThrownBy(mpi::close).hasMessageContainingAll("with MAX", "with SUM");
            }
        });
    }

    @Test
    void aFailedRequestThatNobodyAwaitedDoesNotHideTheDisagreement() {
        assertThatThrownBy(() -> Mpi.runThreads(2, mpi -> {
                    Communicator copy = mpi.world().dup();
                    var _ = copy.iallReduce(MpiBuffer.of(new int[1]), copy.rank() == 0 ? Op.SUM : Op.MAX);
                    mpi.world().barrier();
                }))
                .hasMessageContainingAll("with MAX", "with SUM");
    }

    @Test
    void anInterruptThatIsPendingFailsOnlyThatCall() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            int[] sum = {1};
            if (world.rank() == 0) {
                Thread.currentThread().interrupt();
                assertThatThrownBy(() -> world.allReduce(MpiBuffer.of(sum), Op.SUM))
                        .hasCauseInstanceOf(InterruptedException.class);
                assertThat(Thread.interrupted()).isTrue();
            }
            world.sendRecv(VALUE, 1 - world.rank(), 0, MpiBuffer.of(new int[1]), 1 - world.rank(), 0);
            world.allReduce(MpiBuffer.of(sum), Op.SUM);
            assertThat(sum).containsExactly(2);
        });
    }

    @Test
    void aCallThatWasRefusedForAnInterruptAndNotRepeatedCountsAsSkipped() {
        assertThatThrownBy(() -> Mpi.runThreads(2, mpi -> {
                    Communicator world = mpi.world();
                    if (world.rank() == 0) {
                        Thread.currentThread().interrupt();
                        assertThatThrownBy(() -> world.allReduce(MpiBuffer.of(new int[1]), Op.SUM))
                                .hasMessageContaining("has not begun and must be called again");
                        assertThat(Thread.interrupted()).isTrue();
                    } else {
                        world.allReduce(MpiBuffer.of(new int[1]), Op.SUM);
                    }
                    world.allReduce(MpiBuffer.of(new int[1]), Op.SUM);
                }))
                .isInstanceOf(MpiException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"timeout", "interrupt", "revocation"})
    void ranksMayStopAtDifferentCallsAfterAnErrorThatTheProgramKnowsOf(String error) {
        AtomicInteger closed = new AtomicInteger();
        Mpi.runThreads(2, mpi -> {
            Communicator copy = mpi.world().dup();
            if (copy.rank() == 0) {
                switch (error) {
                    case "timeout" ->
                        assertThatThrownBy(() -> copy.barrier(Duration.ofMillis(1)))
                                .isInstanceOf(MpiTimeoutException.class);
                    case "interrupt" -> {
                        copy.broadcast(VALUE, 0);
                        Thread.currentThread().interrupt();
                        assertThatThrownBy(copy::barrier).hasCauseInstanceOf(InterruptedException.class);
                        assertThat(Thread.interrupted()).isTrue();
                    }
                    default -> {
                        copy.broadcast(VALUE, 0);
                        copy.revoke();
                    }
                }
            }
            mpi.world().barrier();
            mpi.close();
            closed.incrementAndGet();
        });
        assertThat(closed).hasValue(2);
    }

    @Test
    void ranksMayStopAtDifferentCallsAfterARankOutsideTheCommunicatorHasFailed() {
        AtomicInteger closed = new AtomicInteger();
        CountDownLatch split = new CountDownLatch(3);
        assertThatThrownBy(() -> Mpi.runThreads(3, mpi -> {
                    Communicator pair = mpi.world().split(mpi.world().rank() / 2, 0);
                    split.countDown();
                    if (pair.size() == 1) {
                        split.await();
                        throw new ArithmeticException();
                    }
                    if (pair.rank() == 0) {
                        pair.broadcast(VALUE, 0);
                    }
                    assertThatThrownBy(() -> mpi.world().recv(VALUE, 2, 0)).isInstanceOf(PeerFailedException.class);
                    mpi.close();
                    closed.incrementAndGet();
                }))
                .isInstanceOf(ArithmeticException.class);
        assertThat(closed).hasValue(2);
    }

    @Test
    void collectivesThatFinishOutOfOrderAfterTheirCommunicatorIsClosedAgree() {
        Mpi.runThreads(3, mpi -> {
            Communicator copy = mpi.world().dup();
            List<int[]> sums = IntStream.range(0, 40)
                    .mapToObj(i -> IntStream.range(0, i % 2 == 0 ? 50_000 : 2).toArray())
                    .toList();
            List<Request> requests = sums.stream()
                    .map(sum -> copy.iallReduce(MpiBuffer.of(sum), Op.SUM))
                    .toList();
            copy.close();
            requests.reversed().forEach(Request::await);
            assertThat(sums).allMatch(sum -> sum[1] == 3);
        });
    }

    @Test
    void closedCommunicatorsAreForgotten() {
        Mpi.runThreads(3, mpi -> {
            for (int i = 0; i < 200; i++) {
                try (Communicator copy = mpi.world().dup()) {
                    copy.barrier();
                }
            }
            MpiBuffer blocks = MpiBuffer.of(new int[3]);
            mpi.world().allToAll(blocks, blocks);
            // The world and self are left.
            assertThat(mpi.world().owner.collectives().closingCheck.remembered())
                    .isEqualTo(2);
        });
    }
}
