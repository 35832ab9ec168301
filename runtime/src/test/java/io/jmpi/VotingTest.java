package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Agree, shrink, admit and revoke, when a call is resumed or a rank has closed the communicator. */
@Timeout(60)
class VotingTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aResumedAgreeRefusesAnotherVoteAndStillFinishesWithItsOwn(boolean byInterrupt) {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 0) {
                if (byInterrupt) {
                    Thread.currentThread().interrupt();
                }
                assertThatThrownBy(() -> world.agree(0b011, byInterrupt ? Duration.ofHours(1) : Duration.ZERO))
                        .isInstanceOf(MpiException.class);
                assertThat(Thread.interrupted()).isEqualTo(byInterrupt);
                world.barrier();
                assertThatIllegalStateException()
                        .isThrownBy(() -> world.agree(false))
                        .withMessageContainingAll("0x3", "false", "earlier vote");
                assertThat(world.agree(0b011)).isEqualTo(0b010);
            } else {
                world.barrier();
                assertThat(world.agree(0b110)).isEqualTo(0b010);
            }
            assertThat(world.agree(true)).isTrue();
        });
    }

    @Test
    void aThreadNeverGetsTheResultOfAnotherThreadsVote() {
        CountDownLatch bothCast = new CountDownLatch(1);
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 0) {
                FutureTask<Boolean> yes = new FutureTask<>(() -> world.agree(true));
                Thread.ofPlatform().start(yes);
                awaitReport(mpi, "waiting in agree");
                assertThatThrownBy(() -> world.agree(false, Duration.ZERO)).isInstanceOf(MpiTimeoutException.class);
                bothCast.countDown();
                assertThat(yes.get()).isTrue();
                assertThat(world.agree(false)).isFalse();
            } else {
                bothCast.await();
                assertThat(world.agree(true)).isTrue();
                assertThat(world.agree(true)).isFalse();
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"first", "during the wait", "with a window open"})
    void noCallWaitsForARankThatHasClosedTheCommunicator(String when) {
        Mpi.runThreads(3, mpi -> {
            Communicator team = mpi.world().split(0, -mpi.world().rank());
            Window window = when.endsWith("open") ? Window.allocate(team, Datatype.INT, 1) : null;
            if (mpi.world().rank() == 1) {
                if (when.endsWith("wait")) {
                    awaitReport(mpi, "Missing from agree on communicator 2.2 of size 3: rank 1.");
                }
                team.close();
            } else {
                assertThat(team.agree(true)).isTrue();
                assertThat(team.admit()).isEmpty();
                Communicator rest = team.shrink();
                int[] ranks = new int[2];
                rest.allGather(MpiBuffer.of(new int[] {mpi.world().rank()}), MpiBuffer.of(ranks));
                assertThat(ranks).containsExactly(2, 0);
            }
            mpi.world().barrier();
            if (window != null) {
                window.close();
            }
        });
    }

    @Test
    void aRankThatIsStillMakingTheCommunicatorIsWaitedFor() {
        CountDownLatch reminded = new CountDownLatch(1);
        CountDownLatch timedOut = new CountDownLatch(1);
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 0) {
                assertThatThrownBy(() -> world.shrink(Duration.ZERO)).isInstanceOf(MpiTimeoutException.class);
                timedOut.countDown();
                reminded.await();
                assertThat(world.shrink().agree(false)).isFalse();
            } else {
                timedOut.await();
                Communicator next = world.shrink();
                assertThatThrownBy(() -> next.agree(true, Duration.ofMillis(50)))
                        .isInstanceOf(MpiTimeoutException.class);
                reminded.countDown();
                assertThat(next.agree(true)).isFalse();
            }
        });
    }

    @Test
    @SuppressWarnings("try") // rank 0 closes early
    void aVoteCountsEvenIfItsRankHasSinceClosedTheCommunicator() {
        Mpi.runThreads(2, mpi -> {
            try (Communicator team = mpi.world().dup()) {
                if (team.rank() == 0) {
                    assertThatThrownBy(() -> team.agree(false, Duration.ZERO)).isInstanceOf(MpiTimeoutException.class);
                    team.close();
                }
                mpi.world().barrier();
                if (mpi.world().rank() == 1) {
                    assertThat(team.agree(true)).isFalse();
                }
            }
            mpi.world().barrier();
        });
    }

    @Test
    void aRevocationEndsThePendingRequestsOfARankThatHasClosedTheCommunicator() {
        Mpi.runThreads(2, mpi -> {
            Communicator team = mpi.world().split(0, -mpi.world().rank());
            if (team.rank() == 0) {
                mpi.world().barrier();
                team.revoke();
            } else {
                Request receive = team.irecv(MpiBuffer.of(new int[1]), 0, 0);
                Request send = team.issend(MpiBuffer.of(new int[1]), 0, 0);
                team.close();
                mpi.world().barrier();
                assertThatThrownBy(receive::await).isInstanceOf(RevokedException.class);
                assertThatThrownBy(send::await).isInstanceOf(RevokedException.class);
            }
            mpi.world().barrier();
        });
    }

    /** Rank 0 asks while rank 2 is still in the job, and rank 1 once it has left. Both must get the same answer. */
    @Test
    void whetherAdmitHasAllSurvivorsIsDecidedForAllAlike() {
        CountDownLatch left = new CountDownLatch(1);
        Mpi.runThreads(3, mpi -> {
            int rank = mpi.world().rank();
            Communicator pair = mpi.world().split(rank / 2, 0);
            if (rank == 2) {
                awaitReport(mpi, "rank 0: waiting in admit");
                mpi.close();
                left.countDown();
                return;
            }
            if (rank == 1) {
                left.await();
            }
            assertThat(pair.admit()).isEmpty();
        });
    }

    @Test
    void aWaitForVotesIsPartOfACycle() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            MpiBuffer buffer = MpiBuffer.of(new int[1]);
            if (world.rank() == 0) {
                Thread voter = Thread.ofPlatform().start(() -> world.agree(true));
                assertThat(awaitReport(mpi, "0 -> 1 -> 0")).contains("Missing from agree on the world: rank 1.");
                world.send(buffer, 1, 0);
                voter.join();
            } else {
                world.recv(buffer, 0, 0);
                world.agree(true);
            }
        });
    }

    /** A wait shows only once it has lasted a moment. */
    private static String awaitReport(Mpi mpi, String text) throws InterruptedException {
        while (true) {
            String report = mpi.hangReport();
            if (report.contains(text)) {
                return report;
            }
            Thread.sleep(10);
        }
    }
}
